import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sql } from 'drizzle-orm';
import { describe, expect, test, vi } from 'vitest';
import { openStore } from '../../hosts/node/sqlite.ts';
import { BOT } from '../../standin/standin.ts';
import { dropAbandonedScratch } from '../../store/scratch.ts';
import { BYTES, carryScene, fileOf, linesIn, newFile, nodeOwner, PASSPHRASE } from '../../testing/carry.ts';
import { paragraph, startNotion, TOKEN } from '../../testing/kit.ts';
import { startTeam } from '../../testing/team.ts';
import { vaultFrom } from '../../upstream/vault.ts';
import { FORMAT } from './format.ts';
import { CARRIED, STAYING } from './tables.ts';

const FORMATS = join(import.meta.dirname, 'formats');

test('every table either travels or says why not, and a change to those that travel needs a new format', () => {
  const { db } = openStore(':memory:');
  const tables = db
    .all(sql`pragma table_list`)
    .filter(({ type, name }) => type !== 'shadow' && !/^(sqlite|_)_/.test(name));
  expect(tables.map(({ name }) => name).sort()).toEqual(['connections', ...CARRIED.keys(), ...STAYING.keys()].sort());
  const [manifest] = linesIn(join(FORMATS, `${FORMAT}.postern`));
  expect([...CARRIED].map(([name, { columns }]) => ({ name, columns: [...columns.keys()] }))).toMatchObject(
    manifest.tables.map(({ name, columns }) => ({ name, columns })),
  );
  expect(db.all(sql`pragma table_info(connections)`).map(({ name }) => name)).toEqual(
    Object.keys(manifest.connections[0]),
  );
});

// Each of these files is as a release wrote it. Never rewrite one.
test.each(readdirSync(FORMATS))('the export %s still opens, credentials and all', async (name) => {
  const target = await nodeOwner();
  const imported = await target.json(['import', join(FORMATS, name)], PASSPHRASE);
  expect(imported).toMatchObject({ agents: 1, pending: 2, unconnected: [] });
  const { changes, rules } = await target.state();
  expect([changes.map(({ state }) => state), rules.length]).toEqual([['applied', 'pending', 'pending'], 1]);
  expect(JSON.stringify(await target.get(`changes/${changes[1].id}`))).toContain('☃');
});

test('a move carries everything under a passphrase, and leaves nothing that could land twice', async () => {
  const { notion, old, file, key, agent, pending, made } = await carryScene(BYTES);
  const before = await old.state();
  await old.json(['export', file, '--move', '--credentials'], PASSPHRASE);
  expect([statSync(file).mode & 0o777, readdirSync(dirname(file)).length]).toEqual([0o600, 1]);
  expect(linesIn(file)[0].connections[0].sealed).toBeTruthy();
  expect((await old.send('POST', 'approve', { ids: pending })).status).toBe(400);
  expect((await agent.call('GET', `pages/${made}`)).status).toBe(401);

  const target = await nodeOwner();
  expect((await target.postern(['import', file], 'not the passphrase')).stderr).toContain('passphrase is wrong');
  expect((await target.state()).log).toEqual([]);
  expect(await target.json(['import', file], PASSPHRASE)).toMatchObject({ needKeys: [], unconnected: [], stalled: [] });
  const added = ['export', 'import'].map((action) => expect.objectContaining({ action, actor: 'owner' }));
  expect(await target.state()).toEqual({ ...before, log: [...before.log, ...added] });
  expect(await target.agent(key).markdown(made)).toContain('☃');
  expect(await target.approve(pending)).toEqual(['applied', 'applied']);
  expect(Buffer.concat([...notion.standIn.workspace.uploadedBytes.values()].flat()).equals(BYTES)).toBe(true);
  expect([old.scratch(), target.scratch()]).toEqual([[], []]);
});

