/** A data source's rows as one agent sees them: Notion's answer to the plan's query, merged with the pending rows. */
import { mentionsOf } from '../../access/redact.ts';
import { findProperty, isText, optionsOf } from '../../notion/cells.ts';
import { toMinute } from '../../notion/dates.ts';
import { unlessMissing } from '../../notion/errors.ts';
import { conditionsOf, type FilterContext, isListed, matches, relax, TEXT_TYPES } from '../../notion/filters.ts';
import { stableJson } from '../../notion/json.ts';
import { badCursor, PAGE_SIZE } from '../../notion/lists.ts';
import type { List, Page } from '../../notion/model.ts';
import type { RowQuery } from '../../notion/reads.ts';
import { listKey } from '../../notion/replay.ts';
import { rowOrder } from '../../notion/sorts.ts';
import type { Lens } from './lens.ts';
import { type Batch, batchOf, type Listing, nextOf } from './paginate.ts';
import { interleave, isPage, type Order, type Row, type Sorted, sortedUnshown } from './row-order.ts';
import { FEW_ROWS, mayAskNotion, planRows, type RowPlan } from './row-plan.ts';

/** Starts the cursors of a list that has left rows out for its end. */
const HELD_BACK = 'held back ';

const isPresent = <Value>(value: Value | undefined): value is Value => value !== undefined;

/** Usually the plan asks Notion exactly this, so it is sent while the plan is still being made. */
function askAhead(lens: Lens, id: string, query: RowQuery): void {
  const { overlay } = lens;
  if (overlay.object(id) || overlay.remembered(`touched ${id}`, () => overlay.touched.get(id).length) > FEW_ROWS)
    return;
  const filter = relax(query.filter, (condition) => mayAskNotion(lens, condition));
  lens.source.query(id, { ...query, filter }).catch(() => undefined);
}

/** A database's data source is most likely the one that it had last time. */
export function askAheadOfDatabase(
  lens: Lens,
  id: string,
  { start_cursor, page_size: _size, ...query }: RowQuery,
): void {
  const source = lens.scope.lastKnown(id)?.source ?? lens.services.indexer.linksOf(id, 'own')[0]?.id;
  if (source && !start_cursor) askAhead(lens, source, query);
}

class RowReader {
  readonly key: string;
  private readonly query: RowQuery;
  /** The rows that had to be shown in order to be placed. The others are shown once they are on the page. */
  private readonly shown = new WeakSet<Row>();
  private sorted: Sorted | undefined;
  private planned: Promise<RowPlan> | undefined;
  private placed: Promise<Page[]> | undefined;

  constructor(
    private readonly lens: Lens,
    private readonly id: string,
    { start_cursor: _cursor, page_size: _size, ...query }: RowQuery,
    private readonly context: FilterContext,
  ) {
    this.query = query;
    this.key = `rows ${id} ${stableJson(query)}`;
  }

  async batch(cursor: string | undefined): Promise<Batch<Row>> {
    const { lens, id, query } = this;
    if (lens.scope.seesEverything && lens.overlay.isEmpty) {
      const upstream = await this.ask(query, cursor);
      return batchOf(upstream?.results ?? [], upstream);
    }
    if (!cursor) askAhead(lens, id, query);
    this.planned ??= planRows(lens, id, query);
    const plan = await this.planned;
    this.placed ??= this.movers(plan);
    const start = cursor?.startsWith(HELD_BACK) ? cursor.slice(HELD_BACK.length) : cursor;
    const [upstream] = await Promise.all([this.ask(plan.asked, start), this.placed]);
    let batch: Batch<Row>;
    if (plan.resort) batch = await this.sortedHere(plan);
    else if (upstream && this.sortedTexts(plan).length > 0) batch = await this.sortedByText(upstream, plan, cursor);
    else batch = batchOf(await this.merged(upstream, plan, false), upstream);
    return plan.notes.length > 0 ? { ...batch, notices: { ...batch.notices, postern: { notes: plan.notes } } } : batch;
  }

  async show(row: Row): Promise<Row | undefined> {
    const unchecked = this.sorted?.originals.get(row);
    if (unchecked) return this.admitted(unchecked, false);
    return this.shown.has(row) ? row : this.lens.show(row);
  }

  async mayHide(): Promise<boolean> {
    const { scope } = this.lens;
    const testsText = conditionsOf(this.query.filter).some((condition) => TEXT_TYPES.some((type) => type in condition));
    const plan = await this.planned;
    const sortsText = plan !== undefined && this.sortedTexts(plan).length > 0;
    return !scope.seesEverything && (testsText || sortsText || scope.hidesUnder(this.id));
  }

