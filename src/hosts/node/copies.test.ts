import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { storedConnections } from '../../owner/carry/credentials.ts';
import { nodeOwner } from '../../testing/carry.ts';
import { startNotion } from '../../testing/kit.ts';
import { LINEAR_TOKEN, startLinear } from '../../testing/linear.ts';
import { startTeam } from '../../testing/team.ts';
import { keepCopy, scrubCopies } from './copies.ts';
import { inspect } from './migrations.ts';

test('disconnecting leaves neither text nor credential in any file, and the copy still opens', async () => {
  const notion = await startNotion();
  const owner = await nodeOwner(notion);
  await owner.post('connections', { service: 'linear', token: LINEAR_TOKEN, baseUrl: (await startLinear()).url });
  const { key } = await owner.post('agents', { name: 'reader', read: [await notion.page('Plan', 'Eat marmalade.')] });
  await vi.waitUntil(async () => (await owner.agent(key).ok('POST', 'postern/search', { query: 'a' })).index.complete);
  const sqlite = owner.store.db.$client;
  keepCopy(sqlite);
  const home = dirname(sqlite.name);
  const holding = (text) => readdirSync(home).filter((name) => readFileSync(join(home, name)).includes(text));
  const copy = holding('marmalade').find((name) => name.includes('backup'));
  writeFileSync(`${sqlite.name}.backup-0001`, 'Damaged marmalade. '.repeat(100));
  const [ofNotion, ofLinear] = storedConnections(owner.hub).map(({ sealed }) => sealed);

  await owner.post('connections/disconnect', { service: 'linear' });
  expect([holding(ofLinear), holding(ofNotion).includes(copy)]).toEqual([[], true]);
  await owner.post('connections/disconnect', { service: 'notion' });
  expect([holding(ofNotion), holding('marmalade')]).toEqual([[], []]);
  expect(inspect(join(home, copy), (one) => one.prepare('select name from agents').pluck().all())).toEqual(['reader']);
});

function copyOf(sqlite) {
  keepCopy(sqlite);
  const home = dirname(sqlite.name);
  const [name] = readdirSync(home).filter((one) => one.includes('backup'));
  return join(home, name);
}

test("removing a reviewer takes their token out of the copy, and nobody else's", async () => {
  const team = await startTeam();
  for (const name of ['Grace', 'Alan']) await team.reviewer(name);
  const sqlite = team.server.owner.hub.store.db.$client;
  const sealed = sqlite.prepare('select credential from members order by who').pluck().all();
  const copy = copyOf(sqlite);
  await team.keeper().ok('DELETE', 'team/grace@example.com');
  expect(sealed.map((one) => readFileSync(copy).includes(one))).toEqual([true, false]);
});

test('a scrub that stops halfway leaves the copy as it was', async () => {
  const sqlite = (await nodeOwner(await startNotion())).store.db.$client;
  sqlite.exec("insert into settings values ('search.progress 1', '{}')");
  const copy = copyOf(sqlite);
  const fault = "create trigger fault before update on connections begin select raise(fail, 'halfway'); end";
  new Sqlite(copy).exec(fault).close();
  const before = readFileSync(copy);
  sqlite.exec('update connections set sealed = null');
  expect(() => scrubCopies(sqlite)).toThrow('halfway');
  expect(readFileSync(copy).equals(before)).toBe(true);
});
