/** What a tool is, and how a model's arguments are read. */
import { z } from 'zod';
import { invalid, NotionError } from '../../notion/errors.ts';
import { byteLength } from '../../notion/json.ts';
import type { Tally } from '../../notion/json-limits.ts';
import { type Fields, isFields } from '../../notion/model.ts';
import type { Door } from '../door.ts';
import { choices, oneLine, quote } from '../wording.ts';
import { parsedJson, scalarOf } from '../writable.ts';

/** How much of an object, or of a page's body, a reply shows. */
export interface Excerpt {
  /** The fields that it leaves out. */
  without?: readonly string[];
  /** It shows some stretch of the text, and not the rest. */
  isPartial?: boolean;
}

/** Gives nothing for what the reply does not show at all. */
export type Showing = (id: string, aspect: 'fields' | 'body') => Excerpt | undefined;

export interface Reply {
  text: string;
  /** Of the call, or of each item of it that failed. */
  failures?: NotionError[];
  /** Absent if the reply shows all that was read, other than by peeking. */
  shows?: Showing;
}

interface JsonSchema extends Fields {
  type?: string;
  properties?: Record<string, JsonSchema>;
  items?: JsonSchema;
}

/** A tool with none counts as one that may destroy things and reach anywhere, so clients ask before each call. */
const HINTS = {
  reads: { readOnlyHint: true },
  adds: { destructiveHint: false, openWorldHint: false },
} as const;

export interface Tool {
  name: string;
  description: string;
  inputSchema: JsonSchema & { type: 'object' };
  annotations?: (typeof HINTS)[keyof typeof HINTS];
  run(door: Door, input: unknown): Promise<Reply>;
}

interface Definition<Shape extends z.ZodRawShape> {
  name: string;
  description: string;
  only?: keyof typeof HINTS;
  input: Shape;
  /** Rewrites other natural spellings of the arguments before they are checked. */
  adapt?(input: Fields): Fields;
  /** What counts towards the limit on size, if not the arguments as they are. Markdown has limits of its own. */
  sizeOf?(input: z.output<z.ZodObject<Shape>>): number;
  run(door: Door, input: z.output<z.ZodObject<Shape>>): Promise<Reply | string>;
}

const MAX_ARGUMENT_BYTES = 2_000_000;

export const optionalText = z.string().optional();
export const anyObject = z.record(z.string(), z.unknown());

/** Every token of the tool list is paid for in every conversation, so what the check enforces anyway is left out. */
const FILLER = [
  '$schema',
  'additionalProperties',
  'propertyNames',
  'minimum',
  'maximum',
  'minItems',
  'maxItems',
  'minLength',
];

function lean(schema: JsonSchema): JsonSchema {
  for (const keyword of FILLER) delete schema[keyword];
  for (const inner of [...Object.values(schema.properties ?? {}), ...(schema.items ? [schema.items] : [])]) lean(inner);
  return schema;
}

/** Models send JSON as a string, one item for a list and null for nothing. Each is undone only where the schema says so. */
function coerced(given: unknown, schema: JsonSchema, where: string, tally: Tally): unknown {
  const { type, properties, items } = schema;
  if (type === 'boolean') return scalarOf('checkbox', given);
  if (type === 'integer' || type === 'number') return scalarOf('number', given);
  if (type !== 'object' && type !== 'array') return given;
  const value = parsedJson(given, tally);
  if (items) return [value].flat().map((item, index) => coerced(item, items, `${where}[${index}]`, tally));
  if (!properties || !isFields(value)) return value;
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    const wanted = Object.hasOwn(properties, key) ? properties[key] : undefined;
    if (!wanted)
      throw invalid(
        `Unknown argument ${quote(key)}${where && ` in ${where}`}. ${choices(key, Object.keys(properties))}`,
      );
    return inner === null || inner === undefined
      ? []
      : [[key, coerced(inner, wanted, where ? `${where}.${key}` : key, tally)]];
  });
  return Object.fromEntries(entries);
}

function problemWith(issue: z.core.$ZodIssue): string {
  const name = quote(z.core.toDotPath(issue.path) || 'arguments');
  if (issue.code !== 'invalid_type') return `${name}: ${issue.message}.`;
  if (issue.input === undefined) return `${name} is required.`;
  return `${name} must be of type ${issue.expected === 'record' ? 'object' : issue.expected}.`;
}

export function tool<Shape extends z.ZodRawShape>(definition: Definition<Shape>): Tool {
  const { name, description, only, adapt = (input: Fields): Fields => input } = definition;
  const schema = z.object(definition.input);
  const inputSchema = { ...lean(z.toJSONSchema(schema) as JsonSchema), type: 'object' as const };
  return {
    name,
    description,
    inputSchema,
    ...(only && { annotations: HINTS[only] }),
    async run(door: Door, given: unknown): Promise<Reply> {
      const input = schema.safeParse(coerced(isFields(given) ? adapt(given) : {}, inputSchema, '', { values: 0 }), {
        reportInput: true,
      });
      if (!input.success) throw invalid(input.error.issues.slice(0, 5).map(problemWith).join(' '));
      if ((definition.sizeOf ?? byteLength)(input.data) > MAX_ARGUMENT_BYTES)
        throw invalid(
          `The arguments come to more than ${MAX_ARGUMENT_BYTES} bytes, apart from Markdown. Split the call.`,
        );
      const reply = await definition.run(door, input.data);
      return typeof reply === 'string' ? { text: reply } : reply;
    },
  };
}

/** Takes the argument `from` as `to`, unless both are given. */
export function renamed(input: Fields, from: string, to: string): Fields {
  const { [from]: value, ...rest } = input;
  if (value === undefined || value === null) return rest;
  return input[to] === undefined || input[to] === null ? { ...rest, [to]: value } : input;
}

/** A failure that a model can be shown. Anything else is a fault, and is thrown on. */
export function asFailure(thrown: unknown): NotionError {
  if (thrown instanceof NotionError) return thrown;
  throw thrown;
}

/** The gateway words its errors for callers of Notion's API. */
const REWORDINGS: [RegExp, string][] = [
  [
    /Make sure the relevant pages and databases are shared.*/,
    'It does not exist, or this key cannot see it. Check the id.',
  ],
  [/\b(body|query) failed validation: /, ''],
  [/\bbody\.properties\./g, ''],
];

export function explained(error: NotionError): string {
  const message = REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), error.message);
  const mayPass = error.status === 429 || error.status > 500;
  return oneLine(message) + (mayPass && !message.includes('Try again') ? ' Try again in a minute.' : '');
}
