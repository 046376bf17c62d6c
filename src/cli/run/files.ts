/** What the sandbox may read and write. This only looks; nothing is made here. */
import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { REMOTES } from '../../connectors/remotes.ts';
import { findProjectFiles } from '../../hosts/node/config/files.ts';
import { ntnFolder } from '../../hosts/node/ntn.ts';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import { agentClients, foundClients } from '../install/clients.ts';
import { cacheFolder, packageCaches } from './caches.ts';
import { entriesOf, isWithin, landing, lineage, pathFolders, programsNamed, real } from './paths.ts';
import type { Project } from './project.ts';
import { canGuard, inProject, PATTERN, settingsNames } from './project-files.ts';
import { survey } from './survey.ts';
import { asKnown, type Baseline } from './sweep.ts';

/** What shells and git hooks keep in the cache folder, and run from there. */
const RUN_FROM_CACHE = /zsh|zcomp|p10k|bash|fish|starship|oh-my|gitstatus|direnv|pre-commit/;
const SCRIPT = /\.(sh|py|[cm]?js|ts)$/;
/** Code that a client writes for itself, which its sessions outside would run too. */
const CLIENT_SCRATCH = new Map([
  ['claude', ['shell-snapshots', 'session-env', 'backups']],
  ['codex', ['shell_snapshots', 'tmp', '.tmp', 'app-server-daemon']],
]);

export interface FileWishes {
  project: Project;
  cwd: string;
  userHome: string;
  stateFolder: string;
  allowWrite: readonly string[];
  denyRead: readonly string[];
}

export interface FilePolicy {
  writable: string[];
  hidden: string[];
  /** Read-only inside a writable folder, whether they exist or not. */
  guarded: string[];
  /** Empty at the start, and gone at the end. */
  scratch: string[];
  /** Postern's own code, which stays readable wherever it is. */
  code: string[];
  /** What runs later outside and cannot be made read-only: links, and files whose mere presence has an effect. */
  watched: string[];
  /** The guarded files that are a repository's config. */
  gitConfigs: string[];
  baseline: Baseline;
}

function ownCode(): string[] {
  const own = ['dist', 'migrations', 'skill', 'package.json'].map((name) => join(PACKAGE_ROOT, name));
  const libraries = lineage(PACKAGE_ROOT).map((folder) => join(folder, 'node_modules'));
  return [...own, ...libraries, process.execPath].filter(existsSync);
}

/** The logins and programs of the services' own commands. One in `node_modules/.bin` is a project's, and stays. */
function hostCommands(userHome: string): string[] {
  const config = [
    process.env.XDG_CONFIG_HOME,
    join(userHome, '.config'),
    join(userHome, 'Library/Application Support'),
  ];
  const logins = config.flatMap((folder) => (folder ? [...REMOTES.keys()].map((name) => join(folder, name)) : []));
  const folders = pathFolders().filter((folder) => !folder.endsWith('/node_modules/.bin'));
  const names = ['ntn', ...[...REMOTES.values()].flatMap(({ cli }) => cli?.program ?? [])];
  // A version manager's shims are all links to the manager itself.
  const programs = names.flatMap((name) => programsNamed(name, folders).filter((file) => real(file).includes(name)));
  return [...logins, ...programs, ntnFolder(process.env), join(userHome, '.notion')].map((path) => resolve(path));
}

/** One inside another is dropped before links are followed, since an earlier run could have made it a link. */
function outermost(paths: readonly string[]): string[] {
  const roots: string[] = [];
  const depth = (path: string): number => lineage(real(dirname(path))).length;
  for (const path of [...paths].sort((a, b) => depth(a) - depth(b))) {
    const inside = lineage(dirname(path)).some((above) => roots.some((root) => isWithin(real(above), root)));
    if (!inside) roots.push(real(path));
  }
  return [...new Set(roots)];
}

