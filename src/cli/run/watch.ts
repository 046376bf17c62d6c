/** Undoes, once the command has ended, what the sandbox could not prevent. */
import { randomBytes } from 'node:crypto';
import { chmodSync, constants, existsSync, lstatSync, readlinkSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beside } from './paths.ts';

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

/** Gives it a name that no program looks for, and returns that. `bytes` is its name where that is not UTF-8. */
export function setAside(path: string, bytes?: Buffer): string {
  return beside(path, (name) => {
    // The sandbox may have made the folder read-only, and the name as long as a name can be.
    const { mode } = statSync('.');
    if (!(mode & constants.S_IWUSR)) chmodSync('.', mode | constants.S_IWUSR);
    const aside = asideName([...name].slice(0, 50).join(''));
    renameSync(bytes ?? name, aside);
    return join(dirname(path), aside);
  });
}

/** Says so if the path had changed. Nothing is deleted, and a folder that was removed stays so. */
export function putBack({ path, state }: PathState): string[] {
  const now = stateOf(path).state;
  if (state === true || now === state || !existsSync(dirname(path))) return [];
  const kept = now === false ? '' : `; the other is ${setAside(path)}`;
  if (typeof state === 'string') beside(path, (name) => symlinkSync(state, name));
  return [`${path} changed during the run, and decides what runs outside. It is back as it was${kept}.`];
}

/** Changes when the file is replaced. None while it is missing. */
export function identityOf(path: string): string | undefined {
  const stats = existsSync(path) ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
  // A file that is replaced twice often gets its first number back.
  return stats && `${stats.ino} ${stats.birthtimeMs}`;
}

/** A file that is replaced from outside is open until the launcher has guarded it again. The result says which were. */
export function watchMounts(paths: readonly string[]): () => string[] {
  const before = paths.map((path) => ({ path, was: identityOf(path) }));
  return () =>
    before
      .filter(({ path, was }) => existsSync(path) && identityOf(path) !== was)
      .map(({ path }) => `${path} was replaced from outside during the run, which lifted its guard. Check it.`);
}
