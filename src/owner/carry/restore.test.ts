/** An import into a gateway that has a past, or connections, of its own. */
import { expect, test } from 'vitest';
import { BOT } from '../../standin/standin.ts';
import { byHand } from '../../testing/assistant.ts';
import { carryScene, fileOf, linesIn, newFile, nodeOwner, ownerAt } from '../../testing/carry.ts';
import { startNotion, TOKEN } from '../../testing/kit.ts';
import { LINEAR_TOKEN, relayClient, startLinear } from '../../testing/linear.ts';
import { person, startTeam } from '../../testing/team.ts';

const KEY = 'a'.repeat(64);

/** The commands' requests, without the cost of a process. */
async function exported(owner, { move = false } = {}) {
  const { id, manifest } = await owner.post('export', { lock: { key: KEY, salt: 's' } });
  const pages = await Promise.all(manifest.tables.map(({ name }) => owner.get(`export/${id}/${name}?from=0`)));
  if (move) await owner.post(`export/${id}/move`);
  return { manifest, pages };
}

async function restore(owner, { manifest, pages }) {
  const terms = { manifest, key: KEY, replace: true };
  const { id } = await owner.post('import', terms);
  for (const [at, page] of pages.entries())
    await owner.post(`import/${id}/rows`, { ...page, columns: manifest.tables[at].columns });
  return owner.post(`import/${id}/finish`, terms);
}

test('a change that has landed, or was undone, is not sent again, however often a backup is restored', async () => {
  const { notion, old, pending, stage, read } = await carryScene();
  const renaming = await stage('PATCH', `pages/${read}`, { properties: { title: 'Renamed' } });
  await old.approve([renaming]);
  const backup = await exported(old);
  await old.approve([pending[0], (await old.post(`changes/${renaming}/undo`)).id]);
  const sent = notion.writes().length;
  for (const _time of [1, 2]) {
    expect(await restore(old, backup)).toMatchObject({ pending: 1, stalled: [pending[0]] });
    expect((await old.send('POST', `changes/${renaming}/undo`, {})).body.message).toContain('already undone');
  }
  expect(notion.writes()).toHaveLength(sent);
});

test('a restore leaves a revoked agent revoked, but takes back a move, keys and all', async () => {
  const { old, agent, root } = await carryScene();
  await old.post('agents', { name: 'rogue', read: [root], keyless: true });
  const backup = await exported(old);
  await old.post('agents/rogue/revoke');
  await exported(old, { move: true });
  expect(await restore(old, backup)).toMatchObject({ needKeys: [], revoked: ['rogue'], pending: 2 });
  expect((await old.send('POST', 'agents/rogue/leases', {})).body.message).toContain('was revoked');
  expect((await agent.call('GET', `pages/${root}`)).status).toBe(200);

  await old.post('agents/writer/revoke');
  expect(await restore(old, backup)).toMatchObject({ needKeys: [], revoked: ['writer', 'rogue'] });
  expect((await agent.call('GET', `pages/${root}`)).status).toBe(401);
});

test("a token from the environment is kept for its own workspace, and never left to serve another's", async () => {
  const { old, notion } = await carryScene();
  const backup = await exported(old);
  const startedWith = ({ url }) => nodeOwner(undefined, { connection: { baseUrl: url, token: TOKEN } });
  const same = await startedWith(notion);
  await restore(same, backup);
  expect(await same.get('connections')).toMatchObject([{ source: 'NOTION_API_TOKEN', isStored: false }]);

  const bot = { ...BOT, bot: { ...BOT.bot, workspace_id: crypto.randomUUID(), workspace_name: 'Other' } };
  const other = await startedWith(await startNotion(undefined, bot));
  await expect(restore(other, backup)).rejects.toThrow('postern connect notion');
  expect([await other.get('agents'), await other.get('connections')]).toMatchObject([[], [{ name: 'Other' }]]);
});

