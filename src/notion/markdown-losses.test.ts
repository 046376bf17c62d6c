/** What Markdown does not show, or Notion cannot hold, is kept or reported. */
import { expect, test } from 'vitest';
import { paragraph, text } from '../testing/kit.ts';
import { startRig } from '../testing/rig.ts';
import { parseMarkdown } from './markdown/parse.ts';
import { plainText } from './rich-text.ts';

const EMOJI = { id: '5eed0000-0000-4000-8000-0000000000e1', name: 'ship-it', url: 'https://example.com/ship.png' };

async function scene(children = []) {
  const rig = startRig();
  const { notion } = rig;
  notion.standIn.workspace.emojis.set(EMOJI.id, EMOJI);
  const page = await notion.page('Page');
  const append = async (id, blocks) =>
    (await notion.edit('PATCH', `blocks/${id}/children`, { children: blocks })).results;
  if (children.length > 0) await append(page, children);
  const agent = await rig.agent({ propose: [page] });
  const edit = (body) => agent.ok('PATCH', `pages/${page}/markdown`, { ...body, markdown_version: 'v2' });
  return {
    ...{ notion, page, agent, append },
    write: (new_str) => edit({ replace_content: { new_str } }),
    swap: (old_str, new_str) => edit({ update_content: { content_updates: [{ old_str, new_str }] } }),
    land: async () => {
      expect((await rig.approve()).filter(({ state }) => state !== 'applied')).toEqual([]);
      return (await notion.edit('GET', `blocks/${page}/children`)).results;
    },
  };
}

const shapeOf = (nodes) =>
  nodes.flatMap(({ type, content, children }) => [`${type} ${plainText(content.rich_text)}`, ...shapeOf(children)]);

test.each([
  ['Run:\n\n    # all\n    a *b*\n\n      c\n\nDone', ['paragraph Run:', 'code # all\na *b*\n\n  c', 'paragraph Done']],
  ['- Run\n\n      make\n\n    More', ['bulleted_list_item Run', 'code make', 'paragraph More']],
  ['- [ ] Task\n\n      More', ['to_do Task', 'paragraph More']],
  ['    All\n\n    indented', ['paragraph All', 'paragraph indented']],
  ['<toggle>\nTitle\n\n        Inside\n</toggle>', ['toggle Title', 'paragraph Inside']],
])('indented code in %j', (markdown, shape) => expect(shapeOf(parseMarkdown(markdown, 'v2').nodes)).toEqual(shape));

test.each(['\n', '\r', ' \r\n'])('front matter with lines that end in %j stays as it was written', async (end) => {
  const { write, land } = await scene();
  const { postern } = await write('---\ntitle: *Hi*\ntags:\n  - a\n---\n\nText'.replaceAll('\n', end));
  expect(postern.notes).toEqual([expect.stringContaining('Front matter')]);
  const [{ code }, rest] = await land();
  expect([code.language, plainText(code.rich_text).replace(/ $/gm, ''), rest.type]).toEqual([
    'yaml',
    'title: *Hi*\ntags:\n  - a',
    'paragraph',
  ]);
});

test.each([
  ['---\nhttps://example.com\n---', 'v2'],
  ['---\nstatus: open\nSee the plan.\n---', 'v1'],
])('%j is no front matter', async (markdown, markdown_version) => {
  const { agent, page } = await scene();
  const { id } = await agent.ok('POST', 'pages', { parent: { page_id: page }, markdown, markdown_version });
  expect((await agent.ok('GET', `blocks/${id}/children`)).results[0].type).toBe('divider');
});

test('blocks that an edit leaves at the top do not become front matter', async () => {
  const { agent, page, land } = await scene([
    paragraph('Intro'),
    { divider: {} },
    paragraph('due: May'),
    { divider: {} },
  ]);
  const content_updates = [{ old_str: 'Intro\n', new_str: '' }];
  await agent.ok('PATCH', `pages/${page}/markdown`, { update_content: { content_updates } });
  expect((await land()).map(({ type }) => type)).toEqual(['divider', 'paragraph', 'divider']);
});

test.each([
  ['| a |\n|--:|\n| 1 |', 'alignment'],
  ['<table>\n<colgroup><col width="90"></colgroup>\n<tr><td>a</td></tr>\n</table>', 'width'],
])('%j gets a note', async (markdown, word) => {
  expect((await (await scene()).write(markdown)).postern.notes).toEqual([expect.stringContaining(word)]);
});

test("removing a column's ratio gets a note", async () => {
  const { write, swap, land } = await scene();
  await write('<columns>\n<column ratio="30">\nA\n</column>\n<column ratio="70">\nB\n</column>\n</columns>');
  await land();
  expect((await swap(' ratio="30"', '')).postern.notes).toEqual([expect.stringContaining('ratio')]);
});

test('a custom emoji can be typed, and survives an edit beside it', async () => {
  const { write, swap, land } = await scene();
  const kinds = async () =>
    (await land())[0].paragraph.rich_text.map((run) => run.mention?.custom_emoji.id ?? run.plain_text);
  await write('Go :ship-it: :nope: `:ship-it:`');
  expect(await kinds()).toEqual(['Go ', EMOJI.id, ' :nope: ', ':ship-it:']);
  await swap('Go', 'Now');
  expect(await kinds()).toEqual(['Now ', EMOJI.id, ' :nope: ', ':ship-it:']);
});

test('code with styles inside can be edited, keeping them, and deleted', async () => {
  const rich_text = [{ text: { content: 'npm' }, annotations: { bold: true } }, ...text(' test')];
  const { swap, write, land } = await scene([{ code: { language: 'shell', rich_text } }, paragraph('End')]);
  await swap('test', 'start');
  const [{ code }] = await land();
  expect(code.rich_text.map((run) => [run.plain_text, run.annotations.bold])).toEqual([
    ['npm', true],
    [' start', false],
  ]);
  await write('End');
  expect(await land()).toHaveLength(1);
});

test('a synced copy inside a copy is shown, and one that holds itself is listed as unknown', async () => {
  const { page, agent, append } = await scene();
  const original = (child) => ({ synced_block: { synced_from: null, children: [child] } });
  const copy = ({ id }) => ({ synced_block: { synced_from: { block_id: id } } });
  const [inner] = await append(page, [original(paragraph('Shared'))]);
  const [outer] = await append(page, [original(copy(inner))]);
  await append(page, [copy(outer)]);
  const [loop] = await append(outer.id, [copy(outer)]);
  const { markdown, unknown_block_ids } = await agent.ok('GET', `pages/${page}/markdown`);
  expect([markdown.match(/Shared/g).length, [...new Set(unknown_block_ids)]]).toEqual([4, [loop.id]]);
});
