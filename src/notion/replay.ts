/** What each operation does to objects and to the lists that hold them. The stand-in and agents' views share it. */
import { mapCells, optionsOf, pageUrl, titleOf } from './cells.ts';
import { CONTENT, PROPERTY, under } from './fields.ts';
import { parentId, urlOf } from './ids.ts';
import { omit, pick } from './json.ts';
import type {
  Block,
  BlockContent,
  Column,
  Database,
  DataSource,
  Fields,
  Kind,
  KnownNode,
  NotionObject,
  Page,
  Parent,
  PropertyValue,
  RichText,
} from './model.ts';
import { contentOf } from './model.ts';
import type { AddOption, Link, Operation, Position, Stamp, Update } from './operations.ts';
import { plainText } from './rich-text.ts';

export function stampsOf({ at, by }: Stamp): Fields & { created_time: string; last_edited_time: string } {
  const user = { object: 'user', id: by };
  return { created_time: at, last_edited_time: at, created_by: user, last_edited_by: user };
}

export function blockOf(node: KnownNode, parent: Parent, stamp: Stamp): Block {
  const { id, type, content, children } = node;
  const has_children = children.length > 0 || Boolean(content.synced_from);
  return { object: 'block', id, parent, ...stampsOf(stamp), has_children, in_trash: false, type, [type]: content };
}

/** A page or database as it appears among its parent's blocks. */
export function asBlock(object: Page | Database, hasChildren: boolean): Block {
  const type = `child_${object.object}`;
  const shared = pick(object, [
    'id',
    'parent',
    'created_time',
    'last_edited_time',
    'created_by',
    'last_edited_by',
    'in_trash',
  ]);
  return { object: 'block', ...shared, has_children: hasChildren, type, [type]: { title: titleOf(object) } } as Block;
}

export function isChildObject(type: string): boolean {
  return type === 'child_page' || type === 'child_database';
}

function blocksOf(nodes: readonly KnownNode[], parent: Parent, stamp: Stamp): Block[] {
  return nodes.flatMap((node) => [
    blockOf(node, parent, stamp),
    ...blocksOf(node.children, { type: 'block_id', block_id: node.id }, stamp),
  ]);
}

export function objectsCreatedBy(operation: Operation): NotionObject[] {
  if (operation.kind === 'append') return blocksOf(operation.nodes, operation.parent, operation);
  if (operation.kind !== 'create') return [];
  return [operation.object, operation.source, operation.view].filter((object) => object !== undefined);
}

export type ListName = 'children' | 'rows' | 'sources' | 'comments' | 'views';

export function listKey(name: ListName, id: string): string {
  return `${name}:${id}`;
}

export function listHolding(kind: Kind, parent: Parent): string {
  const id = parentId(parent);
  if (kind === 'comment') return listKey('comments', id);
  if (kind === 'view') return listKey('views', id);
  if (kind === 'data_source') return listKey('sources', id);
  return listKey(parent.data_source_id ? 'rows' : 'children', id);
}

/** Ids that enter a list at a position or, without one, leave it. */
export interface Placement {
  list: string;
  ids: string[];
  position?: Position;
}

const END: Position = { type: 'end' };

function nodePlacements(nodes: readonly KnownNode[], container: string, position: Position): Placement[] {
  if (nodes.length === 0) return [];
  const own = { list: listKey('children', container), ids: nodes.map(({ id }) => id), position };
  return [own, ...nodes.flatMap((node) => nodePlacements(node.children, node.id, END))];
}

export function placementsOf(operation: Operation): Placement[] {
  if (operation.kind === 'append')
    return nodePlacements(operation.nodes, parentId(operation.parent), operation.position);
  if (operation.kind === 'create')
    return objectsCreatedBy(operation).map((object) => ({
      list: listHolding(object.object, object.parent as Parent),
      ids: [object.id],
      position: object === operation.object ? operation.position : END,
    }));
  if (operation.kind !== 'update') return [];
  const { target, id, parent, fields } = operation;
  if (fields.in_trash === undefined && !fields.parent) return [];
  const leaves = { list: listHolding(target, parent), ids: [id] };
  if (fields.in_trash) return [leaves];
  return [
    leaves,
    { list: listHolding(target, (fields.parent as Parent | undefined) ?? parent), ids: [id], position: END },
  ];
}

/** Which ends of the whole list a stretch of it includes. */
export interface Stretch {
  first: boolean;
  last: boolean;
}

