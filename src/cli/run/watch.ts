/** Undoes, once the command has ended, what the sandbox could not prevent. */
import { randomBytes } from 'node:crypto';
import { existsSync, lstatSync, readlinkSync, renameSync, symlinkSync } from 'node:fs';

export interface PathState {
  path: string;
  /** A link's target; otherwise whether anything is there. */
  state: string | boolean;
}

export function stateOf(path: string): PathState {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return { path, state: stats?.isSymbolicLink() ? readlinkSync(path) : stats !== undefined };
}

export function asideName(path: string): string {
  return `${path}.from-sandbox-${randomBytes(3).toString('hex')}`;
}

/** Gives it a name that no program looks for, and returns that. */
export function setAside(path: string): string {
  const aside = asideName(path);
  renameSync(path, aside);
  return aside;
}

/** Says so if the path had changed. Nothing is deleted. */
export function putBack({ path, state }: PathState): string[] {
  const now = stateOf(path).state;
  if (state === true || now === state) return [];
  const kept = now === false ? '' : `; the other is ${setAside(path)}`;
  if (typeof state === 'string') symlinkSync(state, path);
  return [`${path} changed during the run, and decides what runs outside. It is back as it was${kept}.`];
}

/** A file that is replaced from outside is open until the launcher has guarded it again. The result says which were. */
export function watchMounts(paths: readonly string[]): () => string[] {
  const identity = (path: string): string | undefined => {
    const stats = existsSync(path) ? lstatSync(path) : undefined;
    // A file that is replaced twice often gets its first number back.
    return stats && `${stats.ino} ${stats.birthtimeMs}`;
  };
  const before = paths.map((path) => ({ path, was: identity(path) }));
  return () =>
    before
      .filter(({ path, was }) => existsSync(path) && identity(path) !== was)
      .map(({ path }) => `${path} was replaced from outside during the run, which lifted its guard. Check it.`);
}
