/** Counts and sums over every row of a query. */

import { plural } from '../changes/display-text.ts';
import { invalid } from '../notion/errors.ts';
import type { Column } from '../notion/model.ts';
import { isComputed } from './computed.ts';
import { PEEK } from './door.ts';
import { isBlank, type Plain } from './plain.ts';
import type { Rows } from './rows.ts';
import { choices, json, quote } from './wording.ts';

const MAX_GROUPS = 50_000;
const MAX_GROUPS_A_ROW = 1000;
const SUMMABLE = ['number', 'formula', 'rollup', 'checkbox'];

export interface Total {
  key: Plain[];
  count: number;
  sums: number[];
}

export interface Totals {
  all: Total;
  groups: Total[];
  notes: string[];
}

/** A row with several values in a column belongs to the group of each. */
function tooManyGroups(): Error {
  return invalid(
    `"group_by" makes more than ${MAX_GROUPS} groups, or ${MAX_GROUPS_A_ROW} for one row. Group by fewer columns.`,
  );
}

function keysOf(values: readonly Plain[]): Plain[][] {
  return values.reduce<Plain[][]>(
    (keys, value) => {
      const members: Plain[] = isBlank(value) ? [null] : Array.isArray(value) ? [...new Set(value)] : [value];
      if (keys.length * members.length > MAX_GROUPS_A_ROW) throw tooManyGroups();
      return keys.flatMap((key) => members.map((member) => [...key, member]));
    },
    [[]],
  );
}

function amountOf(value: Plain | undefined, column: Column): number {
  if (Array.isArray(value)) return value.reduce<number>((sum, item) => sum + amountOf(item, column), 0);
  if (typeof value === 'number' || typeof value === 'boolean' || isBlank(value)) return Number(value ?? 0);
  throw invalid(`${quote(column.name)} does not hold numbers, so it has no sum. Use group_by to count its values.`);
}

function add(total: Total, amounts: readonly number[]): void {
  total.count += 1;
  total.sums = amounts.map((amount, index) => amount + (total.sums[index] ?? 0));
}

/** Takes off the noise of binary fractions, which would show 0.1 + 0.2 as 0.30000000000000004. */
function rounded(total: Total): Total {
  return { ...total, sums: total.sums.map((sum) => (Number.isInteger(sum) ? sum : Number(sum.toPrecision(14)))) };
}

export async function totalsOf(rows: Rows, groupBy: readonly Column[], sum: readonly Column[]): Promise<Totals> {
  const wrong = sum.find(({ type }) => !SUMMABLE.includes(type));
  if (wrong) {
    const valid = Object.values(rows.source.properties).flatMap(({ name, type }) =>
      SUMMABLE.includes(type) ? name : [],
    );
    throw invalid(`${quote(wrong.name)} is a ${wrong.type}, which has no sum. ${choices(wrong.name, valid)}`);
  }
  const table = await rows.values(await rows.all(), [...groupBy, ...sum], PEEK);

  const empty = (key: Plain[]): Total => ({ key, count: 0, sums: sum.map(() => 0) });
  const all = empty([]);
  const groups = new Map<string, Total>();
  const notes = new Set<string>();
  for (const values of table) {
    const amounts = sum.map((column, index) => amountOf(values[groupBy.length + index], column));
    add(all, amounts);
    const keys = keysOf(values.slice(0, groupBy.length));
    if (keys.length > 1) notes.add('A row with several values counts in each of their groups.');
    for (const key of keys) {
      const group = groups.get(json(key)) ?? empty(key);
      groups.set(json(key), group);
      if (groups.size > MAX_GROUPS) throw tooManyGroups();
      add(group, amounts);
    }
  }
  for (const [index, column] of sum.entries()) {
    const unknown = isComputed(column) ? table.filter((values) => values[groupBy.length + index] === null).length : 0;
    if (unknown > 0)
      notes.add(
        `The sum of ${quote(column.name)} may be partial: it is empty, hidden or not yet computed in ${plural(unknown, 'row')}.`,
      );
  }
  return { all: rounded(all), groups: [...groups.values()].map(rounded), notes: [...notes] };
}
