/** The skill is linked from a checkout, so that edits are live, and copied from a package, which may move. */
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { AgentClient } from './clients.ts';
import { SERVER_NAME } from './servers.ts';
import type { Step } from './settings-file.ts';

const FILE = 'SKILL.md';
/** A copy is given this date, so that one which a person has edited since can be told apart. */
const UNEDITED = new Date('2000-01-01');

function skillIn(folder: string): string | undefined {
  return existsSync(join(folder, FILE)) ? readFileSync(join(folder, FILE), 'utf8') : undefined;
}

/** A link whose checkout has gone is ours. A folder that holds anything more is the user's. */
function kindOf(path: string): 'absent' | 'link' | 'copy' | 'foreign' {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (!entry) return 'absent';
  const isPostern = /^name: postern\r?$/m.test(skillIn(path) ?? '');
  if (entry.isSymbolicLink()) return isPostern || !existsSync(path) ? 'link' : 'foreign';
  return isPostern && readdirSync(path).every((name) => name === FILE || name === '.DS_Store') ? 'copy' : 'foreign';
}

function isUnedited(path: string): boolean {
  return kindOf(path) === 'copy' && statSync(join(path, FILE)).mtimeMs === UNEDITED.getTime();
}

function copy(source: string, path: string): void {
  writeFileSync(join(path, FILE), readFileSync(join(source, FILE)));
  utimesSync(join(path, FILE), UNEDITED, UNEDITED);
}

export function removeSkill({ skillsFolder }: AgentClient): Step[] {
  const path = join(skillsFolder, SERVER_NAME);
  const make = (): void => rmSync(path, { recursive: true });
  return ['link', 'copy'].includes(kindOf(path)) ? [{ path, make }] : [];
}

export function addSkill({ skillsFolder }: AgentClient, packageRoot: string): Step[] {
  const [source, path] = [join(packageRoot, 'skill'), join(skillsFolder, SERVER_NAME)];
  const isCheckout = existsSync(join(packageRoot, 'src'));
  const kind = kindOf(path);
  if (kind === 'foreign') throw new Error(`${path} is a skill of your own. Rename it, and try again.`);
  const isCurrent = isCheckout
    ? kind === 'link' && readlinkSync(path) === source
    : isUnedited(path) && skillIn(path) === skillIn(source);
  const make = (): void => {
    rmSync(path, { recursive: true, force: true });
    mkdirSync(isCheckout ? skillsFolder : path, { recursive: true });
    if (isCheckout) symlinkSync(source, path, 'junction');
    else copy(source, path);
  };
  return isCurrent ? [] : [{ path, make }];
}

/** After an update of Postern, brings a copy that nobody has edited up to date. */
export function refreshSkill({ skillsFolder }: AgentClient, packageRoot: string): void {
  const [source, path] = [join(packageRoot, 'skill'), join(skillsFolder, SERVER_NAME)];
  if (isUnedited(path) && skillIn(path) !== skillIn(source)) copy(source, path);
}
