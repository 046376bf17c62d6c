/** From plain values, as `plain.ts` gives them, to what the gateway takes. Notion's own shapes pass unchanged. */
import { findProperty, schemaFromCells, TITLE_ONLY } from '../notion/cells.ts';
import { invalid } from '../notion/errors.ts';
import { COMPUTED_TYPES } from '../notion/fields.ts';
import { jsonIn } from '../notion/json.ts';
import { checkJsonText, type Tally } from '../notion/json-limits.ts';
import { parseInline } from '../notion/markdown/parse.ts';
import {
  type Column,
  type DataSource,
  type Fields,
  type FileValue,
  isFields,
  type Page,
  type PropertyValue,
} from '../notion/model.ts';
import { splitRuns } from '../notion/rich-text.ts';
import { columnCalled, findOption, knownOption, optionNames } from './columns.ts';
import { PEEK } from './door.ts';
import { idInLabel, type Names } from './names.ts';
import { fileLabel, plainValue, RANGE_ARROW, withWholeCells } from './plain.ts';
import { tableCell } from './table.ts';
import { json, quote } from './wording.ts';

/** Notion takes fewer, but a cell that is written back may hold more. Each can cost a look-up. */
const MAX_ENTRIES = 1000;
const LIST_TYPES = new Set(['multi_select', 'people', 'relation', 'files']);

export interface Writable {
  properties: Fields;
  notes: string[];
}

export function parsedJson(value: unknown, tally?: Tally): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  checkJsonText(value, tally);
  return jsonIn(value) ?? value;
}

/** A table shows numbers and ticks as text, and they may come back that way. */
export function scalarOf(type: string, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (type === 'number' && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(value)) return Number(value);
  return type === 'checkbox' && /^(true|false)$/i.test(value) ? value.toLowerCase() === 'true' : value;
}

class PropertyWriter {
  readonly notes: string[] = [];

  /** `page` is absent for a new one, and `source` where the key cannot see one. */
  constructor(
    private readonly names: Names,
    private readonly source: DataSource | undefined,
    private readonly page: Page | undefined,
  ) {}

  /**
   * Whether the value is the cell's own, as a read or a table shows it. Neither shows all of a cell (a table escapes, a
   * verification has an author), so writing it could change what the agent meant to keep.
   */
  async isAsShown(column: Column, value: unknown): Promise<boolean> {
    const goesByName = column.type === 'people' || column.type === 'relation';
    if (goesByName && (typeof value !== 'string' || idInLabel(value))) return false;
    const cell = await this.cellOf(column);
    if (!cell) return false;
    await this.names.learn([cell]);
    const shown = plainValue(cell, this.names);
    return value === tableCell(shown) || json(value ?? null) === json(shown);
  }

  async valueOf(column: Column, value: unknown): Promise<unknown> {
    const { type } = column;
    if (value === null || value === '' || (isFields(value) && type in value)) return value;
    if (LIST_TYPES.has(type)) return this.listOf(column, value);
    if (type === 'title' || type === 'rich_text') return typeof value === 'object' ? value : this.runsOf(String(value));
    if (type === 'select' || type === 'status') return typeof value === 'object' ? value : this.option(column, value);
    if (typeof value !== 'string') return value;
    if (type === 'verification') return { state: value };
    if (type === 'place') return parsedJson(value);
    if (type !== 'date') return scalarOf(type, value);
    const [start, ...rest] = value.split(RANGE_ARROW.trim()).map((part) => part.trim());
    return { start, end: rest.join(RANGE_ARROW) || null };
  }

  private runsOf(markdown: string): unknown {
    const { runs, notes } = parseInline(markdown, 'v2');
    this.notes.push(...notes);
    return splitRuns(runs);
  }

  private option(column: Column, value: unknown): string {
    const name = String(value);
    const known = findOption(column, name);
    if (!known && this.source && column.type !== 'status') {
      const others = optionNames(column).slice(0, 10).map(quote).join(', ');
      this.notes.push(`${quote(name)} is a new option of ${quote(column.name)}${others && `, beside ${others}`}.`);
    }
    return known ?? name;
  }

