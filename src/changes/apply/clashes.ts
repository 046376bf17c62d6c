/** The kinds of clash, and what it means to apply a change over them. */
import { PROPERTY } from '../../notion/fields.ts';
import type { Operation, Update } from '../../notion/operations.ts';
import type { Clash } from '../change.ts';

/** Clashes that are not about one field's value. */
export const GONE = 'gone';
export const ANCHOR = 'anchor';
export const BODY = 'body';
export const BELOW = 'below';
export const UNSEEN = 'unseen';
export const IN_USE = 'in use';

export type Found = Omit<Clash, 'position'>;

export function flag(field: string, theirs: unknown = null): Found {
  return { field, base: null, theirs, ours: null };
}

function updateOver(update: Update, { field, theirs }: Clash): Update {
  const { removes, fields, base } = update;
  if (field === BODY && removes)
    return { ...update, removes: { ...removes, marks: [...removes.marks, ...(theirs as { marks: string[] }).marks] } };
  const restoring = field === 'in_trash' && { in_trash: false };
  return { ...update, base: { ...base, [field]: theirs }, fields: { ...restoring, ...fields } };
}

function over(operation: Operation, clash: Clash): Operation {
  if (clash.field === UNSEEN) return { ...operation, unseen: undefined };
  if (operation.kind === 'update') return updateOver(operation, clash);
  // The block that it was to follow is gone.
  return 'position' in operation ? { ...operation, position: { type: 'end' }, locators: undefined } : operation;
}

function isGone(operation: Operation, { field, theirs }: Clash): boolean {
  const setsCell = operation.kind === 'update' && operation.target === 'page' && !operation.fields.in_trash;
  return field === GONE || (setsCell && field.startsWith(PROPERTY) && theirs === null);
}

/**
 * The operation with what the owner was shown as its new base, so that "apply anyway" overrides exactly that and a
 * still later edit clashes again. Nothing if its target or column is gone, which leaves nothing to apply it to.
 */
export function overriding(operation: Operation, clashes: readonly Clash[]): Operation | undefined {
  return clashes.some((clash) => isGone(operation, clash)) ? undefined : clashes.reduce(over, operation);
}
