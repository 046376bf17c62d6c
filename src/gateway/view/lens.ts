import type { Agent } from '../../access/agents.ts';
import { childKind } from '../../access/ancestry.ts';
import { Exposures } from '../../access/exposure.ts';
import { Redactor } from '../../access/redact.ts';
import { Scope } from '../../access/scope.ts';
import type { Overlay, Placed } from '../../changes/overlay.ts';
import { conform, propertyById, TITLE_ONLY, titleOf } from '../../notion/cells.ts';
import { notFound, unlessMissing } from '../../notion/errors.ts';
import { parentId } from '../../notion/ids.ts';
import {
  type Block,
  type Column,
  contentOf,
  type Database,
  type DataSource,
  type ObjectOfKind,
  type Page,
  type Schema,
} from '../../notion/model.ts';
import { asBlock, listKey, place, type Stretch, WHOLE } from '../../notion/replay.ts';
import { ANCESTRY_LIFETIME, type ObjectKind, type Source } from '../../upstream/source.ts';
import type { Services } from '../services.ts';
import { hasChildren, inOpenDiscussion } from './children.ts';
import { withRollups } from './new-rollups.ts';

/** An agent may read the same thousands of pending rows again and again. */
const reshaped = new WeakMap<Page, { columns: Schema | undefined; result: Page }>();

/** One agent's sight of single objects for one request: Notion's state, its pending changes replayed, then redacted. */
export class Lens {
  readonly scope: Scope;
  readonly exposures: Exposures;
  readonly redactor: Redactor;
  /** Notion's own version of each object that was shown. */
  readonly originals = new Map<string, Placed>();
  /** The data sources whose columns this request needed. */
  readonly schemas = new Map<string, Promise<Schema | undefined>>();

  constructor(
    readonly services: Services,
    readonly agent: Agent,
    readonly source: Source,
    readonly overlay: Overlay,
  ) {
    this.scope = new Scope(agent.grants, services.ancestry, source, overlay);
    this.exposures = new Exposures(this.scope, (id) => this.schemaOf(id));
    this.redactor = new Redactor(this.scope, this.exposures, source, (id) => overlay.title(id));
  }

  async get<Of extends ObjectKind>(kind: Of, id: string): Promise<ObjectOfKind[Of]> {
    const raw = await this.raw(kind, id);
    const shown = await this.show(raw);
    const isGone = shown.in_trash && (kind === 'comment' || kind === 'view');
    const showsHidden =
      shown.object === 'view' &&
      shown.data_source_id &&
      !(await this.scope.sees({ kind: 'data_source', id: shown.data_source_id }));
    if (isGone || showsHidden) throw notFound(kind, id);
    return shown;
  }

  /** As Notion has it, or as it was created. Only its existence has been checked against the grant. */
  raw<Of extends ObjectKind>(kind: Of, id: string): Promise<ObjectOfKind[Of]> {
    return this.scope.guard({ kind, id }, () => this.unguarded(kind, id));
  }

  async unguarded<Of extends ObjectKind>(kind: Of, id: string, maxAge?: number): Promise<ObjectOfKind[Of]> {
    const created = this.overlay.object(id);
    if (!created) return this.source.get(kind, id, maxAge);
    if (created.object === kind && created.id === id) return created as ObjectOfKind[Of];
    if (kind === 'block' && (created.object === 'page' || created.object === 'database'))
      return asBlock(created, false) as ObjectOfKind[Of];
    throw notFound(kind, id);
  }

  /** With pending changes, hidden columns included. */
  schemaOf(id: string): Promise<Schema | undefined> {
    const read = async (): Promise<Schema | undefined> => {
      const source = id ? await unlessMissing(this.unguarded('data_source', id, ANCESTRY_LIFETIME)) : undefined;
      return source && this.overlay.replayed(source).properties;
    };
    const schema = this.schemas.get(id) ?? read();
    this.schemas.set(id, schema);
    return schema;
  }

  /** `raw` must be visible. */
  async show<Object extends Placed>(raw: Object): Promise<Object> {
    if (!this.overlay.object(raw.id)) this.originals.set(raw.id, raw);
    if (this.scope.seesEverything && this.overlay.isEmpty) return raw;
    return (await this.withTrash(await this.redacted(raw))) as Object;
  }

  /** The page as the agent sees it. The cells named in `whole` have all their entries. */
  async page(raw: Page, whole: readonly string[] = []): Promise<Page> {
    return this.redactor.page(await withRollups(this, await this.replayedPage(raw, whole)));
  }

  /** The page with pending changes and nothing taken out. The cells named in `whole` have all their entries. */
  async replayedPage(raw: Page, whole: readonly string[] = []): Promise<Page> {
    const { overlay } = this;
    const edits = overlay.edits.get(raw.id);
    let page = raw;
    for (const [name, cell] of overlay.object(raw.id) ? [] : Object.entries(raw.properties)) {
      const isLinked = (): boolean => edits.some((edit) => edit.kind === 'link' && edit.property === cell.id);
      if (whole.includes(cell.id) || (cell.has_more && (isLinked() || (await this.redactor.needsWhole(raw, cell))))) {
        page = { ...page, properties: { ...page.properties, [name]: await this.source.wholeCell(raw.id, cell) } };
      }
    }
    page = overlay.replayed(page);
    const home = page.parent.data_source_id;
    // A new row was made with the columns of that moment, which a rejection or a person may have changed since.
    const isReshaped = home !== undefined && (overlay.isUpdated(home) || overlay.object(raw.id) !== undefined);
    if (!isReshaped && page.parent === raw.parent) return page;
    const database_id = home && (overlay.movedTo(home)?.parent?.id ?? page.parent.database_id);
    const columns = home ? await this.schemaOf(home) : TITLE_ONLY;
    const known = reshaped.get(page);
    if (known && known.columns === columns && known.result.parent.database_id === database_id) return known.result;
    const parent = home ? { ...page.parent, database_id } : page.parent;
    const result = { ...(columns ? conform(page, columns) : page), parent };
    reshaped.set(page, { columns, result });
    return result;
  }

