import { z } from 'zod';
import { plural } from '../../changes/display-text.ts';
import { invalid } from '../../notion/errors.ts';
import { PROPERTY } from '../../notion/fields.ts';
import { compactId } from '../../notion/ids.ts';
import { type Column, type Fields, isFields, type Page } from '../../notion/model.ts';
import { collator } from '../../notion/sorts.ts';
import { columnCalled, columnOrStamp } from '../columns.ts';
import { isBlank, type Plain, plainValue } from '../plain.ts';
import { cellIn, Rows } from '../rows.ts';
import { tableOf, tableRow } from '../table.ts';
import { totalsOf } from '../totals.ts';
import { sortKey } from '../where.ts';
import { choices, json, quote, sameName } from '../wording.ts';
import { parsedJson } from '../writable.ts';
import { inParts, joinCursor, moreAt, roomOf, splitCursor, tokensIn } from './parts.ts';
import { anyObject, optionalText, type Reply, renamed, type Showing, tool } from './tool.ts';

const names = z.array(z.string()).max(500).optional();

interface Window {
  limit?: number;
  cursor?: string;
}

/** Stands in for names that are not looked up yet, when the size of a row is estimated. */
const TYPICAL = { label: (): string => 'one typical name' };

/** As many rows as fit in a part. A cursor is a number of rows to skip in the batch that the rest of it names. */
async function firstRows(
  rows: Rows,
  columns: readonly Column[],
  isSelected: boolean,
  { limit = Number.POSITIVE_INFINITY, cursor }: Window,
): Promise<{ pages: Page[]; next?: string }> {
  const [skip, from] = splitCursor(cursor);
  const pages: Page[] = [];
  let room = roomOf(rows.names.door);
  for await (const batch of rows.batches(from, isSelected ? columns : undefined)) {
    for (const [index, page] of batch.rows.entries()) {
      if (index < skip && batch.start === from) continue;
      room -= tokensIn(tableRow([compactId(page.id), ...columns.map((one) => plainValue(cellIn(page, one), TYPICAL))]));
      if (pages.length >= limit || (room < 0 && pages.length > 0))
        return { pages, next: joinCursor(index, batch.start) };
      pages.push(page);
    }
    if (pages.length >= limit && batch.next) return { pages, next: joinCursor(0, batch.next) };
  }
  return { pages };
}

function showing({ source }: Rows, pages: readonly Page[], columns: readonly Column[]): Showing {
  const ids = new Set([source.id, ...pages.map(({ id }) => id)]);
  const leftOut = Object.values(source.properties).filter((column) => !columns.includes(column));
  const excerpt = { without: ['icon', 'cover', ...leftOut.map(({ id }) => PROPERTY + id)] };
  return (id) => (ids.has(id) ? excerpt : undefined);
}

async function listing(rows: Rows, select: readonly string[], window: Window): Promise<Reply> {
  const schema = rows.source.properties;
  const isSelected = select.length > 0;
  const named = select.filter((name) => name !== 'id' || Object.hasOwn(schema, name));
  const chosen = isSelected ? named.map((name) => columnOrStamp(schema, name)) : Object.values(schema);
  const columns = [...new Set([columnCalled(schema, 'title'), ...chosen])].slice(
    isSelected && named.length === 0 ? 1 : 0,
  );
  const { pages, next } = await firstRows(rows, columns, isSelected, window);
  const values = await rows.values(pages, columns);

  // Unless it was asked for, a column that is the same in every row is given once.
  const [first = []] = values;
  const isShared = (index: number): boolean =>
    !isSelected && index > 0 && values.length > 2 && values.every((row) => json(row[index]) === json(first[index]));
  const shared = columns.map((_column, index) => isShared(index));
  const varying = <Item>(row: readonly Item[]): Item[] => row.filter((_item, index) => !shared[index]);
  const common = columns.flatMap(({ name }, index) =>
    shared[index] ? [[name, isBlank(first[index]) ? null : first[index]]] : [],
  );
  const table = tableOf(
    ['id', ...varying(columns).map(({ name }) => name)],
    pages.map(({ id }, index) => [compactId(id), ...varying(values[index] ?? [])]),
  );
  const lines = [
    `${plural(pages.length, 'row')}${next ? ' so far' : ''}${common.length > 0 ? `, all with ${json(Object.fromEntries(common))}` : ''}`,
    pages.length > 0 && table,
    ...rows.warnings,
    next && moreAt(next),
  ];
  return { text: lines.filter(Boolean).join('\n'), shows: showing(rows, pages, columns) };
}

