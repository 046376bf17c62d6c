import type { Agent } from '../../access/agents.ts';
import { refOf } from '../../access/ancestry.ts';
import { Overlay } from '../../changes/overlay.ts';
import { pinBlocks } from '../../changes/pins.ts';
import { propertyById, schemaFromCells, TITLE_ONLY } from '../../notion/cells.ts';
import { notFound, unlessMissing } from '../../notion/errors.ts';
import { digest, omit, stableJson } from '../../notion/json.ts';
import { collect, pageOf } from '../../notion/lists.ts';
import type {
  Block,
  Comment,
  DataSource,
  Fields,
  FileUpload,
  Kind,
  KnownNode,
  List,
  ObjectOfKind,
  Page,
  Parent,
  PropertyValue,
  User,
} from '../../notion/model.ts';
import type { Operation } from '../../notion/operations.ts';
import type { Table, Template } from '../../notion/plan/draft.ts';
import type { MeetingQuery, Reader, RowQuery, SearchQuery } from '../../notion/reads.ts';
import { listKey, WHOLE } from '../../notion/replay.ts';
import type { Paging } from '../../notion/requests/common.ts';
import type { Shelf, Upload } from '../../notion/uploads.ts';
import { HELD_FILE_ORIGIN } from '../../notion/write-shape.ts';
import type { ObjectKind, Source } from '../../upstream/source.ts';
import type { Services } from '../services.ts';
import { type Body, hidesDetail, readBody, walkBody } from './body.ts';
import { childrenListing, commentsListing } from './children.ts';
import { Lens } from './lens.ts';
import { meetingNotes } from './meetings.ts';
import { nextOf, paginate } from './paginate.ts';
import { rowsListing } from './rows.ts';
import { searchListing } from './search.ts';

export interface Visit {
  services: Services;
  agent: Agent;
  me: User;
  source: Source;
  origin: string;
  /** Waits until no other call is working on a large page. */
  beforeHeavyWork?(): Promise<void>;
  pause?: Reader['pause'];
}

/** The workspace as one agent sees it, for one request. Reads are answered from it, and writes are planned against it. */
export class AgentView implements Reader, Shelf {
  readonly now: number;
  readonly me: User;
  readonly origin: string;
  readonly snapshots: Reader['snapshots'];
  readonly pause: Reader['pause'];
  lens: Lens;
  /** Set where no write is planned against this view, so that a body's blocks need no ids. */
  isOnlyShown = false;
  /** The bodies and whole cells that were read. */
  readonly bodies = new Map<string, Body>();
  readonly wholeCells: { page: string; property: string }[] = [];
  private readonly pinned = new Set<string>();

  /** With `planned`, it shows the workspace as it will be once those operations are staged too. */
  constructor(
    readonly visit: Visit,
    private readonly planned: readonly Operation[] = [],
  ) {
    const { clock, snapshots } = visit.services;
    // Rows that were listed under other grants may be hidden now.
    const own = (id: string): string => `${visit.agent.name} ${digest(stableJson(visit.agent.grants))} ${id}`;
    ({ me: this.me, origin: this.origin, pause: this.pause } = visit);
    this.now = clock.now();
    this.snapshots = {
      get: (id) => snapshots.get(own(id)),
      set: (id, rows) => snapshots.set(own(id), rows),
      delete: (id) => snapshots.delete(own(id)),
    };
    this.lens = this.newLens();
  }

  newId(): string {
    const id = crypto.randomUUID();
    return id.startsWith('ffff') ? this.newId() : id;
  }

  async get<Of extends Kind>(kind: Of, id: string): Promise<ObjectOfKind[Of]> {
    if (kind === 'file_upload') return this.load(id).object as ObjectOfKind[Of];
    const lens = kind === 'block' ? await this.pinnedAround(id) : this.lens;
    return (await lens.get(kind as ObjectKind, id)) as ObjectOfKind[Of];
  }

