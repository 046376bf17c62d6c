/** Blocks that hold no other blocks, read from the cursor. Each returns nothing if the line starts another kind. */
import { type Element, element } from './element.ts';
import { type Lines, outdent, trimEnd } from './lines.ts';
import type { Reading } from './reading.ts';
import { NO_ATTRIBUTES, readAttributes } from './tags.ts';
import { tokenize } from './tokenizer.ts';

export const FENCE = /^(?:(`{3,})(?!`)([^`]*)|(~{3,})(.*))$/s;
const ATTRIBUTE_LIST = /^\{((?: ?(?:color|toggle)="[\w-]*")+)\}$/;
/** A row of so many is refused anyway, so the rest of it is not split. */
const MOST_CELLS = 1000;
const DELIMITER_CELL = /^:?-+:?$/;

/** Text with v1's trailing `{color="blue"}` taken off. */
export function withAttributeList(name: string, written: string, reading: Reading): Element {
  const text = trimEnd(written);
  const start = text.endsWith('"}') ? text.lastIndexOf('{') : -1;
  const list = start === 0 || text[start - 1] === ' ' ? ATTRIBUTE_LIST.exec(text.slice(start))?.[1] : undefined;
  if (!list) return element(name, text);
  // Notion's own v2 means this literally.
  if (reading.dialect === 'v2') reading.doubt();
  return element(name, trimEnd(text.slice(0, start)), readAttributes(list));
}

function literalBody(lines: Lines, reading: Reading, closes: (text: string) => boolean): string {
  const { indent } = lines;
  const body: string[] = [];
  for (lines.next(); !lines.done; lines.next()) {
    if (lines.indent < indent + 4 && closes(trimEnd(lines.text))) break;
    body.push(outdent(lines.peek(0) ?? '', indent).text);
  }
  if (lines.done) reading.note('A code or equation block is never closed, so it runs to the end of the text.');
  lines.next();
  return body.join('\n');
}

export function readFence(lines: Lines, reading: Reading): Element | undefined {
  const match = FENCE.exec(lines.text);
  if (!match) return undefined;
  const fence = match[1] ?? match[3] ?? '';
  const body = literalBody(lines, reading, (text) => text.startsWith(fence) && /^(?:`+|~+)$/.test(text));
  return element('code', body, new Map([['language', (match[2] ?? match[4] ?? '').trim()]]));
}

/** The lines from the cursor on that are blank or indented by at least `indent`. */
export function readIndentedCode(lines: Lines, indent: number, reading: Reading): Element {
  const body: string[] = [];
  for (; !lines.done && (!lines.text || lines.indent >= indent); lines.next())
    body.push(outdent(lines.peek(0) ?? '', indent).text);
  while (!trimEnd(body.at(-1) ?? 'end')) body.pop();
  reading.quota?.spend('blocks');
  // Notion's own Markdown always has a fence.
  reading.doubt();
  return element('code', body.join('\n'), new Map([['language', '']]));
}

export function startsMath(text: string): boolean {
  return text.startsWith('$$') && /^\$\$(?:[^$]+\$\$)?$/.test(trimEnd(text));
}

export function readMath(lines: Lines, reading: Reading): Element | undefined {
  if (!startsMath(lines.text)) return undefined;
  const line = trimEnd(lines.text);
  if (line === '$$')
    return element(
      'equation',
      literalBody(lines, reading, (text) => text === '$$'),
    );
  lines.next();
  return element('equation', line.slice(2, -2).trim());
}

/** The image that a line holds, if it holds nothing else. */
export function imageOf(line: string, reading: Reading): Element | undefined {
  if (!line.startsWith('![')) return undefined;
  const { text = '', attributes } = withAttributeList('image', line, reading);
  reading.quota?.spendMarks(text);
  const [token, ...others] = tokenize(text, reading.env);
  if (token?.type !== 'image' || others.length > 0) return undefined;
  return element('image', token.content, new Map([...attributes, ['source', String(token.attrGet('src'))]]));
}

function splitRow(line: string): string[] {
  const cells = trimEnd(line).split(/(?<!\\)\|/, MOST_CELLS);
  if (cells[0] === '') cells.shift();
  if (cells.at(-1) === '') cells.pop();
  return cells.map((cell) => trimEnd(outdent(cell).text).replaceAll('\\|', '|'));
}

export function startsTable(lines: Lines): boolean {
  const below = lines.peek(1) ?? '';
  if (!/^[ \t]*[-|:]/.test(below) || !below.includes('|') || !/(?<!\\)\|/.test(lines.text)) return false;
  const delimiters = splitRow(outdent(below).text);
  return delimiters.length > 0 && delimiters.every((cell) => DELIMITER_CELL.test(cell));
}

export function readPipeTable(lines: Lines, isRow: () => boolean, reading: Reading): Element | undefined {
  if (!startsTable(lines)) return undefined;
  const { quota } = reading;
  const row = (): Element => {
    const cells = splitRow(lines.text).map((cell) => element('td', cell));
    quota?.spend('blocks');
    quota?.spendCells(cells.length);
    lines.next();
    return element('tr', undefined, NO_ATTRIBUTES, cells);
  };
  const rows = [row()];
  if (lines.text.includes('-:')) reading.noteUnwritable("the alignment of a table's columns");
  lines.next();
  while (lines.text.includes('|') && isRow()) rows.push(row());
  return element('table', undefined, new Map([['header-row', 'true']]), rows);
}
