/** Notion has no values for a row that it does not hold yet, so its rollups are worked out from the related rows. */
import { mapCells, propertyById } from '../../notion/cells.ts';
import { unlessMissing } from '../../notion/errors.ts';
import { COMPUTED_TYPES } from '../../notion/fields.ts';
import type { Column, Page, PropertyValue, Schema } from '../../notion/model.ts';
import { rollUp } from '../../notion/rollups.ts';
import type { Lens } from './lens.ts';

/** Nothing if a related row is out of sight, or if only Notion knows what is rolled up. */
async function rollupOf(lens: Lens, row: Page, { rollup }: Column, columns: Schema): Promise<PropertyValue['rollup']> {
  if (!rollup) return undefined;
  const target = propertyById(columns, rollup.relation_property_id)?.relation?.data_source_id;
  const entries = propertyById(row.properties, rollup.relation_property_id)?.relation ?? [];
  const cells = await Promise.all(
    entries.map(async ({ id }) => {
      const raw = await unlessMissing(lens.raw('page', id));
      const related = raw && (await lens.replayedPage(raw));
      const isThere = related && related.parent.data_source_id === target;
      return isThere ? propertyById(related.properties, rollup.rollup_property_id) : undefined;
    }),
  );
  const isKnown = (cell: PropertyValue | undefined): cell is PropertyValue =>
    cell !== undefined && (rollup.function === 'count' || !COMPUTED_TYPES.has(cell.type));
  return cells.every(isKnown) ? rollUp(rollup.function, cells) : undefined;
}

/** The result is not redacted yet. */
export async function withRollups(lens: Lens, row: Page): Promise<Page> {
  if (!lens.overlay.object(row.id) || !Object.values(row.properties).some((cell) => cell.rollup)) return row;
  const columns = (await lens.schemaOf(row.parent.data_source_id ?? '')) ?? {};
  const results = new Map(
    await Promise.all(
      Object.values(columns).map(async (column) => [column.id, await rollupOf(lens, row, column, columns)] as const),
    ),
  );
  return mapCells(row, (cell) => (results.get(cell.id) ? { ...cell, rollup: results.get(cell.id) } : cell));
}
