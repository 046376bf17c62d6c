/**
 * A mount ends when its file is replaced from outside, as editors and `git config` do, and a path that is
 * missing cannot have one. The launcher is root of the sandbox's mounts, so it puts them back.
 */
import { spawnSync } from 'node:child_process';
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readFileSync,
  realpathSync,
  statSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { Cover } from './protocol.ts';

/** For what no folder's watcher reports, such as a path whose folder is missing too. */
const INTERVAL = 100;
const O_PATH = 0o1000_0000;
const TRIES = 20;

function mountPoints(): Set<string> {
  const lines = readFileSync('/proc/self/mountinfo', 'utf8').split('\n');
  const character = (_: string, octal: string): string => String.fromCharCode(Number.parseInt(octal, 8));
  return new Set(lines.map((line) => (line.split(' ')[4] ?? '').replace(/\\([0-7]{3})/g, character)));
}

/** None while the path is missing or leads elsewhere. */
function mountArguments({ path, hidden, copy, link }: Cover): string[] | undefined {
  try {
    if (realpathSync(path) !== path) return undefined;
    if (hidden && statSync(path).isDirectory()) return ['-t', 'tmpfs', 'tmpfs', path];
  } catch {
    return undefined;
  }
  // By its name a link would be followed. By a descriptor, it is itself mounted.
  if (link) return ['--no-canonicalize', '--bind', '/proc/self/fd/3', path];
  const source = hidden ? '/dev/null' : copy;
  return source ? ['--bind', source, path] : ['-o', 'bind,ro,nosuid,nodev', path, path];
}

function mount(args: readonly string[], { link }: Cover): boolean {
  const descriptors = link ? [openSync(link, O_PATH | constants.O_NOFOLLOW)] : [];
  const { status } = spawnSync('mount', ['-n', ...args], { stdio: ['ignore', 'ignore', 'ignore', ...descriptors] });
  for (const descriptor of descriptors) closeSync(descriptor);
  return status === 0;
}

/** The sandbox can put a pipe in a file's place, which must not hold up the guards. */
function contentOf(file: string): string | undefined {
  try {
    const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      return fstatSync(descriptor).isFile() ? readFileSync(descriptor, 'latin1') : undefined;
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return undefined;
  }
}

/** Returns the check, which also runs by itself. */
export function keepCovered(covers: readonly Cover[], onFailure: (message: string) => void): () => void {
  const atStart = mountPoints();
  const all = new Set(covers.map(({ path }) => path));
  const isInsideOne = (path: string): boolean => path !== '/' && (all.has(dirname(path)) || isInsideOne(dirname(path)));
  // Any other that has no mount was replaced while the sandbox started.
  const kept = covers.filter(({ path }) => atStart.has(path) || !existsSync(path) || !isInsideOne(path));
  const copied = new Map<string, string | undefined>();
  let failures = 0;

  /** A copy follows the owner's changes until the sandbox makes one of its own. */
  function cover(one: Cover): boolean | undefined {
    const { path, link } = one;
    const args = mountArguments(one);
    if (!args) return undefined;
    const content = link && contentOf(path);
    if (!mount(args, one)) return false;
    if (link && content && contentOf(link) === (copied.get(link) ?? content)) {
      writeFileSync(link, content, 'latin1');
      copied.set(link, content);
    }
    return true;
  }

  function check(): void {
    const mounted = mountPoints();
    for (const one of kept) {
      const covered = mounted.has(one.path) ? undefined : cover(one);
      if (covered === undefined) continue;
      failures = covered ? 0 : failures + 1;
      // It may have been replaced again meanwhile. A mount that is half made would pass for a guard.
      if (failures === TRIES || (failures > 0 && mountPoints().has(one.path)))
        onFailure(`${one.path} changed outside the sandbox and could not be guarded again. Start a new run.`);
    }
  }

  // These are read-only so far, and stay so if this fails.
  for (const one of kept) if (one.link) cover(one);
  const paths = new Set(kept.map(({ path }) => path));
  for (const folder of new Set([...paths].map(dirname))) {
    try {
      watch(folder, (_, name) => paths.has(join(folder, name ?? '')) && check()).on('error', () => undefined);
    } catch {
      // The folder is missing, or the user's watchers are used up.
    }
  }
  check();
  setInterval(check, INTERVAL);
  return check;
}
