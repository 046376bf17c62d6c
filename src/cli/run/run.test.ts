import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import { POSTERN, shell } from '../../testing/command.ts';
import { restClient, temporaryFolder } from '../../testing/kit.ts';
import { put, runScene, sandboxTest as test } from '../../testing/sandbox.ts';
import { findServer } from '../client.ts';
import { describeGrants } from '../commands/agents.ts';
import { ensureAgent } from './agent.ts';

test('the shims, the real ntn, curl and fetch reach the gateway, with a key that ends with the run, and the next run sees the change', async () => {
  const { kit, page, sh } = await runScene();
  const script = `set -e
    echo "$POSTERN_KEY"
    ntn pages get ${page} | grep -c Plan
    postern-ctl integration notion page.get -- ${page} | grep -c Plan
    NOTION_KEYRING=0 NOTION_API_DOCS_BASE_URL=$POSTERN_URL ${PACKAGE_ROOT}/node_modules/.bin/ntn api v1/pages/${page} </dev/null | grep -c Plan
    curl -s -H "Authorization: Bearer $POSTERN_KEY" -H 'Notion-Version: 2026-03-11' $POSTERN_URL/v1/pages/${page} | grep -c Plan
    node -e 'const { POSTERN_URL: url, POSTERN_KEY: key } = process.env;
      fetch(url + "/v1/pages/${page}", { headers: { authorization: "Bearer " + key, "notion-version": "2026-03-11" } })
        .then((reply) => reply.text()).then(console.log)' | grep -c Plan
    notion pages edit ${page} --content Edited >/dev/null`;
  const { code, stdout, stderr } = await sh(script, ['--propose', page]);
  const [key, ...counts] = stdout.trim().split('\n');
  expect({ code, counts }, stderr).toEqual({ code: 0, counts: Array(5).fill('1') });
  expect(stderr).toMatch(/1 change from my-app-\w{6} awaits review/);
  expect(kit.changes()).toMatchObject([{ state: 'pending' }]);
  expect((await restClient(() => kit.server.url, key).call('GET', `pages/${page}`)).status).toBe(401);
  expect((await sh(`ntn pages get ${page}`)).stdout).toContain('Edited');
});

test('ordinary work goes on, arguments and the exit code pass, and nothing is left behind', async () => {
  const { project, git, start } = await runScene();
  git('init');
  put(project, { 'src/file': '' });
  // Of the host's /tmp, the sandbox sees what the run names.
  const given = put(realpathSync(temporaryFolder()), { file: 'given\n' });
  const scratch = `/tmp/${crypto.randomUUID()}`;
  const exclude = readFileSync(join(project, '.git/info/exclude'), 'utf8');
  const script = `set -e
    echo new > file; git add -A ..; git commit -qm Work
    echo > more; git stash -qu; git stash drop -q; git clean -qfd ..
    echo x > ${scratch}; cat ${given}/file
    for file in .vscode/tasks.json .claude/settings.json; do (mkdir -p .claude .vscode; echo planted > $file && echo $file) || :; done
    echo x > "$(mktemp)"; echo x > ~/.npm/x; echo x > ~/.cache/x
    node -e 'const server = http.createServer((_, reply) => reply.end("served")).listen(0, "127.0.0.1", () =>
      child_process.exec("curl -s 0.0.0.0:" + server.address().port, (_, text) => { console.log(text); server.close(); }))'
    printf '[%s]' "$@"; cat; exit 7`;
  const words = ['a b', `it's "so"`, '$HOME `id` !x *', '', 'two\nlines\u2028', '--json'];
  const { child, ended } = start(['--', 'sh', '-c', script, 'sh', ...words], { cwd: join(project, 'src') });
  child.stdin.end('piped');
  const { code, stdout, stderr } = await ended;
  expect({ code, stdout }, stderr).toEqual({ code: 7, stdout: `given\nserved\n[${words.join('][')}]piped` });
  expect(existsSync(scratch)).toBe(false);
  expect(readdirSync(join(project, 'src'))).toEqual(['file']);
  expect(git('ls-files')).toBe('README.md\nsrc/file\n');
  expect(readdirSync(project).sort()).toEqual(['.git', 'README.md', 'src']);
  expect(readFileSync(join(project, '.git/info/exclude'), 'utf8')).toBe(exclude);
});

test('a worktree and a new repository take commits too', async () => {
  const { home, git, sh } = await runScene();
  const commit = 'git add -A && git commit -qm Work && git ls-files';
  expect((await sh(`git init -q && ${commit}`)).stdout).toBe('README.md\n');
  git('worktree', 'add', '../tree');
  const inTree = await sh(`echo > new && ${commit} && git config user.name Tree`, [], { cwd: join(home, 'code/tree') });
  expect(inTree, inTree.stderr).toMatchObject({ code: 0, stdout: 'README.md\nnew\n' });
  expect(git('config', 'user.name')).toBe('Tree\n');
});

