/** Notion has no conditional write, so each target is read afresh and compared with what the writer had seen. */
import { hasStatus } from '../../notion/errors.ts';
import { fieldsOf, isCell, sameFiles, sameValue } from '../../notion/fields.ts';
import { parentId } from '../../notion/ids.ts';
import { renderMarkdown } from '../../notion/markdown/render.ts';
import { nodeOf } from '../../notion/marks.ts';
import type { Fields, User } from '../../notion/model.ts';
import type { Append, Create, SentOperation, Update } from '../../notion/operations.ts';
import { isPlaceholder } from '../../notion/placeholders.ts';
import type { Source } from '../../upstream/source.ts';
import type { Placed } from '../overlay.ts';
import { EDITED, editedOf, isAsSeen } from '../served.ts';
import { ANCHOR, BELOW, type Found, flag, GONE, IN_USE, UNSEEN } from './clashes.ts';
import { namesakesOf } from './new-columns.ts';

export interface Check {
  clashes: Found[];
  /** For an update: its target and that target's fields, whole. */
  object?: Placed;
  now: Fields;
  /** Whether Notion already holds what the update would write. */
  satisfied: boolean;
}

async function find(source: Source, { target, id }: Pick<Update, 'target' | 'id'>): Promise<Placed | undefined> {
  if (isPlaceholder(id)) return undefined;
  return source.get(target, id).catch((error: unknown) => (hasStatus(error, 404) ? undefined : Promise.reject(error)));
}

async function wholeFields(object: Placed, keys: readonly string[], source: Source): Promise<Fields> {
  const now: Fields = { in_trash: false, ...fieldsOf(object) };
  for (const key of object.object === 'page' ? keys : []) {
    const value = now[key];
    if (isCell(value)) now[key] = await source.wholeCell(object.id, value);
  }
  return now;
}

function isWritten(ours: unknown, now: unknown): boolean {
  return sameValue(ours, now) && sameFiles(ours, now);
}

function fieldClashes({ fields, base }: Update, object: Placed, now: Fields, me: User): Found[] {
  const isUntouched = (key: string): boolean => {
    if (key === IN_USE || key === BELOW) return true;
    if (key === EDITED) return editedOf(object).by === me.id || sameValue(base[key], editedOf(object));
    return isAsSeen(base[key], now[key]) || (key in fields && isWritten(fields[key], now[key]));
  };
  const theirs: Fields = { ...now, [EDITED]: editedOf(object) };
  return Object.keys(base)
    .filter((key) => !isUntouched(key))
    .map((field) => ({ field, base: base[field], theirs: theirs[field] ?? null, ours: fields[field] ?? null }));
}

async function checkUpdate(update: Update, source: Source, me: User): Promise<Check> {
  const { fields, base, target } = update;
  const object = await find(source, update);
  if (!object || (object.object === 'block' && object.type !== update.names.type)) {
    // What cannot be found counts as deleted only where deleting leaves nothing to find.
    const satisfied = fields.in_trash === true && (target === 'comment' || target === 'view');
    return { clashes: satisfied ? [] : [flag(GONE)], now: {}, satisfied };
  }
  const whole = await wholeFields(object, Object.keys(base), source);
  const now = { ...whole, ...namesakesOf(update, whole) };
  if (Object.keys(fields).every((key) => isWritten(fields[key], now[key])))
    return { clashes: [], object, now, satisfied: true };

  // A block is in the trash whenever its page is, and restoring the block would not bring the page back.
  const page = object.in_trash && update.page ? await find(source, { target: 'page', id: update.page }) : undefined;
  if (page?.in_trash) return { clashes: [flag(GONE)], now, satisfied: false };

  const clashes = fieldClashes(update, object, now, me);
  if (object.in_trash && !('in_trash' in fields))
    clashes.push({ field: 'in_trash', base: false, theirs: true, ours: false });
  if (update.unseen)
    clashes.push(flag(UNSEEN, object.object === 'block' ? renderMarkdown([nodeOf(object)], 'plain') : null));
  return { clashes, object, now, satisfied: false };
}

/** Something new needs its container, and the block that it follows. */
async function placeClashes(operation: Create | Append, source: Source): Promise<Found[]> {
  const { position } = operation;
  const container = parentId(operation.kind === 'append' ? operation.parent : operation.object.parent);
  if (isPlaceholder(container)) return [flag(GONE)];
  if (position.type !== 'after' || (operation.kind === 'create' && operation.object.object === 'view')) return [];
  const anchor = await find(source, { target: 'block', id: position.id });
  return anchor && !anchor.in_trash && parentId(anchor.parent) === container ? [] : [flag(ANCHOR)];
}

/** Looks at the operation's own target. What is inside that is left to `checkContents`. */
export async function checkTarget(operation: SentOperation, source: Source, me: User): Promise<Check> {
  if (operation.kind === 'update') return checkUpdate(operation, source, me);
  const unseen = operation.unseen ? [flag(UNSEEN)] : [];
  return { clashes: [...unseen, ...(await placeClashes(operation, source))], now: {}, satisfied: false };
}
