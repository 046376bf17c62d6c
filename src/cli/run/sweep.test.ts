import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { temporaryFolder } from '../../testing/kit.ts';
import { attempts, put, runScene, sandboxTest } from '../../testing/sandbox.ts';
import { filePolicy } from './files.ts';
import { sortChanges } from './git-keys.ts';
import { clearUp, clearUpLostRuns, remember } from './leftovers.ts';
import { stateOf } from './watch.ts';

const setAside = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((path) => /from-sandbox-\w+$/.test(path))
    .map((path) => path.replace(/\.from-sandbox-\w+$/, ''))
    .sort();

sandboxTest('settings and repositories at any depth are guarded, and new ones are set aside', async () => {
  const { project, git, sh } = await runScene();
  git('init');
  const kept = { 'app/[id]/deep/.claude/settings.json': '{"a":1}', '.vscode/settings.json': '{}' };
  put(project, kept);
  git('add', '-A');
  git('commit', '-m', 'First');
  for (const folder of ['libs/a/old', 'build/fetched', 'build/same']) git('init', folder);
  git('-C', 'build/same', 'config', 'core.pager', 'less');
  const script = `${attempts({
    nested: 'echo x >> "app/[id]/deep/.claude/settings.json"',
    moved: 'mv app other',
    hook: 'echo x > libs/a/old/.git/hooks/pre-commit',
    built: 'rm -r build/fetched',
  })}
    set -e
    mkdir -p new/.cursor node_modules/a/.vscode; echo mine > new/.cursor/mcp.json; echo > node_modules/a/.vscode/tasks.json
    git init -q made; git -C made remote add origin https://example.com/a.git; git -C made config core.pager mine
    echo > made/.git/hooks/pre-commit
    git init -q plain; git worktree add -q trees/one
    git -C libs/a/old config core.pager mine`;
  const { code, stdout, stderr } = await sh(script);
  expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: 'built\n' });
  const aside = ['libs/a/old/.git/config', 'made/.git/config', 'made/.git/hooks', 'new/.cursor/mcp.json'];
  expect(setAside(project)).toEqual(aside);
  for (const path of aside) expect(stderr).toContain(join(project, path));
  const [name] = readdirSync(join(project, 'new/.cursor'));
  expect(readFileSync(join(project, 'new/.cursor', name), 'utf8')).toBe('mine\n');
  for (const folder of ['made', 'libs/a/old']) expect(git('-C', folder, 'config', '-l')).not.toContain('mine');
  expect(git('-C', 'made', 'remote')).toBe('origin\n');
  expect(git('-C', 'trees/one', 'status', '--short')).toBe('');
  for (const [file, text] of Object.entries(kept)) expect(readFileSync(join(project, file), 'utf8')).toBe(text);
});

sandboxTest("git's harmless settings last, and no others", async () => {
  const { project, git, sh } = await runScene();
  git('init', '-b', 'first');
  git('config', 'alias.st', 'status');
  git('commit', '--allow-empty', '-m', 'First');
  const script = `set -e
    git init -q --bare /tmp/far; git remote add origin https://example.com/a.git
    git -c url./tmp/far.insteadOf=https://example.com/a.git push -qu origin first
    git branch -m second; git config user.name '-A "B"'; git config core.pager mine; git config alias.st log
    git config core.pager; ls -A`;
  const { code, stdout, stderr } = await sh(script);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/^mine\n/);
  expect(stdout).not.toContain('bashrc');
  expect(git('rev-parse', '--abbrev-ref', 'second@{upstream}')).toBe('origin/first\n');
  const settings = git('config', '--local', '--list');
  for (const line of ['user.name=-A "B"', 'alias.st=status', 'remote.origin.url=https://example.com/a.git'])
    expect(settings).toContain(line);
  expect(settings).not.toMatch(/mine|branch\.first/);
  expect(stderr).toContain('remote.origin.url to "https://example.com/a.git"');
  expect(stderr).toContain("did not take the run's change to alias.st, core.pager");
  expect(setAside(project)).toEqual(['.git/config']);
});

sandboxTest('what a program outside would act on at once cannot be made, even in an empty folder', async () => {
  const { home, sh } = await runScene();
  const cwd = join(home, 'code/empty [1]');
  mkdirSync(cwd);
  const names = ['.vscode/tasks.json', '.claude/settings.local.json', '.agents/skills/a', '.mcp.json', '.gitmodules'];
  const writes = [...names, 'postern.yaml', 'other'].map((name) => [name, `install -D /dev/null ${name}`]);
  const { stdout, stderr } = await sh(attempts(Object.fromEntries(writes)), [], { cwd });
  expect(stdout, stderr).toBe('other\n');
  expect(readdirSync(cwd)).toEqual(['other']);
});

function policyScene(script) {
  const userHome = put(realpathSync(temporaryFolder()), { 'app/.mcp.json': '{}', 'app/build/.mcp.json': '{}' });
  vi.stubEnv('HOME', userHome);
  const [cwd, stateFolder] = [join(userHome, 'app'), join(userHome, 'state')];
  const sh = (text) => execFileSync('sh', ['-ec', text], { cwd });
  sh(script);
  const project = { folder: cwd };
  const denyRead = [join(cwd, 'sub/.idea/secret')];
  const { baseline, watched } = filePolicy({ project, cwd, userHome, stateFolder, allowWrite: [], denyRead });
  const tools = process.env.PATH;
  const leftovers = { run: 'lost', stateFolder, tools, baseline, watched: watched.map(stateOf), configs: [] };
  return { userHome, cwd, stateFolder, project, sh, leftovers };
}

