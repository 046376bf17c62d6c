import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { replaceIds } from './ids.ts';
import { type Fields, isFields } from './model.ts';

/** Visits every object inside a JSON value, parents first. */
export function eachObject(value: unknown, visit: (fields: Fields) => void): void {
  if (typeof value !== 'object' || value === null) return;
  if (Array.isArray(value)) for (const item of value) eachObject(item, visit);
  else {
    visit(value as Fields);
    for (const key in value) eachObject((value as Fields)[key], visit);
  }
}

/** A copy in which `change` has replaced some objects. What it returns is not searched further. */
export function mapObjects<Value>(value: Value, change: (fields: Fields) => unknown): Value {
  if (Array.isArray(value)) return value.map((item) => mapObjects(item, change)) as Value;
  if (!isFields(value)) return value;
  return (change(value) ?? mapValues(value, (inner) => mapObjects(inner, change))) as Value;
}

export function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

export function pick(fields: Fields, keys: Iterable<string>): Fields {
  return Object.fromEntries([...keys].filter((key) => fields[key] !== undefined).map((key) => [key, fields[key]]));
}

export function omit(fields: Fields, keys: readonly string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
}

/** What people read as prose stays as it was typed, even where it looks like an id. */
const PROSE = new Set(['content', 'plain_text', 'expression', 'markdown', 'old_str', 'new_str', 'content_range']);

/** Swaps ids wherever they refer to something: as values, inside links, and as keys. */
export function swapIds<Value>(value: Value, swap: (id: string) => string | undefined): Value {
  if (typeof value === 'string') return replaceIds(value, swap) as Value;
  if (Array.isArray(value)) return value.map((item) => swapIds(item, swap)) as Value;
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [
      replaceIds(key, swap),
      PROSE.has(key) && typeof inner === 'string' ? inner : swapIds(inner, swap),
    ]),
  ) as Value;
}

export function idsInText(text: string): Set<string> {
  const found = new Set<string>();
  replaceIds(text, (id) => void found.add(id));
  return found;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function stableJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_key: string, inner: unknown): unknown =>
    isFields(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}

/** Deep equality that builds no text, for comparing many thousands of values. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, at) => sameJson(item, b[at]));
  if (!isFields(a) || !isFields(b)) return false;
  for (const key in a) if (!sameJson(a[key], b[key])) return false;
  for (const key in b) if (!(key in a)) return false;
  return true;
}

/** Nothing if the text is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function digest(text: string): string {
  return bytesToHex(sha256(text));
}

const NOT_ASCII = /[\x80-\uffff]/;

/** The size of a value as JSON on the wire. */
export function byteLength(value: unknown): number {
  const text = JSON.stringify(value) ?? '';
  return NOT_ASCII.test(text) ? new TextEncoder().encode(text).length : text.length;
}
