/** Relations, rollups and formulas carry values from other rows. This works out which columns can carry hidden ones. */
import { decodedId, propertyById } from '../notion/cells.ts';
import type { Column, Schema } from '../notion/model.ts';
import { drawsOnText, type SchemaLookup } from './formula-flow.ts';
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

export function isDerived({ type }: Column): boolean {
  return type === 'relation' || type === 'rollup' || type === 'formula';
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
    if (column.rollup) return this.rollup(column, column.rollup, schema);
    return column.formula ? this.formula(column, schema) : { exposure: 'open' };
  }

  private async rollup(column: Column, settings: NonNullable<Column['rollup']>, schema: Schema): Promise<ColumnAccess> {
    const through = propertyById(schema, settings.relation_property_id);
    if (!through?.relation) return { exposure: 'opaque' };
    const target = through.relation.data_source_id;
    const [exposure, columns = {}] = await Promise.all([this.rowsOf(target), this.schemaOf(target)]);
    if (exposure === 'hidden') return { exposure, through };
    const rolled = propertyById(columns, settings.rollup_property_id);
    if (rolled && !isDerived(rolled)) return { exposure, through };
    const isSafe = (await this.allOpenFrom(target, new Set())) && !(await drawsOnText(column, schema, this.schemaOf));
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
    const isSafe = open.every(Boolean) && !(await drawsOnText(column, schema, this.schemaOf));
    return { exposure: isSafe ? 'open' : 'opaque', reachesOut: true, reads };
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
