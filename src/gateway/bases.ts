/**
 * An update is planned against what the agent sees. Here the entries that the agent could not see are put back, and each
 * field gets the base that apply will check it against.
 */
import { mentioned } from '../access/redact.ts';
import { ownRecord, writerOf } from '../changes/readers.ts';
import { agree, EDITED, editedOf, isAsSeen, type Seen, servedFields } from '../changes/served.ts';
import { conform, mayBeCut } from '../notion/cells.ts';
import { invalid } from '../notion/errors.ts';
import { CONTENT, entriesOf, isCell, PROPERTY, prefixed, under } from '../notion/fields.ts';
import { eachObject, mapObjects, mapValues } from '../notion/json.ts';
import { descendants, markOf } from '../notion/marks.ts';
import type { Fields, KnownNode, Parent, PropertyValue } from '../notion/model.ts';
import type { Update } from '../notion/operations.ts';
import { MAX_REFERENCES } from '../notion/plan/properties.ts';
import { UNTITLED } from '../notion/rich-text.ts';
import { relocates } from './needs.ts';
import type { AgentView } from './view/agent-view.ts';
import type { Body } from './view/body.ts';

/** Mentions that the agent saw as "Untitled" go back in as they were. */
function withHiddenMentions<Value>(value: Value, original: unknown): Value {
  const runs = new Map<string, Fields>();
  eachObject(original, (fields) => mentioned(fields) && runs.set(mentioned(fields)?.id ?? '', fields));
  if (runs.size === 0) return value;
  return mapObjects(value, (fields) =>
    fields.plain_text === UNTITLED ? runs.get(mentioned(fields)?.id ?? '') : undefined,
  );
}

export class Bases {
  /** Entries of relations that stay although the agent left them out, as `PAGE OTHER`. */
  readonly kept = new Set<string>();
  private readonly read: Seen;

  constructor(
    private readonly view: AgentView,
    private readonly body: Body | undefined,
  ) {
    this.read = view.visit.services.served.by(view.visit.agent);
  }

  async update(update: Update): Promise<Update> {
    const { id, target } = update;
    const [present, seen] = [await this.present(update), this.seen(update)];
    // A page is trashed on the condition that none of it has changed.
    const isTrashed = update.fields.in_trash === true && target === 'page';
    const guarded = isTrashed ? Object.keys(present).filter((key) => key.startsWith(PROPERTY) || key === EDITED) : [];
    const keys = [...Object.keys(update.base), ...guarded];
    const reshaped = await this.underPresentColumns(update, seen);
    const baseOf = async (key: string): Promise<[string, unknown]> => {
      const isNews = key in seen && (await this.isNews(update, key, present[key], [seen, reshaped]));
      return [key, (isNews ? seen[key] : present[key]) ?? (key === 'in_trash' ? false : null)];
    };
    const base = Object.fromEntries(await Promise.all(keys.map(baseOf)));
    const fields = mapValues(withHiddenMentions(update.fields, present), (value, key) =>
      isCell(value) && (value.relation || value.people)
        ? this.withUnseenEntries(update, key, value, present[key], seen[key])
        : value,
    );
    const marks = isTrashed ? this.read.body(id) : await this.knownInside(update);
    const names = isTrashed ? { ...(await this.columnNames(id)), ...update.names } : update.names;
    const parent = await this.parentOf(update);
    return {
      ...update,
      parent,
      fields,
      base,
      names,
      ...(marks && { removes: { text: update.removes?.text ?? '', marks } }),
    };
  }

  /** An edit names the parent that Notion has, so as not to need a pending move. But a row's cells belong to its place. */
  private async parentOf(update: Update): Promise<Parent> {
    const { lens } = this.view;
    if (!lens.overlay.movedTo(update.id) || update.target !== 'page' || relocates(update)) return update.parent;
    const { parent } = await lens.unguarded('page', update.id);
    return parent.data_source_id || update.parent.data_source_id ? update.parent : parent;
  }

  /** Whether someone has changed a field since this key read it. `readings` are the ways in which it may know the field. */
  private async isNews({ target, id }: Update, key: string, present: unknown, readings: Fields[]): Promise<boolean> {
    const { lens, visit } = this.view;
    const known = readings.flatMap((fields) => (key in fields ? [fields[key]] : []));
    if (known.some((value) => isAsSeen(value, present))) return false;
    const { writers } = lens.overlay;
    const pending = writers.last(`${id} ${key}`) ?? writers.last(`${id} option ${key.slice(PROPERTY.length)}`);
    if (!pending) return true;
    // This key's own earlier write carries the check. Another key's may rest on an edit that this one never saw.
    const earlier = visit.services.ledger.findOpen(pending);
    if (earlier && ownRecord(writerOf(earlier)) === ownRecord(visit.agent)) return false;
    const upstream = servedFields(await lens.unguarded(target, id))[key];
    return !known.some((value) => agree(value, upstream));
  }

