/** The limits of docs/reference.md that depend on what is stored, and not on memory. The rest are in limits.test.ts. */
import { expect, test, vi } from 'vitest';
import { uploads as heldUploads } from '../store/schema.ts';
import { linearScene } from '../testing/linear.ts';
import { head, stalled, times } from '../testing/small-heap.ts';
import { Allowance } from '../upstream/allowance.ts';

async function scene() {
  const linear = await linearScene();
  const { kit } = linear;
  const page = await kit.notion.page('Root', 'X');
  const agent = await kit.agent({ propose: [page] });
  const send = async (...request) => JSON.stringify((await agent.call(...request)).body);
  const tool = async (name, input) => {
    const response = await fetch(`${kit.server.url}/mcp`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${agent.key}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } }),
    });
    return response.text();
  };
  return { linear, kit, notion: kit.notion, page, agent, send, tool };
}

/** Edits that grow the page, and then take it back to what it was. */
function matching({ page, send }, count) {
  const content_updates = [
    { old_str: 'X', new_str: `X${'q'.repeat(count)}` },
    { old_str: 'q', new_str: '', replace_all_matches: true },
  ];
  return send('PATCH', `pages/${page}/markdown`, { update_content: { content_updates } });
}

async function groups({ notion, page, tool }) {
  const tags = (set) => times(10, (index) => `${set}-${index}`);
  const { source } = await notion.table(
    'Tags',
    Object.fromEntries([...'ABC'].map((name) => [name, { multi_select: {} }])),
    page,
  );
  for (let row = 0; row < 50; row += 1)
    await notion.row(source, { Name: 'full', A: tags(row % 5), B: tags(Math.floor(row / 5)), C: tags(0) });
  await notion.row(source, { Name: 'blank' });
  return (size) =>
    tool('query', { database: source, group_by: [...'ABC'], ...(size === 50_000 && { where: { Name: 'full' } }) });
}

async function columns({ notion, page, tool }) {
  const names = times(11, (index) => `N${index}`);
  const { source } = await notion.table('Wide', Object.fromEntries(names.map((name) => [name, { number: {} }])), page);
  return (size) => tool('query', { database: source, group_by: names.slice(0, size) });
}

/** All but the last part of the load is put in by hand, since a gigabyte would take too long to send. */
async function holding({ kit, agent }, count, bytes) {
  const { id } = await agent.ok('POST', 'file_uploads', { filename: 'a.txt' });
  const { uploads, store } = kit.server.owner.hub;
  const upload = { ...uploads.load(id), parts: [bytes] };
  const rows = times(count - 1, (index) => ({ id: `${index}`, agent: agent.name, upload, createdAt: Date.now() }));
  store.commit(() => {
    for (const row of rows) store.db.insert(heldUploads).values(row).run();
  });
  return id;
}

async function uploadCount(given) {
  await holding(given, 1999, 0);
  return () => given.send('POST', 'file_uploads', { filename: 'a.txt' });
}

async function uploadBytes(given) {
  await holding(given, 2, 2 ** 30 - 1);
  return async () => {
    const { id } = await given.agent.ok('POST', 'file_uploads', { filename: 'a.txt' });
    const form = new FormData();
    form.append('file', new Blob(['a']));
    return given.send('POST', `file_uploads/${id}/send`, form);
  };
}

// The limit, what the refusal says, and what makes a request of a given size.
test.each([
  [50_000, 'more than 50000 times', (given) => (size) => matching(given, size)],
  [
    50,
    '<=50',
    ({ send }) =>
      (limit) =>
        send('POST', 'postern/search', { query: 'a', limit }),
  ],
  [
    50,
    '<=50',
    ({ tool }) =>
      (limit) =>
        tool('search', { query: 'a', limit }),
  ],
  [
    300,
    '<=300',
    ({ send }) =>
      (size) =>
        send('GET', `postern/changes?wait=${size}`),
  ],
  [
    255,
    'at most 255',
    ({ send }) =>
      (size) =>
        send('GET', 'users/me', undefined, { 'idempotency-key': 'k'.repeat(size) }),
  ],
  [10, '<=10 items', columns],
  [50_000, 'more than 50000 groups', groups],
  [2000, '2000 uploads', uploadCount],
  [2 ** 30, '1 GiB', uploadBytes],
])('%d passes, and one more is told "%s"', async (limit, refusal, prepare) => {
  const given = await scene();
  const request = await prepare(given);
  expect((await request(limit)).slice(0, 500)).not.toMatch(/"object":"error"|isError|Failed/);
  const before = given.kit.changes();
  expect(await request(limit + 1)).toContain(refusal);
  expect(given.kit.changes()).toEqual(before);
});

test('an edit may not take a page past 25,000 blocks or 8,000,000 characters', async () => {
  const { kit, page, send } = await scene();
  const edit = (...content_updates) => send('PATCH', `pages/${page}/markdown`, { update_content: { content_updates } });
  expect(await edit({ old_str: 'X', new_str: `X${'\na'.repeat(25_000)}` })).toContain('more than 25000 blocks');
  const grown = [
    { old_str: 'X', new_str: `${'q'.repeat(8000)}!` },
    { old_str: 'q', new_str: 'z'.repeat(1000), replace_all_matches: true },
  ];
  expect(await edit(...grown)).toContain('longer than 8000000 characters');
  expect(kit.changes()).toEqual([]);
});

test('a write to Linear holds 200,000 bytes of text with what it replaces', async () => {
  const { linear, kit } = await scene();
  const update = (size) => linear.call('issue.update', ['ENG-1', '--description', '✓'.repeat(size / 3)]);
  expect(await update(205_200)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('200000 bytes') });
  expect(kit.changes()).toEqual([]);
  expect(await update(199_995)).toMatchObject({ exitCode: 0 });
});

test('an agent has 300 requests under way', async () => {
  const { kit, page, agent } = await scene();
  await agent.ok('PATCH', `pages/${page}`, { icon: { emoji: '🚪' } });
  const wait = () => stalled(kit.server.url, head('GET /v1/postern/changes?wait=300', agent.key));
  const until = vi.spyOn(kit.server.owner.hub.ledger, 'until');
  const waiting = (count) => expect.poll(() => until.mock.calls.length, { timeout: 30_000 }).toBe(count);
  await Promise.all(times(299, wait));
  await waiting(299);
  expect((await agent.call('GET', 'users/me')).status).toBe(200);
  await wait();
  await waiting(300);
  const { status, body } = await agent.call('GET', 'users/me');
  expect([status, body.message]).toEqual([429, expect.stringContaining('300 requests')]);
});

test('a call makes 2,000 requests to Notion, 100 at a time', async () => {
  const allowance = new Allowance(() => false);
  let [running, most] = [0, 0];
  const request = async () => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setImmediate(resolve));
    running -= 1;
  };
  await Promise.all(times(2000, () => allowance.spend(request)));
  expect(most).toBe(100);
  await expect(allowance.spend(request)).rejects.toThrow('more than 2000 requests');
});
