/** The rollups whose results are plain enough to work out as Notion does. */
import { emptyRollup, uncomputed } from './cells.ts';
import { instantOf } from './dates.ts';
import { comparable } from './filters.ts';
import { omit } from './json.ts';
import type { PropertyValue } from './model.ts';

const total = (numbers: number[]): number => numbers.reduce((sum, number) => sum + number, 0);
const TOTALS = new Map<string, (numbers: number[]) => number>([
  ['sum', total],
  ['average', (numbers) => total(numbers) / numbers.length],
  ['min', (numbers) => Math.min(...numbers)],
  ['max', (numbers) => Math.max(...numbers)],
]);

/** `cells` has the rolled-up cell of each related row. Any other function gives no value. */
export function rollUp(how: string, cells: readonly PropertyValue[]): NonNullable<PropertyValue['rollup']> {
  const empty = emptyRollup(how);
  if (cells.length === 0) return empty;
  if (how === 'show_original') return { ...empty, array: cells.map((cell) => omit(cell, ['id', 'has_more'])) };
  if (how === 'count') return { ...empty, number: cells.length };
  const values = cells.map(comparable).filter((value) => value !== null);
  if (how === 'earliest_date' || how === 'latest_date') {
    const dates = values.map(String).sort((a, b) => instantOf(a) - instantOf(b));
    const start = dates.at(how === 'latest_date' ? -1 : 0);
    return start ? { ...empty, date: { start, end: null, time_zone: null } } : empty;
  }
  const totalOf = TOTALS.get(how);
  if (!totalOf) return uncomputed(empty);
  return values.length > 0 ? { ...empty, number: totalOf(values.map(Number)) } : empty;
}
