/**
 * Follows the values in a formula or rollup, to tell whether the text of other rows can reach its result. Any text may
 * spell out the title of a hidden page, and so may a page that is turned into text. What is not understood counts as text.
 */
import { isText, propertyById } from '../notion/cells.ts';
import type { Column, Schema } from '../notion/model.ts';

export type SchemaLookup = (dataSourceId: string) => Promise<Schema | undefined>;

/** One page or a list of them. `isOwn` marks the row itself, whose text the redactor checks cell by cell. */
interface Pages {
  schema: Schema;
  isList: boolean;
  isOwn?: boolean;
}
type Flow = 'plain' | 'text' | Pages;
type Names = ReadonlyMap<string, Flow>;

/** Rollups that look only at whether there is a value. */
const COUNTING = /^(count|count_values|(percent_)?(not_)?empty)$/;
/** Bounds the depth of the recursion too. */
const MAX_TOKENS = 2000;
const TOKEN =
  /\/\*.*?(?:\*\/|$)|\{\{[^{}]*\}\}|prop\(\s*(?:"[^"\\]*"|'[^'\\]*')\s*\)|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\d+(?:\.\d+)?|[\p{L}\p{N}_]+|\S/gsu;
const REFERENCE = /^\{\{notion:block_property:([^:]+):|^prop\(\s*["'](.*)["']\s*\)$/s;
const OPERATOR = /^(?:[-+*/%^<>=!&|?:]|and|or|not)$/;
const LITERAL = /^(?:["'].|\d|(?:true|false|index|pi|e|\{\{notion:block_property:(?:created|last_edited)_time\}\})$)/s;
/** Their later arguments call each item `current`. */
const ITERATES = /^(?:map|filter|find|findIndex|some|every|count|sort)$/;

function isPlain(flow: Flow): boolean {
  return flow === 'plain';
}

/** Most functions read a page as its title. These do not. */
function resultOf(name: string, [first = 'plain', ...rest]: readonly Flow[]): Flow {
  if (name === 'empty' && typeof first === 'object') return 'plain';
  if (name === 'map' && first !== 'text' && typeof rest[0] === 'object') return { ...rest[0], isList: true };
  if (first === 'text' || !rest.every(isPlain)) return 'text';
  if (first === 'plain') return first;
  if (!first.isList) return 'text';
  if (/^(?:length|count|map|some|every|findIndex)$/.test(name)) return 'plain';
  if (/^(?:first|last|at|find)$/.test(name)) return { ...first, isList: false };
  return /^(?:filter|flat|slice|reverse|unique)$/.test(name) || (name === 'sort' && rest.length > 0) ? first : 'text';
}

class Expression {
  private readonly tokens: string[];
  private at = 0;

  constructor(
    source: string,
    private readonly row: Pages,
    private readonly flows: Flows,
  ) {
    this.tokens = (source.match(TOKEN) ?? []).filter((token) => !token.startsWith('/*'));
  }

  async read(): Promise<Flow> {
    if (this.tokens.length > MAX_TOKENS) return 'text';
    const flow = await this.operation(new Map());
    return this.at === this.tokens.length ? flow : 'text';
  }

  private takes(wanted: string | RegExp): boolean {
    const token = this.tokens[this.at] ?? '';
    const isNext = typeof wanted === 'string' ? token === wanted : wanted.test(token);
    if (isNext) this.at += 1;
    return isNext;
  }

  /** All operators treat their operands alike here, so their precedence does not matter. */
  private async operation(names: Names): Promise<Flow> {
    const operands: Flow[] = [];
    do {
      while (this.takes(OPERATOR)) operands.push('plain');
      let flow = await this.term(names);
      while (flow !== 'text' && this.takes('.')) flow = await this.term(names, flow);
      if (flow === 'text') return flow;
      operands.push(flow);
    } while (OPERATOR.test(this.tokens[this.at] ?? ''));
    if (operands.length === 1) return operands[0] as Flow;
    return operands.every(isPlain) ? 'plain' : 'text';
  }

  /** `receiver` stands before its dot. */
  private async term(names: Names, receiver?: Flow): Promise<Flow> {
    const token = this.tokens[this.at++] ?? '';
    const [isReference, id, name] = REFERENCE.exec(token) ?? [];
    if (isReference) {
      const row = receiver ?? this.row;
      if (typeof row !== 'object') return 'text';
      const column = id ? propertyById(row.schema, id) : Object.values(row.schema).find((one) => one.name === name);
      return this.flows.of(column, row);
    }
    if (/^\w+$/.test(token) && token !== 'prop' && this.takes('(')) return this.call(token, names, receiver);
    if (receiver) return 'text';
    if (token === '[') return this.call('', names, undefined, ']');
    // `and`, `or` and `not` have been taken for operators, so this may hold their arguments.
    if (token === '(') return this.call(token, names);
    return names.get(token) ?? (LITERAL.test(token) ? 'plain' : 'text');
  }

  private async call(name: string, outer: Names, receiver?: Flow, closer: string = ')'): Promise<Flow> {
    const names = new Map(outer);
    const flows = receiver ? [receiver] : [];
    const binds = !receiver && /^lets?$/.test(name);
    while (!this.takes(closer)) {
      const [list] = flows;
      if (list && ITERATES.test(name))
        names.set('current', typeof list === 'object' ? { ...list, isList: false } : list);
      const variable = binds && this.tokens[this.at + 1] === ',' ? this.tokens[this.at] : undefined;
      if (variable) this.at += 2;
      const flow = await this.operation(names);
      if (flow === 'text' || !(this.takes(',') || this.tokens[this.at] === closer)) return 'text';
      if (variable) names.set(variable, flow);
      else flows.push(flow);
    }
    return (binds || name === '(') && flows.length === 1 ? (flows[0] as Flow) : resultOf(name, flows);
  }
}

/** For one question at a time. */
class Flows {
  private readonly known = { own: new Map<Column, Flow>(), related: new Map<Column, Flow>() };

  constructor(private readonly schemaOf: SchemaLookup) {}

  async of(column: Column | undefined, row: Pages): Promise<Flow> {
    if (!column) return 'text';
    const known = this.known[row.isOwn ? 'own' : 'related'];
    if (!known.has(column)) {
      // This stands if the column reads itself.
      known.set(column, 'text');
      known.set(column, await this.follow(column, row));
    }
    return known.get(column) as Flow;
  }

  private async follow(column: Column, row: Pages): Promise<Flow> {
    const { formula, relation, rollup } = column;
    if (formula) return new Expression(formula.expression ?? '', row, this).read();
    if (relation) {
      const schema = await this.schemaOf(relation.data_source_id);
      return schema ? { schema, isList: true } : 'text';
    }
    if (!rollup) return isText(column) && !row.isOwn ? 'text' : 'plain';
    if (COUNTING.test(rollup.function)) return 'plain';
    const rows = await this.of(propertyById(row.schema, rollup.relation_property_id), row);
    if (typeof rows !== 'object') return 'text';
    const rolled = propertyById(rows.schema, rollup.rollup_property_id);
    const flow = await this.of(rolled, rows);
    if (typeof flow !== 'object') return flow;
    // Notion gives the pages that a formula returns as their titles.
    if (!rollup.function.startsWith('show_')) return 'plain';
    return rolled?.relation ? flow : 'text';
  }
}

/** Whether a computed column's value can depend on the text of other rows. */
export async function drawsOnText(column: Column, schema: Schema, schemaOf: SchemaLookup): Promise<boolean> {
  const flow = await new Flows(schemaOf).of(column, { schema, isList: false, isOwn: true });
  return column.formula ? flow !== 'plain' : flow === 'text';
}
