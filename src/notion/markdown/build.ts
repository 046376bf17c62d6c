/** Turns the outline of a text into blocks in Notion's read shape. */
import { invalid } from '../errors.ts';
import type { BlockContent, BlockNode, RichText } from '../model.ts';
import { plainText, textRun } from '../rich-text.ts';
import { type Element, element } from './element.ts';
import { readLanguage } from './languages.ts';
import { FILE_TYPES, LINK_TYPES, readIcon, readSource } from './media.ts';
import { MAX_EQUATION_LENGTH, readInline } from './parse-inline.ts';
import { quoted, type Reading } from './reading.ts';
import { readAddress, readColor, readId } from './tags.ts';

const MAX_COLUMNS = 100;
const TEXT_TYPES = new Map([
  ['li', 'bulleted_list_item'],
  ['numbered', 'numbered_list_item'],
  ['todo', 'to_do'],
  ['quote', 'quote'],
  ['blockquote', 'quote'],
  ['toggle', 'toggle'],
  ['details', 'toggle'],
  ['callout', 'callout'],
]);
const TITLES = new Set(['text', 'summary', 'p', 'empty-block']);
const MEETING_SECTION = /^(?:meeting-notes-section-)?(?:summary|notes|transcript)$/;

function node(type: string, content: BlockContent, children: BlockNode[] = [], id?: string): BlockNode {
  return id ? { id, type, content, children } : { type, content, children };
}

function paragraph(runs: RichText[], children: BlockNode[] = []): BlockNode {
  return node('paragraph', { rich_text: runs, icon: null, color: 'default' }, children);
}

function code(text: string, language: string): BlockNode {
  return node('code', { caption: [], rich_text: text ? [textRun(text)] : [], language });
}

/** A tag's own text is its first paragraph, and the rest are its children. */
function titled(source: Element): Element {
  if (source.text !== undefined) return source;
  const [first, ...rest] = source.children;
  if (!first || !TITLES.has(first.name) || (first.name !== 'text' && first.attributes.size > 0)) return source;
  const title = titled(first);
  const attributes = title.attributes.size ? new Map([...title.attributes, ...source.attributes]) : source.attributes;
  return element(source.name, title.text ?? '', attributes, [...title.children, ...rest]);
}

class Builder {
  constructor(private readonly reading: Reading) {}

  all(elements: readonly Element[]): BlockNode[] {
    const nodes: BlockNode[] = [];
    for (const source of elements) {
      const number = source.attributes.get('number') ?? '1';
      if (number !== '1' && nodes.at(-1)?.type !== 'numbered_list_item') {
        this.reading.note(`Notion's API numbers every list from 1, also the one that starts at ${quoted(number)}.`);
      }
      for (const built of this.one(source)) nodes.push(built);
    }
    return nodes;
  }

  private runs(source: Element): RichText[] {
    return readInline(source.text ?? '', this.reading);
  }

  private one(source: Element): BlockNode[] {
    const { reading } = this;
    const { name, attributes, children, text = '' } = source;
    if (FILE_TYPES.has(name) || LINK_TYPES.has(name)) return this.media(titled(source));
    switch (name) {
      case 'hr':
        return [node('divider', {})];
      case 'table-of-contents':
        return [node('table_of_contents', { color: readColor(attributes, reading) }), ...this.all(children)];
      case 'code':
        reading.takeAsText(text);
        return [code(text, readLanguage(attributes.get('language') ?? '', reading))];
      case 'equation':
        reading.takeAsText(text);
        if (text.length <= MAX_EQUATION_LENGTH) return [node('equation', { expression: text })];
        reading.note(`An equation over ${MAX_EQUATION_LENGTH} characters is kept as code.`);
        return [code(text, 'latex')];
      case 'ul':
        return this.all(children);
      case 'ol':
        return this.all(children.map((item) => (item.name === 'li' ? { ...item, name: 'numbered' } : item)));
      case 'table':
        return this.table(source);
      case 'columns':
        return [
          node(
            'column_list',
            {},
            this.parts(source, 'column').map((column) => this.column(column)),
          ),
        ];
      case 'tabs':
        return [
          node(
            'tab',
            {},
            this.parts(source, 'tab').flatMap((tab) => this.textBlock(titled(tab))),
          ),
        ];
      case 'page':
      case 'database':
        return this.childObject(titled(source));
      case 'synced-block':
      case 'synced-block-reference':
        return this.synced(source);
      case 'unknown':
      case 'folder':
      case 'custom-block': {
        reading.doubt();
        const marker = node('unsupported', { block_type: attributes.get('alt') ?? name }, [], readId(attributes));
        return name === 'unknown' ? [marker, ...this.all(children)] : [marker];
      }
      case 'meeting-notes':
        return [this.meetingNotes(source)];
      default:
        if (TEXT_TYPES.has(name) || /^(?:text|p|empty-block|h\d)$/.test(name)) return this.textBlock(titled(source));
        reading.note(`A <${name}> outside the tag that it belongs in is kept as its content.`);
        return this.all(text ? [element('text', text)] : children);
    }
  }