  /** The cells that were seen, as later changes to their columns have left them. That is nobody's edit of the cell. */
  private async underPresentColumns({ target, id, parent }: Update, seen: Fields): Promise<Fields> {
    const { lens } = this.view;
    const cells = under<PropertyValue>(PROPERTY, seen);
    const columns = target === 'page' && cells.length > 0 && (await lens.schemaOf(parent.data_source_id ?? ''));
    if (!columns) return {};
    const page = { ...(await lens.unguarded('page', id)), properties: Object.fromEntries(cells) };
    return Object.fromEntries(
      Object.values(conform(page, columns).properties).map((cell) => [PROPERTY + cell.id, cell]),
    );
  }

  private seen({ id, target }: Update): Fields {
    // An edit of Markdown quotes the text that it replaces, which shows that the agent has seen it.
    const isQuoted = target === 'block' && this.body?.unredacted.has(id);
    if (isQuoted || this.view.lens.overlay.object(id)) return {};
    return this.read.of(id) ?? {};
  }

  /** Its fields with pending changes and nothing taken out or cut short. */
  private async present({ target, id, base }: Update): Promise<Fields> {
    const { lens } = this.view;
    const node = target === 'block' && this.body?.unredacted.get(id);
    if (node) return prefixed(CONTENT, node.content);
    const raw = await lens.unguarded(target, id);
    if (raw.object !== 'page') return servedFields(lens.overlay.replayed(raw));
    const written = under(PROPERTY, base).map(([property]) => property);
    // A pending edit may never land, so it does not count as the page's last.
    return { ...servedFields(await lens.replayedPage(raw, written)), [EDITED]: editedOf(raw) };
  }

  /** The marks of what a block that is deleted by id holds, but for what a person changed after the agent read it. */
  private async knownInside({ id, removes }: Update): Promise<string[] | undefined> {
    if (this.body || !removes?.marks.length) return undefined;
    const { overlay } = this.view.lens;
    const read = this.read.body((await this.view.pageAround(id)) ?? '');
    const isKnown = (node: KnownNode): boolean => {
      if (overlay.object(node.id) || overlay.edits.get(node.id).length > 0 || read?.includes(markOf(node))) return true;
      const seen = this.read.of(node.id);
      return seen ? markOf({ ...node, content: Object.fromEntries(under(CONTENT, seen)) }) === markOf(node) : !read;
    };
    const news = descendants(await this.view.tree(id))
      .filter((node) => !isKnown(node))
      .map(markOf);
    return removes.marks.filter((mark) => !news.includes(mark));
  }

  private async columnNames(id: string): Promise<Record<string, string>> {
    const { properties } = await this.view.lens.unguarded('page', id);
    return Object.fromEntries(Object.entries(properties).map(([name, cell]) => [PROPERTY + cell.id, name]));
  }

  /** A write never removes entries that are hidden from the agent, nor those past the end of a list it saw cut short. */
  private withUnseenEntries(
    { id, base, names }: Update,
    key: string,
    cell: PropertyValue,
    present: unknown,
    seen: unknown,
  ): PropertyValue {
    const idsOf = (value: unknown): string[] =>
      isCell(value) ? (entriesOf(value) as { id: string }[]).map((entry) => entry.id) : [];
    const [written, visible] = [idsOf(cell), idsOf(base[key])];
    const isCut =
      isCell(seen) && mayBeCut(seen) && written.length > 0 && this.view.lens.overlay.latest(id, key) === undefined;
    const shownCount = idsOf(seen).length;
    const wasShown = (entry: string): boolean =>
      visible.includes(entry) && (!isCut || visible.indexOf(entry) < shownCount);
    const unseen = (isCell(present) ? (entriesOf(present) as { id: string }[]) : []).filter(
      (entry) => !written.includes(entry.id) && !wasShown(entry.id),
    );
    if (written.length + unseen.length > MAX_REFERENCES) {
      throw invalid(
        `"${names[key]}" would hold more than the ${MAX_REFERENCES} entries that Notion accepts in one write.`,
      );
    }
    for (const entry of unseen) this.kept.add(`${id} ${entry.id}`);
    return { ...cell, [cell.type]: [...entriesOf(cell), ...unseen] };
  }
}
