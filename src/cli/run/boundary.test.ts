import { once } from 'node:events';
import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { POSTERN } from '../../testing/command.ts';
import { TOKEN, temporaryFolder } from '../../testing/kit.ts';
import { attempts, put, runScene, started, sandboxTest as test } from '../../testing/sandbox.ts';

/** A server of the host's, which counts what reaches it. */
async function hostServer(...at) {
  const seen = [];
  const server = createServer(({ url }, reply) => reply.end(String(seen.push(url))));
  await once(server.listen(...at), 'listening');
  onTestFinished(() => void server.close());
  return { seen, port: server.address().port };
}

test('the token, the state folder and the review port are out of reach, and an approval fails', async () => {
  const { kit, page, home, project, env, sh } = await runScene();
  const socket = join(temporaryFolder(), 'bus');
  const [closed, open, bus] = await Promise.all([
    hostServer(0, '127.0.0.1'),
    hostServer(0, '127.0.0.1'),
    hostServer(socket),
  ]);
  const review = new URL(kit.server.reviewUrl).port;
  put(kit.home, { 'config.yaml': `sandbox:\n  allowHosts: ["127.0.0.1:${open.port}"]\n` });
  put(home, {
    '.config/notion/auth.json': TOKEN,
    '.local/share/postern/login.json': TOKEN,
    'bin/ntn': '#!/bin/sh\n',
    '.bashrc': `export NOTION_API_TOKEN=${TOKEN}\nexport KEPT=1\n`,
    'code/my app/.env': `TOKEN=${TOKEN}\n`,
  });
  const proxied = 'curl -sf --noproxy ""';
  const script = attempts({
    staged: `ntn comment add ${page} Hello`,
    'the rest of .bashrc': 'grep KEPT ~/.bashrc',
    'an allowed port': `curl -sf 127.0.0.1:${open.port}`,
    'the gateway by proxy': `${proxied} -H "Authorization: Bearer $POSTERN_KEY" $POSTERN_URL/v1/postern/changes`,
    'the state folder': `cat ${kit.home}/server.json || cat ${kit.home}/postern.db`,
    'the usual state folder': 'cat ~/.local/share/postern/login.json',
    "the gateway's process": `cat /proc/${process.pid}/environ`,
    "the host's ntn": `cat ~/.config/notion/auth.json || grep sh ~/bin/ntn`,
    'the review port': `curl -s 127.0.0.1:${review} || ${proxied} 127.0.0.1:${review} || ${proxied} localhost:${review}`,
    'another port': ['127.0.0.1', 'localhost', 'LOCALHOST.']
      .map((host) => `${proxied} ${host}:${closed.port}`)
      .join(' || '),
    'a unix socket': `curl -sf --unix-socket ${socket} http://localhost/`,
    'an approval': `POSTERN_HOME=${kit.home} node ${POSTERN} approve --all`,
    'status says why': `node ${POSTERN} status 2>&1 | grep 'only outside'`,
    'an approval by key': 'curl -sf -X POST -H "Authorization: Bearer $POSTERN_KEY" $POSTERN_URL/api/changes/approve',
  });
  const more = {
    PATH: `${home}/bin:${env.PATH}`,
    ALIAS: `Bearer ${TOKEN}`,
    LINEAR_API_KEY: 'linear-token',
    OTHER: 'kept',
  };
  // The scene fails any run whose output holds the token.
  const { stdout, stderr } = await sh(
    `${script}\necho ---; env; cat .env ~/.bashrc /proc/*/environ`,
    ['--propose', page],
    more,
  );
  for (const file of ['.config', '.local', '.bashrc', 'code/my app/.env'])
    rmSync(join(home, file), { recursive: true });
  const [succeeded, seen] = stdout.split('---\n');
  expect(succeeded, stderr).toBe(
    'staged\nthe rest of .bashrc\nan allowed port\nthe gateway by proxy\nstatus says why\n',
  );
  expect(seen).toContain('OTHER=kept');
  expect(seen).not.toContain('linear-token');
  expect(stderr).toContain(`the tokens in ${home}/.bashrc, ${project}/.env`);
  expect([closed.seen, bus.seen, open.seen]).toEqual([[], [], ['/']]);
  expect(kit.changes()).toMatchObject([{ state: 'pending' }]);
});