  /** Notion's cursors hold for one query, and the plan's can change between two pages. So each is tagged with its query. */
  private async ask(asked: RowQuery, cursor: string | undefined): Promise<List<Row> | undefined> {
    if (this.lens.overlay.object(this.id)) return undefined;
    const tag = `${stableJson(asked)} `;
    if (cursor && !cursor.startsWith(tag)) throw badCursor();
    const list = await this.lens.source.query(this.id, asked, cursor?.slice(tag.length));
    return { ...list, next_cursor: list.next_cursor && tag + list.next_cursor };
  }

  private async everything({ asked, bothSides }: RowPlan): Promise<List<Row> | undefined> {
    let last: List<Row> | undefined;
    const results: Row[] = [];
    for (const query of bothSides ? [asked, { ...asked, in_trash: !asked.in_trash }] : [asked]) {
      do {
        last = await this.ask(query, nextOf(last));
        results.push(...(last?.results ?? []));
      } while (nextOf(last));
    }
    return last && { ...last, results };
  }

  private async sortedHere(plan: RowPlan): Promise<Batch<Row>> {
    const all = await this.everything({ ...plan, asked: { ...plan.asked, sorts: undefined } });
    return batchOf(await this.merged(all, plan, true), all);
  }

  private sortedTexts({ columns }: RowPlan): string[] {
    const names = (this.query.sorts ?? []).map(({ property = '' }) => property);
    return names.filter((name) => isText(findProperty(columns, name)));
  }

  /** The rows that Notion placed by a text that the agent sees differently. */
  private async misplaced(rows: readonly Row[], plan: RowPlan): Promise<Page[]> {
    const texts = this.sortedTexts(plan);
    const differs = async (cell: object): Promise<boolean> => (await this.lens.redactor.mentions(cell)) !== cell;
    const found = rows.filter(isPage).map(async (row) => {
      const cells = texts.flatMap((name) => findProperty(row.properties, name) ?? []);
      return (await Promise.all(cells.map(differs))).includes(true) ? [row] : [];
    });
    return (await Promise.all(found)).flat();
  }

  private async staying(rows: readonly Row[], { pending, recheck }: RowPlan): Promise<Row[]> {
    const unmoved = rows.filter(({ id }) => !pending.movers.has(id));
    return (await Promise.all(unmoved.map((row) => this.admitted(row, recheck)))).filter(isPresent);
  }

  /**
   * Where Notion lists a row that mentions something hidden says how that title sorts. A short result is sorted here.
   * That would take every row of a long one, so there such rows come last. Only visible rows count towards its length.
   */
  private async sortedByText(first: List<Row>, plan: RowPlan, cursor: string | undefined): Promise<Batch<Row>> {
    let list = first;
    const isShort = async (): Promise<boolean> =>
      !cursor && (list.results.length < PAGE_SIZE || (await this.staying(list.results, plan)).length < PAGE_SIZE);
    while (nextOf(list) && !this.lens.scope.seesEverything && (await isShort())) {
      const more = (await this.ask(plan.asked, nextOf(list))) as List<Row>;
      list = { ...more, results: [...list.results, ...more.results] };
    }
    const misplaced = new Set<Row>(await this.misplaced(list.results, plan));
    if (misplaced.size > 0 && !nextOf(list) && (await isShort())) return this.sortedHere(plan);
    const results = list.results.filter((row) => !misplaced.has(row));
    const batch = batchOf(await this.merged({ ...list, results }, plan, false), list);
    if (misplaced.size === 0 && !cursor?.startsWith(HELD_BACK)) return batch;
    if (batch.next) return { ...batch, next: HELD_BACK + batch.next };
    const held = await this.staying(await this.misplaced((await this.everything(plan))?.results ?? [], plan), plan);
    const order = rowOrder(this.query.sorts, plan.columns);
    const last = held.filter(isPage).sort((a, b) => order(a, b) || a.id.localeCompare(b.id));
    return { ...batch, items: [...batch.items, ...last] };
  }

  /** The row as the agent sees it, if it belongs in the result. */
  private async admitted<Of extends Row>(raw: Of, recheck: boolean): Promise<Of | undefined> {
    const { scope, overlay } = this.lens;
    const isDirect = raw.parent.data_source_id === this.id;
    const isVisible = isDirect ? scope.own(raw.id) !== 'deny' : await scope.sees({ kind: raw.object, id: raw.id });
    const move = overlay.movedTo(raw.id);
    if (!isVisible || (move && move.parent?.id !== this.id)) return undefined;
    const row = await this.lens.show(raw);
    this.shown.add(row);
    if (!isPage(row)) return row;
    if (!isListed(row, this.query)) return undefined;
    const mayDiffer = recheck || (row !== raw && mentionsOf(raw).length > 0);
    return !mayDiffer || (await this.passesFilter(raw as Page, row)) ? row : undefined;
  }

