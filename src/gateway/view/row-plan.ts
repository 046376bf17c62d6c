/**
 * How a query is shared out. Notion filters and sorts wherever its answer is the agent's too. A condition that it would
 * get wrong, because of pending changes or hidden values, is left out of its query and checked here. Only a sort of
 * that kind makes it necessary to read every row.
 */
import { isDerived } from '../../access/exposure.ts';
import { mentionsOf } from '../../access/redact.ts';
import type { Overlay } from '../../changes/overlay.ts';
import { columnNamed, conform, isText } from '../../notion/cells.ts';
import { invalid } from '../../notion/errors.ts';
import { PROPERTY, under } from '../../notion/fields.ts';
import { type Condition, columnOf, conditionsOf, relax, TEXT_TYPES } from '../../notion/filters.ts';
import type { Column, Page, Schema } from '../../notion/model.ts';
import type { RowQuery } from '../../notion/reads.ts';
import type { Edit } from '../../notion/replay.ts';
import type { Lens } from './lens.ts';
import { quotesRenamed } from './renames.ts';

/** Up to this many changed rows are fetched one by one. Beyond it, reading through the table costs less. */
export const FEW_ROWS = 8;
const EDIT_TIME = 'last_edited_time';

/** What pending changes mean for one query. */
interface PendingRows {
  /** Rows that are placed here rather than where Notion lists them, newest first, each with its rank in that order. */
  movers: Map<string, number>;
  /** New rows that can be filtered and sorted as they stand, without being shown first. */
  plain: Page[];
  /** The other movers. */
  intricate: string[];
  /** The columns, by `keyOf`, whose values in Notion are out of date for this agent. */
  outdated: Set<string>;
}

export interface RowPlan {
  /** What Notion is asked. */
  asked: RowQuery;
  /** Whether the data source itself is being trashed or restored, so that Notion has its rows on the other side. */
  bothSides: boolean;
  /** Whether every row that it returns has to be checked, and whether they all have to be sorted here. */
  recheck: boolean;
  resort: boolean;
  columns: Schema;
  /** Those that the query filters or sorts by. */
  used: Column[];
  pending: PendingRows;
  /** What the agent should know about the result. */
  notes: string[];
}

/** A text can quote the title of a hidden page. That only ever adds matches, so only a negative condition can lose rows by it. */
export function mayAskNotion({ scope }: Lens, condition: Condition): boolean {
  const operators = TEXT_TYPES.flatMap((type) => Object.keys(condition[type] ?? {}));
  return scope.seesEverything || !operators.some((operator) => operator.startsWith('does_not'));
}

function keyOf(column: Column | undefined, timestamp: string | undefined): string {
  return column?.type.startsWith('last_edited') ? EDIT_TIME : (column?.id ?? timestamp ?? '');
}

function columnsWritten(edit: Edit): string[] {
  return edit.kind === 'update' ? under(PROPERTY, edit.fields).map(([id]) => id) : [edit.property];
}

function keysWritten(edit: Edit): string[] {
  return edit.kind === 'update' ? [EDIT_TIME, ...columnsWritten(edit)] : columnsWritten(edit);
}

/** Whether an edit can bring a row into a result that Notion does not list it in. */
function bringsIn(edit: Edit, { in_trash = false }: RowQuery): boolean {
  if (edit.kind !== 'update') return false;
  return edit.fields.in_trash === in_trash || 'parent' in edit.fields || 'is_archived' in edit.fields;
}

/** `used` holds the keys that the query filters or sorts by. `plainColumns` is given if their cells are stored as they show. */
function pendingRows(
  overlay: Overlay,
  id: string,
  query: RowQuery,
  used: Set<string>,
  plainColumns: Schema | undefined,
): PendingRows {
  const outdated = new Set(overlay.edits.get(id).flatMap(columnsWritten));
  const entering: string[] = [];
  const changed: string[] = [];
  const rows = new Set(overlay.touched.get(id));
  // By when each was first touched anywhere, since a new page may have been made elsewhere and moved here.
  for (const row of [...new Set(overlay.touched.get('search'))].filter((one) => rows.has(one)).reverse()) {
    const edits = overlay.edits.get(row);
    if (overlay.object(row) || edits.some((edit) => bringsIn(edit, query))) entering.push(row);
    else if (edits.flatMap(keysWritten).some((key) => used.has(key))) changed.push(row);
  }
  if (changed.length > FEW_ROWS) {
    for (const row of changed.splice(0))
      for (const key of overlay.edits.get(row).flatMap(keysWritten)) outdated.add(key);
  }
  const movers = query.result_type === 'data_source' ? [] : [...entering, ...changed];
  const [plain, intricate]: [Page[], string[]] = [[], []];
  for (const row of movers) {
    const created = plainColumns && !overlay.movedTo(row) && overlay.object(row);
    const page = created && conform(overlay.replayed(created as Page), plainColumns);
    if (page && mentionsOf(page).length === 0) plain.push(page);
    else intricate.push(row);
  }
  return { movers: new Map(movers.map((row, rank) => [row, rank])), plain, intricate, outdated };
}

