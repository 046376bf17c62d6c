/** The operations that take back what a change did, made from what apply wrote down. */
import { CONTENT, fieldsOf, isCell, PROPERTY, under } from '../notion/fields.ts';
import { parentId } from '../notion/ids.ts';
import { omit, pick } from '../notion/json.ts';
import { descendants, markOf } from '../notion/marks.ts';
import type { Column, Fields, KnownNode, Parent } from '../notion/model.ts';
import { type Create, isSent, type Operation, type Position, type Stamp, type Update } from '../notion/operations.ts';
import { removalOf } from '../notion/plan/blocks.ts';
import { planAppend } from '../notion/plan/nodes.ts';
import { objectsCreatedBy } from '../notion/replay.ts';
import { canBeWritten } from '../notion/write-shape.ts';
import { IN_USE } from './apply/clashes.ts';
import { type Journal, type Step, targetOf } from './change.ts';
import { whyUnsendable } from './sendable.ts';
import { EDITED } from './served.ts';
import { assembled, losesValues } from './undo.ts';

/** Besides properties, the fields of something new that a person may have put work into. */
const WORKED_ON = ['title', 'rich_text', 'name', 'filter', 'sorts', 'quick_filters', 'configuration'];

function undoCreate({ object }: Create, journal: Journal, stamp: Stamp, body: KnownNode[]): Update {
  const { object: target, id, parent } = object;
  const made = { ...fieldsOf(object), ...journal.after };
  const guarded = Object.keys(made).filter((key) => key.startsWith(PROPERTY) || WORKED_ON.includes(key));
  const base: Fields = { ...pick(made, guarded), in_trash: false };
  if (target === 'page') base[EDITED] = { time: object.created_time, by: stamp.by };
  if (target === 'database' || target === 'data_source') base[IN_USE] = false;
  const properties = Object.entries((object.properties ?? {}) as Record<string, Column>);
  const names = Object.fromEntries(properties.map(([name, property]) => [PROPERTY + property.id, name]));
  const removes = target === 'page' ? { text: '', marks: descendants(body).map(markOf) } : undefined;
  return { ...stamp, kind: 'update', target, id, parent, fields: { in_trash: true }, base, names, removes };
}

/** The view that came with a data source lives in the database, which stays. */
function undoView({ object, view }: Create, stamp: Stamp): Update[] {
  if (!view || object.object !== 'data_source') return [];
  const { id, parent } = view;
  return [
    {
      ...stamp,
      kind: 'update',
      target: 'view',
      id,
      parent,
      fields: { in_trash: true },
      base: { in_trash: false },
      names: {},
    },
  ];
}

function canCopy(node: KnownNode): boolean {
  return canBeWritten(node) && node.content.synced_from !== null && node.children.every(canCopy);
}

/** Restoring gives no say in where a block goes, so one that stood mid-page is made anew in its place if it can be. */
function remade({ parent }: Update, { removed }: Journal, stamp: Stamp): Operation[] | undefined {
  if (!removed || removed.wasLast || !canCopy(removed.node)) return undefined;
  const position: Position = removed.previous ? { type: 'after', id: removed.previous } : { type: 'start' };
  const operations: Operation[] = [];
  planAppend({ stamp, operations }, parent, position, [removed.node]);
  return whyUnsendable(operations) ? undefined : operations;
}

/** Whether going back to `before` drops a column, an option, or the cells of a page that became a row. */
function dropsValues({ target, fields }: Update, before: Fields, now: Fields): boolean {
  if (target === 'page') return (fields.parent as Parent | undefined)?.data_source_id !== undefined;
  if (target !== 'data_source') return false;
  return under<Column | null>(PROPERTY, before).some(
    ([id, column]) => column === null || losesValues(now[PROPERTY + id] as Column | null, column),
  );
}

function undoUpdate(update: Update, { before = {}, after }: Journal, stamp: Stamp): Update {
  const { target, id, names } = update;
  const base: Fields = { ...update.fields, ...after };
  if (dropsValues(update, before, base)) base[IN_USE] = false;
  const wasAbsent = Object.keys(before).filter((key) => key.startsWith(CONTENT) && before[key] === null);
  const entries = Object.entries(omit(before, wasAbsent));
  // A column that took over the name of another has to give it up first.
  const fields = Object.fromEntries(target === 'data_source' ? entries.toReversed() : entries);
  const parent = (update.fields.parent as Parent | undefined) ?? update.parent;
  return { ...stamp, kind: 'update', target, id, parent, fields, base, names };
}

/** A trashed row would stay on the far side of its two-way relations, so those are cleared as it goes. */
function withoutLinks(trashing: Update, operations: readonly Operation[]): Update {
  const linked = new Set(
    operations.flatMap((link) => (link.kind === 'link' && link.other === trashing.id ? link.id : [])),
  );
  const cleared = Object.entries(trashing.base).flatMap(([field, cell]) =>
    isCell(cell) && cell.relation?.some(({ id }) => linked.has(id)) ? [[field, { ...cell, relation: [] }]] : [],
  );
  return { ...trashing, fields: { ...Object.fromEntries(cleared), ...trashing.fields } };
}

/** The column that Notion added for a two-way relation. It mirrors the near side, whose check therefore covers it. */
function undoFarSide(operation: Operation, stamp: Stamp): Update[] {
  if (operation.kind !== 'update' || !operation.implied) return [];
  const added = Object.keys(operation.fields).filter((key) => key.startsWith(PROPERTY) && operation.base[key] === null);
  const fields = Object.fromEntries(added.map((key) => [key, null]));
  return added.length > 0 ? [{ ...operation, ...stamp, fields, base: {}, implied: undefined }] : [];
}

/** `steps` are those that landed. */
export function inverseOf(steps: readonly Step[], stamp: Stamp): Operation[] {
  const operations = steps.map(({ operation }) => operation);
  const made = new Set(operations.flatMap(objectsCreatedBy).map(({ id }) => id));
  const whole = assembled(operations);
  // The database that Notion makes to hold a linked view.
  const home = operations.find((operation): operation is Create => operation.kind === 'create' && !isSent(operation));

  const inverse = steps.toReversed().flatMap(({ operation, journal }): Operation[] => {
    const own = { ...stamp, page: operation.page };
    if (!journal || !isSent(operation)) return [];
    if (operation.kind === 'update') return remade(operation, journal, own) ?? [undoUpdate(operation, journal, own)];
    if (operation.kind === 'create' && home)
      return [{ ...undoCreate(home, journal, own, []), base: { in_trash: false } }];
    // What lies inside something new goes with it.
    if (operation.kind === 'append') {
      const added = made.has(targetOf(operation)) ? [] : whole(operation.nodes);
      return added.toReversed().map((node) => removalOf(own, node, operation.parent));
    }
    const { id, parent } = operation.object;
    if (made.has(parentId(parent))) return [];
    const body = whole([{ id, type: '', content: {}, children: [] }]).flatMap(({ children }) => children);
    return [...undoView(operation, own), withoutLinks(undoCreate(operation, journal, own, body), operations)];
  });
  return [...inverse, ...operations.flatMap((operation) => undoFarSide(operation, stamp))];
}