test("Linear's changes travel, and land only in their own account", async () => {
  const [old, same, other, theirs, ours] = await Promise.all([
    nodeOwner(),
    nodeOwner(),
    nodeOwner(),
    startLinear(),
    startLinear(),
  ]);
  ours.standIn.organization.name = 'Ours';
  await old.post('connections', { service: 'notion', token: TOKEN, baseUrl: (await startNotion()).url });
  await old.post('connections', { service: 'linear', token: LINEAR_TOKEN, baseUrl: theirs.url });
  await other.post('connections', { service: 'linear', token: LINEAR_TOKEN, baseUrl: ours.url });
  const { key } = await old.post('agents', { name: 'bot', services: { linear: 'propose' } });
  const call = relayClient(() => old.url, key, 'linear');
  const ids = [(await call('issue.create', ['--title', 'Carried'])).stdout.trim()];
  const backup = await exported(old, { move: true });

  expect(await restore(other, backup)).toMatchObject({ pending: 1, unconnected: [{ service: 'linear' }] });
  expect(other.hub.connections.connected('linear')).toMatchObject([{ name: 'Ours' }]);
  expect(await other.approve(ids)).toEqual(['approved']);
  await restore(same, backup);
  expect(await same.approve(ids)).toEqual(['applied']);
  expect([theirs.writes().length, ours.writes()]).toEqual([1, []]);
});

test('an import names what it lets in, and takes no row that an export would have left out', async () => {
  const team = await startTeam();
  const ada = await team.signIn(team.ada);
  await (await byHand(team.url, ada)).connect('chat');
  await ada.post('rules', { kinds: ['comment'] });
  const [owner, file] = [ownerAt({ url: team.url, credential: ada.secret }), newFile()];
  await owner.json(['export', file]);
  const [manifest, ...pages] = linesIn(file);
  const added = {
    members: [['eve@example.com', 'owner', JSON.stringify(person('Eve')), 0]],
    keys: [['own parent', 'chat', 0, null, 'own parent', null, null]],
  };
  const tables = manifest.tables.map((table) => (added[table.name] ? { ...table, rows: 1 } : table));
  const edited = fileOf([
    { ...manifest, tables },
    ...pages,
    ...Object.entries(added).map(([table, rows]) => ({ table, rows })),
  ]);

  const target = await startTeam();
  const { stdout } = await ownerAt(target.server).postern(['import', edited]);
  expect([(await target.keeper().get('team')).members, target.server.owner.hub.agents.keys.of('chat')]).toEqual([
    [],
    [],
  ]);
  expect(stdout).toContain('agent revoke chat');
  expect(stdout).toContain('1 rule');
});

test('what was pending in a backup and landed on one gateway is not sent by the other', async () => {
  const { notion, old, root, pending, stage } = await carryScene();
  const { source } = await notion.table('Tasks', {}, root);
  const row = (title) => stage('POST', 'pages', { parent: { data_source_id: source }, properties: { Name: title } });
  const page = await stage('POST', 'pages', { parent: { page_id: root }, properties: { title: 'Sub' }, markdown: 'A' });
  const comment = await stage('POST', 'comments', { parent: { page_id: root }, markdown: 'Once.' });
  const [there, here, fresh] = [[...pending, page, await row('One')], [await row('Two')], [await row('Three')]];
  await old.approve([comment]);
  const other = await nodeOwner();
  await restore(other, await exported(old));
  expect([await other.approve(there), await old.approve(here)].flat()).toEqual(Array(5).fill('applied'));

  // Notion drops an upload that nothing attaches.
  const saved = () => notion.writes().filter(({ route }) => !route.startsWith('file_uploads'));
  const before = saved();
  expect([await old.approve(there), await other.approve(here)].flat()).toEqual(Array(5).fill('uncertain'));
  expect(saved()).toEqual(before);
  expect((await old.get(`changes/${page}`)).problem).toContain('approved on another gateway');
  await old.post('reject', { ids: there });
  expect(await old.approve(fresh)).toEqual(['applied']);
});
