/**
 * Finds the block structure of a text. markdown-it's block parser cannot: v1 is not CommonMark, tags hold blocks at
 * any indent, and lists nest at any indent width. The dialects differ here in only two rules: in v1 every line is a
 * block, and any text block takes the deeper lines below it as children.
 */
import { BLOCK_TAGS, type Element, element } from './element.ts';
import { escapeEdges } from './escape.ts';
import { MARKDOWN_LIMITS } from './limits.ts';
import { checkDepth, Lines, outdent, trimEnd } from './lines.ts';
import * as leaves from './outline-leaves.ts';
import type { Reading } from './reading.ts';
import { checkAttributes, decodeEntities, NO_ATTRIBUTES, readAttributes, readTag, type Tag, tagName } from './tags.ts';
import { referenceReader } from './tokenizer.ts';

const HEADING = /^(#{1,6})(?:[ \t]+|$)/;
const ITEM = /^(?:[-+*]|(\d{1,9})[.)])(?:[ \t]+|$)/;
const TASK = /^\[([ xX])\](?:[ \t]+|$)/;
const RULE = /^(?:-[ \t]*-[ \t]*-[- \t]*|\*[ \t]*\*[ \t]*\*[* \t]*|_[ \t]*_[ \t]*_[_ \t]*)$/;
const UNDERLINE = /^(?:={2,}|-{2,})[ \t]*$/;
const DIV = /^:{3,}[ \t]*(?:callout\b(.*))?$/;
const ALERT = /^> ?\[!(note|tip|important|warning|caution)\][-+]?[ \t]*/i;
const MAY_START_BLOCK = /^[-+*_#>`~$<!:\d]/;
const INLINE_ONLY = new Set(['td', 'th', 'equation']);
const KEEPS_SPACES = /^(?:p|h\d|quote|li|todo)$/;
const CODE_INDENT = 4;
const VOID = new Set(['col', 'hr']);
const ALERTS = new Map([
  ['note', 'icon="ℹ️" color="blue_bg"'],
  ['tip', 'icon="💡" color="green_bg"'],
  ['important', 'icon="❗" color="purple_bg"'],
  ['warning', 'icon="⚠️" color="yellow_bg"'],
  ['caution', 'icon="🛑" color="red_bg"'],
]);

/** v2 writes a block whose text starts or ends with a space as a tag on one line. */
function withSpacesKept(line: string, { name, source }: Tag): string {
  const closer = `</${name}>`;
  const end = line.length - closer.length;
  const body = line.endsWith(closer) && line.indexOf(closer) === end ? line.slice(source.length, end) : '';
  return body ? source + escapeEdges(body) + closer : line;
}

class Outliner {
  private readonly lines: Lines;
  private readonly wraps: boolean;
  private openDivs = 0;

  constructor(
    source: readonly string[],
    private readonly reading: Reading,
    private readonly defineReference: (line: string) => boolean,
    private depth: number,
  ) {
    reading.quota?.spend('lines', source.length);
    this.lines = new Lines(source);
    this.wraps = reading.dialect === 'v2';
  }

  /** Reads blocks until a line is indented less than `minIndent` or an enclosing tag closes. Code is indented past `margin`. */
  blocks(minIndent: number, margin: number = Infinity): Element[] {
    const { lines } = this;
    const found: Element[] = [];
    checkDepth(this.depth++);
    for (lines.skipBlankLines(); !lines.done && lines.indent >= minIndent && !this.closes(); lines.skipBlankLines()) {
      if (this.startsCode(margin)) found.push(leaves.readIndentedCode(lines, margin + CODE_INDENT, this.reading));
      else if (lines.text[0] === '[' && this.defineReference(lines.text)) {
        this.reading.quota?.spend('blocks');
        lines.next();
      } else found.push(this.block());
    }
    this.depth -= 1;
    return found;
  }

  /** Tags, lists and fences nest at any indent, and so does all that is inside a tag. */
  private startsCode(margin: number): boolean {
    const { lines } = this;
    if (!this.wraps || lines.indent < margin + CODE_INDENT || lines.open.length > 0 || this.openDivs > 0) return false;
    if (trimEnd(lines.peek(-1) ?? '')) return false;
    return !ITEM.test(lines.text) && !leaves.FENCE.test(lines.text) && !this.blockTag();
  }

  private closes(): boolean {
    const { text, open } = this.lines;
    if (text[0] === ':') return this.openDivs > 0 && /^:{3,}[ \t]*$/.test(text);
    const name = text[1] === '/' ? /^<\/([\w-]+)>/.exec(text)?.[1] : undefined;
    return !!name && open.includes(tagName(name));
  }

  private blockTag(): Tag | undefined {
    const tag = readTag(this.lines.text);
    if (!tag || tag.form === 'close' || !BLOCK_TAGS.has(tag.name)) return undefined;
    // "<table> is an HTML tag" is prose.
    const prose = tag.form === 'open' && !VOID.has(tag.name) && !this.lines.isClosedLater(tag.name);
    return prose && trimEnd(this.lines.text) !== tag.source ? undefined : tag;
  }

  /** Whether the cursor is on something other than text. */
  private startsBlock(): boolean {
    const { text } = this.lines;
    if (!MAY_START_BLOCK.test(text)) return false;
    if (text[0] === '>' || [HEADING, ITEM, RULE, leaves.FENCE].some((pattern) => pattern.test(text))) return true;
    if (DIV.exec(text)?.[1] !== undefined || leaves.startsMath(text)) return true;
    return this.closes() || !!this.blockTag() || !!leaves.imageOf(text, this.reading);
  }

  private block(): Element {
    const { lines, reading } = this;
    const isRow = (): boolean => !this.startsBlock();
    const tag = this.blockTag();
    if (tag?.name === 'td' || tag?.name === 'th') reading.quota?.spendCells(1);
    else reading.quota?.spend('blocks');
    if (tag) return this.tagged(tag);
    if (!this.startsBlock()) return leaves.readPipeTable(lines, isRow, reading) ?? this.paragraph();
    const single = RULE.test(lines.text) ? element('hr', '') : leaves.imageOf(lines.text, reading);
    if (single) lines.next();
    const leaf = single ?? leaves.readFence(lines, reading) ?? leaves.readMath(lines, reading);
    if (leaf) return leaf;
    if (lines.text[0] === '>') return this.quote();
    if (lines.text[0] === ':') return this.div();
    return lines.text[0] === '#' ? this.heading() : this.item();
  }

  private continuesText(inItem: boolean): boolean {
    const { lines } = this;
    if (!lines.text || UNDERLINE.test(lines.text) || leaves.startsTable(lines)) return false;
    // A wrapped sentence may start a line with "2019. ", so only 1 starts a list here.
    const number = inItem ? undefined : ITEM.exec(lines.text)?.[1];
    return (number !== undefined && number !== '1') || !this.startsBlock();
  }

  private text(name: string, inItem: boolean): Element {
    let text = this.lines.take();
    while (this.wraps && this.continuesText(inItem)) text += `\n${this.lines.take()}`;
    return leaves.withAttributeList(name, text, this.reading);
  }

  private paragraph(): Element {
    const { lines } = this;
    const { indent } = lines;
    const found = this.text('text', indent > 0);
    if (UNDERLINE.test(lines.text) && lines.indent >= indent && (this.wraps || lines.text[0] === '=')) {
      return { ...found, name: lines.take()[0] === '=' ? 'h1' : 'h2' };
    }
    if (!this.wraps) found.children = this.blocks(indent + 1);
    return found;
  }

  private heading(): Element {
    const { lines } = this;
    const { indent } = lines;
    const [marker = '', hashes = ''] = HEADING.exec(lines.text) ?? [];
    lines.skip(marker.length);
    const found = leaves.withAttributeList(`h${hashes.length}`, lines.take(), this.reading);
    found.text = trimEnd((found.text ?? '').replace(/ #+$/, ''));
    if (found.attributes.get('toggle') === 'true') found.children = this.blocks(indent + 1);
    return found;
  }

  private item(): Element {
    const { lines } = this;
    const { indent } = lines;
    const [marker = '', number] = ITEM.exec(lines.text) ?? [];
    lines.skip(marker.length);
    const task = TASK.exec(lines.text);
    lines.skip(task?.[0].length ?? 0);
    const name = task ? 'todo' : number ? 'numbered' : 'li';
    if (lines.text) lines.indent += marker.length;
    else if (this.wraps) lines.next();
    const startsList = !this.wraps && (ITEM.test(lines.text) || HEADING.test(lines.text));
    const hasText = lines.text && lines.indent > indent && (startsList || !this.startsBlock());
    const found = hasText ? this.text(name, true) : element(name, '');
    if (task) found.attributes = new Map([...found.attributes, ['checked', String(task[1] !== ' ')]]);
    else if (number) found.attributes = new Map([...found.attributes, ['number', number]]);
    found.children = this.blocks(indent + 1, indent + marker.length + (task?.[0].length ?? 0));
    return found;
  }

  private quote(): Element {
    const { lines, reading } = this;
    const { indent } = lines;
    const alert = ALERT.exec(lines.text);
    if (!alert && !this.wraps) {
      lines.skip(1);
      return { ...this.text('quote', false), children: this.blocks(indent + 1) };
    }
    const inner = [
      lines
        .take()
        .slice(alert?.[0].length ?? 1)
        .replace(/^ /, ''),
    ];
    while (lines.text[0] === '>' ? lines.indent >= indent : this.wraps && inner.at(-1) && this.continuesText(true)) {
      inner.push(lines.take().replace(/^> ?/, ''));
    }
    const children = new Outliner(inner, reading, this.defineReference, this.depth).blocks(0, 0);
    if (!alert) return element('quote', undefined, NO_ATTRIBUTES, children);
    return element('callout', undefined, readAttributes(ALERTS.get(alert[1]?.toLowerCase() ?? '') ?? ''), children);
  }

  /** The `::: callout {icon="💡"}` of v1's earlier documentation. */
  private div(): Element {
    const attributes = readAttributes(DIV.exec(this.lines.text)?.[1] ?? '');
    this.lines.next();
    this.openDivs += 1;
    const children = this.blocks(0);
    this.openDivs -= 1;
    if (this.lines.text[0] === ':') this.lines.next();
    else this.reading.note('A ::: callout is never closed, so it runs to the end of the text.');
    return element('callout', undefined, attributes, children);
  }

  private tagged(tag: Tag): Element {
    const { lines, reading } = this;
    const { indent } = lines;
    const found = element(tag.name, undefined, tag.attributes);
    checkAttributes(tag, BLOCK_TAGS.get(tag.name) ?? [], reading);
    if (this.wraps && KEEPS_SPACES.test(tag.name)) lines.text = withSpacesKept(lines.text, tag);
    lines.skip(tag.source.length);
    if (tag.form === 'empty' || VOID.has(tag.name)) {
      if (!this.wraps && tag.name === 'empty-block') found.children = this.blocks(indent + 1);
      return { ...found, text: '' };
    }
    const sameLine = lines.text !== '';
    lines.open.push(tag.name);
    if (INLINE_ONLY.has(tag.name)) found.text = this.inlineBody(tag.name);
    else {
      // A title or label is text even where it looks like a list item, as in <summary>1. Setup</summary>.
      const title = sameLine && lines.text[0] !== '<' ? [this.text('text', false)] : [];
      found.children = [...title, ...this.blocks(lines.isClosedLater(tag.name) ? 0 : indent + 1)];
    }
    lines.open.pop();
    const closer = readTag(lines.text);
    if (closer?.form === 'close' && closer.name === tag.name) lines.skip(closer.source.length);
    else reading.note(`A <${tag.name}> is never closed; it ends where its surroundings do.`);
    return found;
  }

  private inlineBody(name: string): string {
    const { lines } = this;
    const parts: string[] = [];
    while (!lines.done && !this.closes()) parts.push(trimEnd(lines.take()));
    const body = parts.filter((part) => outdent(part).text).join('\n');
    return name === 'equation' ? decodeEntities(body) : body;
  }
}

export function outline(text: string, reading: Reading): Element[] {
  const lines = text.split('\n', reading.quota && MARKDOWN_LIMITS.lines + 1);
  // A text that is indented as a whole is not code.
  let margin = Infinity;
  for (const line of lines) {
    const { text: rest, indent } = outdent(line);
    if (rest) margin = Math.min(margin, indent);
    if (margin === 0) break;
  }
  return new Outliner(lines, reading, referenceReader(text, reading.env), 0).blocks(0, margin);
}
