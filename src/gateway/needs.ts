/** Which of an agent's earlier changes a new one builds on. Those must land first, and take it along if they are rejected. */
import { idsIn } from '../changes/change.ts';
import type { Overlay } from '../changes/overlay.ts';
import { PROPERTY } from '../notion/fields.ts';
import { parentId } from '../notion/ids.ts';
import type { Operation, Update } from '../notion/operations.ts';
import { listKey } from '../notion/replay.ts';
import type { Lineages } from './lineages.ts';

/** These functions return keys of `Overlay.writers`: an id, or `ID FIELD`. */
function whereabouts(id: string): string[] {
  return [`${id} in_trash`, `${id} parent`];
}

function columnsFilled(source: string | undefined, fields: readonly string[]): string[] {
  return source ? fields.filter((field) => field.startsWith(PROPERTY)).map((field) => `${source} ${field}`) : [];
}

/** A database and its data source share their looks only while it has no second one. */
function sourcesAround({ target, id, parent, fields }: Update): string[] {
  const setsLooks = ['title', 'description', 'icon', 'cover', 'is_inline'].some((field) => field in fields);
  if (!setsLooks || (target !== 'database' && target !== 'data_source')) return [];
  return [`${listKey('sources', target === 'database' ? id : parentId(parent))} entries`];
}

function reliedOn(operation: Operation): string[] {
  switch (operation.kind) {
    case 'append': {
      const { position, parent } = operation;
      return [
        ...(position.type === 'after' ? whereabouts(position.id) : []),
        `${parentId(parent)} content.is_toggleable`,
      ];
    }
    case 'create': {
      const cells = ((operation.settings?.given ?? []) as string[]).map((id) => PROPERTY + id);
      return columnsFilled(operation.object.parent.data_source_id, cells);
    }
    case 'update': {
      const { id, parent, fields, base } = operation;
      const overwritten = Object.keys(base).flatMap((field) => [field, `option ${field.slice(PROPERTY.length)}`]);
      return [
        ...columnsFilled(parent.data_source_id, Object.keys(fields)),
        ...sourcesAround(operation),
        // A deletion is checked against its children as earlier edits left them.
        ...(operation.removes ? [`${listKey('children', id)} entries`] : []),
        ...overwritten.map((field) => `${id} ${field}`),
      ];
    }
    default:
      return [];
  }
}

/** The last writer stands for those before it, except where they each added an option, an entry or a link of their own. */
function writersOf(overlay: Overlay, key: string): string[] {
  const [id = '', field = ''] = key.split(' ');
  const isLinked = (): boolean =>
    overlay.edits.get(id).some((edit) => edit.kind === 'link' && PROPERTY + edit.property === field);
  if (field === 'option' || field === 'entries' || (field.startsWith(PROPERTY) && isLinked()))
    return overlay.writers.get(key);
  const last = overlay.writers.last(key);
  return last === undefined ? [] : [last];
}

/** Most writes apply wherever their target ends up. These hold only in the place that pending moves have put it in. */
function dependsOnPlace(operation: Operation, overlay: Overlay): boolean {
  if (operation.kind === 'append' || operation.kind === 'option') return false;
  const parent = operation.kind === 'create' ? operation.object.parent : operation.parent;
  // A row names its data source's database, and a data source its database's parent.
  if (parent.database_id && overlay.movedTo(parentId(parent))) return true;
  if (operation.kind === 'create') return false;
  const namesNewParent = overlay.movedTo(operation.id)?.parent?.id === parentId(parent);
  return namesNewParent || (operation.kind === 'update' && relocates(operation));
}

/** Whether it moves, trashes or restores something that has a place of its own. */
export function relocates({ target, fields }: Update): boolean {
  return target !== 'block' && ('parent' in fields || 'in_trash' in fields);
}

/**
 * The changes that made something these operations name, wrote a field that they write again, or put their targets in a
 * place that matters. `unmoved` is where those targets would be without the pending moves.
 */
export function needsOf(operations: readonly Operation[], { moved, unmoved }: Lineages, overlay: Overlay): string[] {
  if (overlay.isEmpty) return [];
  const around = moved.flat().map(({ id }) => id);
  const escapesTrash = unmoved.flat().some(({ id }) => overlay.latest(id, 'in_trash'));
  const needsMoves = escapesTrash || operations.some((operation) => dependsOnPlace(operation, overlay));
  const keys = new Set([
    ...around.flatMap((id) => (needsMoves ? whereabouts(id) : `${id} in_trash`)),
    ...operations.flatMap((operation) => [...idsIn(operation), ...reliedOn(operation)]),
  ]);
  return [...new Set([...keys].flatMap((key) => writersOf(overlay, key)))];
}
