/** The pages and databases that go to the trash with something: a person must not have worked on them unseen. */
import { titleOf } from '../../notion/cells.ts';
import { contentOf, type User } from '../../notion/model.ts';
import type { Update } from '../../notion/operations.ts';
import type { RowQuery } from '../../notion/reads.ts';
import { isChildObject } from '../../notion/replay.ts';
import type { Source } from '../../upstream/source.ts';
import type { Placed } from '../overlay.ts';
import { EDITED, type Edited, editedOf, type Seen } from '../served.ts';
import { BELOW, type Found, flag } from './clashes.ts';
import { unlessRefused } from './context.ts';

const LAST_EDITED_FIRST: RowQuery = { sorts: [{ timestamp: 'last_edited_time', direction: 'descending' }] };
const MAX_NAMED = 10;

/** What the owner is shown of such a clash. Applying anyway passes just these edits. */
export interface EditsBelow {
  text: string;
  edits: string[];
  /** What the text names, so that a reviewer is shown it only if they can open all of it. */
  named: Record<string, string>[];
  /** How many it leaves unnamed. */
  more: number;
}

export function editedSince(titles: readonly string[], more: number): string {
  const listed = titles.map((title) => `"${title || 'Untitled'}"`).join(', ');
  return `edited since: ${listed}${more > 0 ? ` and ${more} more` : ''}`;
}

function kindOf(object: Placed): string {
  return object.object === 'block' ? object.type.replace('child_', '') : object.object;
}

/** Of a table, the rows that were edited last. Looking inside rows would take a request for each. */
async function objectsBelow(object: Placed, source: Source): Promise<Placed[]> {
  const { id } = object;
  if (object.object === 'data_source') return (await source.query(id, LAST_EDITED_FIRST)).results;
  const members: Placed[] = [];
  if (kindOf(object) === 'database') {
    const { data_sources } = await source.get('database', id);
    members.push(...(await Promise.all(data_sources.map((table) => source.get('data_source', table.id)))));
  } else if (object.object === 'page' || (object.object === 'block' && object.has_children))
    await source.tree(id, (block) => isChildObject(block.type) && members.push(block));
  const deeper: Placed[][] = [];
  // One at a time, or the changes beside this one would wait for the whole tree. A linked view cannot be opened.
  for (const member of members) deeper.push((await unlessRefused(objectsBelow(member, source))) ?? []);
  return [...members, ...deeper.flat()];
}

/** A database is read with its time to the second and no editor, while its block has the minute and an editor. */
function isLater(edited: Edited, read: Edited): boolean {
  const gap = Date.parse(edited.time) - Date.parse(read.time);
  return gap > 0 || (gap === 0 && read.by !== undefined && read.by !== edited.by);
}

/** `stagedAt` is by Notion's clock. An edit after it counts even if the agent has read it since. */
export async function checkBelow(
  update: Update,
  object: Placed,
  source: Source,
  me: User,
  seen: Seen,
  stagedAt: number,
): Promise<Found[]> {
  const isCopy = object.object === 'block' && contentOf(object).synced_from;
  if (update.fields.in_trash !== true || isCopy) return [];
  const editOf = (one: Placed): string => `${one.id} ${one.last_edited_time}`;
  const passed = new Set((update.base[BELOW] as EditsBelow | undefined)?.edits);
  const isNews = (one: Placed): boolean => {
    const edited = editedOf(one);
    if (edited.by === me.id || passed.has(editOf(one))) return false;
    const read = seen.of(one.id)?.[EDITED] as Edited | undefined;
    return Date.parse(edited.time) > stagedAt || (read !== undefined && isLater(edited, read));
  };
  const news = (await objectsBelow(object, source)).filter(isNews);
  if (news.length === 0) return [];
  const shown = news.slice(0, MAX_NAMED);
  const more = news.length - shown.length;
  const found: EditsBelow = {
    text: editedSince(shown.map(titleOf), more),
    edits: [...passed, ...news.map(editOf)],
    named: shown.map((one) => ({ [`${kindOf(one)}_id`]: one.id })),
    more,
  };
  return [flag(BELOW, found)];
}