function linksTo(path: string): string[] {
  return lineage(path)
    .filter((step) => existsSync(dirname(step)) && lstatSync(real(dirname(step))).isDirectory())
    .filter((step) => lstatSync(step, { throwIfNoEntry: false })?.isSymbolicLink())
    .map((link) => join(real(dirname(link)), link.slice(dirname(link).length)));
}

export function filePolicy({ project, cwd, userHome, stateFolder, allowWrite, denyRead }: FileWishes): FilePolicy {
  const clients = foundClients();
  const state = clients.flatMap((client) => client.state);
  const writable = outermost([project.folder, project.git ?? [], packageCaches(userHome), state, allowWrite].flat());
  const isWritable = (path: string): boolean => writable.some((folder) => isWithin(path, folder));
  // With POSTERN_HOME set, the usual folder may still hold another gateway's token or a login.
  const usual = envPaths('postern', { suffix: '' }).data;
  const hidden = [stateFolder, usual, ...hostCommands(userHome), ...denyRead].map(real);

  const buried = hidden.find((folder) => isWithin(project.folder, folder));
  if (buried) throw new Error(`This folder is inside ${buried}, which the sandbox must not see. Change to another.`);
  const [exposed] = linksTo(stateFolder).filter(isWritable);
  if (exposed)
    throw new Error(
      `POSTERN_HOME goes through ${exposed}, a link that the sandbox could change. Set it to ${real(stateFolder)}.`,
    );

  const code = ownCode();
  const scope = { project, names: settingsNames(), hidden };
  const found = survey(scope);
  const runsLater = [
    ...inProject(project, cwd, found),
    ...findProjectFiles(cwd).map(({ file }) => file),
    ...agentClients().flatMap((client) => client.runsLater),
    ...state.flatMap((folder) => entriesOf(folder, SCRIPT)),
    // Codex installs its own program here.
    ...clients.flatMap(({ name, folder }) => (name === 'codex' ? join(folder, 'packages') : [])),
    ...entriesOf(cacheFolder(userHome), RUN_FROM_CACHE),
    ...pathFolders().filter((folder) => existsSync(folder) && !isWithin(real(folder), project.folder)),
    ...code,
  ];
  const scratch = [
    join(userHome, '.npm/_npx'),
    ...clients.flatMap(({ name, folder }) => CLIENT_SCRATCH.get(name)?.map((entry) => join(folder, entry)) ?? []),
  ];
  const mustNotAppear = [
    // Claude Code prefers this file, from its early days, to ~/.claude.json.
    ...clients.flatMap(({ name, folder }) => (name === 'claude' ? join(real(folder), '.config.json') : [])),
    ...(project.git ? ['commondir', 'config.worktree'].map((name) => join(project.git ?? '', name)) : []),
  ];
  const landings = [...runsLater, ...mustNotAppear.filter(existsSync)].map((path) => landing(path));
  const guarded = [...new Set(landings)].filter(isWritable);
  const known = found.findings.map((one) => asKnown(one, canGuard(one)));
  const isSeen = (path: string): boolean => ![...hidden, ...guarded].some((one) => isWithin(dirname(path), one));
  const gitConfigs = found.findings
    .filter(({ name, path }) => name === 'config' && guarded.includes(path) && !hidden.includes(path) && isSeen(path))
    .map(({ path }) => path)
    .filter((path) => lstatSync(path).isFile());
  const policy = {
    writable: writable.filter((folder) => !hidden.some((secret) => isWithin(folder, secret))),
    hidden: [...new Set(hidden)],
    guarded,
    scratch: process.platform === 'linux' ? scratch.map(real).filter(isWritable) : [],
    code: code.map(real),
    watched: [...new Set([...runsLater.flatMap(linksTo), ...mustNotAppear])].filter(isWritable),
    gitConfigs,
    baseline: { ...scope, guarded, known, unreadable: found.unreadable },
  };
  const pattern = [...policy.writable, ...policy.hidden, ...guarded].find((path) => PATTERN.test(path));
  if (pattern && process.platform !== 'linux')
    throw new Error(`The sandbox cannot name ${pattern}. Rename it without *, ? and square brackets.`);
  return policy;
}
