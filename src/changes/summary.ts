/** A change in one line. */
import { PROPERTY } from '../notion/fields.ts';
import type { Parent } from '../notion/model.ts';
import { type Create, isSent, type Operation, type Update } from '../notion/operations.ts';
import { labelOf } from './display.ts';

function verbForCreate({ object }: Create): string {
  if (object.object === 'comment') return 'Comment on';
  return object.object === 'view' ? `Add the view "${object.name}" to` : `Create ${object.object.replace('_', ' ')}`;
}

function verbForUpdates(first: Update, updates: readonly Update[]): string {
  const { target, names } = first;
  const fields = Object.assign({}, ...updates.map((update) => update.fields));
  if (target === 'comment' || target === 'view') return `${fields.in_trash ? 'Delete' : 'Edit'} a ${target} of`;
  if ('in_trash' in fields) return fields.in_trash ? 'Trash' : 'Restore';
  if (fields.parent) return 'Move';
  const labels = Object.keys(fields).map((field) => labelOf(field, names));
  const listed =
    labels.length > 4 ? `${labels.slice(0, 3).join(', ')} and ${labels.length - 3} more` : labels.join(', ');
  const keys = Object.keys(fields);
  const isColumn = (key: string): boolean => target === 'data_source' && key.startsWith(PROPERTY);
  if (!keys.some(isColumn)) return `Set ${listed} of`;
  const named = `the ${labels.length > 1 ? 'columns' : 'column'} ${listed}`;
  if (keys.every((key) => isColumn(key) && fields[key] === null)) return `Drop ${named} from`;
  return keys.every((key) => isColumn(key) && !first.base[key]) ? `Add ${named} to` : `Change ${named} of`;
}

function verbFor(operations: readonly Operation[]): string {
  const sent = operations.filter(isSent);
  const [first, ...rest] = sent;
  // A page that is placed after a block is the whole change only if the rest goes inside it.
  if (first?.kind === 'create' && (!first.page || rest.every(({ page }) => page === first.object.id)))
    return verbForCreate(first);
  if (sent.every(({ kind }) => kind === 'append')) return 'Add content to';
  const updates = sent.filter((operation) => operation.kind === 'update');
  if (first?.kind === 'update' && !sent.some(({ page }) => page)) return verbForUpdates(first, updates);
  return updates.filter(({ fields }) => fields.in_trash).length === sent.length ? 'Delete content from' : 'Edit';
}

/** Without a title, it is a page that the reader cannot see. */
export function quoted(title: string | undefined): string {
  return title === undefined ? 'a page' : `"${(title || 'Untitled').slice(0, 200)}"`;
}

export function movesTo([first]: readonly Operation[]): Parent | undefined {
  return first?.kind === 'update' && !('in_trash' in first.fields) ? (first.fields.parent as Parent) : undefined;
}

export function summaryFor(
  operations: readonly Operation[],
  name: string,
  destination: string = 'the top level',
): string {
  return `${verbFor(operations)} ${name}${movesTo(operations) ? ` to ${destination}` : ''}`;
}
