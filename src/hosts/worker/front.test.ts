/** The Worker as deployed: who gets in, where requests go, and what is stored. */
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { byHand } from '../../testing/assistant.ts';
import { run } from '../../testing/command.ts';
import { paragraph, restClient, temporaryFolder } from '../../testing/kit.ts';
import { deploy } from '../../testing/worker/deployment.ts';
import { PACKAGE_ROOT } from '../node/package.ts';

const retitle = (page) => ['PATCH', `pages/${page}`, { properties: { title: 'Renamed' } }];
const altered = (secret, at) => secret.slice(0, at) + (secret[at] === '0' ? '1' : '0') + secret.slice(at + 1);

test('a setting that is missing or mistyped is named, and nothing is served', async () => {
  const gateway = await deploy();
  for (const [name, value] of [
    ['POSTERN_SECRET', 'short'],
    ['POSTERN_PUBLIC_URL', ''],
    ['NOTION_OAUTH_CLIENT_SECRET', ''],
    ['POSTERN_BUDGET', '3 a second'],
  ]) {
    await gateway.restart({ [name]: value });
    const response = await fetch(gateway.url);
    expect([response.status, (await response.json()).message]).toEqual([503, expect.stringContaining(name)]);
  }
});

test('the inbox is served, and strangers and junk keys create no object', async () => {
  const gateway = await deploy({ POSTERN_OWNERS: 'ada@example.com' });
  for (const [path, content] of [
    ['/', '<script'],
    ['/main.js', 'sessionStorage'],
    ['/main.css', 'display:'],
  ]) {
    const response = await fetch(gateway.url + path);
    expect(response.headers.get('content-security-policy')).toContain("default-src 'none'");
    expect((await response.text()).includes(content), path).toBe(true);
  }
  const { standIn } = gateway.newNotion();
  expect((await gateway.signIn('eve', standIn)).status).toBe(403);
  expect((await gateway.signIn('ada', standIn, `psi_${'0'.repeat(120)}`)).status).toBe(403);
  expect(gateway.objects()).toEqual([]);

  const { agent, page, ok } = await gateway.owner('ada');
  const before = await ok('GET', 'audit');
  const { key } = agent;
  for (const junk of [
    '',
    'pst_wrong',
    altered(key, 10),
    altered(key, 80),
    altered(key, 120),
    key.replace('pst', 'pss'),
    (await ok('GET', 'team')).link.split('#team=')[1],
  ]) {
    expect(await restClient(() => gateway.url, junk).call(...retitle(page))).toMatchObject({ status: 401 });
    expect((await gateway.api(junk, 'GET', 'changes')).status).toBe(401);
  }
  expect([gateway.objects().length, await ok('GET', 'audit'), await ok('GET', 'changes')]).toEqual([1, before, []]);
  await expect.poll(() => gateway.output().match(/refused an unknown key/g)).toHaveLength(12);
  expect(gateway.output()).toContain(`"method":"PATCH","path":"/v1/pages/${page}"`);
  expect(gateway.output()).not.toContain(key.slice(-20));
});

test("an invitation's link leads a reviewer to the inviter's object, and creates none", async () => {
  const gateway = await deploy({ POSTERN_OWNERS: 'ada@example.com, bob@example.com' });
  const [{ agent, page, ok, notion }, bob] = [await gateway.owner('ada'), await gateway.owner('bob')];
  const ids = [(await agent.ok(...retitle(page))).postern.change];
  const handleOf = async (owner) => (await owner('GET', 'team')).link.split('#team=')[1];
  await ok('POST', 'team', { who: 'rae@example.com' });
  for (const [name, team] of [
    ['rae', undefined],
    ['rae', await handleOf(bob.ok)],
    ['bob', await handleOf(ok)],
  ])
    expect((await gateway.signIn(name, notion.standIn, team)).status).toBe(403);

  const { session } = (await gateway.signIn('rae', notion.standIn, await handleOf(ok))).body;
  expect((await gateway.api(session, 'POST', 'approve', { ids })).status).toBe(200);
  expect(await ok('GET', 'audit?verdict=approved')).toMatchObject([{ actor: expect.stringContaining('rae') }]);
  expect(gateway.objects()).toHaveLength(2);
});

test('taking an owner off the list shuts out their agents and reviewers', async () => {
  const gateway = await deploy({ POSTERN_OWNERS: 'ada@example.com' });
  const { agent, page, ok, notion } = await gateway.owner('ada');
  const handle = (await ok('POST', 'team', { who: 'rae@example.com' })).link.split('#team=')[1];
  const { session } = (await gateway.signIn('rae', notion.standIn, handle)).body;
  const replies = async () => [await agent.call(...retitle(page)), await gateway.api(session, 'GET', 'changes')];
  const assistant = await byHand(gateway.url, { post: (...request) => ok('POST', ...request) });
  const tokens = await assistant.connect();
  await gateway.restart({ POSTERN_OWNERS: 'bob@example.com' });
  expect(await replies()).toMatchObject([{ status: 401 }, { status: 401 }]);
  expect(await assistant.refresh(tokens)).toMatchObject({ error: 'invalid_grant' });
  await gateway.restart();
  expect([await ok('GET', 'changes'), await replies()]).toMatchObject([[], [{ status: 200 }, { status: 200 }]]);
});

