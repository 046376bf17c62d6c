import { chmodSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writePrivateFile } from '../../hosts/node/home.ts';
import { listen } from '../../hosts/node/listen.ts';
import { startNotion, temporaryFolder } from '../../testing/kit.ts';
import { projectShell } from '../../testing/project-shell.ts';
import { node } from '../doctor/system.ts';

const byName = ({ system, integrations }) =>
  Object.fromEntries([...system, ...integrations].map((row) => [row.name, row]));

test('on a new machine it exits 0, and makes and starts nothing', async () => {
  const home = join(temporaryFolder(), 'new');
  const { postern, userHome } = projectShell('', { POSTERN_HOME: home, NOTION_API_TOKEN: '' });
  const { code, stdout } = await postern('doctor');
  expect(stdout).toMatch(/^integrations:\n +\[info\] notion +disabled.*\n +fix: Run: postern connect notion$/m);
  expect([code, existsSync(home), readdirSync(userHome)]).toEqual([0, false, []]);
});

test('after a change of Node, it and other commands say how to rebuild SQLite', async () => {
  const preload = join(temporaryFolder(), 'other-node.cjs');
  writeFileSync(
    preload,
    "process.dlopen = () => { throw Object.assign(new Error('NODE_MODULE_VERSION 1'), { code: 'ERR_DLOPEN_FAILED' }) }",
  );
  const { postern } = projectShell('', { NOTION_API_TOKEN: '', NODE_OPTIONS: `--require ${preload}` });
  const named = expect.stringContaining('npm rebuild better-sqlite3');
  expect(await postern('doctor')).toMatchObject({ code: 1, stdout: named });
  expect(await postern('changes')).toMatchObject({ code: 1, stderr: named });
});

test('broken config fails with its line, and the other checks still run', async () => {
  const { home, project, postern } = projectShell('', { NOTION_API_TOKEN: '' });
  writeFileSync(join(home, 'config.yaml'), '\nbudgte: 60');
  writeFileSync(join(project, 'postern.yaml'), 'budget: 9000');
  chmodSync(home, 0o755);
  const older = await listen(() => Response.json({ version: '0.0.0-old' }), 0);
  onTestFinished(older.close);
  writePrivateFile(
    join(home, 'server.json'),
    JSON.stringify({ pid: 1, url: older.url, reviewUrl: older.url, credential: '' }),
  );
  const { code, stdout } = await postern('doctor', '--json');
  expect(code).toBe(1);
  expect(byName(JSON.parse(stdout))).toMatchObject({
    state: { status: 'warn', fix: expect.stringContaining('chmod 700') },
    config: { status: 'fail', detail: expect.stringMatching(/config.yaml, line 2: .*Did you mean "budget"/) },
    project: { status: 'warn', fix: 'Remove the line.' },
    gateway: { status: 'warn', fix: 'Run: postern stop' },
  });
});

test('it finds a stored credential as the gateway does, and notices when its key is gone', async () => {
  const notion = await startNotion();
  const owner = projectShell(notion.url);
  const server = await owner.serve();
  expect((await owner.postern('connect', 'notion')).code).toBe(0);
  await server.kill('SIGTERM');
  Object.assign(owner.env, { NOTION_API_TOKEN: '', NOTION_API_BASE_URL: 'http://127.0.0.1:9' });
  expect(byName(await owner.json('doctor'))).toMatchObject({
    notion: { state: 'ready' },
    keychain: { detail: expect.stringContaining('vault.json') },
    gateway: { status: 'info' },
  });
  rmSync(join(owner.home, 'vault.json'));
  expect(byName(await owner.json('doctor'))).toMatchObject({
    notion: { state: 'not logged in' },
    keychain: { status: 'warn' },
  });
});

test('Node is compared by number', () => {
  expect(['20.9.0', '20.19.0', '100.0.0'].map((version) => node(version).status)).toEqual(['fail', 'ok', 'ok']);
});
