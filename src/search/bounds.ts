/** How much of a text is filed. Its row must stay under a Durable Object's 2 MB, with its cells escaped as JSON. */
import { mapValues } from '../notion/json.ts';
import type { OwnText } from './own-text.ts';

const MAX_TITLE_BYTES = 6000;
export const MAX_CELLS_BYTES = 150_000;
export const MAX_BODY_BYTES = 1_000_000;
/** Of one character in UTF-8. */
const LONGEST = 4;

const encoder = new TextEncoder();

export function firstBytes(text: string, limit: number): string {
  return text.length * LONGEST <= limit ? text : text.slice(0, encoder.encodeInto(text, new Uint8Array(limit)).read);
}

export function bounded({ title, cells, body }: OwnText): OwnText {
  let room = MAX_CELLS_BYTES;
  const cut = (cell: string): string => {
    const kept = firstBytes(cell, room);
    room -= encoder.encode(kept).length;
    return kept;
  };
  return {
    title: firstBytes(title, MAX_TITLE_BYTES),
    cells: mapValues(cells, cut),
    body: firstBytes(body, MAX_BODY_BYTES),
  };
}

/** Whether a text fills its room, as one that was cut does. */
export function isFull({ cells, body }: OwnText): boolean {
  const fills = (text: string, limit: number): boolean => firstBytes(text, limit - LONGEST) !== text;
  return fills(body, MAX_BODY_BYTES) || fills(Object.values(cells).join(''), MAX_CELLS_BYTES);
}
