/** What the door must get right when callers are slow, gone, greedy or no longer welcome. */
import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test, vi } from 'vitest';
import { LATEST_VERSION } from '../notion/versions.ts';
import { onWorker, paragraph, startKit, text } from '../testing/kit.ts';
import { startRig } from '../testing/rig.ts';

async function scene(options = {}) {
  const kit = await startKit();
  const root = await kit.notion.page('Root', 'First.');
  const agent = await kit.agent({ propose: [root], ...options });
  const audit = () => kit.server.owner.audit({});
  return { kit, root, agent, audit };
}

/** A call whose body is still on its way. */
async function begin(kit, key, method, path, headers = {}) {
  const sent = request(`${kit.server.url}/v1/${path}`, {
    method,
    headers: { authorization: `Bearer ${key}`, 'notion-version': LATEST_VERSION, expect: '100-continue', ...headers },
  });
  const status = new Promise((resolve) => {
    sent.on('response', (response) => resolve(response.resume().statusCode)).on('error', () => resolve('cut'));
  });
  // workerd sends no "100 Continue", so there a later request's answer shows that this one has arrived.
  if (onWorker) await once(sent, 'socket').then(() => kit.api('GET', 'server'));
  else await new Promise((resolve) => sent.on('continue', resolve));
  return { sent, status };
}

/** workerd takes a connection that was closed in good order for one that is only half closed. */
const hangUp = (sent) => (onWorker ? sent.socket.resetAndDestroy() : sent.destroy());

/** Holds back Notion's replies until `release`. */
function stall(standIn) {
  const held = [];
  standIn.fault = (_request, proceed) => new Promise((resolve) => held.push(() => resolve(proceed())));
  const release = () => {
    standIn.fault = undefined;
    for (const answer of held) answer();
  };
  return { held, release };
}

/** Makes every page's Markdown mention this many pages that nobody has looked up. */
function mentioning(count, otherwise = (_request, proceed) => proceed()) {
  const mention = () => `<mention-page url="https://www.notion.so/${crypto.randomUUID().replaceAll('-', '')}"/>`;
  const reply = {
    markdown: Array.from({ length: count }, mention).join('\n\n'),
    truncated: false,
    unknown_block_ids: [],
  };
  return (asked, proceed) => (asked.path.includes('/markdown') ? Response.json(reply) : otherwise(asked, proceed));
}

test('a read whose body arrives after its key was revoked gets nothing', async () => {
  const { kit, agent } = await scene();
  const { sent, status } = await begin(kit, agent.key, 'POST', 'search', { 'content-length': 2 });
  kit.server.owner.hub.agents.revoke(agent.name);
  sent.end('{}');
  expect(await status).toBe(401);
});

test('a wait for changes ends in 401 if the key was revoked meanwhile', async () => {
  const { kit, root, agent } = await scene();
  const { postern } = await agent.ok('PATCH', `blocks/${root}/children`, { children: [paragraph('More')] });
  const { sent, status } = await begin(kit, agent.key, 'GET', `postern/changes/${postern.change}?wait=20`);
  sent.end();
  kit.server.owner.hub.agents.revoke(agent.name);
  kit.server.owner.reject({ ids: [postern.change], reason: 'For a live key only' });
  expect(await status).toBe(401);
});

test('a wrong key is refused before its body is read', async () => {
  const { kit } = await scene();
  const { sent, status } = await begin(kit, 'pst_wrong', 'POST', 'search');
  sent.write('{');
  expect(await status).toBe(401);
  sent.destroy();
});

test.each([{ 'content-length': 100 }, {}])(
  'a body that is cut off is a refusal on record, not a fault: %j',
  async (headers) => {
    const { kit, agent, audit } = await scene();
    const { sent } = await begin(kit, agent.key, 'POST', 'pages', headers);
    sent.write('{', () => sent.destroy());
    await vi.waitFor(() =>
      expect(audit()).toContainEqual(expect.objectContaining({ agent: agent.name, verdict: 'refused' })),
    );
    expect(kit.changes()).toEqual([]);
  },
);

test('a write is not staged once its caller has given up, since it will be sent again', async () => {
  const { kit, root, agent, audit } = await scene();
  kit.skip(61_000);
  const { held, release } = stall(kit.notion.standIn);
  const { sent } = await begin(kit, agent.key, 'POST', 'pages');
  sent.end(JSON.stringify({ parent: { page_id: root } }));
  await vi.waitFor(() => expect(held).not.toEqual([]));
  hangUp(sent);
  await agent.ok('GET', 'postern/changes');
  release();
  await vi.waitFor(() => expect(audit().map(({ action }) => action)).toContain('pages.create'));
  expect(kit.changes()).toEqual([]);
});

