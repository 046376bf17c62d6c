/** Like a read-write lock: changes that claim the same thing keep their order, unless both claims are shared. */
import { parentId } from '../../notion/ids.ts';
import type { Parent } from '../../notion/model.ts';
import type { Create, Operation, Update } from '../../notion/operations.ts';
import { listHolding, listKey } from '../../notion/replay.ts';
import type { Aliases } from '../aliases.ts';
import { type Change, targetOf } from '../change.ts';

export interface Claims {
  exclusive: string[];
  shared: string[];
}

/** A move's destination can lie inside anything, so moves keep their order with every trashing and change of schema. */
const MOVES = 'moves';
const VIEWS = 'views';

const inside = (id: string): string => `inside ${id}`;

/** Two things that enter one list at once could not be told apart if an answer were lost. */
function listEntered({ object }: Create): string {
  if (object.object === 'view') return VIEWS;
  return object.parent.page_id ?? listHolding(object.object, object.parent);
}

/** A further data source brings a view into its database's list. */
function joinsViews({ object }: Create): boolean {
  return object.object === 'data_source';
}

/** A trashing, a move or a change of schema bears on all that its target holds, and on the pages around it. */
function surroundings({ id, target, parent, fields }: Update): string[] {
  if (!('in_trash' in fields || 'parent' in fields || target === 'data_source')) return [];
  const pages = [parent, fields.parent as Parent | undefined].flatMap((one) => (one?.page_id ? parentId(one) : []));
  return [inside(id), ...pages, ...('parent' in fields ? [MOVES] : [])];
}

/** A database and its data source share their looks only while it has no second one. */
function sourcesAround({ id, target, parent }: Update): string[] {
  if (target === 'database') return [listKey('sources', id)];
  return target === 'data_source' ? [listHolding(target, parent)] : [];
}

function exclusiveClaims(operation: Operation): string[] {
  const own = operation.page ?? targetOf(operation);
  if (operation.kind === 'create') return [own, listEntered(operation), ...(joinsViews(operation) ? [VIEWS] : [])];
  if (operation.kind === 'update') return [own, ...surroundings(operation), ...sourcesAround(operation)];
  // The order of a column's options decides how it sorts.
  if (operation.kind === 'option') return [`options ${own} ${operation.property}`];
  return operation.kind === 'append' ? [own] : [];
}

function sharedClaims(operation: Operation): string[] {
  if (operation.kind === 'link') return [operation.id];
  if (operation.kind === 'update') return surroundings(operation).length > 0 ? [MOVES] : [];
  return operation.kind === 'option' ? [inside(operation.id)] : [];
}

export function claimsOf({ steps, about }: Change, aliases: Aliases): Claims {
  const operations = steps.map(({ operation }) => operation);
  const holders = [about.subject, ...about.path].map(({ id }) => inside(aliases.realId(id) ?? id));
  return {
    exclusive: [...new Set(operations.flatMap(exclusiveClaims))],
    shared: [...holders, ...operations.flatMap(sharedClaims)],
  };
}