export const WHOLE: Stretch = { first: true, last: true };

/** Changes `ids` in place. */
export function place(ids: string[], { ids: moved, position }: Placement, stretch: Stretch): void {
  if (!position) {
    for (const id of moved) if (ids.includes(id)) ids.splice(ids.indexOf(id), 1);
  } else if (position.type === 'after') {
    if (ids.includes(position.id)) ids.splice(ids.indexOf(position.id) + 1, 0, ...moved);
  } else if (position.type === 'start' ? stretch.first : stretch.last) {
    ids.splice(position.type === 'start' ? 0 : ids.length, 0, ...moved);
  }
}

export function replayContent(content: BlockContent, { fields, target }: Update): BlockContent {
  if (target !== 'block') {
    const title =
      (fields[`${PROPERTY}title`] as PropertyValue | undefined)?.title ?? (fields.title as RichText[] | undefined);
    return title ? { ...content, title: plainText(title) } : content;
  }
  const changed: BlockContent = Object.fromEntries(under(CONTENT, fields));
  // A media block has one source: the new one replaces the old, whatever its kind.
  return { ...(changed.type ? omit(content, [String(content.type)]) : content), ...changed };
}

function withProperties<Property extends { id: string }>(
  properties: Record<string, Property>,
  { fields, names }: Update,
): Record<string, Property> {
  const byId = new Map(Object.entries(properties).map(([name, property]) => [property.id, [name, property] as const]));
  for (const [id, property] of under<(Property & { name?: string }) | null>(PROPERTY, fields)) {
    if (property) byId.set(id, [property.name ?? byId.get(id)?.[0] ?? names[PROPERTY + id] ?? id, property]);
    else byId.delete(id);
  }
  return Object.fromEntries(byId.values());
}

function updated(object: NotionObject, update: Update): NotionObject {
  const own = Object.fromEntries(Object.entries(update.fields).filter(([key]) => !key.includes('.')));
  const edited = {
    last_edited_time: update.at,
    ...('last_edited_by' in object && { last_edited_by: stampsOf(update).last_edited_by }),
  };
  if (object.object === 'block') {
    return {
      ...object,
      ...pick(own, ['in_trash', 'parent']),
      ...edited,
      [object.type]: replayContent(contentOf(object), update),
    };
  }
  if (object.object === 'data_source') {
    const address = own.parent ? { url: urlOf(parentId(own.parent as Parent)) } : {};
    return { ...object, ...own, ...edited, ...address, properties: withProperties<Column>(object.properties, update) };
  }
  if (object.object !== 'page') return { ...object, ...own, ...edited };
  const page: Page = { ...object, ...own, ...edited, properties: withProperties(object.properties, update) };
  if (`${PROPERTY}title` in update.fields) page.url = pageUrl(page);
  return mapCells(page, (cell) => {
    // A cell says more about the editor than the page's own stamp does.
    const isSameEditor = (cell.last_edited_by as Fields | undefined)?.id === update.by;
    return cell.type.startsWith('last_edited_') && !isSameEditor ? { ...cell, [cell.type]: page[cell.type] } : cell;
  });
}

export function linked(cell: PropertyValue, link: Link): PropertyValue {
  if (cell.id !== link.property || !cell.relation) return cell;
  if (cell.relation.some(({ id }) => id === link.other) === link.present) return cell;
  return {
    ...cell,
    relation: link.present
      ? [...cell.relation, { id: link.other }]
      : cell.relation.filter(({ id }) => id !== link.other),
  };
}

function withOption(source: DataSource, { property, option }: AddOption): DataSource {
  const column = Object.values(source.properties).find(({ id }) => id === property);
  if (!column || optionsOf(column).some(({ name }) => name === option.name)) return source;
  const extended = { ...column, [column.type]: { options: [...optionsOf(column), option] } };
  return { ...source, properties: { ...source.properties, [column.name]: extended } };
}

export type Edit = Update | Link | AddOption;

export function isEdit(operation: Operation): operation is Edit {
  return operation.kind !== 'create' && operation.kind !== 'append';
}

export function replay<Object extends NotionObject>(object: Object, edit: Edit): Object {
  if (edit.kind === 'update') return updated(object, edit) as Object;
  if (edit.kind === 'link' && object.object === 'page') return mapCells(object, (cell) => linked(cell, edit)) as Object;
  return edit.kind === 'option' && object.object === 'data_source' ? (withOption(object, edit) as Object) : object;
}
