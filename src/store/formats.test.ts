/**
 * Each file in `formats/` is a state folder as a released version left it, with what that version's commands printed.
 * Never rewrite one: when the schema or what its rows hold changes, add another with bench/write-format.ts. The first is a demo's.
 */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findCredentials } from '../hosts/node/credentials.ts';
import { databaseFile } from '../hosts/node/home.ts';
import { inspect } from '../hosts/node/migrations.ts';
import { run, shell } from '../testing/command.ts';
import { restClient, startNotion } from '../testing/kit.ts';

const FORMATS = join(import.meta.dirname, 'formats');
const numbers = readdirSync(FORMATS).map((file) => Number.parseInt(file, 10));

async function unpack(number, notionUrl, env) {
  const owner = shell(notionUrl, { POSTERN_AUDIT_DAYS: '36500', ...env });
  await run('tar', ['-xzf', join(FORMATS, `${number}.tar.gz`), '-C', owner.home]);
  return { ...owner, read: (name) => JSON.parse(readFileSync(join(owner.home, name), 'utf8')) };
}

async function expectWhole(owner, url, key) {
  const { 'audit --limit 1000': audit, ...lists } = owner.read('answers.json');
  // A pass has run out since.
  const lasting = (list) => list.filter(({ expiresAt }) => !expiresAt);
  for (const [command, answer] of Object.entries(lists))
    expect(lasting(await owner.json(...command.split(' ')))).toMatchObject(lasting(answer));
  const logged = (await owner.postern('audit', '--export')).stdout.trim().split('\n');
  expect(logged.map((line) => JSON.parse(line))).toMatchObject(audit.map(({ title: _title, ...entry }) => entry));

  const { hits } = await restClient(() => url, key).ok('POST', 'postern/search', { query: 'two hours' });
  expect(hits[0].title).toBe('Release process');
  const applied = lists['changes --all'].find(({ state }) => state === 'applied');
  expect(await owner.json('undo', applied.id)).toMatchObject({ state: 'undone' });
  const approved = await owner.json('approve', '--all', '--agent', 'assistant');
  expect(approved.map(({ state }) => state)).toEqual(['applied', 'applied']);
}

test('a state folder of format 1 is copied, opens whole, and its changes still land', async () => {
  const owner = await unpack(1, '', { NOTION_API_TOKEN: '' });
  const { url } = await owner.serve('--demo');
  expect(readdirSync(join(owner.home, 'demo'))).toContain('postern.db.backup-0003');
  await expectWhole(owner, url, owner.read('demo/workspace.json').key);
});

test.each(numbers.filter((number) => number > 1))(
  'a state folder of format %i opens whole, with its credential and its held file',
  async (number) => {
    const { url: notionUrl, standIn } = await startNotion();
    const owner = await unpack(number, notionUrl);
    const { key, sealedToken, workspace } = owner.read('scene.json');
    const rowsIn = (sqlite) => (table) => sqlite.prepare(`select count(*) from "${table}"`).pluck().get();
    const emptyTables = inspect(databaseFile(owner.home), (sqlite) => {
      const tables = sqlite.prepare("select name from pragma_table_list where type in ('table', 'virtual')").pluck();
      return tables.all().filter((table) => !table.startsWith('sqlite_') && rowsIn(sqlite)(table) === 0);
    });
    expect(emptyTables).toEqual([]);

    standIn.workspace.restore(workspace);
    await expectWhole(owner, (await owner.serve()).url, key);
    expect([...standIn.workspace.uploadedBytes.values()].map((parts) => `${Buffer.concat(parts)}`)).toEqual([
      'Held bytes.',
    ]);
    expect((await findCredentials(owner.home, {})).found).toMatchObject([{ credential: { token: sealedToken } }]);
  },
);
