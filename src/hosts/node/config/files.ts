/** Where the two files are, and how to read one that an agent may have made. */
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  type Stats,
  statSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ConfigError } from './document.ts';

export type Scope = 'user' | 'project';

export const PROJECT_FILE = 'postern.yaml';
/** A project's file is parsed on the gateway's only thread, so it stays small. */
const MAX_BYTES: Record<Scope, number> = { user: 1024 * 1024, project: 16 * 1024 };

export interface Found {
  scope: Scope;
  file: string;
  stats: Stats;
}

function unreadable(file: string, error: unknown): ConfigError {
  if (error instanceof ConfigError) return error;
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENOENT') return new ConfigError(file, 'It is a link to nothing. Restore what it led to, or remove it.');
  return new ConfigError(file, `It cannot be read (${code}). Check its permissions, and those of its folder.`);
}

export function userFile(home: string): string {
  return join(home, 'config.yaml');
}

/** The user's file may be a link, as into a folder of dotfiles. A project's link could lead to any file of theirs. */
export function find(scope: Scope, file: string): Found | undefined {
  try {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    return stats && { scope, file, stats: scope === 'user' && stats.isSymbolicLink() ? statSync(file) : stats };
  } catch (error) {
    throw unreadable(file, error);
  }
}

function* upwardsFrom(start: string): Generator<string> {
  let folder = resolve(start);
  for (; folder !== dirname(folder); folder = dirname(folder)) yield folder;
  yield folder;
}

/** The project that a command belongs to: the nearest repository, or else the folder itself. */
export function projectOf(folder: string): string {
  return [...upwardsFrom(folder)].find((above) => existsSync(join(above, '.git'))) ?? resolve(folder);
}

/** An empty file counts as none. */
function fileIn(folder: string): Found | undefined {
  const found = find('project', join(folder, PROJECT_FILE));
  return found?.stats.isFile() && found.stats.size === 0 ? undefined : found;
}

/** From this folder upwards, the nearest first. They all narrow, so an agent cannot hide one behind another. */
export function findProjectFiles(folder: string): Found[] {
  return [...upwardsFrom(folder)].flatMap((above) => fileIn(above) ?? []);
}

/** The folder to bind a key to, for a command that runs in `folder`: the nearest with a file or a repository. */
export function narrowingFolder(folder: string): string {
  return [...upwardsFrom(folder)].find((above) => fileIn(above) || existsSync(join(above, '.git'))) ?? resolve(folder);
}

function requirePlain({ scope, file }: Found, stats: Stats): void {
  if (!stats.isFile() || (scope === 'project' && stats.nlink > 1))
    throw new ConfigError(file, 'It is a link, a folder or a special file. Replace it with a plain file.');
  if (stats.size > MAX_BYTES[scope])
    throw new ConfigError(file, `It is larger than ${MAX_BYTES[scope] / 1024} KiB. Shorten it.`);
}

export function readText(found: Found): string {
  requirePlain(found, found.stats);
  // It may have been swapped since, so what is opened is checked again, and opening neither waits nor follows.
  const flags = constants.O_RDONLY | constants.O_NONBLOCK | (found.scope === 'project' ? constants.O_NOFOLLOW : 0);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(found.file, flags);
    const stats = fstatSync(descriptor);
    requirePlain(found, stats);
    const bytes = Buffer.alloc(stats.size);
    const length = readSync(descriptor, bytes);
    // Windows PowerShell saves UTF-16.
    return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(
      bytes.subarray(0, length),
    );
  } catch (error) {
    throw unreadable(found.file, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
