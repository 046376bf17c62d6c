/** What only a Durable Object does: it is evicted, it sleeps, and its rows are short. */
import { describe, expect, test, vi } from 'vitest';
import { paragraph, startKit } from '../../testing/kit.ts';

const [MINUTE, DAY] = [60_000, 24 * 3_600_000];
const BY_ALARM = { timeout: 60_000, interval: 100 };

async function scene() {
  const kit = await startKit();
  const root = await kit.notion.page('Root', 'First.');
  const { object } = kit.server;
  const nextAlarm = async () => (await object.ctx.storage.getAlarm()) - Date.now();
  const count = (table) => kit.server.owner.hub.store.db.values(`select count(*) from ${table}`)[0][0];
  return { kit, notion: kit.notion, root, object, nextAlarm, count, agent: await kit.agent({ propose: [root] }) };
}

test('evicted in the middle of an apply and of indexing, it finishes both by its alarm, and sends each step once', async () => {
  const { kit, notion, root, agent } = await scene();
  const { standIn } = notion;
  const other = await notion.page('Other', 'Marmalade.', root);
  const page = { parent: { page_id: root }, properties: { title: 'Sub' }, markdown: 'Body' };
  const { postern } = await agent.ok('POST', 'pages', page);
  const bodyReads = () => standIn.log.filter(({ path }) => path.includes(`${other}/markdown`));
  standIn.fault = async ({ isWrite, path }, proceed) => {
    const response = await proceed();
    return isWrite || path.includes(`${other}/markdown`) ? new Promise(() => undefined) : response;
  };
  await agent.ok('POST', 'postern/search', { query: 'marmalade' });
  kit.server.owner.approve({ ids: [postern.change] });
  await vi.waitUntil(() => notion.writes()[0]?.status && bodyReads().length === 1, BY_ALARM);
  await kit.restart();
  standIn.fault = undefined;

  // From here until Notion has heard the rest, nothing is sent to the object.
  await vi.waitUntil(() => notion.writes()[1]?.status && bodyReads().length > 1, BY_ALARM);
  expect(kit.server.starts()).toBe(2);
  expect(await kit.outcome([postern.change])).toMatchObject([{ state: 'applied' }]);
  expect(notion.writes().map(({ route }) => route)).toEqual(['pages.create', 'blocks.append']);
  expect((await agent.ok('POST', 'postern/search', { query: 'marmalade' })).hits).toMatchObject([{ id: other }]);
});

test('a write that an eviction cuts off is told so, and is not staged', async () => {
  const { kit, notion, root, agent } = await scene();
  const asked = notion.standIn.log.length;
  notion.standIn.fault = () => new Promise(() => undefined);
  const reply = agent.call('PATCH', `blocks/${root}/children`, { children: [paragraph('Second.')] });
  await vi.waitUntil(() => notion.standIn.log.length > asked, BY_ALARM);
  await kit.restart();
  expect(await reply).toMatchObject({ status: 503, body: { message: expect.stringContaining('check changes') } });
  expect(kit.changes()).toEqual([]);
});

describe('sleep', () => {
  test('comes once nobody calls, lasts a day, and ends for retention or a request', async () => {
    const { kit, root, agent, object, nextAlarm } = await scene();
    await vi.waitUntil(
      async () => (await agent.ok('POST', 'postern/search', { query: 'first' })).index.complete,
      BY_ALARM,
    );
    await object.alarm();
    expect(await nextAlarm()).toBeLessThan(MINUTE);

    const fallAsleep = async () => {
      kit.skip(3 * MINUTE);
      await vi.waitUntil(() => object.alarm().then(() => object.clock.isPaused), BY_ALARM);
      expect(await nextAlarm()).toBeGreaterThan(DAY - MINUTE);
    };
    await fallAsleep();
    const page = await kit.notion.page('Meanwhile', 'Marmalade.', root);
    kit.skip(10 * MINUTE);
    kit.notion.standIn.fault = (_request, proceed) => new Promise((resolve) => setTimeout(resolve, 50)).then(proceed);
    expect((await agent.ok('POST', 'postern/search', { query: 'marmalade' })).hits).toMatchObject([{ id: page }]);
    kit.notion.standIn.fault = undefined;
    expect([object.clock.isPaused, (await nextAlarm()) < MINUTE]).toEqual([false, true]);

    await fallAsleep();
    kit.skip(91 * DAY);
    await object.alarm();
    await vi.waitFor(() => expect(kit.server.owner.audit({ limit: 10 })).toEqual([]));
  });

  test('is short while an approved change waits for Notion to come back', async () => {
    const { kit, notion, root, agent, object, nextAlarm } = await scene();
    await agent.ok('PATCH', `blocks/${root}/children`, { children: [paragraph('Second.')] });
    notion.standIn.fault = async () => Response.json({ object: 'error', code: 'unauthorized' }, { status: 401 });
    expect(await kit.approve()).toMatchObject([{ state: 'approved' }]);
    kit.skip(3 * MINUTE);
    await vi.waitUntil(() => object.alarm().then(() => object.clock.isPaused), BY_ALARM);
    expect(await nextAlarm()).toBeLessThanOrEqual(5 * MINUTE);

    notion.standIn.fault = undefined;
    kit.skip(5 * MINUTE);
    await object.alarm();
    await vi.waitFor(async () => expect(await notion.markdown(root)).toBe('First.\n\nSecond.'), BY_ALARM);
  });
});