test('without a passphrase no credential travels, and a change that was being sent waits for the owner', async () => {
  const { notion, old, file, pending } = await carryScene();
  let answer;
  const held = new Promise((resolve) => {
    answer = resolve;
  });
  notion.standIn.fault = async ({ isWrite }, proceed) => (isWrite ? held.then(proceed) : proceed());
  await old.post('approve', { ids: [pending[0]] });
  await vi.waitUntil(() => notion.writes().length === 2);
  const moving = await old.postern(['export', file, '--move']);
  expect(moving).toMatchObject({ code: 1, stderr: expect.stringContaining('is a whole backup') });
  expect((await old.get('agents'))[0]).toMatchObject({ revoked: false, pending: 1 });
  answer();
  expect(linesIn(file)[0].connections).toMatchObject([{ sealed: null }]);

  const target = await nodeOwner();
  const { stdout } = await target.postern(['import', file]);
  expect(stdout).toContain('postern connect notion');
  expect(stdout).toContain(`wait for you to look: ${pending[0]}`);
  await target.post('connections', { service: 'notion', token: TOKEN, baseUrl: notion.url });
  expect((await target.get('changes')).map(({ state }) => state)).toEqual(['uncertain', 'pending']);
  expect(await old.approve([pending[0]])).toEqual(['applied']);
  expect(notion.writes()).toHaveLength(2);
});

test('a restore needs --replace, keeps the log, and brings back neither a sent change nor a replaced key', async () => {
  const { notion, old, file, agent, pending, root } = await carryScene();
  await old.json(['export', file]);
  await old.approve([pending[0]]);
  await old.post('agents/writer/rotate');
  await old.post('agents', { name: 'later', read: [root] });
  const before = await old.state();
  expect((await old.postern(['import', file])).stderr).toContain('add --replace');
  expect((await old.postern(['export', file])).stderr).toContain('already exists');
  expect(await old.state()).toEqual(before);

  const imported = await old.json(['import', file, '--replace']);
  expect(imported).toMatchObject({ agents: 1, stalled: [pending[0]], needKeys: ['writer'], unconnected: [] });
  const { log, changes } = await old.state();
  const said = (entries) => entries.map(({ seq: _seq, ...entry }) => entry);
  expect(said(log).slice(0, -2)).toEqual(said(before.log));
  expect(changes.map(({ state }) => state)).toEqual(['applied', 'failed', 'pending']);
  expect((await agent.call('GET', `pages/${root}`)).status).toBe(401);
  expect(notion.writes()).toHaveLength(2);
  expect(await old.approve([pending[1]])).toEqual(['applied']);
});

test('an export is of one moment, a move is refused once that has passed, and what is abandoned is dropped', async () => {
  const { old, stage, root } = await carryScene();
  const { id, manifest } = await old.post('export');
  await stage('PATCH', `blocks/${root}/children`, { children: [paragraph('Later.')] });
  for (const { name, rows } of manifest.tables)
    expect((await old.get(`export/${id}/${name}?from=0`)).rows).toHaveLength(rows);
  const before = await old.state();
  expect((await old.send('POST', `export/${id}/move`)).status).toBe(400);
  expect((await old.send('GET', `export/${id}/sessions?from=0`)).status).toBe(400);
  expect(await old.state()).toEqual(before);
  dropAbandonedScratch(old.store, Date.now());
  expect(old.scratch()).not.toEqual([]);
  dropAbandonedScratch(old.store, Date.now() + 25 * 3_600_000);
  expect([old.scratch(), (await old.send('GET', `export/${id}/audit?from=0`)).status]).toEqual([[], 404]);
});