test('a path that nothing answers is on record', async () => {
  const { kit, agent, audit } = await scene();
  const response = await fetch(`${kit.server.url}/changes`, { headers: { authorization: `Bearer ${agent.key}` } });
  expect(response.status).toBe(404);
  expect(audit()).toContainEqual(
    expect.objectContaining({ agent: agent.name, verdict: 'refused', detail: expect.stringContaining('/changes') }),
  );
});

test('a page that mentions thousands of others is refused after one batch of requests', async () => {
  const rig = startRig();
  const root = await rig.notion.page('Root');
  const agent = await rig.agent({ read: [root] });
  rig.notion.standIn.fault = mentioning(2500);
  const { status, body } = await agent.call('GET', `pages/${root}/markdown`);
  expect([status, body.message]).toEqual([413, expect.stringContaining('2000 requests')]);
  expect(rig.notion.standIn.log.length).toBeLessThan(120);
});

test('nothing more is asked of Notion for a caller that has gone', async () => {
  const { kit, root, agent, audit } = await scene();
  const { standIn } = kit.notion;
  const { held, release } = stall(standIn);
  standIn.fault = mentioning(500, standIn.fault);
  const { sent } = await begin(kit, agent.key, 'GET', `pages/${root}/markdown`);
  sent.end();
  await vi.waitFor(() => expect(held).toHaveLength(100), 10_000);
  hangUp(sent);
  await agent.ok('GET', 'postern/changes');
  release();
  await vi.waitFor(
    () => expect(audit().at(-1)).toMatchObject({ action: 'pages.markdown', verdict: 'refused' }),
    10_000,
  );
  expect(standIn.log.length).toBeLessThan(120);
});

test('a write that the oldest version cannot show is refused before it is staged', async () => {
  const { kit, root, agent } = await scene();
  const { database } = await kit.notion.table('Tasks', {}, root);
  await kit.notion.edit('POST', 'data_sources', {
    parent: { database_id: database },
    properties: { Name: { title: {} } },
  });
  const { status } = await agent.call(
    'PATCH',
    `databases/${database}`,
    { title: text('New') },
    { 'notion-version': '2022-06-28' },
  );
  expect([status, kit.changes()]).toEqual([400, []]);
});

async function blocked() {
  const { kit, root, agent } = await scene({ ask: true });
  const reply = agent.call('PATCH', `pages/${root}/markdown`, { insert_content: { content: 'More' } });
  await vi.waitFor(() => expect(kit.changes()).toHaveLength(1));
  return { kit, root, agent, reply, id: kit.changes()[0].id };
}

test('in blocking mode a rejection names its change and state', async () => {
  const { kit, reply, id } = await blocked();
  kit.server.owner.reject({ ids: [id] });
  expect((await reply).body).toMatchObject({ status: 403, additional_data: { change: id, state: 'rejected' } });
});

test('in blocking mode a key that was revoked while it waited learns nothing new', async () => {
  const { kit, root, agent, reply, id } = await blocked();
  kit.server.owner.hub.agents.rotate(agent.name);
  await kit.notion.edit('PATCH', `blocks/${root}/children`, { children: [paragraph('Written later')] });
  await kit.approve([id]);
  const { body } = await reply;
  expect([body.postern.state, body.markdown]).toEqual(['applied', expect.not.stringContaining('later')]);
});

test('in blocking mode a write that landed is not answered with an error if it cannot be read back', async () => {
  const { kit, reply, id } = await blocked();
  const refusal = { object: 'error', code: 'restricted_resource', message: 'No.' };
  kit.notion.standIn.fault = (asked, proceed) =>
    asked.path.includes('/markdown') && kit.notion.writes().length > 0
      ? Response.json(refusal, { status: 403 })
      : proceed();
  await kit.approve([id]);
  expect(await reply).toMatchObject({ status: 200, body: { postern: { state: 'applied' } } });
});

test('an agent with 300 requests under way is refused until one ends, and others are served', async () => {
  const { kit, root, agent } = await scene();
  const other = await kit.agent({ read: [root] });
  const { postern } = await agent.ok('PATCH', `pages/${root}`, { icon: { emoji: '🌱' } });
  const waits = Array.from({ length: 301 }, () => agent.call('GET', 'postern/changes?wait=300'));
  expect(await Promise.race(waits)).toMatchObject({ status: 429, body: { code: 'rate_limited' } });
  await other.ok('GET', `pages/${root}`);
  await kit.api('POST', 'reject', { ids: [postern.change] });
  expect((await Promise.all(waits)).filter(({ status }) => status === 200)).toHaveLength(300);
  await agent.ok('GET', `pages/${root}`);
});
