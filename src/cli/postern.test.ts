import { spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BOT } from '../standin/standin.ts';
import { POSTERN, shell } from '../testing/command.ts';
import { restClient, startNotion } from '../testing/kit.ts';

async function scene() {
  const notion = await startNotion();
  const wiki = await notion.page('Wiki');
  const { source } = await notion.table(
    'Tasks',
    { Status: { select: { options: [{ name: 'Todo' }, { name: 'Done' }] } } },
    wiki,
  );
  const row = await notion.row(source, { Name: 'Ship it', Status: 'Todo' });
  const owner = shell(notion.url);
  const state = { server: await owner.serve() };
  const link = `https://app.notion.com/p/Wiki-${wiki.replaceAll('-', '')}?source=copy_link`;
  const { key, url } = await owner.json('agent', 'add', 'bot', '--propose', link);
  expect([key.slice(0, 4), url]).toEqual(['pst_', state.server.url]);
  return { notion, wiki, row, owner, state, agent: restClient(() => state.server.url, key) };
}

const oneLine = (cause) => ({
  code: 1,
  stdout: '',
  stderr: expect.stringMatching(new RegExp(`^postern: [^\\n]*${cause}[^\\n]*\\n$`)),
});

test('stage, kill -9, restart, approve twice: it lands once, and the id that the agent was given still works', async () => {
  const { notion, wiki, owner, state, agent } = await scene();
  const { id, postern } = await agent.ok('POST', 'pages', { parent: { page_id: wiki }, markdown: '# Notes\nHello' });
  await state.server.kill();
  state.server = await owner.serve();
  expect(await agent.markdown(id)).toBe('Hello');
  expect(notion.writes()).toEqual([]);

  expect((await owner.postern('approve', postern.change)).code).toBe(0);
  expect((await owner.postern('approve', postern.change)).code).toBe(0);
  expect(notion.writes().map(({ route }) => route)).toEqual(['pages.create', 'blocks.append']);
  await state.server.kill();
  state.server = await owner.serve();
  expect(await notion.markdown((await agent.ok('GET', `pages/${id}`)).id)).toBe('Hello');
});

test('review: the diff names the agent, the page, its path and before → after, and hostile text stays text', async () => {
  const { notion, row, owner, agent } = await scene();
  const first = (await agent.ok('PATCH', `pages/${row}`, { properties: { Status: 'Done' } })).postern.change;
  const second = (
    await agent.ok('PATCH', `pages/${row}`, { properties: { Name: 'Safe\x1b[2J\u202Etext\nState  applied' } })
  ).postern.change;
  expect(await owner.json('changes')).toMatchObject([
    { id: first, state: 'pending', agent: 'bot', summary: 'Set Status of "Ship it"' },
    { id: second },
  ]);

  const { stdout } = await owner.postern('show', first);
  for (const part of ['bot', 'Wiki / Tasks / Ship it', 'Todo → Done']) expect(stdout).toContain(part);
  for (const args of [
    ['show', second],
    ['show', second, '--json'],
    ['changes'],
    ['peek', row, '--as', 'bot'],
    ['audit'],
  ]) {
    const shown = (await owner.postern(...args)).stdout;
    expect(
      ['\x1b', '\u202E', '\nState  applied'].filter((part) => shown.includes(part)),
      args.join(' '),
    ).toEqual([]);
  }

  expect(await owner.json('approve', '--all', '--through', first)).toMatchObject([{ id: first, state: 'applied' }]);
  expect(await owner.json('reject', '--all', '--reason', 'Keep the name')).toMatchObject([
    { id: second, state: 'rejected' },
  ]);
  expect(await agent.ok('GET', `postern/changes/${second}`)).toMatchObject({
    state: 'rejected',
    reason: 'Keep the name',
  });
  expect(notion.writes()).toHaveLength(1);
  expect(await owner.json('undo', first)).toMatchObject({ id: first, state: 'undone' });
  expect((await owner.json('peek', row)).properties).toEqual({ Status: 'Todo' });
  expect((await owner.json('changes', '--all')).map(({ state }) => state)).toEqual(['undone', 'rejected']);
});

test('approve exits 1 unless all was applied, and says what can be done', async () => {
  const { notion, wiki, row, owner, agent } = await scene();
  const { postern } = await agent.ok('PATCH', `pages/${row}`, { properties: { Name: 'Ours' } });
  await notion.edit('PATCH', `pages/${row}`, { properties: { Name: 'Theirs' } });
  expect(await owner.postern('approve', postern.change)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`approve --force ${postern.change}`),
  });

  const page = await agent.ok('POST', 'pages', { parent: { page_id: wiki } });
  const comment = await agent.ok('POST', 'comments', { parent: { page_id: page.id }, markdown: 'Hi' });
  expect(await owner.postern('approve', comment.postern.change)).toMatchObject(
    oneLine(`approve ${page.postern.change} ${comment.postern.change}`),
  );
  expect(await owner.postern('approve', 'nosuch')).toMatchObject(oneLine('no change "nosuch"'));
  expect(notion.writes()).toEqual([]);
});