test("on the one origin, a key opens no route of the owner's, and a session none of the agents'", async () => {
  const gateway = await deploy();
  const { agent, page, ok, session, notion } = await gateway.owner('ada');
  const ids = [(await agent.ok(...retitle(page))).postern.change];
  for (const request of [
    ['POST', 'approve', { ids }],
    ['POST', 'agents', { name: 'more', propose: ['workspace'] }],
    ['POST', 'session'],
    ['POST', 'links'],
    ['GET', 'changes'],
    ['GET', 'audit'],
  ])
    expect((await gateway.api(agent.key, ...request)).status, request[1]).toBe(401);
  expect((await restClient(() => gateway.url, session).call('GET', `pages/${page}`)).status).toBe(401);
  const testOnly = await fetch(`${gateway.url}/harness/evict/x`, { headers: { authorization: `Bearer ${session}` } });
  expect(testOnly.status).toBe(404);
  expect([await ok('GET', 'changes'), notion.writes()]).toMatchObject([[{ state: 'pending' }], []]);
});

test('a new POSTERN_SECRET ends keys and sessions, and what was pending lands after connecting again', async () => {
  const gateway = await deploy();
  const { agent, page, session, notion, ok } = await gateway.owner('ada');
  const ids = [(await agent.ok(...retitle(page))).postern.change];
  await ok('GET', 'team');
  await gateway.restart({ POSTERN_SECRET: 'another secret, also of more than 32 characters' });
  expect((await agent.call('GET', `pages/${page}`)).status).toBe(401);
  expect((await gateway.api(session, 'GET', 'changes')).status).toBe(401);

  const again = (await gateway.signIn('ada', notion.standIn)).body.session;
  const token = notion.standIn.oauth.issued.at(-2);
  await gateway.api(again, 'POST', 'connections', { service: 'notion', token, baseUrl: gateway.notionUrl });
  await gateway.api(again, 'POST', 'approve', { ids });
  const { changes } = (await gateway.api(again, 'POST', 'wait', { ids, seconds: 30 })).body;
  expect(changes).toMatchObject([{ state: 'applied' }]);
  const { link } = (await gateway.api(again, 'POST', 'team', { who: 'sam@example.com' })).body;
  expect((await gateway.signIn('sam', notion.standIn, link.split('#team=')[1])).status).toBe(200);
});

test('an upload waits in R2, outlasts a restart, and leaves R2 once Notion has it', async () => {
  const gateway = await deploy();
  const { agent, page, ok, session, notion } = await gateway.owner('ada');
  const content = 'Ünïcode '.repeat(300_000);
  const { id } = await agent.ok('POST', 'file_uploads', { filename: 'notes.txt' });
  const form = new FormData();
  form.set('file', new Blob([content], { type: 'text/plain' }), 'notes.txt');
  await agent.ok('POST', `file_uploads/${id}/send`, form);
  const children = [{ file: { file_upload: { id } } }];
  const ids = [(await agent.ok('PATCH', `blocks/${page}/children`, { children })).postern.change];
  const sizes = async () => (await (await gateway.bucket()).list()).objects.map(({ size }) => size);
  await vi.waitFor(async () => expect(await sizes()).toEqual([3_000_000]), { timeout: 40_000, interval: 500 });

  await gateway.restart();
  const shown = await fetch(`${gateway.url}/api/uploads/${id}`, { headers: { authorization: `Bearer ${session}` } });
  expect((await shown.text()) === content).toBe(true);
  await ok('POST', 'approve', { ids });
  expect((await ok('POST', 'wait', { ids, seconds: 30 })).changes).toMatchObject([{ state: 'applied' }]);
  const sent = notion.standIn.log.find(({ route }) => route === 'file_uploads.send');
  expect((await sent.body.file.text()) === content).toBe(true);
  await vi.waitFor(async () => expect(await sizes()).toEqual([]), { timeout: 40_000, interval: 500 });
});

test("a change lands once when workerd is killed between Notion's saving and its answer", async () => {
  const gateway = await deploy();
  const { agent, page, ok, notion } = await gateway.owner('ada');
  const { postern } = await agent.ok('PATCH', `blocks/${page}/children`, { children: [paragraph('Second.')] });
  const ids = [postern.change];
  notion.standIn.fault = async ({ isWrite }, proceed) => {
    const response = await proceed();
    return isWrite ? new Promise(() => undefined) : response;
  };
  await ok('POST', 'approve', { ids });
  await vi.waitUntil(() => notion.writes()[0]?.status, 20_000);
  await gateway.restart();
  notion.standIn.fault = undefined;
  expect((await ok('POST', 'wait', { ids, seconds: 30 })).changes).toMatchObject([{ state: 'applied' }]);
  expect(notion.writes()).toHaveLength(1);
  expect(await agent.markdown(page)).toBe('Text of ada.\n\nSecond.');
});

test('wrangler accepts the bundle, and it is within the smallest limit on size', async () => {
  const home = temporaryFolder();
  const wrangler = join(PACKAGE_ROOT, 'node_modules/wrangler/bin/wrangler.js');
  // The banner asks the registry for a newer version.
  const env = { HOME: home, WRANGLER_SEND_METRICS: 'false', WRANGLER_HIDE_BANNER: 'true' };
  const { code, stdout, stderr } = await run(
    process.execPath,
    [wrangler, 'deploy', '--dry-run', '--outdir', home],
    env,
  );
  expect(code, stderr).toBe(0);
  expect(Number(/gzip: ([\d.]+) KiB/.exec(stdout)?.[1])).toBeLessThan(3000);
});
