/**
 * What a write does, as data. One list of operations is what the ledger stores, the agent's view replays, the owner
 * reviews and apply sends, so those four cannot drift apart. Values are in the shape that Notion returns.
 */
import type { Block, DataSource, Fields, Kind, KnownNode, NotionObject, Parent, SelectOption, View } from './model.ts';

export type Position = { type: 'start' | 'end' } | { type: 'after'; id: string };

export interface Stamp {
  at: string;
  /** The integration's bot user. */
  by: string;
  /** The page whose body holds the blocks that are changed. */
  page?: string;
  /** How to find the blocks that were read as Markdown, which carries no ids. */
  locators?: Locator[];
  /** Set when this would undo something that happened to the page after the writer read it. */
  unseen?: true;
}

/** The way from a page down to one block, each step with its neighbours. */
export type Locator = { id: string; previous: string | null; next: string | null }[];

export interface Create extends Stamp {
  kind: 'create';
  object: Exclude<NotionObject, Block | { object: 'file_upload' }>;
  position: Position;
  /** The data source that a new database starts with. */
  source?: DataSource;
  /** The table view that Notion gives a new data source. */
  view?: View;
  /** Parts of the request that the object does not show: the thread that a comment joins, a view's placement. */
  settings?: Fields;
  implied?: true;
}

/** Blocks that fit one request. */
export interface Append extends Stamp {
  kind: 'append';
  parent: Parent;
  position: Position;
  nodes: KnownNode[];
}

/** Also trashes, restores and moves, through the fields `in_trash` and `parent`. */
export interface Update extends Stamp {
  kind: 'update';
  target: Exclude<Kind, 'file_upload'>;
  id: string;
  parent: Parent;
  /** By the names of `fieldsOf`. */
  fields: Fields;
  /** What the writer believed these fields held. It may name more fields, which must not have changed either. */
  base: Fields;
  /** Property names by field, and a block's `type`, for replay and review. */
  names: Record<string, string>;
  /** What goes with a block that is deleted: as Markdown, and as one mark for each descendant. */
  removes?: { text: string; marks: string[] };
  implied?: true;
}

/** The far side of a two-way relation, which Notion updates by itself. */
export interface Link extends Stamp {
  kind: 'link';
  id: string;
  parent: Parent;
  property: string;
  other: string;
  present: boolean;
}

/** A select option that Notion adds because a row used a new name. */
export interface AddOption extends Stamp {
  kind: 'option';
  id: string;
  property: string;
  name: string;
  option: SelectOption;
}

export type Operation = Create | Append | Update | Link | AddOption;
export type SentOperation = Create | Append | Update;

/** The others follow from the operation before them, and need no request. */
export function isSent(operation: Operation): operation is SentOperation {
  return (
    operation.kind === 'append' || ((operation.kind === 'create' || operation.kind === 'update') && !operation.implied)
  );
}
