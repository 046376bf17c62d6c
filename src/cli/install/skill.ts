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

function placesOf({ skillsFolder }: AgentClient, packageRoot: string): [source: string, path: string] {
  return [join(packageRoot, 'skill'), join(skillsFolder, SERVER_NAME)];
}

function hasOurDate(path: string): boolean {
  return statSync(join(path, FILE)).mtimeMs === UNEDITED.getTime();
}

/** A link whose checkout has gone is ours. A folder that holds anything more is the user's. */
function kindOf(source: string, path: string): 'absent' | 'link' | 'copy' | 'edited' | 'foreign' {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (!entry) return 'absent';
  const isPostern = /^name: postern\r?$/m.test(skillIn(path) ?? '');
  if (entry.isSymbolicLink()) return isPostern || !existsSync(path) ? 'link' : 'foreign';
  if (!isPostern || !readdirSync(path).every((name) => name === FILE || name === '.DS_Store')) return 'foreign';
  return hasOurDate(path) || skillIn(path) === skillIn(source) ? 'copy' : 'edited';
}

function isCurrentCopy(source: string, path: string): boolean {
  return hasOurDate(path) && skillIn(path) === skillIn(source);
}

function copy(source: string, path: string): void {
  writeFileSync(join(path, FILE), readFileSync(join(source, FILE)));
  utimesSync(join(path, FILE), UNEDITED, UNEDITED);
}

export function removeSkill(client: AgentClient, packageRoot: string): Step[] {
  const [source, path] = placesOf(client, packageRoot);
  const make = (): void => rmSync(path, { recursive: true });
  return ['link', 'copy'].includes(kindOf(source, path)) ? [{ path, make }] : [];
}

export function addSkill(client: AgentClient, packageRoot: string): Step[] {
  const [source, path] = placesOf(client, packageRoot);
  const isCheckout = existsSync(join(packageRoot, 'src'));
  const kind = kindOf(source, path);
  if (kind === 'foreign') throw new Error(`${path} is a skill of your own. Rename it, and try again.`);
  const isCurrent = isCheckout
    ? kind === 'link' && readlinkSync(path) === source
    : kind === 'copy' && isCurrentCopy(source, path);
  const make = (): void => {
    rmSync(path, { recursive: true, force: true });
    mkdirSync(isCheckout ? client.skillsFolder : path, { recursive: true });
    if (isCheckout) symlinkSync(source, path, 'junction');
    else copy(source, path);
  };
  return isCurrent || kind === 'edited' ? [] : [{ path, make }];
}

/** After an update of Postern, brings a copy that nobody has edited up to date. */
export function refreshSkill(client: AgentClient, packageRoot: string): void {
  const [source, path] = placesOf(client, packageRoot);
  if (kindOf(source, path) === 'copy' && !isCurrentCopy(source, path)) copy(source, path);
}

export function skillNotes(client: AgentClient, packageRoot: string): string[] {
  const [source, path] = placesOf(client, packageRoot);
  return kindOf(source, path) === 'edited'
    ? [
        `The skill in ${path} may have been edited, and is left as it is. For Postern's own, delete it and install again.`,
      ]
    : [];
}
