import { isUtf8 } from 'node:buffer';
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve, sep } from 'node:path';

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** From the path itself up to the root. */
export function lineage(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...lineage(dirname(path))];
}

/** Without links, also where the end of the path does not exist. */
export function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));
}

/** True also of a link that leads nowhere. */
export function isPresent(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}

/** Where a write to `path` would land, also through a link that leads nowhere yet. */
export function landing(path: string, hops: number = 40): string {
  const link = lineage(real(path)).find((step) => isPresent(step) && !existsSync(step));
  if (!link || hops === 0) return real(path);
  return landing(resolve(dirname(link), readlinkSync(link)) + real(path).slice(link.length), hops - 1);
}

export function entriesOf(folder: string, pattern: RegExp = /./): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}

/** The entries that are not UTF-8, and that Node reads as `name`. A path with that name does not lead to them. */
export function garbledNames(folder: string, name: string): Buffer[] {
  if (!name.includes('\uFFFD')) return [];
  return readdirSync(folder, 'buffer').filter((bytes) => !isUtf8(bytes) && String(bytes) === name);
}

/**
 * Calls `act` with the last step of `path`, from inside its folder. A sandbox may have put a link on the way, and one
 * that still runs can do so at any moment, but that cannot move a process that is already there.
 */
export function beside<Result>(path: string, act: (name: string) => Result): Result {
  const [before, folder] = [process.cwd(), dirname(path)];
  process.chdir(folder);
  try {
    if (process.cwd() !== folder) throw new Error(`${folder} has become a link. Check it.`);
    return act(basename(path));
  } finally {
    try {
      process.chdir(before);
    } catch {
      process.chdir('/');
    }
  }
}

export function pathFolders(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export function programsNamed(name: string, folders: readonly string[]): string[] {
  return folders.map((folder) => join(folder, name)).filter(isProgram);
}
