import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import { temporaryFolder } from '../../testing/kit.ts';
import { createProgram } from '../program/program.ts';
import { agentClients, CLIENT_NAMES, foundClients } from './clients.ts';
import { denyRules, OWNER_COMMANDS } from './deny-rules.ts';
import { addEntry, removeEntry } from './entry.ts';
import { json } from './json.ts';
import { mcpServersOf } from './servers.ts';
import { planEdits, readSettings } from './settings-file.ts';
import { addSkill, refreshSkill, removeSkill, skillNotes } from './skill.ts';
import { lastingPath } from './wiring.ts';

const LAUNCH = { node: '/bin/node', script: '/my "apps"\\postern.js', agent: 'helper', home: '/state' };
const take = (steps) => steps.map((step) => step.make() ?? step.path);
const read = (file) => readFileSync(file, 'utf8');

function put(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

function setUp(name) {
  const home = temporaryFolder();
  const client = agentClients({ HOME: home }).find((one) => one.name === name);
  return {
    home,
    client,
    add: (launch = LAUNCH) => take(planEdits([addEntry(client, launch), ...denyRules(client, '/state', 'add')])),
    remove: () => take(planEdits([removeEntry(client), ...denyRules(client, '/state', 'remove')])),
  };
}

const SERVERS = `{
  // Mine.
  "mcpServers": {
    /* first */
    "other": { "command": "x", "args": ["é"] } // last
  },
  "big": 12345678901234567890
}
`;
const PERMISSIONS = '{\n\t"permissions": {\n\t\t"deny": [\n\t\t\t"Read(.env)", // secrets\n\t\t]\n\t}\n}';
const OPENCODE = `{
    "mcp": { "other": { "type": "local", "command": ["x"] } },
    "permission": {
        "bash": { "*": "ask" } // careful
    },
}
`;
const TOML = `# Mine.
model = "a"
notes = """
[mcp_servers.postern]
"""

[mcp_servers.other] # first
command = 'x'
# last
`;
const SAMPLES = {
  claude: { mcpFile: SERVERS, rulesFile: PERMISSIONS },
  codex: { mcpFile: TOML },
  cursor: { mcpFile: SERVERS, rulesFile: PERMISSIONS },
  opencode: { mcpFile: OPENCODE },
  pi: { mcpFile: SERVERS },
};
const SAVED_AS = {
  'as they are': (text) => text,
  'on Windows': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  'with no last line end': (text) => text.trimEnd(),
};

test.each(CLIENT_NAMES.flatMap((name) => Object.keys(SAVED_AS).map((way) => [name, way])))(
  "%s's files, saved %s, gain the entry once and come back byte for byte",
  (name, way) => {
    const { home, client, add, remove } = setUp(name);
    const files = Object.entries(SAMPLES[name]).map(([kind, text]) => [client[kind], SAVED_AS[way](text)]);
    for (const [file, text] of files) put(file, text);
    expect(add()).toContain(client.mcpFile);
    const { servers, problems } = mcpServersOf(client, home);
    expect([problems, servers.map((server) => server.name)]).toEqual([[], ['other', 'postern']]);
    expect(servers[1].command.slice(0, 5)).toEqual([LAUNCH.node, LAUNCH.script, 'mcp', '--agent', 'helper']);
    expect(servers[1].env).toMatchObject({ POSTERN_HOME: '/state' });
    if (way === 'on Windows') for (const [file] of files) expect(read(file)).toMatch(/^\uFEFF([^\n]*\r\n)*[^\n]*$/);
    expect(add()).toEqual([]);
    remove();
    for (const [file, text] of files) expect(read(file)).toBe(text);
    expect(remove()).toEqual([]);
  },
);

test('a key that is added to any JSON and removed again leaves its values and comments', () => {
  const gap = fc.constantFrom('', ' ', '\n  ', ' // note, }\n', '/* note */');
  const object = fc
    .tuple(fc.array(fc.tuple(gap, fc.jsonValue({ maxDepth: 1 }), gap), { maxLength: 3 }), fc.boolean(), gap)
    .map(([pairs, hasComma, end]) => {
      const body = pairs.map(([before, value, after], n) => `${before}"k${n}":${JSON.stringify(value)}${after}`);
      return `{${body.join(',')}${hasComma && body.length > 0 ? ',' : ''}${end}}`;
    });
  const notes = (text) => text.match(/(\/\/|\/\*) note/g) ?? [];
  fc.assert(
    fc.property(object, fc.constantFrom('new', 'k0', 'k1'), (text, key) => {
      const [added, { [key]: _gone, ...rest }] = [json.set(text, [key], ['x']), json.parse(text)];
      expect(json.parse(added)).toEqual({ ...rest, [key]: ['x'] });
      expect(json.parse(json.remove(added, [key]))).toEqual(rest);
      expect(notes(json.remove(added, [key]))).toEqual(notes(text));
    }),
    { seed: 7, numRuns: 500 },
  );
});

test("deny rules are in each client's own syntax", () => {
  const rulesOf = (name, before) => {
    const { client, add } = setUp(name);
    if (before) put(client.rulesFile, before);
    add();
    return readSettings(client.rulesFile);
  };
  expect(rulesOf('claude').permissions.deny).toEqual(
    expect.arrayContaining(['Bash(postern approve *)', 'Bash(npx postern *)', 'Read(//state/**)', 'Edit(//state/**)']),
  );
  expect(rulesOf('cursor')).toMatchObject({
    version: 1,
    permissions: { allow: [], deny: expect.arrayContaining(['Shell(postern:approve*)', 'Read(/state/**)']) },
  });
  expect(JSON.stringify(rulesOf('opencode', '{"permission": "ask"}').permission)).toMatch(
    /^{"\*":"ask","bash":{.*"postern approve \*":"deny".*},"external_directory":{"\/state\/\*":"deny"}}$/,
  );
  expect(rulesOf('opencode', '{"permission": {"bash": "ask"}}').permission.bash['*']).toBe('ask');
});

test('every command is denied, but for those that open nothing to an agent', () => {
  const open = ['__complete', 'completion', 'doctor', 'key', 'kit', 'mcp', 'status'];
  const names = createProgram().commands.map((command) => command.name());
  expect([...OWNER_COMMANDS, ...open].sort()).toEqual(names.sort());
});

test("an update keeps what the user added to the entry, also after Codex has rewritten the entry's tables", () => {
  const { client, add } = setUp('codex');
  const entry = 'command = "old"\nargs = [\n "old.js", "mcp", "--agent", "a"\n]\nenabled = false # for now';
  put(
    client.mcpFile,
    `[mcp_servers.postern]\n${entry}\n\n[mcp_servers.postern.env]\nMINE = "1"\n\n# Next.\n[tui]\nx = 1\n`,
  );
  add();
  expect(readSettings(client.mcpFile)).toMatchObject({
    mcp_servers: { postern: { command: LAUNCH.node, enabled: false, env: { MINE: '1', POSTERN_HOME: '/state' } } },
    tui: { x: 1 },
  });
  expect(read(client.mcpFile)).toMatch(/# for now.*# Next\./s);
});

test.each([
  ['claude', 'rulesFile', '{\n  "a": 1\n  "b": 2\n}', 'line 3: comma expected'],
  ['claude', 'rulesFile', '{"permissions": {"deny": "all"}}', '"permissions.deny" must be a list'],
  ['claude', 'mcpFile', '{"mcpServers": {}, "mcpServers": {}}', '"mcpServers" is there twice'],
  ['cursor', 'mcpFile', '[]', 'it must hold one JSON object'],
  ['cursor', 'mcpFile', '{"mcpServers": []}', '"mcpServers" must be an object'],
  ['pi', 'mcpFile', '{"mcpServers": {"postern": {"url": "http://x"}}}', 'it has a server named "postern"'],
  ['pi', 'mcpFile', Buffer.from('\uFEFF{}', 'utf16le'), 'The encoded data was not valid for encoding utf-8'],
  ['codex', 'mcpFile', 'a = 1\nb = gpt\n', 'line 2'],
  ['codex', 'mcpFile', 'mcp_servers = { x = { command = "x" } }', 'line 1: write "mcp_servers" as a [table]'],
])("%s's %s is named, and no file changes, when it holds %s", (name, kind, content, problem) => {
  const { client, add } = setUp(name);
  put(client[kind], content);
  expect(add).toThrow(`${client[kind]}: ${problem}`);
  expect(readFileSync(client[kind])).toEqual(Buffer.from(content));
  expect([client.mcpFile, client.rulesFile ?? ''].filter(existsSync)).toEqual([client[kind]]);
});

test('a linked file stays linked and keeps its mode, and a new one is private', () => {
  const { home, client, add } = setUp('claude');
  const real = join(home, 'dotfiles/claude.json');
  put(real, '{}');
  chmodSync(real, 0o664);
  symlinkSync('dotfiles/claude.json', client.mcpFile);
  add();
  expect(readlinkSync(client.mcpFile)).toBe('dotfiles/claude.json');
  expect(readSettings(real).mcpServers.postern.type).toBe('stdio');
  expect([real, client.rulesFile].map((file) => statSync(file).mode & 0o777)).toEqual([0o664, 0o600]);
});

test("the skill is linked from a checkout and copied from a package, and one of the user's is left alone", () => {
  const { home, client } = setUp('pi');
  const [path, packaged] = [join(client.skillsFolder, 'postern'), join(home, 'package')];
  cpSync(join(PACKAGE_ROOT, 'skill'), join(packaged, 'skill'), { recursive: true });
  take(addSkill(client, PACKAGE_ROOT));
  expect(readlinkSync(path)).toBe(join(PACKAGE_ROOT, 'skill'));
  expect(addSkill(client, PACKAGE_ROOT)).toEqual([]);
  take(addSkill(client, packaged));
  expect(lstatSync(path).isDirectory()).toBe(true);
  expect(read(join(path, 'SKILL.md'))).toBe(read(join(PACKAGE_ROOT, 'skill/SKILL.md')));
  expect(addSkill(client, packaged)).toEqual([]);
  take(removeSkill(client, packaged));
  expect(existsSync(path)).toBe(false);

  put(join(path, 'SKILL.md'), 'Mine.');
  expect(() => addSkill(client, packaged)).toThrow(`${path} is a skill of your own`);
  expect(removeSkill(client, packaged)).toEqual([]);
  expect(read(join(path, 'SKILL.md'))).toBe('Mine.');
});

test('an edited copy of the skill outlasts install and uninstall', () => {
  const { home, client } = setUp('pi');
  const [file, packaged] = [join(client.skillsFolder, 'postern/SKILL.md'), join(home, 'package')];
  put(join(packaged, 'skill/SKILL.md'), 'name: postern\nOurs.');
  take(addSkill(client, packaged));
  put(file, 'name: postern\nEdited.');
  take([addSkill(client, packaged), addSkill(client, PACKAGE_ROOT), removeSkill(client, packaged)].flat());
  expect(read(file)).toBe('name: postern\nEdited.');
  expect(skillNotes(client, packaged)).toEqual([expect.stringContaining('edited')]);
});

test('a copy that 0.1.0 made, with no date of ours, follows later updates', () => {
  const { home, client } = setUp('pi');
  const [file, packaged] = [join(client.skillsFolder, 'postern/SKILL.md'), join(home, 'package')];
  put(file, 'name: postern\nFirst.');
  for (const text of ['name: postern\nFirst.', 'name: postern\nSecond.']) {
    put(join(packaged, 'skill/SKILL.md'), text);
    refreshSkill(client, packaged);
    expect(read(file)).toBe(text);
  }
});

test('a session updates a skill that an earlier version copied, unless a person has edited it', async () => {
  const home = temporaryFolder();
  const [claude, codex] = agentClients({ HOME: home });
  const skillOf = ({ skillsFolder }) => join(skillsFolder, 'postern/SKILL.md');
  put(join(home, 'earlier/skill/SKILL.md'), 'name: postern\nOld.');
  for (const client of [claude, codex]) take(addSkill(client, join(home, 'earlier')));
  put(skillOf(codex), 'name: postern\nEdited.');
  const env = { HOME: home, POSTERN_HOME: join(home, 'state') };
  execFileSync(process.execPath, [join(PACKAGE_ROOT, 'dist/postern.js'), 'mcp', '--agent', 'claude'], {
    env,
    input: '',
  });
  expect(read(skillOf(claude))).toBe(read(join(PACKAGE_ROOT, 'skill/SKILL.md')));
  expect(read(skillOf(codex))).toBe('name: postern\nEdited.');
});

test.for([
  ['Cellar/node@22/22.1.0_1', 'opt/node@22'],
  ['snap/node/9012', 'snap/node/current'],
])('a Node in %s is named by the link that outlasts an upgrade', ([version, link]) => {
  const root = temporaryFolder();
  const node = join(root, version, 'bin/node');
  put(node, '');
  expect(lastingPath(node)).toBe(node);
  mkdirSync(dirname(join(root, link)), { recursive: true });
  symlinkSync(join(root, version), join(root, link));
  expect(lastingPath(node)).toBe(join(root, link, 'bin/node'));
});

test('clients are found by their folder or their program, wherever their variables point', () => {
  const home = temporaryFolder();
  put(join(home, 'bin/codex'), '');
  put(join(home, 'c/settings.json'), '{}');
  put(join(home, 'x/opencode/opencode.jsonc'), '{}');
  const env = { HOME: home, PATH: `${home}/bin`, CLAUDE_CONFIG_DIR: `${home}/c`, XDG_CONFIG_HOME: `${home}/x` };
  expect(foundClients(env).map(({ name }) => name)).toEqual(['claude', 'codex', 'opencode']);
  const moved = agentClients({ ...env, CODEX_HOME: `${home}/o`, PI_CODING_AGENT_DIR: `${home}/p` });
  expect(moved.map(({ mcpFile }) => mcpFile.slice(home.length + 1))).toEqual([
    'c/.claude.json',
    'o/config.toml',
    '.cursor/mcp.json',
    'x/opencode/opencode.jsonc',
    'p/mcp.json',
  ]);
  expect(moved[2].rulesFile).toBe(`${home}/x/cursor/cli-config.json`);
});

test("a client's servers include the project's, and a broken file hides no other", () => {
  const { home, client } = setUp('claude');
  const project = join(home, 'project');
  const local = { notion: { command: 'npx', args: ['x'], env: { NOTION_TOKEN: 'ntn_1' } } };
  put(client.mcpFile, JSON.stringify({ projects: { [project]: { mcpServers: local } } }));
  put(join(project, '.mcp.json'), '{');
  expect(mcpServersOf(client, project)).toMatchObject({
    servers: [{ name: 'notion', command: ['npx', 'x'], env: { NOTION_TOKEN: 'ntn_1' } }],
    problems: [expect.stringContaining('.mcp.json: line 1')],
  });
});

test('a link that was left where a draft might go is not written through, and no draft stays', () => {
  const { home, client, add } = setUp('claude');
  const planted = join(home, 'planted');
  put(planted, 'mine');
  put(client.rulesFile, '{}');
  symlinkSync(planted, `${client.rulesFile}.${process.pid}.new`);
  add();
  expect([read(planted), lstatSync(client.rulesFile).isFile()]).toEqual(['mine', true]);
  expect(readdirSync(client.folder)).toHaveLength(2);
});

test("a link to nothing stops the install whole, and a project's FIFO is not waited for", () => {
  const { home, client, add } = setUp('claude');
  mkdirSync(client.folder);
  symlinkSync(join(home, 'unmounted/settings.json'), client.rulesFile);
  expect(add).toThrow('a link to nothing');
  expect(existsSync(client.mcpFile)).toBe(false);
  execFileSync('mkfifo', [join(home, '.mcp.json')]);
  expect(mcpServersOf(client, home).problems).toEqual([expect.stringContaining('not a plain file')]);
});