test('an agent keeps its place in a list, a view and a search across evictions', async () => {
  const { kit, notion, root, agent, object, count } = await scene();
  const { source, database } = await notion.table('Tasks', { Rank: { number: {} } }, root);
  for (let Rank = 0; Rank < 9; Rank += 1) await notion.row(source, { Name: `Task ${Rank}`, Rank });

  // Each row that is read goes to the end, and so does the one that the cursor names.
  const ranks = [];
  const query = { sorts: [{ property: 'Rank', direction: 'ascending' }], page_size: 3 };
  for (let page = { has_more: true }; page.has_more; await kit.restart()) {
    page = await agent.ok('POST', `data_sources/${source}/query`, { ...query, start_cursor: page.next_cursor });
    ranks.push(...page.results.map(({ properties }) => properties.Name.title[0].plain_text));
    for (const id of [...page.results.map((row) => row.id), page.next_cursor].filter(Boolean))
      await agent.ok('PATCH', `pages/${id}`, { properties: { Rank: 100 + ranks.length } });
  }
  expect(ranks.sort()).toEqual(Array.from({ length: 9 }, (_, rank) => `Task ${rank}`));

  const view = await notion.edit('POST', 'views', {
    database_id: database,
    data_source_id: source,
    name: 'All',
    type: 'table',
  });
  const snapshot = await agent.ok('POST', `views/${view.id}/queries`, {});
  const search = (cursor) => agent.ok('POST', 'postern/search', { query: 'task', limit: 4, cursor });
  await vi.waitUntil(async () => (await search()).index.complete, BY_ALARM);
  const first = await search();
  await kit.restart();
  expect((await agent.ok('GET', `views/${view.id}/queries/${snapshot.id}`)).results).toEqual(snapshot.results);
  expect(new Set([...first.hits, ...(await search(first.next_cursor)).hits].map(({ id }) => id)).size).toBe(8);

  kit.skip(2 * DAY);
  await object.alarm();
  expect([count('bookmarks'), count('snapshots')]).toEqual([0, 0]);
});

test('a row of more than 2 MB is read, indexed, and changed across an eviction', async () => {
  const { kit, notion, root, agent, object, count } = await scene();
  const names = ['A', 'B', 'C', 'D', 'E', 'F'];
  const long = (letter) =>
    Array.from({ length: 70 }, (_, run) => ({
      text: { content: letter.repeat(2000) },
      annotations: { bold: run % 2 === 0 },
    }));
  const { source } = await notion.table(
    'Notes',
    Object.fromEntries(names.map((name) => [name, { rich_text: {} }])),
    root,
  );
  const row = await notion.row(source, { Name: 'Long' });
  for (const name of names)
    await notion.edit('PATCH', `pages/${row}`, { properties: { [name]: { rich_text: long('語') } } });
  const cell = async () => (await notion.edit('GET', `pages/${row}`)).properties.A.rich_text[0]?.plain_text;

  for (const name of names) {
    const { id } = (await agent.ok('GET', `pages/${row}`)).properties[name];
    await agent.ok('GET', `pages/${row}/properties/${id}`);
  }
  await vi.waitUntil(
    async () => (await agent.ok('POST', 'postern/search', { query: 'long' })).index.complete,
    BY_ALARM,
  );
  const properties = Object.fromEntries(names.map((name) => [name, { rich_text: [] }]));
  await agent.ok('PATCH', `pages/${row}`, { properties });
  expect(count('long_values')).toBeGreaterThan(2);

  await kit.restart();
  await object.alarm();
  expect([await kit.approve(), await cell()]).toMatchObject([[{ state: 'applied' }], undefined]);
});

test('a long value is dropped once no row holds it, and text that looks like a reference stays text', async () => {
  const { kit, object, count } = await scene();
  const { served } = kit.server.owner.hub;
  const text = '語'.repeat(1_000_000);
  served.merge('agent1', 'page', { text });
  kit.server.owner.hub.audit.record({ action: 'test', verdict: 'read', detail: '\u0001long:0' });
  const tidy = () => {
    kit.skip(DAY);
    return object.alarm();
  };
  await tidy();
  expect([served.of('agent1', 'page').text === text, count('long_values')]).toEqual([true, 5]);
  served.merge('agent1', 'page', { text: '' });
  await tidy();
  expect([kit.server.owner.audit({ limit: 1 })[0].detail, count('long_values')]).toEqual(['\u0001long:0', 1]);
});

test("an agent's pending changes take only its share of memory, which leaves room for the next", async () => {
  const { kit, root, agent } = await scene();
  const write = (who) => who.call('POST', 'pages', { parent: { page_id: root }, markdown: '---\n'.repeat(5000) });
  const replies = [];
  while (replies.length < 10 && replies.at(-1)?.status !== 403) replies.push(await write(agent));
  expect(replies.at(-1).body.message).toContain("share of the gateway's memory");
  expect((await agent.ok('GET', 'postern/changes')).results).toHaveLength(replies.length - 1);
  expect((await write(await kit.agent({ name: 'next', propose: [root] }))).status).toBe(200);
});
