import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { POSTERN, run, stopGateway } from '../../testing/command.ts';
import { atWork, SOON } from '../../testing/faults.ts';
import { startKit, TOKEN } from '../../testing/kit.ts';
import { databaseFile, readServerNote } from './home.ts';

const JUNK = 'not what was written '.repeat(300);

function withDatabase(file, work) {
  const sqlite = new Sqlite(file).unsafeMode();
  try {
    return work(sqlite);
  } finally {
    sqlite.close();
  }
}

/** Overwrites the first page of a table. */
function ruin(file, table) {
  const root = (sqlite) => sqlite.prepare('select rootpage from sqlite_master where name = ?').pluck().get(table);
  const page = withDatabase(file, root);
  writeFileSync(file, readFileSync(file).fill(0xa5, (page - 1) * 4096, page * 4096));
}

test('damaged notes and locks are made anew, also while the gateway runs', async () => {
  const { owner, server, file } = await atWork();
  onTestFinished(() => stopGateway(owner.home));
  writeFileSync(file('server.json'), '{"pid": 1');
  expect(await owner.json('changes')).toHaveLength(1);
  expect(readServerNote(owner.home).url).toBe(server.url);
  await server.kill();
  for (const name of ['server.json', 'ports.json', 'background.json', 'server.lock']) writeFileSync(file(name), JUNK);
  expect(await owner.json('changes')).toHaveLength(1);
});

test('a damaged vault is named, holds approved changes back, and can be put back without a restart', async () => {
  const { notion, owner, server, start, states, file, id } = await atWork();
  const connect = await run(process.execPath, [POSTERN, 'connect', 'notion'], owner.env, TOKEN);
  expect(connect).toMatchObject({ code: 0 });
  await server.kill();
  const whole = readFileSync(file('vault.json'));
  writeFileSync(file('vault.json'), JUNK);
  await start();
  expect((await owner.postern('connections')).stdout).toContain('vault.json cannot be read. Restore it');
  expect([(await owner.json('approve', id))[0].state, notion.writes()]).toEqual(['approved', []]);
  expect(readFileSync(file('vault.json'), 'utf8')).toBe(JUNK);
  writeFileSync(file('vault.json'), whole);
  await owner.postern('approve', id);
  await expect.poll(states, SOON).toEqual(['applied']);
});

test.each(['postern.db', 'postern.db-wal', 'server.lock'])(
  'a gateway whose %s is deleted acknowledges nothing more, and stops',
  async (name) => {
    const { server, append, start, states, file } = await atWork();
    rmSync(file(name));
    expect((await append('Refused.').catch(() => ({ status: 503 }))).status).toBe(503);
    expect(await server.errors).toContain('deleted or replaced');
    await start();
    expect(await states()).toEqual(name === 'postern.db' ? [] : ['pending']);
  },
);

test('a database that cannot be opened is left as it is, and a copy takes its place', async () => {
  const { owner, server, start, states, file } = await atWork();
  await server.kill('SIGTERM');
  const copy = readFileSync(file('postern.db'));
  writeFileSync(file('postern.db'), JUNK);
  const { code, stderr } = await owner.postern('changes');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/database is damaged.*put back a copy/)]);
  expect(readFileSync(file('postern.db'), 'utf8')).toBe(JUNK);
  writeFileSync(file('postern.db'), copy);
  await start();
  expect(await states()).toEqual(['pending']);
});

test('a database that was emptied is refused, and its log is kept', async () => {
  const { owner, server, start, states, file } = await atWork();
  await server.kill();
  writeFileSync(file('postern.db'), '');
  writeFileSync(file('postern.db-wal'), JUNK);
  const { code, stderr } = await owner.postern('changes');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/database is damaged.*put back a copy/)]);
  expect((await owner.postern('doctor')).stdout).toMatch(/FAIL. database .*put back a copy/);
  expect(['postern.db', 'postern.db-wal'].map((name) => readFileSync(file(name), 'utf8'))).toEqual(['', JUNK]);
  for (const name of ['postern.db', 'postern.db-wal', 'postern.db-shm']) rmSync(file(name), { force: true });
  await start();
  expect(await states()).toEqual([]);
});

test('a change outlives damage to the log of a gateway that was killed', async () => {
  const { server, start, states, file, id } = await atWork();
  const folded = () => readFileSync(file('postern.db')).includes(id);
  await expect.poll(folded, SOON).toBe(true);
  // An answer shows that the checkpoint is over.
  await states();
  await server.kill();
  writeFileSync(file('postern.db-wal'), JUNK);
  await start();
  expect(await states()).toEqual(['pending']);
});

test('once damage is met outside the index, no change is acknowledged or sent', async () => {
  const scene = await atWork();
  const { notion, owner, append, start, states, file, id } = scene;
  await scene.server.kill('SIGTERM');
  ruin(file('postern.db'), 'passes');
  await start();
  expect(await append('Refused.')).toMatchObject({
    status: 503,
    body: { message: expect.stringContaining('damaged') },
  });
  expect(await owner.postern('approve', id)).toMatchObject({ code: 1, stderr: expect.stringContaining('a copy') });
  expect([await states(), notion.writes()]).toEqual([['pending'], []]);
});

const execute = (statement) => (file) => withDatabase(file, (sqlite) => sqlite.exec(statement));

test.each([
  ['its map', (file) => ruin(file, 'search_nodes')],
  ['its texts', (file) => ruin(file, 'search_texts')],
  ['its words', (file) => ruin(file, 'search_terms_data')],
  ['what FTS5 wrote', execute("update search_terms_data set block = x'ffffffffffff' where id > 10")],
  ['a value', execute("update search_texts set cells = '{'")],
])('an index with damage in %s is rebuilt, and nothing else changes', async (_where, damage) => {
  const kit = await startKit();
  const [page, hidden] = [await kit.notion.page('Plan', 'Marmalade.'), await kit.notion.page('Pay', 'Marmalade too.')];
  const [agent, other] = [await kit.agent({ propose: [page] }), await kit.agent({ read: [hidden] })];
  await agent.ok('PATCH', `pages/${page}`, { properties: { title: 'Plans' } });
  const hits = async (who) =>
    (await who.call('POST', 'postern/search', { query: 'marmalade' })).body.hits?.map(({ id }) => id);
  await expect.poll(() => hits(agent), SOON).toEqual([page]);
  await kit.server.close();
  damage(databaseFile(kit.home));
  await kit.restart();

  await expect.poll(async () => [await hits(agent), await hits(other)], SOON).toEqual([[page], [hidden]]);
  expect(kit.logs.splice(0).join()).toContain('is being rebuilt');
  expect(await kit.approve()).toMatchObject([{ state: 'applied' }]);
  expect(kit.server.owner.hub.store.db.values('pragma integrity_check')).toEqual([['ok']]);
});