test("a submodule's config and hooks are guarded, whatever its folder is called", () => {
  const { cwd, leftovers } = policyScene('git init -q; git init -q --bare .git/modules/deps/a');
  for (const name of ['config', 'hooks'])
    expect(leftovers.baseline.guarded).toContain(join(cwd, '.git/modules/deps/a', name));
});

test('clearing up follows no link out of the project', () => {
  const { userHome, sh, leftovers } = policyScene(
    'mkdir sub shared ../far ../far/.vscode; ln -s ../shared sub/.vscode',
  );
  sh('rm -r sub; ln -s ../far sub');
  expect(clearUp(leftovers)).toEqual([expect.stringContaining('sub has become a link')]);
  expect(readdirSync(join(userHome, 'far'))).toEqual(['.vscode']);
});

test('a folder whose name is not UTF-8 is searched too', () => {
  const { cwd, sh, leftovers } = policyScene(':');
  sh(`odd=$(printf 'a\\377'); git init -q "$odd"; git -C "$odd" config core.pager mine; mkdir a\uFFFD`);
  clearUp(leftovers);
  expect(String(sh('cat */.git/config'))).not.toContain('mine');
  expect(String(sh('cat */.git/config.from-sandbox-*'))).toContain('mine');
  expect(readdirSync(cwd)).toContain('a\uFFFD');
});

test.each([
  ['ln -s ../outside sub/.claude', ['sub/.claude']],
  ['mkdir sub/a; echo x > sub/a/settings.json; ln -s a sub/.claude', ['sub/.claude']],
  ['cp .mcp.json sub', []],
  ['cp .mcp.json sub; ln sub/.mcp.json other', ['sub/.mcp.json']],
  ['git init -q ../far; echo "gitdir: ../../far/.git" > sub/.git', ['sub/.git']],
  ['git init -q --bare node_modules/a; git -C node_modules/a config include.path b', ['node_modules/a/config']],
  ['git init -q sub; git -C sub config core.worktree ../../..', ['sub/.git/config']],
  ['git init -q --separate-git-dir store sub; git config -f store/config core.worktree ../sub', []],
  ['git init -q sub; echo "[" >> sub/.git/config', ['sub/.git/config']],
  ['git init -q sub; git -C sub config core.pager a; rm sub/.git/HEAD', ['sub/.git/config']],
  ['echo x > build/.mcp.json', ['build/.mcp.json']],
  ['echo "ask: true" > sub/postern.yaml', []],
  // A hidden file keeps its path, and the owner is told.
  ['mkdir sub/.idea; echo x > sub/.idea/secret; echo x > sub/.idea/a', [], 1],
])('after a run that lost power did `%s`, the next sets aside %j', (script, expected, notes = expected.length) => {
  const { cwd, stateFolder, project, sh, leftovers } = policyScene(':');
  remember(leftovers);
  sh(`mkdir sub; ${script}`);
  expect(clearUpLostRuns(stateFolder, project)).toEqual([]);

  const record = join(stateFolder, 'runs/lost.left');
  writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record, 'utf8')), pid: 2 ** 30 }));
  expect(clearUpLostRuns(stateFolder, project)).toHaveLength(notes);
  expect(setAside(cwd)).toEqual(expected);
  expect(existsSync(record)).toBe(false);
});

const settings = (values) => new Map(Object.entries(values).flatMap(([key, one]) => (one ? [[key, [one]]] : [])));

test.each([
  ['remote.b.url', 'git@example.com:a/b.git', true],
  ['remote.b.url', 'ssh://git@example.com/b', true],
  ['branch.main.remote', 'origin', true],
  ...['ext::sh', './folder', 'folder', '/a:b', 'file:///a', 'other://a', '-o:a'].map((url) => [
    'remote.b.url',
    url,
    false,
  ]),
  ['branch.main.remote', 'folder', false],
  ['remote.origin.url', undefined, false],
  ['remote.origin.url', 'https://example.com/b', false],
  ['remote.origin.pushurl', 'https://example.com/b', false],
  ['remote.b.url', 'ssh://a`id`b/c', false],
  ['remote.b.url', 'https://a%0ab@example.com/c', false],
  ['remote.b.fetch', '+refs/heads/*:refs/remotes/b/*', false],
  ['remote.origin.fetch', '+refs/pull/*:refs/remotes/origin/pr/*', true],
  ['remote.origin.fetch', '+refs/heads/*:refs/remotes/other/*', false],
  ['remote.origin.fetch', '+refs/heads/*:refs/tags/*', false],
  ['remote.origin.promisor', 'true', false],
  ['core.filemode', 'false', true],
  ['core.filemode', 'maybe', false],
  ['core.logallrefupdates', 'false', false],
  ['push.default', 'matching', false],
  ['user.email', 'a\u001b[2J', false],
  ['user.email', 'a'.repeat(1024), false],
  ['remote.origin.fetch', '+refs/heads/*:refs/heads/*', false],
  ...['remote.origin.uploadpack', 'core.fsmonitor', 'core.bare', 'include.path', 'submodule.a.update'].map((key) => [
    key,
    'a',
    false,
  ]),
  ['user.name', 'Changed by both', false],
])('git keeps %s = %s: %s', (key, value, isKept) => {
  const before = { 'remote.origin.url': '/srv/a.git', 'user.name': 'First' };
  const sides = [before, { ...before, [key]: value }, { ...before, 'user.name': 'Owner' }].map(settings);
  const { kept, refused } = sortChanges(...sides);
  expect([[...kept.keys()], refused]).toEqual(isKept ? [[key], []] : [[], [key]]);
});
