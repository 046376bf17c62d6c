import { realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { matchesDomainPatternWithPort } from '@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js';
import { canonicalizeHost } from '@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js';
import { createResolvedAddressGuard } from '@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js';
import { afterEach, expect, test, vi } from 'vitest';
import { Config } from '../../hosts/node/config/config.ts';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import { temporaryFolder } from '../../testing/kit.ts';
import { put } from '../../testing/sandbox.ts';
import { filePolicy } from './files.ts';
import { deniedHosts } from './hosts.ts';
import { isPublic, networkPolicy } from './network.ts';
import { agentNameFor, findProject } from './project.ts';

afterEach(() => void vi.unstubAllEnvs());

const network = networkPolicy({
  url: 'http://127.0.0.1:7341',
  reviewUrl: 'http://127.0.0.1:7342',
  allowHosts: ['192.168.1.5', '10.0.0.7:5432', '127.0.0.1:7342'],
  denyHosts: deniedHosts(new Config({ home: '/no/such/folder' }).values()),
});

/** The library's steps, in its order, with its own functions. Nothing is looked up or sent. */
function reaches(host, port, resolved = '93.184.216.34') {
  const listed = (list) => list.some((entry) => matchesDomainPatternWithPort(canonicalizeHost(host), port, entry));
  if (listed(network.deniedDomains)) return false;
  if (!listed(network.allowedDomains) && !isPublic(network, host, port)) return false;
  return createResolvedAddressGuard(network).permits(host, resolved, port);
}

test.each([
  ['example.com', 443],
  ['notnotion.com', 443],
  ['93.184.216.34', 22],
  ['2606:2800:220:1::1', 443],
  ['127.0.0.1', 7341],
  ['192.168.1.5', 80],
  ['10.0.0.7', 5432],
  ['db.internal', 5432, '10.0.0.7'],
])('the sandbox reaches %s:%i', (...target) => expect(reaches(...target)).toBe(true));

test.each([
  ...['api.notion.com', 'API.Notion.com.', 'mcp.notion.com', 'notion.so', 'a.notion.site', 'api.linear.app'].map(
    (host) => [host, 443],
  ),
  ...['127.0.0.1', '127.1', '2130706433', '0x7f.1', '0.0.0.0', '::1', '[::1]', '::', '::ffff:127.0.0.1'].map((host) => [
    host,
    80,
  ]),
  ...['10.0.0.7', '172.16.0.1', '192.168.1.6', '100.64.0.1', '169.254.169.254', 'fe80::1', 'fd00::1'].map((host) => [
    host,
    80,
  ]),
  ...['127.0.0.1', '::1', '10.1.2.3', '169.254.169.254', '64:ff9b::a00:1'].map((address) => [
    'example.com',
    80,
    address,
  ]),
  ['localhost', 80, '127.0.0.1'],
  ['app.localhost.', 80, '127.0.0.1'],
  ['127.0.0.1', 7342],
])('the sandbox does not reach %s:%i', (...target) => expect(reaches(...target)).toBe(false));

function wishes(folder) {
  const userHome = realpathSync(temporaryFolder());
  vi.stubEnv('HOME', userHome);
  for (const name of ['CACHE', 'CONFIG', 'DATA', 'STATE']) vi.stubEnv(`XDG_${name}_HOME`, '');
  const project = { folder: folder ?? put(join(userHome, 'app'), { a: '' }) };
  return { project, cwd: project.folder, userHome, stateFolder: join(userHome, 'state'), allowWrite: [], denyRead: [] };
}

test("Postern's own code and libraries are read-only, also inside the project", () => {
  const { guarded } = filePolicy(wishes(PACKAGE_ROOT));
  expect(guarded).toEqual(
    expect.arrayContaining(['dist', 'node_modules'].map((name) => realpathSync(join(PACKAGE_ROOT, name)))),
  );
  expect(guarded).not.toContain(join(PACKAGE_ROOT, 'src'));
});

test('a link or a .git file from an earlier run opens nothing', () => {
  const wanted = wishes();
  const { userHome, project } = wanted;
  put(userHome, { '.claude/a': '', '.cache/a': '', 'other/.git/worktrees/w/gitdir': '/elsewhere/.git', 'state/a': '' });
  const elsewhere = realpathSync(temporaryFolder());
  symlinkSync(elsewhere, join(userHome, '.cache/claude-cli-nodejs'));
  expect(filePolicy(wanted).writable).toContain(project.folder);
  expect(filePolicy(wanted).writable).not.toContain(elsewhere);

  put(project.folder, { '.git': `gitdir: ${userHome}/other/.git/worktrees/w` });
  expect(findProject(project.folder, userHome)).toEqual({ folder: project.folder, git: undefined });

  symlinkSync(wanted.stateFolder, join(project.folder, 'state'));
  expect(() => filePolicy({ ...wanted, stateFolder: join(project.folder, 'state') })).toThrow(
    'a link that the sandbox could change',
  );
});

test('a project that is hidden is refused', () => {
  const wanted = wishes();
  const at = (folder) => () => filePolicy({ ...wanted, project: { folder }, cwd: folder });
  expect(at(wanted.stateFolder)).toThrow('must not see');
});

test('namesakes are different agents', () => expect(agentNameFor('/a/app')).not.toBe(agentNameFor('/b/app')));

test('a repository of dotfiles in the home folder is not the project', () => {
  const { userHome, project } = wishes();
  put(userHome, { '.git/HEAD': '' });
  expect(findProject(project.folder, userHome)).toEqual(project);
  expect(() => findProject(dirname(userHome), userHome)).toThrow("Change to a project's folder");
});

test.each(['/a/owner', '/a/.hidden', '/a/--', '/a/日本語 app', `/a/${'x'.repeat(200)}`])(
  '%s gives a valid name',
  (folder) => {
    expect(agentNameFor(folder)).toMatch(/^[\p{L}\p{N}][\p{L}\p{N}-]{7,63}$/u);
  },
);
