/** What a run leaves on the disk. It is plain data, so that the warden can clear up after a run that was killed. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../../hosts/node/home.ts';
import { excludeFromRepository } from './git.ts';
import { type ConfigCopy, GitConfigs } from './git-config.ts';
import { isAlive, Placeholders, records, runsFolder } from './placeholders.ts';
import type { Project } from './project.ts';
import { type Baseline, sweep } from './sweep.ts';
import { type PathState, putBack } from './watch.ts';

export interface Leftovers {
  run: string;
  stateFolder: string;
  /** A PATH that no sandbox can write to. */
  tools: string;
  baseline: Baseline;
  watched: PathState[];
  configs: ConfigCopy[];
}

function recordOf({ stateFolder, run }: Pick<Leftovers, 'stateFolder' | 'run'>): string {
  return join(runsFolder(stateFolder), `${run}.left`);
}

/** For the next run, should this one lose power. The copies of git's config would be gone with /tmp. */
export function remember(leftovers: Leftovers): void {
  writePrivateFile(recordOf(leftovers), JSON.stringify({ ...leftovers, configs: [], pid: process.pid }));
}

/** Before a run takes what such a run wrote for the owner's own. */
export function clearUpLostRuns(stateFolder: string, { folder }: Project): string[] {
  return records<Leftovers & { pid: number }>(runsFolder(stateFolder), '.left')
    .filter(([, lost]) => lost.baseline.project.folder === folder && !isAlive(lost))
    .flatMap(([, lost]) => clearUp(lost));
}

/** Returns what the owner should know. The sandbox may have made any step fail, which must not stop the others. */
export function clearUp({ run, stateFolder, tools, baseline, watched, configs }: Leftovers): string[] {
  const placeholders = new Placeholders(stateFolder, run);
  const git = new GitConfigs(tools, stateFolder);
  const steps = [
    ...watched.map((before) => () => putBack(before)),
    () => sweep(baseline, git, (file) => placeholders.isBlank(file)),
    ...configs.map((config) => () => git.carryBack(config)),
    (): string[] => {
      rmSync(recordOf({ stateFolder, run }), { force: true });
      placeholders.release();
      excludeFromRepository(baseline.project, placeholders.paths());
      return [];
    },
  ];
  return steps.flatMap((step) => {
    try {
      return step();
    } catch (error) {
      return `Could not clear up: ${(error as Error).message}`;
    }
  });
}