test('a file that is cut off, damaged or newer changes nothing, even with --replace', async () => {
  const { old, file } = await carryScene();
  await old.json(['export', file]);
  const [bytes, [manifest, ...pages]] = [readFileSync(file), linesIn(file)];
  const holding = (content) => {
    const path = newFile();
    writeFileSync(path, content);
    return path;
  };
  const withRows = (table, edit) =>
    fileOf([manifest, ...pages.map((page) => (page.table === table ? { table, rows: edit(page.rows) } : page))]);
  const more = manifest.tables.map((table) => ({ ...table, columns: [...table.columns, 'colour'] }));
  const before = await old.state();
  const cases = [
    [holding(bytes.subarray(0, -4)), 'cut off'],
    [holding(bytes.map((byte, at) => (at === bytes.length - 99 ? byte ^ 1 : byte))), 'damaged'],
    [newFile(), 'cannot be read'],
    [fileOf([{ some: 'JSON' }]), 'not made by'],
    [fileOf([{ ...manifest, format: FORMAT + 1, more: 1 }, ...pages]), 'newer Postern'],
    [fileOf([{ ...manifest, tables: more }, ...pages]), 'newer Postern'],
    [fileOf([manifest, ...pages.slice(0, -1)]), 'audit has 0 rows'],
    [withRows('rules', ([[id, , uses]]) => [[id, '{', uses]]), 'wrong kind'],
    [withRows('changes', (rows) => rows.map(() => rows[0])), 'contradict'],
  ];
  const outcomes = await Promise.all(cases.map(([path]) => old.postern(['import', path, '--replace'])));
  expect(outcomes).toMatchObject(cases.map(([, why]) => ({ code: 1, stderr: expect.stringContaining(why) })));
  expect([await old.state(), old.scratch()]).toEqual([before, []]);
});

test('a gateway that is connected to another workspace keeps it, and sends it none of the changes', async () => {
  const { notion, old, file, pending } = await carryScene();
  await old.json(['export', file]);
  const bot = { ...BOT, bot: { ...BOT.bot, workspace_id: crypto.randomUUID(), workspace_name: 'Other' } };
  const other = await startNotion(undefined, bot);
  const target = await nodeOwner(other);
  expect(await target.json(['import', file])).toMatchObject({ unconnected: [{ name: 'Stand-in' }] });
  expect(await target.approve(pending)).toEqual(['approved', 'approved']);
  await target.post('connections', { service: 'notion', token: TOKEN, baseUrl: notion.url });
  expect(await target.approve(pending)).toEqual(['applied', 'applied']);
  expect(await target.get('connections')).toMatchObject([{ agents: ['writer'] }, { name: 'Other', state: 'ready' }]);
  expect([notion.writes().filter(({ route }) => route === 'blocks.append').length, other.writes()]).toEqual([2, []]);
});

test("what a session read travels, and its key's own record does not", async () => {
  const { old, file, read } = await carryScene();
  await old.agent(old.hub.agents.lease('writer', undefined).key).ok('GET', `pages/${read}`);
  await old.json(['export', file]);
  const target = await nodeOwner();
  await target.json(['import', file]);
  expect(target.store.db.values(sql`select distinct agent from served order by 1`)).toEqual([['writer'], ['writer *']]);
});

test('a short passphrase exports nothing', async () => {
  const [old, file] = [await nodeOwner(), newFile()];
  expect((await old.postern(['export', file, '--credentials'], 'short')).stderr).toContain('12 characters');
  expect([existsSync(file), (await old.state()).log]).toEqual([false, []]);
});

describe('in a team', () => {
  test("only an owner carries, on record by name, and takes neither the deployer's secret nor a reviewer's token", async () => {
    const team = await startTeam({ token: null });
    const ada = await team.signIn(team.ada);
    const sam = await team.reviewer('Sam');
    const key = 'a'.repeat(64);
    const { id, manifest } = await ada.post('export', { lock: { key, salt: 's' } });
    for (const [method, path] of [
      ['POST', 'export'],
      ['GET', `export/${id}/audit?from=0`],
      ['POST', 'import'],
      ['POST', 'webhooks'],
    ])
      expect((await sam.send(method, path)).status).toBe(403);
    const { oauth } = JSON.parse(await vaultFrom(key).open(manifest.connections[0].sealed));
    expect(oauth).toEqual({ clientId: team.notion.standIn.oauth.clientId, clientSecret: '' });
    expect(manifest.tables.find(({ name }) => name === 'members')).toMatchObject({ rows: 1 });
    expect(manifest.tables.flatMap(({ columns }) => columns)).not.toContain('credential');
    await ada.post('agents', { name: 'writer' });
    await ada.post(`export/${(await ada.post('export')).id}/move`);
    expect((await ada.get('audit')).slice(-3)).toMatchObject(
      ['export', 'agent.revoke', 'export.move'].map((action) => ({ action, actor: 'Ada <ada@example.com>' })),
    );
  });
});
