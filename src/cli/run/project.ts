/** The project that a run is for. An earlier run could write here, so nothing in it is taken on trust. */
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { projectOf } from '../../hosts/node/config/files.ts';
import { isWithin, lineage } from './paths.ts';

export interface Project {
  folder: string;
  /** The folder with the repository's objects, config and hooks. A worktree's is outside the project. */
  git?: string;
}

/** The folder that one of git's pointer files names. */
export function pathIn(file: string): string | undefined {
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const named = readFileSync(file, 'utf8').replace(/^gitdir: |[\r\n]+$/g, '');
  // As git reads it: `..` after a link is the parent of its target.
  const path = isAbsolute(named) ? named : `${dirname(file)}/${named}`;
  return existsSync(path) ? realpathSync.native(path) : undefined;
}

/** A `.git` file could name any folder, so it counts only for a worktree that points back, or for a submodule. */
function gitFolder(folder: string): string | undefined {
  const entry = join(folder, '.git');
  if (lstatSync(entry, { throwIfNoEntry: false })?.isDirectory()) return entry;
  const own = pathIn(entry);
  if (!own || isWithin(own, folder)) return undefined;
  if (basename(dirname(own)) === 'worktrees' && pathIn(join(own, 'gitdir')) === entry) return dirname(dirname(own));
  return lineage(folder).some((above) => isWithin(dirname(own), join(above, '.git/modules'))) ? own : undefined;
}

/** The repository around `cwd`, unless that is the home folder's own; otherwise `cwd`. */
export function findProject(cwd: string, userHome: string): Project {
  if (isWithin(userHome, cwd)) {
    throw new Error(
      `${cwd} holds your shell's and your programs' settings, so a sandbox that may write there is no sandbox. Change to a project's folder.`,
    );
  }
  const folder = projectOf(cwd);
  return isWithin(userHome, folder) ? { folder: cwd } : { folder, git: gitFolder(folder) };
}

/** Where a client that starts in `cwd` looks for a project's settings. */
export function foldersUpTo({ folder }: Project, cwd: string): string[] {
  return lineage(cwd).filter((above) => isWithin(above, folder));
}

/** The folder's name, and enough of its path's hash to tell it from a namesake. */
export function agentNameFor(folder: string): string {
  const words = basename(folder).match(/[\p{L}\p{N}]+/gu) ?? ['project'];
  const hash = createHash('sha256').update(folder).digest('hex').slice(0, 6);
  return `${[...words.join('-')].slice(0, 40).join('')}-${hash}`;
}
