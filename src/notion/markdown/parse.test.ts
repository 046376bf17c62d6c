import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_RUNS, plainText, splitRuns } from '../rich-text.ts';
import { BLOCK_TAGS } from './element.ts';
import { idOf, SEEDED } from './fixtures.test-helper.ts';
import { parseInline, parseMarkdown } from './parse.ts';

const ID = idOf(7);
const URL = `https://app.notion.com/p/Plan-${ID.replaceAll('-', '')}`;

/** Each block as "type: text", with its children in a list after it. */
function sketch(nodes) {
  return nodes.flatMap(({ type, content, children }) => {
    const text =
      content.cells?.map(plainText).join('|') ??
      content.title ??
      content.expression ??
      plainText(content.rich_text ?? content.caption);
    const line = text ? `${type.replace('_list_item', '')}: ${text}` : type.replace('_list_item', '');
    return children.length > 0 ? [line, sketch(children)] : [line];
  });
}

describe.each(['v1', 'v2'] as const)('in %s', (dialect) => {
  const read = (text) => parseMarkdown(text, dialect);

  it.each([
    ['a byte order mark and CRLF', '\uFEFF# T\r\n\r\n```\r\na\r\nb\r\n```\r\n', ['heading_1: T', 'code: a\nb']],
    ['an alert', '> [!WARNING] Back up first', ['callout: Back up first']],
    [
      'an alert on several lines',
      '> [!TIP]\n> Rest\n> - now\n\nafter',
      ['callout: Rest', ['bulleted: now'], 'paragraph: after'],
    ],
    [
      'a pipe table',
      'a | b\n:-|--\n1|2\n|3|`x\\|y`|\n|5|',
      ['table', ['table_row: a|b', 'table_row: 1|2', 'table_row: 3|x|y', 'table_row: 5|']],
    ],
    ['a row wider than its header', '|a|\n|-|\n|1|2|', ['table', ['table_row: a|', 'table_row: 1|2']]],
    [
      'one-line rows',
      `<table>\n${'<tr><td>a</td><td>b</td></tr>\n'.repeat(3)}</table>`,
      ['table', Array(3).fill('table_row: a|b')],
    ],
    [
      'a list in a callout',
      '<callout>\n\tNote\n\t1. one\n\t\t- deep\n</callout>',
      ['callout: Note', ['numbered: one', ['bulleted: deep']]],
    ],
    [
      'a padded callout',
      '<callout icon="💡">\n\n    Note\n\n    - a\n\n</callout>',
      ['callout: Note', ['bulleted: a']],
    ],
    ['a fenced callout', '::: callout {icon="💡"}\nNote\n:::\nafter', ['callout: Note', 'paragraph: after']],
    [
      'details',
      '<details><summary>1. Setup</summary>\n\nbody\n\n</details>',
      ['toggle: 1. Setup', ['paragraph: body']],
    ],
    [
      'a toggle heading of v1',
      '## T {toggle="true"}\n\tchild\n\nnext',
      ['heading_2: T', ['paragraph: child'], 'paragraph: next'],
    ],
    ['a toggle heading of v2', '<toggle heading="h2">T\n\nchild\n</toggle>', ['heading_2: T', ['paragraph: child']]],
    ['list tags', '<ol>\n<li color="red">a</li>\n<li></li>\n</ol>', ['numbered: a', 'numbered']],
    [
      'columns on one line',
      '<columns><column>a</column><column>b</column></columns>',
      ['column_list', ['column', ['paragraph: a'], 'column', ['paragraph: b']]],
    ],
    [
      'a fence in an item',
      '1. Run\n   ```sh\n   a\n     b\n   ```\n2. Done',
      ['numbered: Run', ['code: a\n  b'], 'numbered: Done'],
    ],
    [
      'a closing tag in code',
      '<callout>\n`</callout>`\n\n```\n</callout>\n```\n</callout>',
      ['callout: </callout>', ['code: </callout>']],
    ],
    ['equations', '$$\na\n$$\n\n$$b$$', ['equation: a', 'equation: b']],
    ['an underlined heading', 'Title\n=====', ['heading_1: Title']],
    ['a link reference', '[a][docs]\n\n[docs]: https://example.com', ['paragraph: a']],
    ['an unused link reference', '[Source]: https://example.com', ['paragraph: [Source]: https://example.com']],
    ['a new page', '<page>\nPlan\n\nbody\n</page>', ['child_page: Plan', ['paragraph: body']]],
  ])('reads %s', (_, text, expected) => {
    const { nodes, notes } = read(text);
    expect({ blocks: sketch(nodes), notes }).toEqual({ blocks: expected, notes: [] });
  });

  it.each([' ', '  ', '   ', '    ', '        ', '\t'])('nests five levels indented by %j', (step) => {
    const text = ['1. a', '- b', '* c', '1) d', '- [x] e'].map((line, depth) => step.repeat(depth) + line).join('\n');
    expect(sketch(read(text).nodes)).toEqual([
      'numbered: a',
      ['bulleted: b', ['bulleted: c', ['numbered: d', ['to_do: e']]]],
    ]);
  });

  it('keeps 101 rows in order', () => {
    const rows = Array.from({ length: 101 }, (_, index) => `row ${index}`);
    expect(sketch(read(rows.map((row) => `- ${row}`).join('\n')).nodes)).toEqual(rows.map((row) => `bulleted: ${row}`));
  });

  it.each([
    'Run deploy.sh, then read acme.io/v2 or https://acme.io',
    'It costs $5 to $10, or 3$ and 4$ in $HOME/$USER',
    'If a < b and List<String> is <3, use snake_case_name at 10:30:45',
    '<table> is a tag, and [^1] a footnote',
  ])('leaves prose alone: %s', (text) => {
    const { nodes, notes } = read(`${text}\n\n\`\`\`\n${text}\n\`\`\``);
    expect(nodes.map((node) => node.content.rich_text.map((run) => run.text))).toEqual(
      Array(2).fill([{ content: text, link: null }]),
    );
    expect(notes).toEqual([]);
  });

  it('names code languages as Notion does', () => {
    const { nodes, notes } = read(['mjs', 'yml', 'zorblang'].map((tag) => `\`\`\`${tag}\nx\n\`\`\``).join('\n'));
    expect(nodes.map((node) => node.content.language)).toEqual(['javascript', 'yaml', 'plain text']);
    expect(notes).toEqual([expect.stringContaining('zorblang')]);
  });

  it.each([
    ['relative links', '- [setup](../setup.md)\n- [top](#intro)', ['bulleted: setup', 'bulleted: top'], '../setup.md'],
    ['a local image', '![Map](map.png)', ['paragraph: Map (map.png)'], 'map.png'],
    ['an image in text', 'See ![map](https://example.com/m.png).', ['paragraph: See map.'], 'image inside text'],
    [
      'a long address',
      `[a](https://a.io/${'x'.repeat(2000)})`,
      [`paragraph: a (https://a.io/${'x'.repeat(2000)})`],
      '2000',
    ],
    ['a long equation', `$$\n${'x'.repeat(1001)}\n$$`, [`code: ${'x'.repeat(1001)}`], '1000'],
    ['HTML', '<div>a</div>', ['paragraph: <div>a</div>'], '</div>'],
    ['an unknown color', '<p color="teal">a</p>', ['paragraph: a'], 'teal'],
    ['an impossible date', '<date start="2027-02-30" />', ['paragraph: <date start="2027-02-30" />'], 'valid date'],
    ['a single column', '<columns>\n<column>\na\n</column>\n</columns>', ['paragraph: a'], 'two columns'],
    ['an unclosed tag', '<callout>\n\ta\n\nb', ['callout: a', 'paragraph: b'], 'never closed'],
    [
      'text between rows',
      '<table>\nx\n<tr><td>a</td></tr>\n</table>',
      ['table', ['table_row: a'], 'paragraph: x'],
      'after the table',
    ],
    ['a list that starts late', '4. a\n5. b', ['numbered: a', 'numbered: b'], 'from 1'],
  ])('keeps the text of %s, with a note', (_, text, expected, note) => {
    const { nodes, notes, exact } = read(text);
    expect({ blocks: sketch(nodes), exact }).toEqual({ blocks: expected, exact: false });
    expect(notes[0]).toContain(note);
  });

  it('makes every block storable without losing text', () => {
    const [styled, words] = ['**a** b '.repeat(120).trim(), 'a b '.repeat(120).trim()];
    const long = `a${'😀'.repeat(150_000)}`;
    for (const [text, expected] of [
      [styled, words],
      [`\`\`\`\n${long}\n\`\`\``, long],
    ]) {
      const { nodes, notes } = read(text);
      expect(nodes.map((node) => plainText(node.content.rich_text)).join('')).toBe(expected);
      expect(Math.max(...nodes.map((node) => splitRuns(node.content.rich_text).length))).toBe(MAX_RUNS);
      expect(notes).toHaveLength(1);
    }
    const { nodes, notes } = read(`|${styled}|\n|-|`);
    const [cell] = nodes[0].children[0].content.cells;
    expect([plainText(cell), cell.length, notes.length]).toEqual([words, MAX_RUNS, 1]);
  });

  it('loses no word, however the tags are jumbled', () => {
    const names = [...BLOCK_TAGS.keys(), 'b', 'code', 'span', 'mention', 'date'].filter(
      (name) => !/folder|custom/.test(name),
    );
    const tag = fc
      .tuple(fc.constantFrom('<%>', '<%>', '</%>', '<%/>'), fc.constantFrom(...names))
      .map(([form, name]) => form.replace('%', name));
    const mark = fc.constantFrom(
      '\n',
      '\n\n',
      '\n\t',
      '- ',
      '> ',
      '# ',
      '|',
      '\n|-|\n',
      '**',
      '`',
      '$',
      '[',
      ']',
      '\n---\n',
    );
    const table = fc.constantFrom('<table>', '<tr>', '<td>', '</td>', '</tr>', '</table>');
    const property = fc.property(
      fc.array(fc.oneof(tag, mark, table, fc.constant('')), { maxLength: 25, size: 'max' }),
      (parts) => {
        const text = parts.map((part, index) => part || `w${index}w`).join('');
        const kept = JSON.stringify(read(text).nodes);
        for (const word of text.match(/w\d+w/g) ?? []) expect(kept, JSON.stringify(text)).toContain(word);
      },
    );
    fc.assert(property, { ...SEEDED, numRuns: SEEDED.numRuns * 10 });
  });

  it('reads 100 levels and refuses more', () => {
    const list = (depth) => Array.from({ length: depth }, (_, level) => `${'  '.repeat(level)}- x`).join('\n');
    expect(sketch(read(list(100)).nodes).flat(Infinity)).toHaveLength(100);
    for (const text of [list(101), `${'<toggle>\n'.repeat(5000)}</toggle>`])
      expect(() => read(text)).toThrow(/levels deep/);
  });

  it('gives the ids that tags name', () => {
    const anchored = `https://www.notion.so/${'f'.repeat(32)}#${ID.replaceAll('-', '')}`;
    const { nodes, exact } = read(
      [
        `<page url="${URL}">Plan</page>`,
        `<database url="{{${URL}}}" inline="true" data-source-url="collection://${idOf(8)}">Tasks</database>`,
        `<synced_block url="${anchored}">\n\ta\n</synced_block>`,
        `<synced-block-reference url="${anchored}">\na\n</synced-block-reference>`,
        `<mention url="${URL}">*A*</mention><mention-database url="${URL}"/><mention url="user://${ID}">Ada</mention>`,
      ].join('\n\n'),
    );
    expect(exact).toBe(true);
    expect(nodes.map((node) => node.id)).toEqual([ID, ID, ID, undefined, undefined]);
    expect(nodes[3].content).toEqual({ synced_from: { type: 'block_id', block_id: ID } });
    expect(
      nodes[4].content.rich_text.map((run) => [run.mention[run.mention.type].id, run.mention.type, run.plain_text]),
    ).toEqual([
      [ID, 'page', '*A*'],
      [ID, 'database', 'Untitled'],
      [ID, 'user', 'Ada'],
    ]);
    expect(read(`<unknown url="${anchored}" alt="alias"/>`)).toMatchObject({
      nodes: [{ id: ID, type: 'unsupported' }],
      exact: false,
    });
  });

  it.each([
    '<mention url="agent://x">Secret</mention>',
    '<mention url="https://x.notion.site/slug">Secret</mention>',
    `<mention url="${URL}">Secret`,
    `<mention url="${URL}">a</mention> Secret</mention>`,
    `<mention url="${URL}" type="folder">Secret</mention>`,
    `<code><mention url="${URL}">Secret</mention></code>`,
    `\`\`\`\n<mention url="${URL}">Secret</mention>\n\`\`\``,
    `$<mention url="${URL}">Secret</mention>$`,
    `<page url="${URL}">On <mention url="${URL}">Secret</mention></page>`,
    '<page url="nothing">Secret</page>',
    `<folder url="${URL}">Secret</folder>`,
    `<link-to-page url="${URL}">Secret</link-to-page>`,
    '<synced-block-reference>\nSecret\n</synced-block-reference>',
    `<synced-block-reference url="${URL}">\nSecret`,
    '<meeting-notes>\nSecret\n</meeting-notes>',
    '<callout source="x">Secret</callout>',
  ])('is not exact where a title may have become text: %s', (text) => {
    expect(read(text).exact).toBe(false);
  });

  it('keeps the newlines of inline text, and starts no blocks', () => {
    const { runs } = parseInline('# a \r\n\n  - **b**', dialect);
    expect(runs.map((run) => [run.plain_text, run.annotations.bold])).toEqual([
      ['# a \n\n  - ', false],
      ['b', true],
    ]);
  });
});

it('joins lines in v2 and not in v1', () => {
  const text = 'a\nb\\\nc\n> d\n> e';
  expect(sketch(parseMarkdown(text, 'v2').nodes)).toEqual(['paragraph: a b\nc', 'quote: d e']);
  expect(sketch(parseMarkdown(text, 'v1').nodes)).toEqual([
    'paragraph: a',
    'paragraph: b\\',
    'paragraph: c',
    'quote: d',
    'quote: e',
  ]);
});

it('keeps the spaces inside a one-line tag of v2', () => {
  expect(sketch(parseMarkdown('<p> a </p>', 'v2').nodes)).toEqual(['paragraph:  a ']);
});
