import { invalid } from './errors.ts';
import type { DateValue } from './model.ts';

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;

export function isIsoDate(text: string): boolean {
  const [, day, time = '00:00'] = ISO.exec(text) ?? [];
  const parsed = new Date(`${day}T${time}Z`);
  // Date rolls 30 February over to March, so compare the day too.
  return !Number.isNaN(parsed.getTime()) && parsed.toISOString().startsWith(`${day}`);
}

/** Milliseconds since the epoch. A value without a zone counts as UTC, whatever the host's zone is. */
export function instantOf(text: string): number {
  const [, , time, zone] = ISO.exec(text) ?? [];
  if (!time) return Date.parse(text);
  return Date.parse(text.slice(0, text.length - (zone?.length ?? 0)).replace(' ', 'T') + spelledOffset(zone));
}

export function toMinute(time: number): string {
  return new Date(time - (time % 60_000)).toISOString();
}

function spelledOffset(zone: string | undefined): string {
  if (!zone || zone === 'Z') return '+00:00';
  return `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
}

function offsetAt(instant: number, timeZone: string): string {
  try {
    const named = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }).format(instant);
    return /[+-]\d\d:\d\d/.exec(named)?.[0] ?? '+00:00';
  } catch {
    throw invalid(`"${timeZone}" is not a time zone. Use an IANA name such as "Europe/London".`);
  }
}

function storedTime(text: string, timeZone: string | null | undefined): string {
  const [, day, time, zone] = ISO.exec(text) ?? [];
  if (!time) return text;
  const local = `${day}T${time}:00.000`;
  if (zone || !timeZone) return local + spelledOffset(zone);
  // The offset depends on the instant and the instant on the offset; two rounds settle it.
  const guess = offsetAt(Date.parse(`${local}Z`), timeZone);
  return local + offsetAt(Date.parse(local + guess), timeZone);
}

/** A date as Notion keeps it: without seconds, and with its zone turned into an offset. */
export function storedDate(input: { start: string; end?: string | null; time_zone?: string | null }): DateValue {
  const start = storedTime(input.start, input.time_zone);
  const end = input.end ? storedTime(input.end, input.time_zone) : null;
  if (end && instantOf(end) < instantOf(start))
    throw invalid(`The date range ends (${end}) before it starts (${start}).`);
  return { start, end, time_zone: null };
}

/** What a clock in that zone shows at an instant, to the minute and with its offset. */
export function localTime(instant: number, timeZone: string): string {
  const offset = offsetAt(instant, timeZone);
  const ahead = -Date.parse(`1970-01-01T00:00${offset}`);
  return toMinute(instant + ahead).replace('Z', offset);
}