test('agents: list, set, rotate and revoke, and a mistyped grant adds nobody', async () => {
  const { wiki, row, owner, state, agent } = await scene();
  expect(await owner.postern('agent', 'add', 'b', '--read', 'Wiki')).toMatchObject(oneLine('holds no Notion id'));
  expect(await owner.postern('agent', 'add', 'b', '--deny', '1a2b3c4d-5e6f-8071-c2d3-e4f5a6b7c8d9')).toMatchObject(
    oneLine('share the page'),
  );
  expect(await owner.postern('agent', 'add', 'bot')).toMatchObject(oneLine('already an agent'));
  expect(await owner.json('agent', 'list')).toMatchObject([
    { name: 'bot', grants: [{ level: 'propose', id: wiki, title: 'Wiki' }] },
  ]);

  await owner.json('agent', 'set', 'bot', '--read', wiki, '--deny', row);
  expect([
    (await agent.call('GET', `pages/${row}`)).status,
    (await agent.call('PATCH', `pages/${wiki}`, { icon: { emoji: '🙂' } })).status,
  ]).toEqual([404, 403]);
  const rotated = restClient(() => state.server.url, (await owner.json('agent', 'rotate', 'bot')).key);
  expect([(await agent.call('GET', 'users/me')).status, (await rotated.call('GET', 'users/me')).status]).toEqual([
    401, 200,
  ]);
  await owner.json('agent', 'revoke', 'bot');
  expect((await rotated.call('GET', 'users/me')).status).toBe(401);
});

test('audit answers what an agent read and who approved an edit, and follows and exports', async () => {
  const { wiki, row, owner, agent } = await scene();
  await agent.markdown(wiki);
  await owner.json('rule', 'add', '--agent', 'bot', '--property', 'Status');
  const [rule] = await owner.json('rule', 'list');
  await agent.ok('PATCH', `pages/${row}`, { properties: { Status: 'Done' } });
  expect(await owner.json('audit', '--agent', 'bot', '--verdict', 'read', '--since', '5m')).toMatchObject([
    { action: 'pages.markdown', objects: [wiki] },
  ]);
  expect(await owner.json('audit', '--page', row, '--verdict', 'approved')).toMatchObject([
    { actor: `rule ${rule.id}` },
  ]);
  expect(await owner.json('audit', '--until', '2001-01-01')).toEqual([]);
  const exported = (await owner.postern('audit', '--export')).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).verdict);
  expect(exported.slice(0, 5)).toEqual(['configured', 'read', 'configured', 'staged', 'approved']);

  const follower = spawn(process.execPath, [POSTERN, 'audit', '--follow', '--json', '--verdict', 'read'], {
    env: owner.env,
  });
  onTestFinished(() => follower.kill());
  const lines = createInterface(follower.stdout)[Symbol.asyncIterator]();
  expect(JSON.parse((await lines.next()).value).action).toBe('pages.markdown');
  await agent.ok('GET', 'users');
  expect(JSON.parse((await lines.next()).value).action).toBe('users.list');
});

describe('the server', () => {
  test('gives one clear line for a second server, a busy port, and a cut, refused or foreign token', async () => {
    const { notion, owner, state } = await scene();
    const serve = (other, ...flags) => other.postern('serve', '--port', '0', '--review-port', '0', ...flags);
    expect(statSync(owner.home).mode & 0o777).toBe(0o700);
    expect(await serve(owner)).toMatchObject(oneLine('already running'));
    expect(await serve(shell(notion.url), '--port', new URL(state.server.url).port)).toMatchObject(
      oneLine('is in use.*--port'),
    );
    expect(await serve(shell(notion.url, { NOTION_API_TOKEN: 'ntn_…' }))).toMatchObject(
      oneLine('does not hold a token'),
    );
    expect(await serve(shell(notion.url, { NOTION_API_TOKEN: 'ntn_not_a_token' }))).toMatchObject(
      oneLine('refused the token in NOTION_API_TOKEN'),
    );
    expect(await serve(shell(notion.url, { POSTERN_BUDGET: 'lots' }))).toMatchObject(oneLine('POSTERN_BUDGET'));
    expect((await owner.json('status')).running).toBe(true);

    await state.server.kill();
    const agentsShell = shell(state.server.url, { POSTERN_HOME: owner.home, NOTION_API_TOKEN: 'pst_an_agents_key' });
    expect(await agentsShell.postern('changes')).toMatchObject(oneLine("an agent's variables"));
    notion.standIn.connect('ntn_elsewhere', { me: { ...BOT, bot: { workspace_id: 'another' } } });
    expect(
      await serve(shell(notion.url, { POSTERN_HOME: owner.home, NOTION_API_TOKEN: 'ntn_elsewhere' })),
    ).toMatchObject(oneLine('another Notion workspace'));
  });

  test('is started by the commands that need it, at its old address, and only once', async () => {
    const { owner, state, agent } = await scene();
    await state.server.kill();
    expect(await owner.postern('status')).toMatchObject({ code: 1, stdout: expect.stringContaining('not running') });
    onTestFinished(() => owner.postern('stop'));
    expect(await Promise.all([owner.json('changes'), owner.json('changes')])).toEqual([[], []]);
    expect((await agent.call('GET', 'users/me')).status).toBe(200);
    expect(await owner.json('stop')).toEqual({ stopped: true });
    expect(await owner.json('status')).toEqual({ running: false });
  });

  test('runs the demo with no token and a state folder of its own, and keeps it over a kill', async () => {
    const notion = await startNotion();
    const owner = shell(notion.url);
    const demo = shell(notion.url, { POSTERN_HOME: owner.home, NOTION_API_TOKEN: '' });
    await (await demo.serve('--demo')).kill();
    const server = await demo.serve('--demo');
    const [first] = await demo.json('changes');
    const before = await demo.json('peek', first.page.id);
    const proposed = await demo.json('peek', first.page.id, '--as', first.agent);
    expect(proposed).not.toEqual(before);
    expect((await demo.postern('approve', first.id)).code).toBe(0);
    expect((await demo.json('peek', first.page.id)).markdown).not.toBe(before.markdown);
    // Said before a token is asked for.
    expect(await demo.postern('connect', 'notion')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/The demo is running.*postern stop/),
    });
    expect(notion.standIn.log).toEqual([]);

    await server.kill();
    await owner.serve();
    expect([await owner.json('changes', '--all'), await owner.json('agent', 'list')]).toEqual([[], []]);
  });
});
