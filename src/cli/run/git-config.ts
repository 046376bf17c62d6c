/**
 * Git saves its config by renaming a new file over it, which no guard allows. But it follows a link first.
 * So the sandbox sees a link to a copy, and the copy's harmless changes are carried back when the run ends.
 */
import { execFileSync } from 'node:child_process';
import {
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { type GitSettings, harmlessSettings, sortChanges } from './git-keys.ts';
import { beside, real } from './paths.ts';
import { pathIn } from './project.ts';
import { asideName } from './watch.ts';

const LARGEST = 1024 * 1024;

export interface ConfigCopy {
  /** The repository's own. */
  path: string;
  /** The sandbox can write only this one. */
  copy: string;
  link: string;
  original: string;
}

/** The sandbox may have left anything there, so this neither follows a link nor waits for a pipe. */
function readPlain(file: string): Buffer {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile() || stats.size > LARGEST) throw new Error(`${file} is not a plain file of up to 1 MiB.`);
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Whether a folder that `config` names, with no link on the way, has that repository for its `.git`. */
function leadsBackTo(config: string): (tree: string) => boolean {
  return (tree) => {
    const folder = resolve(dirname(config), tree);
    const isPlain = tree === relative(dirname(config), real(folder));
    return isPlain && pathIn(join(folder, '.git')) === dirname(config);
  };
}

function describeChange([key, values]: [string, string[]]): string {
  return values.length === 0 ? `removed ${key}` : `set ${key} to ${values.map((one) => JSON.stringify(one)).join(' ')}`;
}

/** The copies go in `writable`, the rest in `folder`. */
export function copyConfigs(paths: readonly string[], folder: string, writable: string): ConfigCopy[] {
  mkdirSync(writable);
  return paths.map((path, index) => {
    const name = `git-config-${index}`;
    const made = { path, copy: join(writable, name), link: join(folder, `${name}.link`), original: join(folder, name) };
    const content = readFileSync(path);
    for (const file of [made.copy, made.original]) writeFileSync(file, content, { mode: 0o600 });
    symlinkSync(made.copy, made.link);
    return made;
  });
}

/** Reads and writes with git itself, outside any repository, in a folder that no sandbox sees. */
export class GitConfigs {
  constructor(
    private readonly tools: string,
    private readonly privateFolder: string,
  ) {}

  isHarmless(file: string): boolean {
    const all = this.parse(readPlain(file));
    return harmlessSettings(all, leadsBackTo(file)).size === all.size;
  }

  /** Makes `to` from the harmless settings in `from`. False if git cannot read those. */
  keepHarmless(from: string, to: string): boolean {
    try {
      const harmless = harmlessSettings(this.parse(readPlain(from)), leadsBackTo(to));
      const text = this.edited(Buffer.alloc(0), harmless);
      beside(to, (name) => writeFileSync(name, text, { flag: 'wx' }));
      return true;
    } catch {
      return false;
    }
  }

  /** Returns what the owner should know. */
  carryBack({ path, copy, original }: ConfigCopy): string[] {
    const notes: string[] = [];
    let inside: Buffer | undefined;
    let problem: string;
    try {
      inside = readPlain(copy);
      if (inside.equals(readFileSync(original))) return [];
      const { kept, refused } = this.merge(path, this.parse(readFileSync(original)), this.parse(inside));
      if (kept.size > 0) notes.push(`In ${path}, the run ${[...kept].map(describeChange).join(', ')}.`);
      if (refused.length === 0) return notes;
      problem = `${refused.join(', ')}: it takes only harmless changes to what you have left alone`;
    } catch (error) {
      problem = `its settings (${(error as Error).message.split('\n')[0]})`;
    }
    const aside = asideName(path);
    if (inside) writeFileSync(aside, inside, { flag: 'wx', mode: 0o600 });
    const where = inside ? ` The sandbox's version is ${aside}.` : '';
    return [...notes, `${path} did not take the run's change to ${problem}.${where}`];
  }

  private merge(path: string, before: GitSettings, inside: GitSettings): ReturnType<typeof sortChanges> {
    const lock = `${path}.lock`;
    writeFileSync(lock, '', { flag: 'wx' });
    try {
      const outside = readPlain(path);
      const changes = sortChanges(before, inside, this.parse(outside));
      if (changes.kept.size === 0) return changes;
      const text = this.edited(outside, changes.kept);
      // In place, since a new file would lift the guard of a run that goes on.
      const descriptor = openSync(path, constants.O_WRONLY | constants.O_TRUNC | constants.O_NOFOLLOW);
      writeFileSync(descriptor, text);
      closeSync(descriptor);
      return changes;
    } finally {
      rmSync(lock, { force: true });
    }
  }

  private git(file: string, args: readonly string[], input?: Buffer): string {
    const options = { cwd: '/', env: { PATH: this.tools }, input, stdio: 'pipe', encoding: 'utf8' } as const;
    return execFileSync('git', ['config', '--no-includes', '--file', file, ...args], options);
  }

  private parse(content: Buffer): GitSettings {
    const settings: GitSettings = new Map();
    for (const entry of this.git('-', ['--null', '--list'], content).split('\0').filter(Boolean)) {
      const [key = '', ...lines] = entry.split('\n');
      settings.set(key, [...(settings.get(key) ?? []), lines.length > 0 ? lines.join('\n') : 'true']);
    }
    return settings;
  }

  /** A key with no values is removed. */
  private edited(content: Buffer, changes: GitSettings): Buffer {
    const folder = mkdtempSync(join(this.privateFolder, 'git-'));
    const file = join(folder, 'config');
    try {
      writeFileSync(file, content);
      for (const [key, values] of changes) {
        if (values.length === 0) this.git(file, ['--unset-all', key]);
        for (const [index, value] of values.entries())
          this.git(file, [index === 0 ? '--replace-all' : '--add', '--', key, value]);
      }
      return readFileSync(file);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}
