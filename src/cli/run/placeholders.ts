/**
 * Linux can make only an existing path read-only, so a guarded path that is missing gets a harmless placeholder.
 * Removing one would lift the guard in every sandbox, so it stays until the last run that needs it has ended.
 * The records are in the state folder, so any run clears up after one that lost power.
 */
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { makePrivateFolder, writePrivateFile } from '../../hosts/node/home.ts';
import { isWithin, lineage } from './paths.ts';

const FILE = /^(\.(env|git\w+|\w+rc|\w*profile)|config|.+\.(jsonc?|toml|md|yaml))$/;
/** What a client takes for no settings, where that is not `{}`. */
const BLANK: [RegExp, object][] = [
  [/mcp\.json$/, { mcpServers: {} }],
  [/\.cursor\/hooks\.json$/, { version: 1, hooks: {} }],
  [/\.cursor\/cli\.json$/, { permissions: { allow: [], deny: [] } }],
  [/\/models\.json$/, { providers: {} }],
  [/\.jsonc?$/, {}],
];

interface Placeholder {
  path: string;
  /** A folder has none. */
  text?: string;
}

interface Run {
  pid: number;
  guarded: string[];
}

function blankText(path: string): string | undefined {
  if (!FILE.test(basename(path))) return undefined;
  const blank = BLANK.find(([pattern]) => pattern.test(path))?.[1];
  return blank ? `${JSON.stringify(blank)}\n` : '';
}

export function isAlive({ pid }: { pid: number }): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** One that the owner has filled meanwhile stays. */
function remove({ path, text }: Placeholder): void {
  try {
    if (text === undefined) rmdirSync(path);
    else if (readFileSync(path, 'utf8') === text) rmSync(path);
  } catch {
    // Filled, or gone already.
  }
}

export function records<Value>(folder: string, ending: string): [file: string, value: Value][] {
  const files = readdirSync(folder).filter((name) => name.endsWith(ending));
  return files.flatMap((name): [string, Value][] => {
    try {
      return [[join(folder, name), JSON.parse(readFileSync(join(folder, name), 'utf8'))]];
    } catch {
      // Another run has just removed it.
      return [];
    }
  });
}

export function runsFolder(stateFolder: string): string {
  return makePrivateFolder(join(stateFolder, 'runs'));
}

export class Placeholders {
  private readonly folder: string;
  private readonly own: string;

  constructor(stateFolder: string, run: string) {
    this.folder = runsFolder(stateFolder);
    this.own = join(this.folder, `${run}.run`);
  }

  /**
   * Makes the `files`, and returns the paths to make read-only.
   * Where a folder on the way to a guarded path is missing or is a file, that stands for all below it.
   */
  hold(guarded: readonly string[], files: readonly string[]): string[] {
    const wanted = [...guarded, ...files];
    writePrivateFile(this.own, JSON.stringify({ pid: process.pid, guarded: wanted }));
    const missing = (path: string): string[] =>
      lineage(path)
        .filter((step) => !existsSync(step))
        .reverse();
    const standIn = (path: string): string => {
      const [first = path] = missing(path);
      return statSync(dirname(first)).isDirectory() ? first : dirname(first);
    };
    const held = [...new Set([...guarded.map(standIn), ...files])];
    for (const path of new Set(held.flatMap(missing))) {
      const text = wanted.includes(path) ? blankText(path) : undefined;
      writePrivateFile(join(this.folder, `${randomUUID()}.made`), JSON.stringify({ path, text }));
      try {
        if (text === undefined) mkdirSync(path);
        else writeFileSync(path, text, { flag: 'wx' });
      } catch (error) {
        // Another run made it just now, a link leads nowhere, or a file is in the way.
        if (!['EEXIST', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
      }
    }
    return held;
  }

  /** Every run's. */
  paths(): string[] {
    return records<Placeholder>(this.folder, '.made').map(([, { path }]) => path);
  }

  /** Whether `file` is any run's placeholder, and still as it was made. */
  isBlank(file: string): boolean {
    return records<Placeholder>(this.folder, '.made').some(
      ([, { path, text }]) => path === file && readFileSync(file, 'utf8') === text,
    );
  }

  release(): void {
    rmSync(this.own, { force: true });
    const runs = records<Run>(this.folder, '.run');
    for (const [file, run] of runs) if (!isAlive(run)) rmSync(file, { force: true });
    const needed = runs.flatMap(([, run]) => (isAlive(run) ? run.guarded : []));
    const deepestFirst = records<Placeholder>(this.folder, '.made').sort(
      ([, a], [, b]) => b.path.length - a.path.length,
    );
    for (const [file, made] of deepestFirst) {
      if (needed.some((path) => isWithin(path, made.path))) continue;
      remove(made);
      rmSync(file, { force: true });
    }
  }
}
