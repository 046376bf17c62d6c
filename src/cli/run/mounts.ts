/**
 * The policy for files, as arguments for bubblewrap. The library's own would take `[id]` in a path for a pattern,
 * put placeholders of its own in the project, and not fit the guards of a large one on its command line.
 */
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { FilePolicy } from './files.ts';
import { isWithin, lineage } from './paths.ts';

function outside(paths: readonly string[], covering: readonly string[]): string[] {
  const covers = new Set(covering);
  return [...new Set(paths)].filter((path) => !lineage(dirname(path)).some((above) => covers.has(above)));
}

export function mountArguments({ writable, guarded, hidden, scratch, code }: FilePolicy): string[] {
  const isWritable = (path: string): boolean => writable.some((folder) => isWithin(path, folder));
  // Where the sandbox could unlock a folder on the way, a path that cannot be looked at stops the run.
  const exists = (path: string): boolean =>
    isWritable(path) ? statSync(path, { throwIfNoEntry: false }) !== undefined : existsSync(path);
  const unseen = [...hidden, ...scratch].filter(exists);
  const readOnly = outside(guarded.filter(existsSync), [...guarded, ...unseen]);
  const masked = outside(unseen, unseen);
  // A folder that is a mount point cannot be renamed, even under another mount, where it does not split the project.
  const pinned = new Set([...readOnly, ...masked].flatMap((path) => lineage(dirname(path)).filter(isWritable)));
  const bind = (flag: string, paths: readonly string[]): string[] => paths.flatMap((path) => [flag, path, path]);
  return [
    ...bind('--ro-bind', [...pinned].sort()),
    ...bind('--bind', writable),
    ...bind('--ro-bind', readOnly),
    ...masked.flatMap((path) => (statSync(path).isDirectory() ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path])),
    ...bind(
      '--ro-bind',
      code.filter((path) => scratch.some((folder) => isWithin(path, folder))),
    ),
  ];
}
