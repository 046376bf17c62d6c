import { expect, test } from 'vitest';
import { Exports } from '../../owner/carry/exports.ts';
import { BOT } from '../../standin/standin.ts';
import { paragraph, TOKEN } from '../../testing/kit.ts';
import { startScene } from '../scene.test-helper.ts';

const OTHER_BOT = { ...BOT, id: crypto.randomUUID() };

const exportFrom = (kit) => new Exports(kit.server.owner.hub).begin('owner', {});

/** After a restart, the database may be a copy that was put back. */
async function restored(write, isExported = false) {
  const scene = await startScene();
  const { standIn } = scene.notion;
  standIn.connect('other', { me: OTHER_BOT });
  const request = write(scene);
  const id = await scene.stage(...request);
  if (isExported) await exportFrom(scene.kit);
  await scene.kit.restart();
  const landBy = (token) => standIn.call(token, ...request);
  const approve = async () => (await scene.kit.approve())[0].state;
  return { ...scene, id, landBy, approve };
}

const append = ({ page }) => ['PATCH', `blocks/${page}/children`, { children: [paragraph('Once.')] }];
const comment = ({ page }) => ['POST', 'comments', { parent: { page_id: page }, markdown: 'Once.' }];
const titled = (content) => ({ Name: { title: [{ text: { content } }] } });
const row = ({ source }) => ['POST', 'pages', { parent: { data_source_id: source }, properties: titled('Once') }];

test.each([
  ['blocks', append, TOKEN],
  ['a comment', comment, 'other'],
])('if another gateway has sent %s, the owner is asked, and only once', async (_what, write, token) => {
  const { kit, notion, id, landBy, approve } = await restored(write);
  await landBy(token);
  const sent = notion.writes().length;
  expect([await approve(), notion.writes().length]).toEqual(['uncertain', sent]);
  await kit.restart();
  await kit.server.owner.settle(id, { saved: false });
  expect(await kit.outcome([id])).toMatchObject([{ state: 'applied' }]);
  expect(notion.writes()).toHaveLength(sent + 1);
});

test('an exported row is found though a person has renamed it', async () => {
  const { notion, landBy, approve } = await restored(row, true);
  await notion.edit('PATCH', `pages/${(await landBy(TOKEN)).id}`, { properties: titled('Renamed') });
  expect(await approve()).toBe('uncertain');
});

test('an exported row is found though a later change has renamed it, on the other gateway too', async () => {
  const { kit, notion, agent, source, stage } = await startScene();
  const { id, postern } = await agent.ok(...row({ source }));
  await stage('PATCH', `pages/${id}`, { properties: titled('Renamed') });
  await exportFrom(kit);
  await notion.standIn.call(TOKEN, 'POST', 'pages', {
    parent: { data_source_id: source },
    properties: titled('Renamed'),
  });
  expect(await kit.approve()).toMatchObject([{ id: postern.change, state: 'uncertain' }, { state: 'approved' }]);
});

test('blocks are found though a person has edited one of them', async () => {
  const children = [paragraph('One more.'), paragraph('And another.')];
  const { notion, landBy, approve } = await restored(({ page }) => ['PATCH', `blocks/${page}/children`, { children }]);
  await notion.edit('PATCH', `blocks/${(await landBy(TOKEN)).results[0].id}`, paragraph('Edited.'));
  expect(await approve()).toBe('uncertain');
});

test('a row is found behind more than a hundred later ones', async () => {
  const { kit, notion, source, landBy, approve } = await restored(row);
  await landBy(TOKEN);
  kit.skip(120_000);
  for (let n = 0; n < 101; n += 1) await notion.row(source, { Name: `Later ${n}` });
  expect(await approve()).toBe('uncertain');
});

test("a person's own words, and what was there before the change, are no twin", async () => {
  const { kit, notion, stage, landBy, approve, ...scene } = await restored(append);
  await landBy('person');
  expect(await approve()).toBe('applied');

  await landBy(TOKEN);
  // Notion's clock moves too.
  notion.standIn.fault = async (_request, proceed) => {
    const response = await proceed();
    response.headers.set('date', new Date(Date.now() + 120_000).toUTCString());
    return response;
  };
  kit.skip(120_000);
  await stage(...append(scene));
  await kit.restart();
  expect(await approve()).toBe('applied');
});

test("after a restart, an agent's own repeats and what another program did meanwhile are no twins", async () => {
  const { kit, notion, agent, stage, ...scene } = await startScene();
  const [children, { source }] = [`blocks/${scene.page}/children`, scene];
  for (const write of [append, append, row, comment, comment]) await stage(...write(scene));
  await stage('PATCH', `pages/${(await agent.ok(...row(scene))).id}`, { properties: { Points: 2 } });
  await stage('PATCH', children, { children: [{ divider: {} }, paragraph('Monday')] });
  // It shares the token.
  const script = (...request) => notion.standIn.call(TOKEN, ...request);
  const { id } = await script('POST', 'pages', { parent: { data_source_id: source }, properties: titled('Other') });
  await notion.edit('PATCH', `pages/${id}`, { properties: { Points: 3 } });
  await script('PATCH', children, { children: [{ divider: {} }, paragraph('Tuesday')] });
  await kit.restart();
  expect((await kit.approve()).map(({ state }) => state)).toEqual(Array(8).fill('applied'));
});

test('a long page is looked through once for a backlog, and a twin at its end is found', async () => {
  const { kit, notion, page, stage } = await startScene();
  const lines = (...texts) => ['PATCH', `blocks/${page}/children`, { children: texts.map(paragraph) }];
  for (let n = 0; n < 3; n += 1) await notion.edit(...lines(...Array(100).fill('Old')));
  for (let n = 0; n < 10; n += 1) await stage(...lines(`Line ${n}`));
  await notion.standIn.call(TOKEN, ...lines('Line 9'));
  await kit.restart();
  const before = notion.standIn.log.length;
  expect((await kit.approve()).map(({ state }) => state)).toEqual([...Array(9).fill('applied'), 'uncertain']);
  const lists = notion.standIn.log.slice(before).filter(({ route }) => route === 'blocks.children');
  expect(lists).toHaveLength(10 + 3);
});
