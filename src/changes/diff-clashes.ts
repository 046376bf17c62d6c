/** A conflict in words: what the agent read, what Notion has now, and what the change would write. */
import { PROPERTY } from '../notion/fields.ts';
import { ANCHOR, BELOW, BODY, GONE, IN_USE, UNSEEN } from './apply/clashes.ts';
import type { Change, Clash } from './change.ts';
import { type Labels, labelOf, showField } from './display.ts';
import { EDITED } from './served.ts';

export interface ClashItem {
  label: string;
  base: string;
  theirs: string;
  ours: string;
}

const SITUATIONS = new Map<string, Omit<ClashItem, 'ours'>>([
  [GONE, { label: 'The target', base: 'was there', theirs: 'is gone, or has changed beyond recognition' }],
  [ANCHOR, { label: 'The block that the new content follows', base: 'was there', theirs: 'is gone or has moved' }],
  [EDITED, { label: 'The page', base: 'as the agent read it', theirs: 'edited since' }],
  [IN_USE, { label: 'What the undo removes', base: 'unused', theirs: 'used since' }],
  [UNSEEN, { label: 'The page', base: 'as the agent read it', theirs: 'this text was deleted since' }],
  [BELOW, { label: 'Pages and rows inside it', base: 'as they were', theirs: '' }],
  [BODY, { label: 'Content', base: 'not there when the agent read it', theirs: '' }],
]);

/** What "apply anyway" does besides what the diff shows. */
const OVERRIDES = new Map([
  [GONE, '(nothing: it cannot be applied)'],
  [ANCHOR, '(the new content, at the end instead)'],
  ['in_trash', 'no: it is taken out of the trash'],
]);

/** The text that a person wrote, for the situations that record it. */
function quotedIn({ field, theirs }: Clash): string | null {
  if (field === BODY || field === BELOW) return (theirs as { text: string }).text;
  return field === UNSEEN ? (theirs as string | null) : null;
}

export function clashesOf({ steps, outcome }: Change, labels: Labels): ClashItem[] {
  return (outcome.clashes ?? []).map((clash): ClashItem => {
    const { position, field } = clash;
    const operation = steps[position]?.operation;
    const update = operation?.kind === 'update' ? operation : undefined;
    const show = (value: unknown): string => showField(update?.target ?? '', field, value, labels);
    const written = update && field in update.fields ? show(clash.ours) : (OVERRIDES.get(field) ?? '(see the diff)');
    const { label, base, theirs } = SITUATIONS.get(field) ?? {
      label:
        field === 'in_trash'
          ? `The ${update?.target.replace('_', ' ')} is in the trash`
          : labelOf(field, update?.names ?? {}),
      base: show(clash.base),
      theirs: field.startsWith(PROPERTY) && clash.theirs === null ? '(the column is gone)' : show(clash.theirs),
    };
    return { label, base, theirs: quotedIn(clash) ?? theirs, ours: update?.fields.in_trash ? '(deleted)' : written };
  });
}
