/**
 * Planning checks a write as Notion would and turns it into operations, without changing anything.
 * It sees the workspace through a `World`: the stand-in's own store, or one agent's view.
 */
import { toMinute } from '../dates.ts';
import { invalid } from '../errors.ts';
import { fieldsOf, sameFiles, sameValue } from '../fields.ts';
import { pick } from '../json.ts';
import type {
  Block,
  Fields,
  FileUpload,
  Kind,
  KnownNode,
  NotionObject,
  ObjectOfKind,
  Page,
  Parent,
  PropertyValue,
  Schema,
  User,
} from '../model.ts';
import type { Operation, Stamp, Update } from '../operations.ts';

/** The columns that a page's properties follow. */
export interface Table {
  /** Absent for a page outside any data source, or one whose data source is out of reach. */
  id?: string;
  columns: Schema;
  /** Whether the caller may be told the options of its columns. */
  open: boolean;
}

export interface Template {
  id: string;
  name: string;
  is_default: boolean;
}

/** Each lookup throws Notion's 404 for what the caller cannot see. */
export interface World {
  now: number;
  me: User;
  newId(): string;
  /** Between two stages of work on a page that may be large, lets other callers be served. A loop counts its `items`. */
  pause?(items?: number): Promise<void> | undefined;
  get<Of extends Kind>(kind: Of, id: string): Promise<ObjectOfKind[Of]>;
  user(id: string): Promise<User>;
  customEmojis(): Promise<Fields[]>;
  table(parent: Parent, row?: Page): Promise<Table>;
  wholeCell(page: Page, propertyId: string): Promise<PropertyValue>;
  children(id: string): Promise<Block[]>;
  /** A page's or block's whole body. With `isExact`, never by way of Markdown. */
  tree(id: string, isExact?: boolean): Promise<KnownNode[]>;
  /** The same read anew, if these blocks of it came from Markdown that left out some of their text's styles or mentions. */
  fullerTree(id: string, blocks: readonly KnownNode[]): Promise<KnownNode[] | undefined>;
  /** The id and then its ancestors. */
  lineage(kind: Kind, id: string): Promise<string[]>;
  discussion(id: string): Promise<Parent>;
  /** The discussion that a comment gets if it names none. Without a page, it is on a block. */
  discussionOn(page: string | undefined): string;
  templates(dataSourceId: string): Promise<Template[]>;
  fileUrl(upload: FileUpload): string;
  /** The lasting id of an object that the caller may know by an earlier one. */
  resolveIds<Value>(value: Value): Value;
}

export class Draft {
  readonly operations: Operation[] = [];
  /** What the writer should know: things that Notion cannot hold as they were written. */
  readonly notes: string[] = [];
  readonly stamp: Stamp;

  constructor(readonly world: World) {
    this.stamp = { at: toMinute(world.now), by: world.me.id };
  }

  /** Plans the fields that differ from what the object holds. `current` supplies values that it shows cut short. */
  update(
    object: Exclude<NotionObject, FileUpload>,
    wanted: Fields,
    names: Record<string, string> = {},
    current: Fields = {},
  ): Update | undefined {
    const now = { in_trash: false, ...fieldsOf(object), ...current } as Fields;
    const isKept = (key: string): boolean => sameValue(wanted[key], now[key]) && sameFiles(wanted[key], now[key]);
    const changed = Object.keys(wanted).filter((key) => wanted[key] !== undefined && !isKept(key));
    if (changed.length === 0) return undefined;
    if (wanted.in_trash !== false) requireLive(object);
    const update: Update = {
      ...this.stamp,
      kind: 'update',
      target: object.object,
      id: object.id,
      parent: object.parent,
      fields: pick(wanted, changed),
      base: Object.fromEntries(changed.map((key) => [key, now[key] ?? null])),
      names: object.object === 'block' ? { type: object.type } : (pick(names, changed) as Record<string, string>),
    };
    this.operations.push(update);
    return update;
  }
}

export function requireLive<Object extends NotionObject>(object: Object): Object {
  if (!object.in_trash) return object;
  throw invalid(
    `Can't edit ${object.object} ${object.id}, which is in the trash. Restore it first with "in_trash": false.`,
  );
}

/** What to read back for the reply, once the operations count. */
export type Outcome =
  | { object: Kind; id: string }
  | { appended: string[]; container: string; following: boolean }
  | { markdown: string }
  /** The reply itself, for what can no longer be read. */
  | { gone: Fields };
