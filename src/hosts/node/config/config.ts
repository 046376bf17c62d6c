/**
 * The layers put together: flags, the environment, a project's files, the user's file and the defaults.
 * The gateway asks on every call. That costs a `stat` for each place where a file may be, and a file is parsed again
 * only when it has changed, so an edit holds from the very next request.
 */
import type { Stats } from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { Bound } from '../../../access/bounds.ts';
import { LEVELS } from '../../../access/grants.ts';
import { REMOTES } from '../../../connectors/remotes.ts';
import { ConfigError } from './document.ts';
import { type Found, find, findProjectFiles, readText, userFile } from './files.ts';
import { EMPTY, environmentLayer, fileLayer, type Keys, type Layer, type Setting } from './layers.ts';
import { keysFor, type Values } from './schema.ts';

export { ConfigError };

/** File times are coarse, so two writes this close together may leave the same one. */
const SETTLING = 2000;
export const HIDDEN = '(hidden)';
const PORTS = {
  port: { key: 'ports.agents', flag: '--port' },
  reviewPort: { key: 'ports.review', flag: '--review-port' },
};

export interface ConfigOptions {
  home: string;
  env?: NodeJS.ProcessEnv;
  flags?: Partial<Ports>;
  /** Those of a running gateway, in place of `env` and `flags`. */
  overrides?: Overrides;
}

/** What flags and variables say, by key. */
export type Overrides = Record<string, Setting>;

export interface Row extends Setting {
  key: string;
  description: string;
}

export interface Ports {
  port: number;
  reviewPort: number;
}

interface Reading {
  stats: Stats;
  settled: boolean;
  text: string;
  outcome: Layer | ConfigError;
}

function unchanged(before: Stats, now: Stats): boolean {
  return before.ino === now.ino && before.ctimeMs === now.ctimeMs && before.size === now.size;
}

export function orProblem<Value>(read: () => Value): Value | ConfigError {
  try {
    return read();
  } catch (error) {
    if (error instanceof ConfigError) return error;
    throw error;
  }
}

function boundOf({ settings }: Layer): Bound {
  return Object.fromEntries(
    [...LEVELS, 'ask'].flatMap((key) => (settings.has(key) ? [[key, settings.get(key)?.value]] : [])),
  );
}

function nested(rows: readonly Row[]): Values {
  const root: Record<string, unknown> = {};
  for (const { key, value } of rows) {
    const names = key.split('.');
    const last = names.pop() as string;
    let group = root;
    for (const name of names) {
      group[name] ??= {};
      group = group[name] as Record<string, unknown>;
    }
    group[last] = value;
  }
  return root as unknown as Values;
}

function flagged(flags: Partial<Ports>): [string, Setting][] {
  return Object.entries(PORTS).flatMap(([name, { key, flag }]): [string, Setting][] => {
    const value = flags[name as keyof Ports];
    return value === undefined ? [] : [[key, { value, source: 'flag', place: flag }]];
  });
}

export class Config {
  readonly keys: Keys;
  readonly userFile: string;
  private readonly overriding: ReadonlyMap<string, Setting>;
  private readonly readings = new LRUCache<string, Reading>({ max: 500 });
  private readonly merged = new LRUCache<string, { layers: Layer[]; values: Values }>({ max: 500 });

  /** Throws for a bad variable. A bad file throws only when it is asked for, since it can be mended meanwhile. */
  constructor({ home, env = process.env, flags = {}, overrides }: ConfigOptions) {
    this.keys = keysFor(REMOTES.keys());
    this.userFile = userFile(home);
    this.overriding = new Map(
      overrides ? Object.entries(overrides) : [...environmentLayer(this.keys, env).settings, ...flagged(flags)],
    );
  }

  /** Without their secrets. */
  overrides(): Overrides {
    return Object.fromEntries(
      [...this.overriding].map(([key, set]) => [key, this.keys.get(key)?.secret ? { ...set, value: HIDDEN } : set]),
    );
  }

  /** Every key, with where its value came from. One that several of a project's files set has a row for each. */
  list(project?: string): Row[] {
    return this.rows(this.userLayer(), this.projectLayers(project));
  }

  /** The same object for as long as no file changes. */
  values(project?: string): Values {
    const [user, narrowing] = [this.userLayer(), this.projectLayers(project)];
    const layers = [user, ...narrowing];
    const known = this.merged.get(project ?? '');
    if (known?.layers.length === layers.length && known.layers.every((layer, at) => layer === layers[at]))
      return known.values;
    const rows = this.rows(user, narrowing).filter(({ key }) => this.keys.get(key)?.files !== 'project');
    const bounds = narrowing.map(boundOf).filter((bound) => Object.keys(bound).length > 0);
    const values = { ...nested(rows), bounds };
    this.merged.set(project ?? '', { layers, values });
    return values;
  }

  /** Flags, then the user's file, then the `last` ones. A broken file must not keep the owner from reviewing. */
  ports(last?: Ports): Ports {
    const user = orProblem(() => this.userLayer());
    const choose = (name: keyof Ports): number => {
      const { key } = PORTS[name];
      const set = user instanceof ConfigError ? undefined : user.settings.get(key)?.value;
      // Agents keep the address that they were given, so a port that was picked once stays.
      const chosen = this.overriding.get(key)?.value ?? (set || last?.[name]) ?? set;
      return (chosen ?? this.keys.get(key)?.type.parse(undefined)) as number;
    };
    return { port: choose('port'), reviewPort: choose('reviewPort') };
  }

  /** All that a project's files take away, for a gateway that cannot read them. */
  narrowing(project: string): Bound[] {
    return this.projectLayers(project).map((layer) => ({
      ...boundOf(layer),
      off: [...REMOTES.keys()].filter((name) => layer.settings.get(`integrations.${name}.enabled`)?.value === false),
    }));
  }

  userLayer(): Layer {
    const found = find('user', this.userFile);
    return found ? this.layer(found) : EMPTY;
  }

  projectLayers(project: string | undefined): Layer[] {
    return project === undefined ? [] : findProjectFiles(project).map((found) => this.layer(found));
  }

  private rows(user: Layer, narrowing: readonly Layer[]): Row[] {
    return [...this.keys].flatMap(([key, { type, description }]) => {
      const narrowed = narrowing.flatMap(({ settings }) => settings.get(key) ?? []);
      const fallback: Setting = { value: type.parse(undefined), source: 'default' };
      // No key has both a variable and a place in a project's file.
      const sets = narrowed.length > 0 ? narrowed : [this.overriding.get(key) ?? user.settings.get(key) ?? fallback];
      return sets.map((set) => ({ key, ...set, description }));
    });
  }

  private layer(found: Found): Layer {
    const { scope, file, stats } = found;
    let reading = this.readings.get(file);
    if (!reading?.settled || !unchanged(reading.stats, stats)) {
      const settled = Math.abs(Date.now() - stats.ctimeMs) > SETTLING;
      const text = readText(found);
      const outcome =
        text === reading?.text ? reading.outcome : orProblem(() => fileLayer(this.keys, scope, file, text));
      reading = { stats, settled, text, outcome };
      this.readings.set(file, reading);
    }
    if (reading.outcome instanceof ConfigError) throw reading.outcome;
    return reading.outcome;
  }
}
