/** A page's properties: how to find one, what an empty one holds, and how they follow their data source's columns. */
import { invalid } from './errors.ts';
import { urlOf } from './ids.ts';
import { mapValues } from './json.ts';
import type { Column, Fields, NotionObject, Page, PropertyValue, RichText, Schema, SelectOption } from './model.ts';
import { contentOf } from './model.ts';
import { plainText } from './rich-text.ts';

/** A page object lists at most this many references in one property. */
export const MAX_LISTED = 25;
export const TITLE_ONLY: Schema = { title: { id: 'title', name: 'title', type: 'title', title: {} } };

const LISTS = new Set(['title', 'rich_text', 'multi_select', 'people', 'files', 'relation']);
export const STAMP_TYPES = new Set(['created_time', 'created_by', 'last_edited_time', 'last_edited_by']);
const COUNTS = new Set(['count', 'count_values', 'empty', 'not_empty', 'unique', 'checked', 'unchecked', 'sum']);
const DATES = new Set(['earliest_date', 'latest_date', 'date_range']);

/** Property ids arrive URL-encoded, and callers send them back either way. */
export function decodedId(id: string): string {
  try {
    return decodeURIComponent(id);
  } catch {
    return id;
  }
}

export function findProperty<Property extends { id: string }>(
  properties: Record<string, Property>,
  nameOrId: string,
): Property | undefined {
  return Object.hasOwn(properties, nameOrId) ? properties[nameOrId] : propertyById(properties, nameOrId);
}

export function propertyById<Property extends { id: string }>(
  properties: Record<string, Property>,
  id: string,
): Property | undefined {
  const all = Object.values(properties);
  const wanted = [id, decodedId(id)];
  return all.find((property) => property.id === id) ?? all.find((property) => wanted.includes(decodedId(property.id)));
}

export function columnNamed(schema: Schema, nameOrId: string): Column {
  const column = findProperty(schema, nameOrId);
  if (column) return column;
  const names = Object.values(schema).map(({ name, type }) => `"${name}" (${type})`);
  throw invalid(`"${nameOrId}" is not a property that exists. The properties are ${names.join(', ')}.`);
}

export function optionsOf(column: Column): SelectOption[] {
  return (column[column.type] as { options?: SelectOption[] } | undefined)?.options ?? [];
}

export function titleRuns(object: NotionObject): RichText[] {
  if (object.object === 'page') return propertyById(object.properties ?? {}, 'title')?.title ?? [];
  return object.object === 'database' || object.object === 'data_source' ? object.title : [];
}

export function titleOf(object: NotionObject): string {
  if (object.object === 'view') return object.name;
  return object.object === 'block' ? (contentOf(object).title ?? '') : plainText(titleRuns(object));
}

/** The address spells the title, without the people that it mentions. */
export function pageUrl(page: Page): string {
  return urlOf(page.id, plainText(titleRuns(page).filter((run) => !run.mention?.user)));
}

/** What a rollup gives over no rows. */
export function emptyRollup(rollupFunction: string): NonNullable<PropertyValue['rollup']> {
  if (rollupFunction.startsWith('show_')) return { type: 'array', array: [], function: rollupFunction };
  if (DATES.has(rollupFunction)) return { type: 'date', date: null, function: rollupFunction };
  return { type: 'number', number: COUNTS.has(rollupFunction) ? 0 : null, function: rollupFunction };
}

/** A computed value with its result taken out. Only Notion can supply one, so none is ever made up. */
export function uncomputed<Result extends Fields & { type: string }>(result: Result): Result {
  return { ...result, [result.type]: result.type === 'array' ? [] : null };
}

export function chosen({ id, name, color }: SelectOption): SelectOption {
  return { id, name, color };
}

function emptyValue(column: Column): unknown {
  const { type } = column;
  if (LISTS.has(type)) return [];
  if (type === 'checkbox') return false;
  if (type === 'button') return {};
  if (type === 'status') return optionsOf(column).map(chosen)[0] ?? null;
  if (type === 'formula') return { type: 'string', string: null };
  if (type === 'rollup') return uncomputed(emptyRollup(column.rollup?.function ?? ''));
  if (type === 'unique_id') return { prefix: (column.unique_id as Fields).prefix ?? null, number: null };
  return type === 'verification' ? { state: 'unverified', verified_by: null, date: null } : null;
}

export function cellOf(column: Column, value: unknown = emptyValue(column)): PropertyValue {
  const { id, type } = column;
  return { id, type, [type]: value, ...(type === 'relation' && { has_more: false }) };
}

function followColumn(cell: PropertyValue | undefined, column: Column, page: Page): PropertyValue {
  const { type } = column;
  if (cell?.type !== type) return STAMP_TYPES.has(type) ? cellOf(column, page[type]) : cellOf(column);
  if (type === 'unique_id')
    return { ...cell, unique_id: { ...(cell.unique_id as Fields), ...(column.unique_id as Fields) } };
  if (!['select', 'multi_select', 'status'].includes(type)) return cell;
  const options = optionsOf(column);
  const kept = ([cell[type] ?? []].flat() as SelectOption[])
    .flatMap(
      ({ id, name }) =>
        options.find((option) => option.id === id) ?? options.find((option) => option.name === name) ?? [],
    )
    .map(chosen);
  return cellOf(column, type === 'multi_select' ? kept : kept[0]);
}

/** The page with one cell for each column, under that column's present name. */
export function conform(page: Page, schema: Schema): Page {
  const cells = new Map(Object.values(page.properties).map((cell) => [cell.id, cell]));
  return { ...page, properties: mapValues(schema, (column) => followColumn(cells.get(column.id), column, page)) };
}

export function mapCells(page: Page, change: (cell: PropertyValue) => PropertyValue): Page {
  return { ...page, properties: mapValues(page.properties, change) };
}

export function cutRelations(page: Page): Page {
  const isLong = (cell: PropertyValue): boolean => (cell.relation?.length ?? 0) > MAX_LISTED;
  if (!Object.values(page.properties).some(isLong)) return page;
  return mapCells(page, (cell) =>
    isLong(cell) ? { ...cell, relation: cell.relation?.slice(0, MAX_LISTED), has_more: true } : cell,
  );
}

/** Whether a page object may have left entries out. Only relations say so; the rest is cut silently. */
export function mayBeCut(cell: PropertyValue): boolean {
  if (cell.type === 'relation') return cell.has_more === true;
  if (cell.type === 'people') return (cell.people as unknown[]).length === MAX_LISTED;
  return (cell.title ?? cell.rich_text ?? []).filter((run) => run.mention).length === MAX_LISTED;
}

export function withOnly(page: Page, wanted: readonly string[] | undefined): Page {
  if (!wanted) return page;
  const ids = new Set(wanted.map((nameOrId) => findProperty(page.properties, nameOrId)?.id));
  return {
    ...page,
    properties: Object.fromEntries(Object.entries(page.properties).filter(([, cell]) => ids.has(cell.id))),
  };
}

/** The columns that a page shows it has, for when its data source cannot be read. */
export function schemaFromCells(page: Page): Schema {
  return mapValues(page.properties, ({ id, type }, name) => ({ id, name, type, [type]: {} }));
}

export function isText(column: Column | undefined): boolean {
  return column?.type === 'title' || column?.type === 'rich_text';
}
