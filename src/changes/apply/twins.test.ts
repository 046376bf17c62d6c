import { expect, test } from 'vitest';
import { BOT } from '../../standin/standin.ts';
import { paragraph, TOKEN } from '../../testing/kit.ts';
import { startScene } from '../scene.test-helper.ts';

const OTHER_BOT = { ...BOT, id: crypto.randomUUID() };

/** After a restart, the database may be a copy that was put back. */
async function restored(write) {
  const scene = await startScene();
  const { standIn } = scene.notion;
  standIn.connect('other', { me: OTHER_BOT });
  const request = write(scene);
  const id = await scene.stage(...request);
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

test('a row is found though a person has renamed it', async () => {
  const { notion, landBy, approve } = await restored(row);
  await notion.edit('PATCH', `pages/${(await landBy(TOKEN)).id}`, { properties: titled('Renamed') });
  expect(await approve()).toBe('uncertain');
});

test('a row is found though a later change has renamed it, on the other gateway too', async () => {
  const { kit, notion, agent, source, stage } = await startScene();
  const { id, postern } = await agent.ok(...row({ source }));
  await stage('PATCH', `pages/${id}`, { properties: titled('Renamed') });
  await kit.restart();
  await notion.standIn.call(TOKEN, 'POST', 'pages', {
    parent: { data_source_id: source },
    properties: titled('Renamed'),
  });
  expect(await kit.approve()).toMatchObject([{ id: postern.change, state: 'uncertain' }, { state: 'approved' }]);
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
