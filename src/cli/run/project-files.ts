/** What in a project decides which programs run outside. */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { DANGEROUS_FILES, getDangerousDirectories } from '@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-utils.js';
import { PROJECT_FILE } from '../../hosts/node/config/files.ts';
import { agentClients, foundClients } from '../install/clients.ts';
import { entriesOf, isPresent } from './paths.ts';
import { foldersUpTo, type Project } from './project.ts';
import type { Survey } from './survey.ts';

/** Editors and the gateway act on these as soon as they appear, and many programs read Claude Code's and Codex's. */
const ALWAYS = [
  ...['.vscode', '.idea', '.mcp.json', '.agents/skills', PROJECT_FILE],
  ...['settings.json', 'settings.local.json', 'commands', 'agents', 'skills'].map((name) => `.claude/${name}`),
];
/** The library takes such a path for a pattern. Only macOS gets its rules from there. */
export const PATTERN = /[*?[\]]/;

/** What a repository's config names: a folder in place of its `hooks`, and more config. */
function namedByConfig(git: string, { folder, git: own }: Project): string[] {
  const file = join(git, 'config');
  const config = existsSync(file) && statSync(file).isFile() ? readFileSync(file, 'utf8') : '';
  const tree = git !== own && basename(git) === '.git' ? dirname(git) : folder;
  return [...config.matchAll(/^\s*(hooks)?path\s*=\s*"?([^"~#;\s][^"#;\n]*)/gim)]
    .map(([, hooks, path = '']) => resolve(hooks ? tree : git, path.trim()))
    .filter((path) => path !== tree && path !== folder);
}

export function settingsNames(): string[] {
  const ofClients = agentClients().flatMap(({ projectRunsLater }) => projectRunsLater);
  return [PROJECT_FILE, ...DANGEROUS_FILES, ...getDangerousDirectories(), ...ofClients];
}

/** What is guarded before it exists. On Linux each costs a placeholder, so it is what a program here could act on. */
function forestalled(project: Project, cwd: string): string[] {
  const names =
    process.platform === 'linux'
      ? [...ALWAYS, ...foundClients().flatMap(({ projectRunsLater }) => projectRunsLater)]
      : settingsNames();
  const inFolders = foldersUpTo(project, cwd).flatMap((folder) => names.map((name) => join(folder, name)));
  // It leads editors and `git fetch` into repositories that the sandbox makes.
  return [...inFolders, join(project.folder, '.gitmodules')];
}

export function canGuard({ path, built }: Survey['repositories'][number]): boolean {
  return !built && (process.platform === 'linux' || !PATTERN.test(path));
}

export function inProject(project: Project, cwd: string, { findings, repositories }: Survey): string[] {
  const { folder, git } = project;
  const gits = [...(git ? [git] : []), ...repositories.filter(canGuard).map(({ path }) => path)];
  const ofGit = gits.flatMap((one) =>
    // A worktree has the config and hooks of the repository that it points to.
    existsSync(join(one, 'commondir')) && one !== git
      ? entriesOf(one, /^gitdir$/)
      : [join(one, 'config'), join(one, 'hooks'), ...namedByConfig(one, project)],
  );
  return [
    ...findings.filter(canGuard).map(({ path }) => path),
    ...forestalled(project, cwd),
    ...foldersUpTo(project, cwd).flatMap((one) =>
      settingsNames()
        .map((name) => join(one, name))
        .filter(isPresent),
    ),
    ...entriesOf(folder, /^\.(husky|githooks)$/),
    ...(git ? [join(git, 'info')] : []),
    ...ofGit,
  ];
}