  private async listOf(column: Column, given: unknown): Promise<unknown[]> {
    const value = parsedJson(given);
    const isChange = isFields(value) && Object.keys(value).every((key) => key === 'add' || key === 'remove');
    if (!isChange) return this.entriesOf(column, value);
    const [present, added, removed] = await Promise.all([
      this.present(column),
      this.entriesOf(column, value.add ?? []),
      this.entriesOf(column, value.remove ?? [], true),
    ]);
    return [...new Set([...present.map(({ entry }) => entry).filter((entry) => !removed.includes(entry)), ...added])];
  }

  /** A name that the cell already holds means that entry, even if others have the same name. */
  private async entriesOf(column: Column, value: unknown, isRemoval: boolean = false): Promise<unknown[]> {
    const items = typeof value === 'string' ? await this.split(column, value) : [value].flat();
    if (items.length > MAX_ENTRIES)
      throw invalid(`${quote(column.name)} takes at most ${MAX_ENTRIES} entries at once.`);
    const isName = (item: unknown): item is string =>
      typeof item === 'string' && (column.type === 'files' || column.type === 'multi_select' || !idInLabel(item));
    const unused = items.some(isName) ? await this.present(column) : [];
    return Promise.all(
      items.map((item) => {
        if (typeof item !== 'string') return item;
        const at = unused.findIndex(({ label }) => label === item || tableCell(label) === item);
        if (at >= 0) return unused.splice(at, 1)[0]?.entry;
        if (column.type !== 'multi_select') return this.lookUp(column, item);
        return isRemoval && this.source ? knownOption(column, item) : this.option(column, item);
      }),
    );
  }

  /** A table shows a list as "a, b". A person or a row may also have a comma in its one name. */
  private async split(column: Column, text: string): Promise<string[]> {
    if (!text.includes(', ')) return [text];
    const isOneName =
      (column.type === 'people' || column.type === 'relation') &&
      (await this.lookUp(column, text).then(
        () => !idInLabel(text),
        () => false,
      ));
    return isOneName ? [text] : text.split(', ');
  }

  private async lookUp(column: Column, name: string): Promise<string> {
    if (column.type === 'people') return this.names.personId(name);
    if (column.type === 'relation') return this.names.rowId(name, column.relation?.data_source_id);
    if (URL.canParse(name)) return name;
    throw invalid(`${quote(name)} is neither a file in ${quote(column.name)} nor a URL.`);
  }

  private async cellOf({ name }: Column): Promise<PropertyValue | undefined> {
    const page = this.page && (await withWholeCells(this.names.door, this.page, [name], PEEK));
    return page && findProperty(page.properties, name);
  }

  private async present(column: Column): Promise<{ label: string; entry: unknown }[]> {
    const cell = await this.cellOf(column);
    if (!cell) return [];
    if (cell.type === 'files') return (cell.files as FileValue[]).map((entry) => ({ label: fileLabel(entry), entry }));
    await this.names.learn([cell]);
    const labels = plainValue(cell, this.names) as string[];
    return (cell[cell.type] as Fields[]).map((entry, index) => ({
      label: labels[index] ?? '',
      entry: cell.type === 'multi_select' ? entry.name : entry.id,
    }));
  }
}

/** `target` is the page to change, the data source to add a row to, or nothing for a new plain page. */
export async function writableProperties(
  values: Fields,
  target: Page | DataSource | undefined,
  names: Names,
): Promise<Writable> {
  const page = target?.object === 'page' ? target : undefined;
  const sourceId = page?.parent.data_source_id;
  const source = target?.object === 'data_source' ? target : sourceId ? await names.source(sourceId) : undefined;
  const schema = source?.properties ?? (page ? schemaFromCells(page) : TITLE_ONLY);
  const writer = new PropertyWriter(names, source, page);
  const entries = await Promise.all(
    Object.entries(values).map(async ([name, value]): Promise<[string, unknown][]> => {
      const column = columnCalled(schema, name);
      if (await writer.isAsShown(column, value)) return [];
      if (!COMPUTED_TYPES.has(column.type)) return [[column.name, await writer.valueOf(column, value)]];
      writer.notes.push(`${quote(column.name)} was left out, because only Notion sets a ${column.type}.`);
      return [];
    }),
  );
  return { properties: Object.fromEntries(entries.flat()), notes: writer.notes };
}
