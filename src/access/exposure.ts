/** Relations, rollups and formulas carry values from other rows. This works out which columns can carry hidden ones. */
import { decodedId, propertyById } from '../notion/cells.ts';
import type { Column, Schema } from '../notion/model.ts';
import type { Scope } from './scope.ts';

/**
 * - `open`: it holds nothing from outside the grant.
 * - `partial`: some related rows are hidden.
 * - `hidden`: the related data source is out of sight, so Notion would not list the column.
 * - `opaque`: it is computed from something that may be hidden, and cannot be taken apart.
 */
export type Exposure = 'open' | 'partial' | 'hidden' | 'opaque';

export interface ColumnAccess {
  exposure: Exposure;
  /** For a relation or a rollup: the relation's column. */
  through?: Column;
  /** For a formula: whether it reads other rows, and the columns of its own row that it reads. */
  reachesOut?: boolean;
  reads?: Column[];
}

export type SchemaLookup = (dataSourceId: string) => Promise<Schema | undefined>;

export function isDerived({ type }: Column): boolean {
  return type === 'relation' || type === 'rollup' || type === 'formula';
}

export function isText(column: Column | undefined): boolean {
  return column?.type === 'title' || column?.type === 'rich_text';
}

/** Notion writes references as `{{notion:block_property:ID:…}}`, and accepts `prop("Name")`. Any mention of either counts. */
function columnsRead(formula: Column, schema: Schema, found: Set<Column> = new Set()): Set<Column> {
  const expression = formula.formula?.expression ?? '';
  for (const column of Object.values(schema)) {
    const spellings = [`:${column.id}:`, `:${decodedId(column.id)}:`, JSON.stringify(column.name), `'${column.name}'`];
    if (found.has(column) || !spellings.some((spelling) => expression.includes(spelling))) continue;
    found.add(column);
    if (column.formula) columnsRead(column, schema, found);
  }
  return found;
}

/** Rollups that look only at whether there is a value. */
const COUNTING = /^(count|count_values|(percent_)?(not_)?empty)$/;
const REFERENCE = /\{\{notion:block_property:[^}]*\}\}|prop\("[^"\\]*"\)/g;
const ARITHMETIC = new Set(
  `length count filter map flat some every empty current sum min max mean median round floor ceil abs if ifs and or not
  true false`.split(/\s+/),
);