  /** A relation that the filter tests is read whole if the row lists only its start. */
  private async passesFilter(raw: Page, row: Page): Promise<boolean> {
    const { lens, query } = this;
    const tested = conditionsOf(query.filter).flatMap(
      ({ property = '' }) => findProperty(row.properties, property) ?? [],
    );
    const cut = tested.filter((cell) => cell.has_more).map((cell) => cell.id);
    const whole = cut.length > 0 ? await lens.page(raw, cut) : row;
    return matches(whole, query.filter, { ...this.context, columns: (await this.planned)?.columns });
  }

  /** The pending rows that belong in the result, in order. */
  private async movers({ pending, columns }: RowPlan): Promise<Page[]> {
    const { lens, query } = this;
    const context = { ...this.context, columns };
    const order = rowOrder(query.sorts, columns);
    const rank = ({ id }: Page): number => pending.movers.get(id) ?? 0;
    const inputs = JSON.stringify([this.key, pending.plain.length, toMinute(context.now), columns]);
    const plain = lens.overlay.remembered(inputs, () =>
      pending.plain.filter((row) => isListed(row, query) && matches(row, query.filter, context)).sort(order),
    );
    const others = await Promise.all(
      pending.intricate.map(async (id) => {
        const raw = await unlessMissing(lens.unguarded('page', id));
        const isHere = raw?.parent.data_source_id === this.id || lens.overlay.movedTo(id);
        return raw && isHere ? this.admitted(raw, true) : undefined;
      }),
    );
    const ranked: Order = (a, b) => order(a, b) || rank(a) - rank(b);
    // What is remembered is shared by all of the agent's keys, and a pending row can be denied to one of them.
    const visible = lens.scope.seesEverything ? plain : plain.filter(({ id }) => lens.scope.own(id) !== 'deny');
    return interleave(others.filter(isPresent).sort(order), visible, ranked, true) as Page[];
  }

  private async merged(upstream: List<Row> | undefined, plan: RowPlan, resort: boolean): Promise<Row[]> {
    const { movers } = plan.pending;
    const order = rowOrder(this.query.sorts, plan.columns);
    const twins = await this.lens.landedTwins(listKey('rows', this.id), movers);
    const all = upstream?.results ?? [];
    const maySortFirst = plan.resort && twins.size === 0;
    this.sorted = maySortFirst
      ? sortedUnshown(this.lens.overlay, this.key, all, this.query, plan, this.context)
      : undefined;
    if (this.sorted) return interleave(this.sorted.rows, (await this.placed) ?? [], this.sorted.order, true);
    const admitted = await this.staying(
      all.filter(({ id }) => !twins.has(id)),
      plan,
    );
    const rows = resort
      ? [...admitted.filter(isPage).sort(order), ...admitted.filter((row) => !isPage(row))]
      : admitted;
    return interleave(rows, (await this.placed) ?? [], order, !nextOf(upstream));
  }
}

/** A mistyped option matches nothing, which would pass for an answer. */
async function withUnknownOptions(
  batch: Batch<Row>,
  lens: Lens,
  id: string,
  { filter }: RowQuery,
): Promise<Batch<Row>> {
  const tested = conditionsOf(filter).filter(({ select, multi_select, status }) => select ?? multi_select ?? status);
  if (tested.length === 0) return batch;
  const { properties } = await lens.get('data_source', id);
  const notes = tested.flatMap((condition) => {
    const column = findProperty(properties, condition.property ?? '');
    const names = column ? optionsOf(column).map(({ name }) => name) : [];
    return Object.values(condition[column?.type ?? ''] ?? {})
      .flat()
      .filter((value) => typeof value === 'string' && !names.includes(value))
      .map((value) => `"${value}" is not an option of "${column?.name}". The options are "${names.join('", "')}".`);
  });
  const earlier = (batch.notices?.postern as { notes: string[] } | undefined)?.notes ?? [];
  return notes.length > 0
    ? { ...batch, notices: { ...batch.notices, postern: { notes: [...earlier, ...notes] } } }
    : batch;
}

export function rowsListing(lens: Lens, id: string, query: RowQuery, context: FilterContext): Listing<Row> {
  const reader = new RowReader(lens, id, query, context);
  return {
    key: reader.key,
    type: 'page_or_data_source',
    batch: async (cursor) => {
      const batch = await reader.batch(cursor);
      return cursor || batch.next || batch.items.length > 0 ? batch : withUnknownOptions(batch, lens, id, query);
    },
    show: (row) => reader.show(row),
    mayHide: () => reader.mayHide(),
  };
}