  private textBlock(source: Element): BlockNode[] {
    const { reading } = this;
    const { name, attributes } = source;
    const content: BlockContent = { rich_text: this.runs(source), color: readColor(attributes, reading) };
    const children = this.all(source.children);
    const level = /^h([1-6])$/.exec(attributes.get('heading') ?? name)?.[1];
    if (level) {
      if (level > '4') reading.note('Notion has four levels of heading; deeper ones become level 4.');
      content.is_toggleable = name === 'toggle' || attributes.get('toggle') === 'true';
      const type = `heading_${Math.min(Number(level), 4)}`;
      return content.is_toggleable ? [node(type, content, children)] : [node(type, content), ...children];
    }
    if (attributes.has('heading') || attributes.has('toggle')) reading.note('Only h1 to h4 can be toggle headings.');
    const type = TEXT_TYPES.get(name) ?? 'paragraph';
    if (type === 'to_do') content.checked = attributes.get('checked') === 'true';
    if (type === 'paragraph' || type === 'callout') content.icon = readIcon(attributes.get('icon'), reading);
    return [node(type, content, children)];
  }

  private media(source: Element): BlockNode[] {
    const { name, attributes } = source;
    const url = readAddress(
      attributes,
      ['source', 'src'].find((key) => attributes.has(key)),
    );
    const fields = readSource(name, url);
    const caption = this.runs(source);
    const rest = this.all(source.children);
    if (attributes.has('color')) this.reading.note(`Notion's API cannot set "color" on <${name}>; it is ignored.`);
    if (fields) return [node(name, { caption, ...fields }), ...rest];
    this.reading.note(`The ${name} at ${quoted(url)} has no web address that Notion accepts, and is kept as text.`);
    return [paragraph([...caption, textRun(caption.length > 0 ? ` (${url})` : url)]), ...rest];
  }

  /** The children of a tag that holds only one kind of tag. Anything else is wrapped in one. */
  private parts(source: Element, name: string): Element[] {
    return source.children.map((child): Element => {
      if (child.name === name) return child;
      this.reading.note(`Content directly inside <${source.name}> is put in a <${name}> of its own.`);
      return element(name, undefined, undefined, [child]);
    });
  }

  private column({ attributes, children }: Element): BlockNode {
    const ratio = Number((Number(attributes.get('ratio')) / 100).toPrecision(12));
    const valid = ratio > 0 && ratio <= 1;
    if (attributes.has('ratio') && !valid) this.reading.note('A column ratio must be a percentage; it is ignored.');
    return node('column', valid ? { width_ratio: ratio } : {}, this.all(children));
  }

  private table({ attributes, children }: Element): BlockNode[] {
    const sections = children.flatMap((child) =>
      /^(?:thead|tbody|colgroup)$/.test(child.name) ? child.children : child,
    );
    if (attributes.get('fit-page-width') === 'true' || sections.some((child) => child.attributes.has('width')))
      this.reading.noteUnwritable('the width of a table or of its columns');
    const rows = sections.filter((child) => child.name === 'tr');
    const isCell = ({ name }: Element): boolean => name === 'td' || name === 'th';
    const strays = sections.flatMap((child) => {
      if (child.name === 'tr') return child.children.filter((part) => !isCell(part));
      return child.name === 'col' ? [] : child;
    });
    if (strays.length > 0) this.reading.note('Content of a <table> that is in no row and cell is put after the table.');
    const cells = rows.map((row) => row.children.filter(isCell).map((cell) => this.runs(cell)));
    const width = cells.reduce((widest, row) => Math.max(widest, row.length), 0);
    if (width === 0) this.reading.note('A table without cells is left out.');
    if (width > MAX_COLUMNS) throw invalid(`A table has ${width} columns, and Notion takes ${MAX_COLUMNS}. Split it.`);
    const content = {
      table_width: width,
      has_column_header: attributes.get('header-row') === 'true' || rows[0]?.children.at(-1)?.name === 'th',
      has_row_header: attributes.get('header-column') === 'true',
    };
    this.reading.quota?.spendCells(cells.reduce((padding, row) => padding + width - row.length, 0));
    for (const row of cells) while (row.length < width) row.push([]);
    const table = node(
      'table',
      content,
      cells.map((row) => node('table_row', { cells: row })),
    );
    return [...(width > 0 ? [table] : []), ...this.all(strays)];
  }

  private childObject(source: Element): BlockNode[] {
    const { name, attributes } = source;
    const id = readId(attributes);
    const title = this.runs(source);
    const children = this.all(source.children);
    if (!id && (name === 'database' || attributes.has('url'))) {
      this.reading.note(`A <${name}> whose url names no existing ${name} is kept as text.`);
      return [paragraph(title), ...children];
    }
    if (!id || children.length > 0 || title.some((run) => run.mention)) this.reading.doubt();
    return [node(`child_${name}`, { title: plainText(title) }, children, id)];
  }

  private synced({ name, attributes, children }: Element): BlockNode[] {
    const id = readId(attributes);
    if (!id) this.reading.doubt();
    if (name === 'synced-block') return [node('synced_block', { synced_from: null }, this.all(children), id)];
    if (id) return [node('synced_block', { synced_from: { type: 'block_id', block_id: id } }, this.all(children))];
    this.reading.note('A synced reference without the url of its original is kept as its content.');
    return this.all(children);
  }

  /** Each section is an empty paragraph that holds its content, as in the block API. */
  private meetingNotes(source: Element): BlockNode {
    this.reading.doubt();
    const body = source.children[0]?.name === 'summary' ? source : titled(source);
    const sections = body.children.flatMap((child) =>
      MEETING_SECTION.test(child.name) ? paragraph([], this.all(child.children)) : this.one(child),
    );
    const content: Record<string, unknown> = { title: this.runs(body) };
    return node('meeting_notes', content, sections);
  }
}

export function build(elements: readonly Element[], reading: Reading): BlockNode[] {
  return new Builder(reading).all(elements);
}
