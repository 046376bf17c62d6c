/** Finds, at any depth of a project, what decides which programs run outside. It follows no link. */
import { type Dirent, existsSync, lstatSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { garbledNames, isPresent, isWithin, real } from './paths.ts';
import type { Project } from './project.ts';

/** Packages ship their authors' settings, and nobody starts a client there. Git does enter a repository there. */
const PACKAGES = new Set(['node_modules', 'site-packages']);
/** Folders that tools delete and make again, which a mount inside would prevent. */
const BUILT = new Set([...PACKAGES, ...'build .build _build deps dist target .terraform .venv venv'.split(' ')]);
const IN_REPOSITORY = new Map<string, Kind>([
  ['config', 'config'],
  ['config.worktree', 'config'],
  ['hooks', 'hooks'],
  ['commondir', 'pointer'],
]);

type Kind = 'settings' | 'config' | 'hooks' | 'pointer';

export interface Finding {
  path: string;
  kind: Kind;
  /** The end of the path that makes it one. */
  name: string;
  built: boolean;
}

export interface Survey {
  findings: Finding[];
  /** Git's own folders. */
  repositories: { path: string; built: boolean }[];
  /** The user's own folders that could not be listed: locked, too deep, or with a name that is not UTF-8. */
  unreadable: string[];
}

export interface Scope {
  project: Project;
  /** Of settings, relative to any folder: one step or two. */
  names: readonly string[];
  hidden: readonly string[];
}

interface Place {
  built: boolean;
  gitOnly: boolean;
  /** There a folder is named after a submodule or a worktree, and no tool makes it again. */
  inRepository: boolean;
}

function isAnothers(folder: string): boolean {
  try {
    return lstatSync(folder).uid !== process.getuid?.();
  } catch {
    return false;
  }
}

export function survey({ project, names, hidden }: Scope): Survey {
  const found: Survey = { findings: [], repositories: [], unreadable: [] };
  const byFirstStep = new Map<string, string[]>();
  for (const name of new Set(names)) {
    const [first = name] = name.split('/');
    byFirstStep.set(first, [...(byFirstStep.get(first) ?? []), name]);
  }

  function settingsAt(folder: string, entry: Dirent): string[] {
    const wanted = byFirstStep.get(entry.name.toLowerCase()) ?? [];
    const path = join(folder, entry.name);
    // A link that leads nowhere yet, or out of the project, may come to hold any of them.
    const isLoose = (): boolean => !existsSync(path) || !isWithin(real(path), project.folder);
    if (wanted.length > 0 && entry.isSymbolicLink() && isLoose()) return [entry.name];
    return wanted.filter((name) => isPresent(join(folder, name)));
  }

  function walk(folder: string, { built, gitOnly, inRepository }: Place): void {
    if (hidden.includes(folder)) return;
    const add = (kind: Kind, name: string): unknown =>
      found.findings.push({ path: join(folder, name), kind, name, built });
    try {
      // With the dot, this fails too for a folder that can be listed but not entered.
      const entries = readdirSync(`${folder}/.`, { withFileTypes: true });
      const has = (name: string): boolean => entries.some((entry) => entry.name.toLowerCase() === name);
      // As git itself tells one, whatever it is called, or as `git init` would complete one.
      const isRepository =
        basename(folder) === '.git' || (has('head') && (has('commondir') || (has('objects') && has('refs'))));
      if (isRepository) {
        found.repositories.push({ path: folder, built });
        for (const [name, kind] of IN_REPOSITORY) if (has(name)) add(kind, name);
      }
      for (const entry of entries) {
        if (entry.name.toLowerCase() === '.git' && !entry.isDirectory()) add('pointer', entry.name);
        if (!gitOnly) for (const name of settingsAt(folder, entry)) add('settings', name);
        if (!entry.isDirectory()) continue;
        const path = join(folder, entry.name);
        if (garbledNames(folder, entry.name).length > 0) found.unreadable.push(path);
        else
          walk(path, {
            built: built || (BUILT.has(entry.name) && !inRepository),
            gitOnly: gitOnly || PACKAGES.has(entry.name),
            inRepository: inRepository || isRepository,
          });
      }
    } catch (error) {
      // A build that goes on may have removed it.
      const isGone = (error as NodeJS.ErrnoException).code === 'ENOENT' && !isPresent(folder);
      if (!isGone && !isAnothers(folder)) found.unreadable.push(folder);
    }
  }

  const top = { built: false, gitOnly: false, inRepository: false };
  walk(project.folder, top);
  if (project.git && !isWithin(project.git, project.folder)) walk(project.git, { ...top, gitOnly: true });
  return found;
}