  /** The ids of a stretch of a list, with pending entries put in and taken out. */
  async arranged(list: string, upstream: readonly string[], stretch: Stretch): Promise<string[]> {
    const placements = this.overlay.placements.get(list);
    if (placements.length === 0) return [...upstream];
    const entering = new Set(placements.flatMap(({ ids, position }) => (position ? ids : [])));
    const twins = await this.landedTwins(list, entering);
    const ids = upstream.filter((id) => !twins.has(id));
    for (const placement of placements) place(ids, placement, stretch);
    return ids;
  }

  /** Notion's ids for those pending objects that have landed since this request began, which must not show twice. */
  async landedTwins(list: string, pending: ReadonlySet<string> | ReadonlyMap<string, unknown>): Promise<Set<string>> {
    const { applier, ledger, aliases } = this.services;
    if (pending.size > 0) await applier.settled(this.agent.name, list);
    const now = ledger.overlay(this.agent.name);
    if (now === this.overlay) return new Set();
    const gone = [...pending.keys()].filter((id) => this.overlay.object(id) && !now.object(id));
    return new Set(gone.flatMap((id) => aliases.realId(id) ?? []));
  }

  private async redacted(raw: Placed): Promise<Placed> {
    const { overlay, redactor } = this;
    switch (raw.object) {
      case 'page':
        return this.page(raw);
      case 'block':
        return this.block(overlay.replayed(raw));
      case 'database':
        return this.database(overlay.replayed(raw));
      case 'data_source':
        return redactor.dataSource(await this.dataSource(overlay.replayed(raw)));
      case 'comment':
        return redactor.mentions(await inOpenDiscussion(this, overlay.replayed(raw)));
      default:
        return redactor.mentions(overlay.replayed(raw));
    }
  }

  private async block(replayed: Block): Promise<Block> {
    const block = await this.redactor.mentions(replayed);
    const { title = '', synced_from } = contentOf(block);
    const holder = synced_from?.block_id ?? block.id;
    const isRearranged = this.overlay.placements.has(listKey('children', holder));
    const shown = isRearranged ? { ...block, has_children: await hasChildren(this, holder) } : block;
    const kind = childKind(block.type);
    return kind
      ? { ...shown, [block.type]: { title: await this.redactor.title({ kind, id: block.id }, title) } }
      : shown;
  }

  private async database(database: Database): Promise<Database> {
    const names = new Map(database.data_sources.map(({ id, name }) => [id, name]));
    const listed = this.overlay.object(database.id) ? [] : [...names.keys()];
    const ids = (await this.arranged(listKey('sources', database.id), listed, WHOLE)).filter(
      (id) => this.scope.own(id) !== 'deny',
    );
    const data_sources = await Promise.all(
      ids.map(async (id) => ({
        id,
        name: await this.redactor.title(
          { kind: 'data_source', id },
          names.get(id) ?? titleOf(await this.unguarded('data_source', id)),
        ),
      })),
    );
    return { ...(await this.redactor.mentions(database)), data_sources };
  }

  /** Follows pending changes to its database's place, and to the names of the far sides of its relations. */
  private async dataSource(source: DataSource): Promise<DataSource> {
    const home = parentId(source.parent);
    const isMoved = this.overlay.movedTo(source.id) ?? this.overlay.movedTo(home);
    const database_parent = isMoved
      ? this.overlay.replayed(await this.unguarded('database', home)).parent
      : source.database_parent;
    const columns = Object.entries(source.properties).map(async ([name, column]) => [name, await this.column(column)]);
    return { ...source, database_parent, properties: Object.fromEntries(await Promise.all(columns)) };
  }

  /** A two-way relation names its far side, which a pending change may have renamed. */
  private async column(column: Column): Promise<Column> {
    const { relation } = column;
    if (!relation?.dual_property || !this.overlay.isUpdated(relation.data_source_id)) return column;
    const { synced_property_id } = relation.dual_property;
    const farSide = propertyById((await this.schemaOf(relation.data_source_id)) ?? {}, synced_property_id);
    if (!farSide) return column;
    const dual_property = { synced_property_name: farSide.name, synced_property_id };
    return { ...column, relation: { ...relation, dual_property } };
  }

  /** What is inside something trashed is in the trash too. */
  private async withTrash(object: Placed): Promise<Placed> {
    if (!this.overlay.trashes || object.in_trash === undefined || this.overlay.latest(object.id, 'in_trash') === true)
      return object;
    const lineage = await this.scope.lineage({ kind: object.object, id: object.id });
    const pending = lineage.map(({ id }) => this.overlay.latest(id, 'in_trash')).filter((value) => value !== undefined);
    return pending.length === 0 ? object : { ...object, in_trash: pending.includes(true) };
  }
}
