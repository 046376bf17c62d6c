import { copyFileSync, readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { stopGateway } from '../../testing/command.ts';
import { atWork, filesIn, SOON } from '../../testing/faults.ts';
import { copyAs } from '../../testing/installation.ts';
import { readServerNote } from './home.ts';

const table = (name) => `create table ${name} (value text);`;

async function stopped() {
  const scene = await atWork();
  const { home, env } = scene.owner;
  await scene.server.kill('SIGTERM');
  onTestFinished(() => stopGateway(home));
  const copies = () => readdirSync(home).filter((name) => name.startsWith('postern.db.'));
  return { ...scene, home, copies, later: (...migrations) => copyAs('999.0.0', env, migrations) };
}

test('each upgrade leaves a copy that the version before it opens, and two are kept', async () => {
  const { home, later, copies, file, notion, id } = await stopped();
  expect(copies()).toEqual([]);
  const versions = [['a'], ['a', 'b'], ['a', 'b', 'c']].map((names) => later(...names.map(table)));
  for (const version of versions) {
    expect(await version('changes')).toMatchObject({ code: 0 });
    await stopGateway(home);
  }
  expect(copies()).toHaveLength(2);
  copyFileSync(file(copies()[0]), file('postern.db'));
  // A later version may have sent what was pending, so it takes a decision of its own.
  await versions[0]('approve', '--all');
  expect(notion.writes()).toEqual([]);
  expect((await versions[0]('show', id)).stdout).toContain('a later version may have sent it');
  expect(await versions[0]('approve', id)).toMatchObject({ code: 0 });
});

test('an upgrade that fails halfway leaves the state to the version that wrote it', async () => {
  const { later, owner } = await stopped();
  const { code, stderr } = await later('delete from changes;', table('agents'))('changes');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/could not be upgraded.*as it was.*already exists/)]);
  expect(await owner.json('changes')).toMatchObject([{ state: 'pending' }]);
});

test.each(['SIGTERM', 'SIGKILL'])('a folder that a newer version left by %s is refused untouched', async (signal) => {
  const { home, owner, later } = await stopped();
  await later(table('a'))('changes');
  const { pid, url } = readServerNote(home);
  process.kill(pid, signal);
  await expect.poll(() => fetch(url).catch(() => 'gone'), SOON).toBe('gone');
  if (signal === 'SIGTERM') await expect.poll(() => readServerNote(home), SOON).toBeUndefined();
  // SQLite rebuilds its shared memory whenever it reads a log that a killed process left.
  const files = () => ({ ...filesIn(home), ...(signal === 'SIGKILL' && { 'postern.db-shm': '' }) });
  const before = files();
  for (const command of ['changes', 'serve'])
    expect(await owner.postern(command)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/written by a newer Postern.*Update Postern/),
    });
  expect(files()).toEqual(before);
});