/** The ids of those columns whose values Notion knows better than the agent may. Refuses the ones that cannot be redone here. */
async function redactedColumns(lens: Lens, id: string, columns: readonly Column[]): Promise<string[]> {
  const derived = lens.scope.seesEverything ? [] : columns.filter(isDerived);
  const access = derived.length > 0 ? await lens.exposures.of(id) : undefined;
  return derived.flatMap((column) => {
    const { exposure, reachesOut, reads = [] } = access?.get(column.id) ?? {};
    if (column.relation) return exposure === 'open' ? [] : column.id;
    if (exposure !== 'open')
      throw invalid(`"${column.name}" draws on pages outside this key's grant, so it cannot be filtered or sorted by.`);
    const quotesText = reachesOut || reads.some(isText) || column.rollup?.function.startsWith('show_');
    return quotesText ? column.id : [];
  });
}

function notesOnComputed(overlay: Overlay, id: string, used: readonly Column[], columns: Schema): string[] {
  // Through a relation, a computed value can depend on a pending change anywhere.
  const isRelated = Object.values(columns).some(({ relation }) => relation);
  const mayBeBehind = isRelated ? !overlay.isEmpty : overlay.touched.has(id) || overlay.isUpdated(id);
  const computed = new Set(used.filter(({ formula, rollup }) => mayBeBehind && (formula ?? rollup)));
  return [...computed].map(
    ({ name }) =>
      `Notion computes "${name}" only once your pending changes are saved. Until then, rows may be missing or out of order.`,
  );
}

export async function planRows(lens: Lens, id: string, query: RowQuery): Promise<RowPlan> {
  const { overlay } = lens;
  const { properties: columns, in_trash = false } = await lens.get('data_source', id);
  const wasInTrash = lens.originals.get(id)?.in_trash ?? in_trash;
  const bothSides = in_trash !== wasInTrash && in_trash === (query.in_trash ?? false);
  const conditions = conditionsOf(query.filter);
  const terms = [
    ...conditions.map((condition) => ({ column: columnOf(condition, columns), timestamp: condition.timestamp })),
    ...(query.sorts ?? []).map(({ property, timestamp }) => ({
      column: property === undefined ? undefined : columnNamed(columns, property),
      timestamp,
    })),
  ];
  const keys = terms.map(({ column, timestamp }) => keyOf(column, timestamp));
  const used = terms.flatMap(({ column }) => column ?? []);
  const [redacted, renamed] = await Promise.all([
    redactedColumns(lens, id, used),
    Promise.all(used.map((column) => isText(column) && quotesRenamed(lens, id, column, query))),
  ]);
  const misquoted = used.filter((_column, index) => renamed[index]).map((column) => column.id);
  const plainColumns = !in_trash && redacted.length === 0 && !used.some(({ rollup }) => rollup) ? columns : undefined;
  const pending = overlay.remembered(`rows ${id} ${JSON.stringify([query, keys, plainColumns])}`, () =>
    pendingRows(overlay, id, query, new Set(keys), plainColumns),
  );

  const isWrong = keys.map((key) => pending.outdated.has(key) || redacted.includes(key) || misquoted.includes(key));
  const filter = relax(query.filter, (one) => mayAskNotion(lens, one) && !isWrong[conditions.indexOf(one)]);
  const resort = bothSides || isWrong.includes(true, conditions.length);
  const notes = notesOnComputed(overlay, id, used, columns);
  const asked = { ...query, filter, sorts: resort ? undefined : query.sorts };
  return { asked, bothSides, recheck: filter !== query.filter, resort, columns, used, pending, notes };
}
