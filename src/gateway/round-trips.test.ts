/** Speed, counted in requests to Notion and in how many of them have to wait for one another. */
import { expect, test } from 'vitest';
import { paragraph, text } from '../testing/kit.ts';
import { seedScene } from '../testing/random-writes.ts';
import { startRig } from '../testing/rig.ts';

/** Holds Notion's replies until the gateway has asked for all that it can, and counts how often that happens. */
async function roundTrips(standIn, work) {
  const waiting = [];
  standIn.fault = (_request, proceed) => new Promise((resolve) => waiting.push(() => resolve(proceed())));
  let [trips, isDone] = [0, false];
  const done = work().finally(() => {
    isDone = true;
  });
  while (!isDone || waiting.length > 0) {
    for (let turns = 0; turns < 20; turns += 1) await new Promise((resolve) => setImmediate(resolve));
    if (waiting.length > 0 && !isDone) trips += 1;
    for (const answer of waiting.splice(0)) answer();
  }
  standIn.fault = undefined;
  await done;
  return trips;
}

async function scene() {
  const rig = startRig();
  const known = await seedScene(rig.notion);
  const agent = await rig.agent({ propose: [known.root] });
  const [page, other] = known.pages;
  const said = await rig.direct().ok('POST', 'comments', { parent: { page_id: page }, markdown: 'Hello' });
  const [row, block, database, view] = [known.rows.at(-1), known.blocks[1], known.databases[1], known.views[0]];
  return { rig, agent, ids: { ...known, page, other, row, block, database, view, comment: said.id } };
}

const reads = ({ page, row, block, database, tasks, view, comment }) => [
  ['GET', 'users'],
  ['GET', 'custom_emojis'],
  ['POST', 'search', { query: 'amber' }],
  ['GET', `pages/${page}`],
  ['GET', `pages/${row}`],
  ['GET', `pages/${row}/properties/title`],
  ['GET', `pages/${page}/markdown`],
  ['GET', `blocks/${block}`],
  ['GET', `blocks/${page}/children`],
  ['POST', 'blocks/meeting_notes/query', {}],
  ['GET', `databases/${database}`],
  ['POST', `databases/${database}/query`, {}],
  ['GET', `data_sources/${tasks}`],
  ['GET', `data_sources/${tasks}/templates`],
  ['POST', `data_sources/${tasks}/query`, { filter: { property: 'Points', number: { equals: 1 } } }],
  ['GET', `comments?block_id=${page}`],
  ['GET', `comments/${comment}`],
  ['GET', `views?database_id=${database}`],
  ['GET', `views/${view}`],
  ['POST', `views/${view}/queries`, {}],
];

const writes = ({ page, other, row, block, database, tasks, view, comment, projectRows }) => [
  ['POST', 'pages', { parent: { page_id: page }, properties: { title: 'New' } }],
  ['POST', 'pages', { parent: { data_source_id: tasks }, properties: { Name: 'New' } }],
  ['PATCH', `pages/${row}`, { properties: { Points: 9 } }],
  ['PATCH', `pages/${row}`, { properties: { Project: [projectRows[0]] } }],
  ['POST', `pages/${other}/move`, { parent: { page_id: page } }],
  ['PATCH', `pages/${page}/markdown`, { update_content: { content_updates: [{ old_str: 'one', new_str: 'uno' }] } }],
  ['PATCH', `pages/${page}/markdown`, { insert_content: { content: 'More' } }],
  ['PATCH', `blocks/${page}/children`, { children: [paragraph('More')] }],
  ['PATCH', `blocks/${block}`, paragraph('New')],
  ['DELETE', `blocks/${block}`],
  ['POST', 'databases', { parent: { page_id: page } }],
  ['PATCH', `databases/${database}`, { title: text('New') }],
  ['POST', 'data_sources', { parent: { database_id: database }, properties: { Name: { title: {} } } }],
  ['PATCH', `data_sources/${tasks}`, { properties: { Due: { date: {} } } }],
  ['POST', 'comments', { parent: { page_id: page }, markdown: 'Hi' }],
  ['PATCH', `comments/${comment}`, { markdown: 'Hi' }],
  ['POST', 'views', { database_id: database, data_source_id: tasks, name: 'New', type: 'list' }],
  ['PATCH', `views/${view}`, { name: 'New' }],
];

test('a cold read is one round trip once its ancestry has been seen, and a repeated one is none', async () => {
  const { rig, agent, ids } = await scene();
  const { standIn } = rig.notion;
  for (const request of reads(ids)) {
    // A view's rows can be asked for only once its filter is known, and a list of views gives only their ids.
    const trips = /queries$|^views\?/.test(request[1]) ? 2 : 1;
    await agent.ok(...request);
    rig.skip(61_000);
    expect.soft(await roundTrips(standIn, () => agent.ok(...request)), request.join(' ')).toBe(trips);
    standIn.log.length = 0;
    await agent.ok(...request);
    expect.soft(standIn.log, request.join(' ')).toEqual([]);
  }
});

test('a cold write is one round trip once its like has been seen', async () => {
  const { rig, agent, ids } = await scene();
  for (const request of writes(ids)) {
    await agent.ok(...request);
    rig.owner.reject({ ids: rig.pending() });
    rig.skip(61_000);
    expect.soft(await roundTrips(rig.notion.standIn, () => agent.ok(...request)), JSON.stringify(request)).toBe(1);
    rig.owner.reject({ ids: rig.pending() });
  }
});

test('reading a nested page and then editing it is one round trip in all', async () => {
  const rig = startRig();
  const { standIn, page } = rig.notion;
  const root = await page('Company', '', await page('Above the grant'));
  const id = await page('Note', 'One.', await page('Wiki', '', root));
  const agent = await rig.agent({ propose: [root] });
  const work = async () => {
    await Promise.all([agent.ok('GET', `pages/${id}`), agent.markdown(id)]);
    await agent.ok('PATCH', `pages/${id}/markdown`, { replace_content: { new_str: 'Two.' } });
  };
  await work();
  rig.owner.reject({ ids: rig.pending() });
  rig.skip(61_000);
  standIn.log.length = 0;
  expect(await roundTrips(standIn, work)).toBe(1);
  expect(standIn.log.filter(({ path }) => path.includes(id))).toHaveLength(2);
  expect(rig.owner.changes({})[0].page.path).toEqual(['Above the grant', 'Company', 'Wiki']);
});