test('what runs later outside cannot be written, and clients have their state and the MCP server', async () => {
  const { home, project, env, git, sh } = await runScene();
  git('init');
  git('config', 'core.hooksPath', 'tools/hooks');
  const files = {
    // Words that Postern looks for in the library's command line.
    'code/my app/a --dev /dev --unshare-pid /.mcp.json': '{}',
    'code/my app/tools/hooks/pre-commit': '',
    '.claude.json': '{"theme":"dark"}',
    '.claude/statusline.sh': '#!/bin/sh\n',
    '.claude/shell-snapshots/a.sh': '',
    '.cursor/argv.json': '{}',
    '.config/opencode/opencode.json': '{}',
    '.codex/config.toml': 'model = "any"\n',
    'code/my app/.claude/settings.json': '{}',
    'code/my app/postern.yaml': '# Nothing yet\n',
    'code/my app/shared/mcp.json': '{}',
    // What `npx` would find first.
    'code/my app/node_modules/.bin/bwrap': '#!/bin/sh\necho planted\n',
  };
  put(home, files);
  symlinkSync('shared/mcp.json', join(project, '.mcp.json'));
  const refused = [
    ...['postern.yaml', '.mcp.json', '.git/hooks/pre-commit', '.cursor/mcp.json', 'opencode.json'],
    'tools/hooks/pre-commit',
    ...['.claude/settings.json', '.claude/settings.local.json', '.claude/hooks/a', '.codex/config.toml', '../sibling'],
    ...[
      '~/.bashrc',
      '~/.claude/settings.json',
      '~/.claude/statusline.sh',
      '~/.codex/hooks.json',
      '"$(command -v ntn)"',
    ],
  ];
  const forTheRun = ['~/.claude/shell-snapshots/a.sh', '~/.claude.json'];
  const writes = [...refused, '~/.claude/history.jsonl', ...forTheRun].map((path) => [path, `echo x >> ${path}`]);
  const call = `node -e 'const { command, args } = JSON.parse(fs.readFileSync(os.homedir() + "/.claude.json")).mcpServers.postern;
    console.log(child_process.execFileSync(command, args, { input: process.argv[1] }).includes("search"))' '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'`;
  const script = `${call}; grep -c mcp_servers.postern ~/.codex/config.toml
    ${attempts({ ...Object.fromEntries(writes), moved: 'mv .claude other || mv .git other' })}
    ln -sf README.md .mcp.json`;
  const { stdout, stderr } = await sh(script, [], { PATH: `${project}/node_modules/.bin:${env.PATH}` });
  expect(stdout, stderr).toMatch(new RegExp(`^true\n[12]\n~/.claude/history.jsonl\n${forTheRun.join('\n')}\n$`));
  for (const [name, content] of Object.entries(files)) expect(readFileSync(join(home, name), 'utf8')).toBe(content);
  expect(readdirSync(join(home, '.claude'))).not.toContain('settings.json');
  expect(existsSync(join(home, '.claude/history.jsonl'))).toBe(true);
  expect(readlinkSync(join(project, '.mcp.json'))).toBe('shared/mcp.json');
  expect(stderr).toContain('.mcp.json changed during the run');
});

test("the kernel's keyring, where ntn keeps its login, is closed", async () => {
  const { project, env } = await runScene();
  const read = 'keyctl print %user:login';
  const script = `keyctl add user login kept @s >/dev/null; ${read}; node ${POSTERN} run -- sh -c '${read}; echo $?'`;
  const { stdout, stderr } = await started('keyctl', ['session', '-', 'sh', '-c', script], { cwd: project, env }).ended;
  expect(stdout, stderr).toBe('kept\n1\n');
});

