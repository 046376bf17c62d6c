import { PROPERTY } from '../notion/fields.ts';
import type { Operation } from '../notion/operations.ts';
import type { Call } from './calls/call.ts';

/** The kinds of thing that a change can do, as rules and reviews name them. */
export const KINDS = ['create', 'text', 'properties', 'comment', 'view', 'trash', 'move', 'schema'] as const;
export type ChangeKind = (typeof KINDS)[number];

/** A rule covers these only if it names them. */
export const RISKY_KINDS: readonly ChangeKind[] = ['trash', 'move', 'schema'];

/** Those that a change to another service can have. */
export const CALL_KINDS: readonly ChangeKind[] = ['create', 'properties', 'comment', 'move'];

const OF_OBJECT = {
  page: 'properties',
  block: 'text',
  database: 'properties',
  data_source: 'properties',
  comment: 'comment',
  view: 'view',
} as const;

export function kindOfField(target: keyof typeof OF_OBJECT, field: string): ChangeKind {
  if (field === 'in_trash' || field === 'is_archived') return 'trash';
  if (field === 'parent') return 'move';
  return target === 'data_source' && field.startsWith(PROPERTY) ? 'schema' : OF_OBJECT[target];
}

/** `made` holds the ids that the same change creates: filling a new page is part of creating it. */
export function kindsOf(operation: Operation, made: ReadonlySet<string>): ChangeKind[] {
  switch (operation.kind) {
    case 'create': {
      const { object } = operation.object;
      if (object === 'comment' || object === 'view') return [object];
      return [object === 'page' ? 'create' : 'schema'];
    }
    case 'append':
      return [made.has(operation.page ?? '') ? 'create' : 'text'];
    case 'update':
      return Object.keys(operation.fields).map((field) => kindOfField(operation.target, field));
    case 'link':
      return [made.has(operation.other) ? 'create' : 'properties'];
    default:
      return ['schema'];
  }
}

export function kindsOfCall({ kind, fields, places = [] }: Call): ChangeKind[] {
  if (kind !== 'update') return [kind];
  if (places.length < 2) return ['properties'];
  // One field is the move itself.
  return Object.keys(fields).length > 1 ? ['move', 'properties'] : ['move'];
}

export function madeBy(operations: readonly Operation[]): Set<string> {
  return new Set(operations.flatMap((operation) => (operation.kind === 'create' ? operation.object.id : [])));
}