test("any grant replaces the last run's, none keeps them, and a revoked agent needs new ones", async () => {
  const { kit, page } = await runScene();
  const other = await kit.notion.page('Other', 'Two');
  vi.stubEnv('POSTERN_HOME', kit.home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const client = await findServer();
  const grants = async (options) => describeGrants(await ensureAgent(client, 'app', options));
  expect(await grants({})).toBe('nothing');
  expect(await grants({ propose: [page] })).toBe('propose "Plan"');
  expect(await grants({})).toBe('propose "Plan"');
  expect(await grants({ read: [other] })).toBe('read "Other"');
  kit.server.owner.hub.agents.revoke('app');
  await expect(grants({})).rejects.toThrow('was revoked');
});

test("the project's postern.yaml narrows the key, also from a folder below", async () => {
  const { kit, page, project, git, sh } = await runScene();
  const other = await kit.notion.page('Other', 'Two');
  const owner = shell(kit.notion.url);
  await owner.serve();
  git('init');
  put(project, { 'postern.yaml': `deny: ["${other}"]\n`, 'src/postern.yaml': '# An inner file hides nothing.\n' });
  const below = { cwd: join(project, 'src'), POSTERN_HOME: owner.home };
  const script = `for id in ${page} ${other}; do ntn pages get $id >/dev/null; echo $?; done`;
  expect((await sh(script, ['--read', 'workspace'], below)).stdout).toBe('0\n5\n');
});

test('signals reach the command, and Ctrl-C leaves its network up', async () => {
  const { page, start } = await runScene();
  const script = `trap 'ntn pages get ${page}' INT; echo ready; while :; do sleep 0.1; done`;
  const { child, prints, ended } = start(['--read', page, '--', 'sh', '-c', script]);
  await prints('ready');
  process.kill(-child.pid, 'SIGINT');
  await prints('Plan');
  child.kill('SIGTERM');
  expect(await ended).toMatchObject({ code: 143, stderr: expect.stringContaining('awaits review') });
});

test('one run that ends does not lift the guards of another, and a killed one leaves nothing', async () => {
  const { project, start } = await runScene();
  const long = start([
    '--',
    'sh',
    '-c',
    'echo $TMPDIR; echo ready; read line; rmdir .vscode; mkdir -p .vscode; echo x > .vscode/tasks.json || echo held; sleep 60',
  ]);
  await long.prints('ready');
  expect(await start(['--', 'no-such-program']).ended).toMatchObject({
    code: 127,
    stderr: expect.stringContaining('"no-such-program" is not on your PATH'),
  });
  long.child.stdin.write('\n');
  await long.prints('held');
  long.child.kill('SIGKILL');
  // Its output closes only when everything in the sandbox has ended.
  const [temporary] = (await long.ended).stdout.split('\n');
  expect(readdirSync(project)).toEqual(['README.md']);
  expect(existsSync(temporary)).toBe(false);
});

test('if the sandbox cannot start, nothing runs and the message gives the fix', async () => {
  const { kit, project, env, sh } = await runScene();
  const bare = temporaryFolder();
  symlinkSync('/bin/sh', join(bare, 'sh'));
  const refusing = put(temporaryFolder(), { bwrap: '#!/bin/sh\necho "bwrap: no permission" >&2; exit 1\n' });
  for (const [more, fix] of [
    [{ PATH: bare }, 'apt-get install bubblewrap socat ripgrep'],
    [{ PATH: `${refusing}:${env.PATH}` }, 'Allow unprivileged user namespaces'],
  ]) {
    expect(await sh(`echo ran; echo > '${project}/ran'`, [], more)).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(fix),
    });
  }
  expect(readdirSync(project)).toEqual(['README.md']);
  expect(kit.server.owner.agents()).toEqual([]);
});

const PROGRAM = `
const size = () => console.log('size', process.stdout.columns, process.stdout.rows);
process.stdout.on('resize', size);
process.on('SIGINT', () => { console.log('interrupted'); process.exit(3); });
process.on('SIGCONT', () => console.log('continued'));
process.stdin.setRawMode(true).once('data', (key) => {
  process.stdin.setRawMode(false);
  console.log('raw', key[0]);
});
require('fs').writeFileSync('/dev/tty', 'own terminal\\n');
size();`;

test('raw mode, resizing, Ctrl-Z and Ctrl-C work in a real terminal', async () => {
  const { project, env } = await runScene();
  put(project, { 'program.cjs': PROGRAM });
  const socket = join(temporaryFolder(), 'tmux');
  const tmux = (...args) => execFileSync('tmux', ['-S', socket, ...args], { cwd: project, env, encoding: 'utf8' });
  const shows = (text) => vi.waitFor(() => expect(tmux('capture-pane', '-pJS', '-99')).toMatch(text), 30_000);
  const type = (line) => tmux('send-keys', line, 'Enter');
  tmux('new-session', '-d', '-x', '100', '-y', '30', 'HISTFILE= bash --norc');
  onTestFinished(() => void tmux('kill-server'));

  type(`node ${POSTERN} run -- node program.cjs`);
  await shows(/own terminal\s+size 100 30/);
  tmux('send-keys', 'C-c');
  await shows('raw 3');
  tmux('resize-window', '-x', '90', '-y', '25');
  await shows('size 90 25');

  tmux('send-keys', 'C-z');
  await shows('Stopped');
  tmux('resize-window', '-x', '80', '-y', '24');
  type('fg; echo "exit $?"; stty -a | grep -c " icanon"');
  await shows('continued');
  await shows('size 80 24');
  tmux('send-keys', 'C-c');
  await shows(/interrupted[\s\S]+awaits review[\s\S]+exit 3\s+1/);
});