function groupOrder(header: readonly string[], sort: readonly string[]): (a: Plain[], b: Plain[]) => number {
  const keys = sort.map(sortKey).map(({ name, isDescending }) => {
    const index = header.findIndex((one) => sameName(one, name) || sameName(one, `sum ${name}`));
    if (index < 0) throw invalid(`The groups cannot be sorted by ${quote(name)}. ${choices(name, header)}`);
    return { index, sign: isDescending ? -1 : 1 };
  });
  const compare = (a: Plain | undefined, b: Plain | undefined): number =>
    typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(String(a), String(b));
  return (a, b) => keys.reduce((order, { index, sign }) => order || sign * compare(a[index], b[index]), 0);
}

async function summary(rows: Rows, groupBy: string[], sum: string[], sort: string[], window: Window): Promise<Reply> {
  const [keys = [], summed = []] = [groupBy, sum].map((all) =>
    all.map((name) => columnOrStamp(rows.source.properties, name)),
  );
  const header = [...keys.map(({ name }) => name), 'count', ...summed.map(({ name }) => `sum ${name}`)];
  const order = groupOrder(header, sort.length > 0 ? sort : ['-count']);
  const { all, groups, notes } = await totalsOf(rows, keys, summed);
  const lines = groups.map(({ key, count, sums }) => [...key.map((value) => value ?? '(empty)'), count, ...sums]);
  const shown = lines.sort(order).slice(0, window.limit);
  const sums = summed.map(({ name }, index) => `, sum of ${quote(name)} ${all.sums[index]}`);
  const text = [
    ...rows.warnings,
    plural(all.count, 'row') + sums.join(''),
    ...notes,
    shown.length < lines.length && `The first ${shown.length} of ${lines.length} groups:`,
    keys.length > 0 && shown.length > 0 && tableOf(header, shown),
  ];
  return inParts(text.filter(Boolean).join('\n'), window.cursor, rows.names.door);
}

/** Takes Notion's `{property, direction}` and `{"Points": "desc"}` as "Points desc". */
function sortText(key: unknown): unknown {
  if (!isFields(key) || Object.values(key).some((value) => value && typeof value === 'object')) return key;
  const name = key.property ?? key.timestamp;
  return name ? `${name} ${key.direction ?? 'asc'}` : Object.entries(key).map((pair) => pair.join(' '));
}

function adapt(given: Fields): Fields {
  const input = renamed(renamed(renamed(given, 'id', 'database'), 'filter', 'where'), 'sorts', 'sort');
  const sort = parsedJson(input.sort);
  return sort ? { ...input, sort: [sort].flat().flatMap(sortText) } : input;
}

export const query = tool({
  name: 'query',
  description:
    'List, count or total the rows of a database (id, URL or name). where: {"Status":"Todo","Tag":["any","of"],"Owner":null,"Due":{">=":"2027-01-31"},"or":[{…},{…}]}; operators = != > >= < <= contains. sort: ["-Due"] descends. group_by and sum cover all rows.',
  only: 'reads',
  input: {
    database: z.string().min(1),
    where: anyObject.optional(),
    sort: names,
    select: names,
    group_by: z.array(z.string()).max(10).optional(),
    sum: names,
    limit: z.number().int().min(1).optional(),
    cursor: optionalText,
  },
  adapt,
  async run(door, { database, where, sort = [], select = [], group_by = [], sum = [], ...window }) {
    if (group_by.length + sum.length > 0)
      return summary(await Rows.open(door, { database, where, isForTotals: true }), group_by, sum, sort, window);
    return listing(await Rows.open(door, { database, where, sort }), select, window);
  },
});
