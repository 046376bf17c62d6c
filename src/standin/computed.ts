/** Enough of Notion's formulas and rollups for values to flow from one row into another. */
import { findProperty, mapCells, propertyById, titleOf } from '../notion/cells.ts';
import { comparable } from '../notion/filters.ts';
import type { Column, Fields, Page, PropertyValue, Schema } from '../notion/model.ts';
import { plainText } from '../notion/rich-text.ts';
import { rollUp } from '../notion/rollups.ts';

type Related = (id: string) => Page | undefined;
type Result = Fields & { type: string };

function rowsIn(cell: PropertyValue | undefined, related: Related): Page[] {
  return (cell?.relation ?? []).flatMap(({ id }) => related(id) ?? []);
}

function rollup(page: Page, settings: NonNullable<Column['rollup']>, related: Related): Result {
  const rows = rowsIn(propertyById(page.properties, settings.relation_property_id), related);
  const cells = rows.flatMap((row) => propertyById(row.properties, settings.rollup_property_id) ?? []);
  return rollUp(settings.function, cells);
}

/** Only a formula that is one `prop("Name")` is worked out here. Any other keeps the value that was stored. */
function formula(page: Page, expression: string, related: Related): Result | undefined {
  const cell = findProperty(page.properties, /^prop\("([^"]*)"\)$/.exec(expression)?.[1] ?? '');
  if (!cell) return undefined;
  if (cell.type === 'number' || cell.type === 'date') return { type: cell.type, [cell.type]: cell[cell.type] };
  if (cell.type === 'checkbox') return { type: 'boolean', boolean: cell.checkbox };
  if (cell.relation) return { type: 'string', string: rowsIn(cell, related).map(titleOf).join(', ') || null };
  const runs = cell.title ?? cell.rich_text;
  return { type: 'string', string: (runs ? plainText(runs) : String(comparable(cell) ?? '')) || null };
}

export function withComputed(page: Page, columns: Schema, related: Related): Page {
  return mapCells(page, (cell) => {
    if (cell.type !== 'rollup' && cell.type !== 'formula') return cell;
    const column = propertyById(columns, cell.id);
    if (column?.rollup) return { ...cell, rollup: rollup(page, column.rollup, related) };
    const result = formula(page, column?.formula?.expression ?? '', related);
    return result ? { ...cell, formula: result } : cell;
  });
}