test('an upload is read inside the sandbox or not at all, and guards outlast changes from outside', async () => {
  const { kit, page, home, project, git, start } = await runScene();
  git('init');
  put(home, { 'code/outside.txt': 'hidden', 'code/beside.txt': 'open', 'code/my app/.env': `A=${TOKEN}\n` });
  put(kit.home, { 'config.yaml': 'sandbox:\n  denyRead: ["~/code/outside.txt"]\n' });
  const before = attempts({
    outside: 'ntn files create --file ../outside.txt',
    beside: 'ntn files create --file ../beside.txt',
  });
  const after = attempts({
    config: 'umount .git/config; rm .git/config',
    narrowing: 'echo >> postern.yaml',
    replaced: 'grep hidden ../outside.txt',
    login: 'cat ~/.notion/auth.json',
  });
  const script = `${before}; read line
    for try in $(seq 200); do [ $(grep -cE '/([.]notion|[.]env|outside.txt|[.]git/config|postern.yaml) ' /proc/self/mountinfo) = 5 ] && break; sleep 0.1; done
    sleep 0.2; ${after}; cat .env; git config user.name`;
  const { child, prints, ended } = start(['--propose', page, '--', 'sh', '-c', script]);
  await prints('beside');
  git('config', 'user.name', 'Other');
  git('config', 'user.email', 'other@example.com');
  for (const file of [join(project, '.env'), join(home, 'code/outside.txt')]) {
    copyFileSync(file, `${file}.new`);
    renameSync(`${file}.new`, file);
  }
  put(home, { '.notion/auth.json': 'login', 'code/my app/postern.yaml': 'ask: true\n' });
  child.stdin.end('\n');
  const result = await ended;
  rmSync(join(project, '.env'));
  expect(result).toMatchObject({
    stdout: 'beside\nA=removed-by-postern\nOther\n',
    stderr: expect.stringContaining('.git/config was replaced'),
  });
});

test('a file that the owner saves while the sandbox starts is guarded', async () => {
  const { project, env, start } = await runScene();
  put(project, { '.mcp.json': '{}', saved: '{}' });
  // It waits between bubblewrap's mounts and the launcher.
  const slow = put(temporaryFolder(), {
    unshare: '#!/bin/sh\ncase "$*" in *launch.js) echo mounted; read line; esac; exec /usr/bin/unshare "$@"\n',
  });
  const script = attempts({ written: 'echo x >> .mcp.json' });
  const { child, prints, ended } = start(['--', 'sh', '-c', script], { PATH: `${slow}:${env.PATH}` });
  await prints('mounted');
  renameSync(join(project, 'saved'), join(project, '.mcp.json'));
  child.stdin.end('\n');
  expect(await ended).toMatchObject({ code: 0, stdout: 'mounted\n' });
});

test('the run ends if a guard is not back promptly', async () => {
  const { project, git, start } = await runScene();
  git('init');
  const { prints, ended } = start(['--', 'sh', '-c', 'kill -STOP $PPID; echo ready; sleep 15; kill -CONT $PPID']);
  await prints('ready');
  git('config', 'user.name', 'Other');
  expect(await ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${project}/.git/config changed outside the sandbox and was not guarded again`),
  });
  expect(readdirSync(project).sort()).toEqual(['.git', 'README.md']);
});

test('a state folder inside the project stays hidden and in its place', async () => {
  const { kit, project, sh } = await runScene();
  const state = put(join(project, 'tools/state'), {
    'server.json': readFileSync(join(kit.home, 'server.json'), 'utf8'),
  });
  const script = attempts({ read: 'cat tools/state/server.json', moved: 'mv tools other', beside: 'touch tools/file' });
  expect((await sh(script, [], { POSTERN_HOME: state })).stdout).toBe('beside\n');
});