  async user(id: string): Promise<User> {
    return id === this.me.id ? (omit(this.me, ['request_id']) as User) : this.lens.source.user(id);
  }

  customEmojis(): Promise<(Fields & { id: string })[]> {
    return collect((cursor) => this.lens.source.emojis(cursor));
  }

  async table({ data_source_id: id }: Parent, row?: Page): Promise<Table> {
    const { overlay, scope } = this.lens;
    const source = id ? await unlessMissing(this.lens.unguarded('data_source', id)) : undefined;
    if (!source) return { columns: row ? schemaFromCells(row) : TITLE_ONLY, open: false };
    return {
      id,
      columns: overlay.replayed(source).properties,
      open: await scope.sees({ kind: 'data_source', id: source.id }),
    };
  }

  async wholeCell(page: Page, propertyId: string): Promise<PropertyValue> {
    const { lens } = this;
    this.wholeCells.push({ page: page.id, property: propertyId });
    const whole = await lens.page(await lens.raw('page', page.id), [propertyId]);
    return propertyById(whole.properties, propertyId) ?? Promise.reject(notFound('property', propertyId));
  }

  children(id: string): Promise<Block[]> {
    return collect((start_cursor) => this.listChildren(id, { start_cursor }));
  }

  async tree(id: string, isExact: boolean = false): Promise<KnownNode[]> {
    const options = { beforeHeavyWork: this.visit.beforeHeavyWork, isOnlyShown: this.isOnlyShown };
    const pinned = (): Promise<Lens> => this.pinnedAround(id);
    const body = await (isExact ? walkBody(await pinned(), id) : readBody(this.lens, id, pinned, options));
    this.bodies.set(id, body);
    await this.pause?.();
    return body.nodes;
  }

  async fullerTree(id: string, blocks: readonly KnownNode[]): Promise<KnownNode[] | undefined> {
    const body = this.bodies.get(id);
    return body && (await hidesDetail(this.lens, body, blocks)) ? this.tree(id, true) : undefined;
  }

  async lineage(kind: Kind, id: string): Promise<string[]> {
    return (await this.lens.scope.lineage({ kind: kind as ObjectKind, id })).map((place) => place.id);
  }

  /** Notion has no way to look a discussion up, so an agent can reply only to those that it has been shown. */
  async discussion(id: string): Promise<Parent> {
    const { services, agent } = this.visit;
    const shownOn = services.aliases.allNamesOf(id).map((name) => services.served.of(agent.name, name)?.discussionOn);
    const parent = this.lens.overlay.object(id)?.parent ?? this.resolveIds(shownOn.find(Boolean) as Parent | undefined);
    const ref = parent && refOf(parent);
    if (!ref || !(await this.lens.scope.sees(ref))) throw notFound('discussion', id);
    return parent;
  }

  discussionOn(page: string | undefined): string {
    // The reply will show the discussion that is open on the page.
    if (page && !this.lens.overlay.object(page)) this.lens.source.comments(page).catch(() => undefined);
    return this.newId();
  }

  async templates(id: string): Promise<Template[]> {
    const { scope, overlay, source, redactor } = this.lens;
    const all = await scope.guard({ kind: 'data_source', id }, async () =>
      overlay.object(id) ? [] : source.templates(id),
    );
    const visible = all.filter(
      (template) => scope.own(template.id) !== 'deny' && !overlay.latest(template.id, 'in_trash'),
    );
    return Promise.all(
      visible.map(async (template) => ({
        ...template,
        name: await redactor.title({ kind: 'page', id: template.id }, template.name),
      })),
    );
  }

  fileUrl({ id, filename }: FileUpload): string {
    return `${HELD_FILE_ORIGIN}${id}/${encodeURIComponent(filename ?? 'file')}`;
  }

  resolveIds<Value>(value: Value): Value {
    return this.visit.services.aliases.resolve(value);
  }

  async listChildren(id: string, paging: Paging): Promise<List<Block>> {
    const lens = await this.pinnedAround(id);
    return paginate(lens, childrenListing(lens, id), paging);
  }