/** Whether a formula that handles pages cannot turn one into its title, as `format`, `+` and most functions do. */
function onlyCounts({ formula }: Column): boolean {
  const rest = (formula?.expression ?? '').replace(REFERENCE, '@').replace(/\.\s*@\s*[=!]=\s*"[^"\\]*"/g, '');
  return !/["'+]/.test(rest) && (rest.match(/\p{L}+/gu) ?? []).every((name) => ARITHMETIC.has(name));
}

export class Exposures {
  private readonly known = new Map<string, Promise<Map<string, ColumnAccess> | undefined>>();

  constructor(
    private readonly scope: Scope,
    private readonly schemaOf: SchemaLookup,
  ) {}

  /** By column id. Nothing if the data source's columns cannot be read, in which case no column can be trusted. */
  of(dataSourceId: string): Promise<Map<string, ColumnAccess> | undefined> {
    const access =
      this.known.get(dataSourceId) ?? this.schemaOf(dataSourceId).then((schema) => schema && this.ofSchema(schema));
    this.known.set(dataSourceId, access);
    return access;
  }

  async ofSchema(schema: Schema): Promise<Map<string, ColumnAccess>> {
    return new Map(
      await Promise.all(
        Object.values(schema).map(async (column) => [column.id, await this.column(column, schema)] as const),
      ),
    );
  }

  private async column(column: Column, schema: Schema): Promise<ColumnAccess> {
    if (column.relation) return { exposure: await this.rowsOf(column.relation.data_source_id), through: column };
    if (column.rollup) return this.rollup(column.rollup, schema);
    return column.formula ? this.formula(column, schema) : { exposure: 'open' };
  }

  private async rollup(settings: NonNullable<Column['rollup']>, schema: Schema): Promise<ColumnAccess> {
    const through = propertyById(schema, settings.relation_property_id);
    if (!through?.relation) return { exposure: 'opaque' };
    const target = through.relation.data_source_id;
    const [exposure, columns = {}] = await Promise.all([this.rowsOf(target), this.schemaOf(target)]);
    if (exposure === 'hidden') return { exposure, through };
    const rolled = propertyById(columns, settings.rollup_property_id);
    if (rolled && !isDerived(rolled)) return { exposure, through };
    const mayQuote =
      rolled && !COUNTING.test(settings.function) && (await this.drawsOnText(rolled, columns, new Set()));
    const isSafe = !mayQuote && (await this.allOpenFrom(target, new Set()));
    return { exposure: isSafe ? exposure : 'opaque', through };
  }

  private async formula(column: Column, schema: Schema): Promise<ColumnAccess> {
    const reads = [...columnsRead(column, schema)];
    const relations = reads
      .filter(({ relation, rollup }) => relation ?? rollup)
      .map((read) => (read.rollup ? propertyById(schema, read.rollup.relation_property_id) : read)?.relation);
    if (relations.length === 0) {
      // A reference that no column explains goes through a relation which the token itself cannot see.
      const reachesOut = [column, ...reads].some((formula) => this.hasStrayReference(formula, schema));
      return { exposure: reachesOut ? 'opaque' : 'open', reachesOut, reads };
    }
    const open = await Promise.all(relations.map((one) => one && this.allOpenFrom(one.data_source_id, new Set())));
    const isSafe = open.every(Boolean) && !(await this.drawsOnText(column, schema, new Set()));
    return { exposure: isSafe ? 'open' : 'opaque', reachesOut: true, reads };
  }

  /** Whether a column's value can depend on some text. Any text may spell out the title of a hidden page. */
  private async drawsOnText(column: Column, schema: Schema, visited: Set<Column>): Promise<boolean> {
    if (visited.has(column)) return false;
    visited.add(column);
    if (column.rollup) {
      if (COUNTING.test(column.rollup.function)) return false;
      const target = propertyById(schema, column.rollup.relation_property_id)?.relation?.data_source_id;
      const columns = (await this.schemaOf(target ?? '')) ?? {};
      const rolled = propertyById(columns, column.rollup.rollup_property_id);
      return !rolled || this.drawsOnText(rolled, columns, visited);
    }
    if (!column.formula) return isText(column);
    const own = [...columnsRead(column, schema)];
    const handlesPages = own.some(({ relation, rollup }) => relation ?? rollup?.function.startsWith('show_'));
    if (handlesPages && !onlyCounts(column)) return true;
    for (const columns of handlesPages ? await this.reachableFrom(schema) : [schema])
      for (const read of columnsRead(column, columns)) if (await this.drawsOnText(read, columns, visited)) return true;
    return false;
  }

  private async reachableFrom(start: Schema): Promise<Set<Schema>> {
    const schemas = new Set([start]);
    for (const schema of schemas) {
      const related = Object.values(schema).flatMap(({ relation }) => relation?.data_source_id ?? []);
      for (const next of await Promise.all(related.map((id) => this.schemaOf(id)))) if (next) schemas.add(next);
    }
    return schemas;
  }

  private hasStrayReference(column: Column, schema: Schema): boolean {
    const references = [...(column.formula?.expression ?? '').matchAll(/\{\{notion:block_property:([^:]+):/g)];
    return references.some(([, id = '']) => !propertyById(schema, id));
  }

  private async rowsOf(dataSourceId: string): Promise<Exposure> {
    const [visible, hides] = await Promise.all([
      this.scope.sees({ kind: 'data_source', id: dataSourceId }),
      this.scope.hidesUnder(dataSourceId),
    ]);
    return visible ? (hides ? 'partial' : 'open') : 'hidden';
  }

  /** Whether every row that any chain of relations can reach from here is visible. */
  private async allOpenFrom(dataSourceId: string, visited: Set<string>): Promise<boolean> {
    if (visited.has(dataSourceId)) return true;
    visited.add(dataSourceId);
    const [exposure, schema] = await Promise.all([this.rowsOf(dataSourceId), this.schemaOf(dataSourceId)]);
    if (exposure !== 'open' || !schema) return false;
    const next = Object.values(schema).flatMap(({ relation }) => relation?.data_source_id ?? []);
    return (await Promise.all(next.map((id) => this.allOpenFrom(id, visited)))).every(Boolean);
  }
}
