/** Linux cannot refuse a file by its name, so settings that appear during a run are set aside when it ends. */
import { chmodSync, constants, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PROJECT_FILE } from '../../hosts/node/config/files.ts';
import type { GitConfigs } from './git-config.ts';
import { beside, garbledNames, isPresent, isWithin, landing, real } from './paths.ts';
import { pathIn } from './project.ts';
import { type Finding, type Scope, type Survey, survey } from './survey.ts';
import { setAside, stateOf } from './watch.ts';

/** The project as the run found it. */
export interface Baseline extends Scope {
  /** Read-only inside, so a change there is the owner's. */
  guarded: string[];
  known: Known[];
  unreadable: string[];
}

interface Known extends Finding {
  leadsTo: string;
  /** For one that is not guarded. */
  stamp?: string;
}

/** In a subfolder. The first only narrows, and git trusts the second no more than a stranger's. */
const MAY_APPEAR = new Set([PROJECT_FILE, '.gitmodules']);
/** How many locked folders, one inside the other, are opened. One below those is set aside whole. */
const DEEPEST_LOCK = 5;

/** Changes with any write at or below `path`. No program can set these numbers. */
function stampOf(path: string): string {
  const stats = lstatSync(path);
  const below = stats.isDirectory() ? readdirSync(path).map((name) => stampOf(join(path, name))) : [];
  return [stats.ino, stats.ctimeMs, ...below].join(' ');
}

export function asKnown(finding: Finding, isGuarded: boolean): Known {
  const known = { ...finding, leadsTo: landing(finding.path) };
  try {
    return isGuarded ? known : { ...known, stamp: stampOf(known.leadsTo) };
  } catch {
    return { ...known, stamp: 'unreadable' };
  }
}

/** A later run would guard only one of its names. */
function hasOtherName(path: string): boolean {
  const stats = lstatSync(path);
  return stats.isFile() && stats.nlink > 1;
}

/** Lets the survey into a folder that git could enter and it could not. Returns what the owner should know. */
function unlock(folder: string): string[] {
  try {
    const garbled = garbledNames(dirname(folder), basename(folder));
    if (garbled.length > 0)
      return garbled.map((bytes) => `A new folder's name was not UTF-8. It is now ${setAside(folder, bytes)}.`);
    beside(folder, (name) => {
      const stats = lstatSync(name);
      if (stats.isDirectory()) chmodSync(name, stats.mode | constants.S_IRUSR | constants.S_IXUSR);
    });
  } catch {
    // It stays among the locked.
  }
  return [];
}

function surveyUnlocked(baseline: Baseline, rounds: number): Survey & { locked: string[]; notes: string[] } {
  const found = survey(baseline);
  const locked = [...new Set(found.unreadable)].filter((path) => !baseline.unreadable.includes(path));
  if (locked.length === 0 || rounds === 0) return { ...found, locked, notes: [] };
  const notes = locked.flatMap(unlock);
  const next = surveyUnlocked(baseline, rounds - 1);
  return { ...next, notes: [...notes, ...next.notes] };
}

export function sweep(baseline: Baseline, configs: GitConfigs, isPlaceholder: (file: string) => boolean): string[] {
  const { project, hidden, guarded, known } = baseline;
  const { findings, repositories, unreadable, locked, notes } = surveyUnlocked(baseline, DEEPEST_LOCK);
  const isGuarded = (path: string): boolean => guarded.some((folder) => isWithin(path, folder));

  /** Whether each file at or below `path` is also in one of the `originals`, as in a new worktree. */
  function isCopy(path: string, originals: readonly string[]): boolean {
    const isSameLink = (one: string): boolean => stateOf(one).state === readlinkSync(path);
    if (lstatSync(path).isSymbolicLink() && !originals.some(isSameLink)) return false;
    if (!isWithin(real(path), project.folder) || hasOtherName(real(path))) return false;
    const stats = statSync(path);
    if (stats.isDirectory()) {
      const inside = (name: string): string[] => originals.map((one) => join(one, name)).filter(isPresent);
      return readdirSync(path).every((name) => isCopy(join(path, name), inside(name)));
    }
    const isSame = (one: string): boolean =>
      statSync(one).size === stats.size && readFileSync(one).equals(readFileSync(path));
    return stats.isFile() && (isPlaceholder(path) || originals.some(isSame));
  }

  function isHarmless({ path, kind, name }: Finding): boolean {
    const before = known.find((one) => one.path === path);
    if (isGuarded(path) || MAY_APPEAR.has(name)) return true;
    if (before?.leadsTo === landing(path) && (!before.stamp || before.stamp === stampOf(before.leadsTo))) return true;
    if (hasOtherName(path)) return false;
    if (kind === 'config') return configs.isHarmless(path);
    if (kind === 'hooks')
      return lstatSync(path).isDirectory() && readdirSync(path).every((hook) => hook.endsWith('.sample'));
    if (kind === 'pointer') {
      const target = statSync(path).isDirectory() ? real(path) : pathIn(path);
      return repositories.some((repository) => repository.path === target);
    }
    const originals = known.filter((one) => one.name === name && !one.stamp).map((one) => one.path);
    return isCopy(path, originals);
  }

  function isSuspect(finding: Finding): boolean {
    try {
      return !isHarmless(finding);
    } catch {
      return isPresent(finding.path);
    }
  }

  function disarm({ path, kind }: Pick<Finding, 'path' | 'kind'>): string {
    // Behind a link such as `.claude`, the file is not this folder's to rename.
    const own = real(dirname(path)) === dirname(path) ? path : dirname(path);
    try {
      if (!beside(own, isPresent)) return '';
      // Under another name, the next run would neither hide nor guard what it holds.
      if ([...hidden, ...guarded].some((one) => isWithin(one, own))) throw new Error('it holds a protected path');
      const aside = setAside(own);
      const rest = kind === 'config' && configs.keepHarmless(aside, path) ? ' Its harmless settings stay.' : '';
      return `${own} was written during the run, and can run programs outside. It is now ${basename(aside)}: read it, and rename it back to use it.${rest}`;
    } catch (error) {
      return `${own} was written during the run, can run programs outside, and could not be set aside (${(error as Error).message}). Check it.`;
    }
  }

  const whole = locked.filter((path) => path !== project.folder).map((path) => ({ path, kind: 'settings' as const }));
  const suspects = [...findings.filter(isSuspect), ...whole].sort((a, b) => b.path.length - a.path.length);
  const unsearched = unreadable.map((folder) => `${folder} could not be searched for settings and hooks. Check it.`);
  return [...notes, ...suspects.map(disarm).filter(Boolean), ...unsearched];
}