  listComments(id: string, paging: Paging): Promise<List<Comment>> {
    return paginate(this.lens, commentsListing(this.lens, id), paging);
  }

  async listViews(query: Paging & { database_id?: string; data_source_id?: string }): Promise<List<{ id: string }>> {
    const { lens } = this;
    const { overlay, scope } = lens;
    const kind = query.database_id ? 'database' : 'data_source';
    const id = query.database_id ?? query.data_source_id ?? '';
    const upstream = (
      await scope.guard({ kind, id }, async () => (overlay.object(id) ? [] : lens.source.views(`${kind}_id`, id)))
    ).map((view) => view.id);
    const ids =
      kind === 'database'
        ? await lens.arranged(listKey('views', id), upstream, WHOLE)
        : [...upstream, ...overlay.touched.get(`views ${id}`)];
    // A view shows one data source and lives in some database, and either can be out of sight.
    const isShown = await Promise.all(
      ids.map((view) =>
        scope.seesEverything ? !overlay.latest(view, 'in_trash') : unlessMissing(lens.get('view', view)),
      ),
    );
    return pageOf(
      'view',
      ids.filter((_view, index) => isShown[index]).map((view) => ({ object: 'view', id: view })),
      query,
      (view) => view.id,
    );
  }

  listUsers(paging: Paging): Promise<List<User>> {
    const batch = async (cursor: string | undefined): Promise<{ items: User[]; next: string | undefined }> => {
      const list = await this.lens.source.users(cursor);
      return { items: list.results, next: nextOf(list) };
    };
    return paginate(
      this.lens,
      { key: 'users', type: 'user', batch, show: async (user: User) => user, mayHide: async () => false },
      paging,
    );
  }

  async listEmojis(query: Paging & { name?: string }): Promise<List<Fields>> {
    const all = await this.customEmojis();
    return pageOf(
      'custom_emoji',
      all.filter(({ name }) => name === (query.name ?? name)),
      query,
      ({ id }) => id,
    );
  }

  query(id: string, query: RowQuery): Promise<List<Page | DataSource>> {
    return paginate(this.lens, rowsListing(this.lens, id, query, { now: this.now, me: this.me.id }), query);
  }

  meetingNotes(query: MeetingQuery): ReturnType<Reader['meetingNotes']> {
    return meetingNotes(this.lens, query);
  }

  search(query: SearchQuery): Promise<List<Page | DataSource>> {
    return paginate(this.lens, searchListing(this.lens, query), query);
  }

  load(id: string): Upload {
    return this.visit.services.uploads.load(id, this.visit.agent.name);
  }

  save(upload: Upload, part?: { index: number; bytes: Uint8Array }): void {
    this.visit.services.uploads.save(this.visit.agent.name, upload, part);
  }

  /** The page whose body holds a block, or the page itself. */
  async pageAround(id: string): Promise<string | undefined> {
    const last = (await this.lens.scope.lineage({ kind: 'block', id }, ({ kind }) => kind !== 'block')).at(-1);
    return last?.kind === 'page' ? last.id : undefined;
  }

  /** Before blocks are read by id, pending edits that were made to their Markdown have to name them by id too. */
  private async pinnedAround(id: string): Promise<Lens> {
    const page =
      this.lens.overlay.hasPlaceholders() && this.planned.length === 0 ? await this.pageAround(id) : undefined;
    if (!page || this.pinned.has(page) || !this.lens.overlay.hasPlaceholders(page)) return this.lens;
    await pinBlocks(page, this.visit.services.ledger, this.visit.source);
    this.pinned.add(page);
    this.lens = this.newLens();
    return this.lens;
  }

  private newLens(): Lens {
    const { services, agent, source } = this.visit;
    const pending = services.ledger.overlay(agent.name);
    const overlay = this.planned.length > 0 ? new Overlay(pending) : pending;
    for (const operation of this.planned) overlay.add('', operation);
    return new Lens(services, agent, source, overlay);
  }
}
