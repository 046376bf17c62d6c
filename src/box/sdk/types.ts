/**
 * Notion through Postern. You see what your key was granted. Each write waits for the owner's approval, and your
 * own reads show it at once. Wherever an id is asked for, a Notion URL will do; returned ids are dashed.
 *
 *     const notion = connect();
 *     const tasks = await notion.getDatabase(url);
 *     for await (const row of await tasks.query({ filter: { property: 'Done', condition: 'equals', value: false } }))
 *       await (await tasks.getPage(row.id)).addComment('Is this still open?');
 */
export type Connect = (options?: ConnectOptions) => NotionWorkspace;

export interface ConnectOptions {
  /** The gateway's address. On Node the default is `POSTERN_URL`. */
  url?: string;
  /** Your key. On Node the default is `POSTERN_KEY`. */
  key?: string;
  /** The default is the runtime's `fetch`; on Node, one that honours `HTTP_PROXY`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/**
 * What a refused call throws. What is outside your grant is a 404, like what does not exist.
 * @public
 */
export interface SessionError extends Error {
  status: number;
  code?: string;
}

export interface NotionWorkspace {
  getMetadata(): Promise<WorkspaceMetadata>;
  /** Matches titles. Without a query it lists all that you can see. */
  search(options?: SearchOptions): Promise<Cursor<Item>>;
  /** Matches the text of pages too, best first. While `complete` is false, matches may be missing. */
  searchText(query: string, options?: { limit?: number; cursor?: string }): Promise<TextMatches>;
  getPage(id: string): Promise<NotionPage>;
  /** Works on the database's first data source. A data source's id selects that one. */
  getDatabase(id: string): Promise<NotionDatabase>;
  /** Lands under the last-edited page where you may propose. `createSubPage` lets you choose. */
  createPage(page: NewPage): Promise<NotionPage>;
  listUsers(options?: Paging): Promise<Cursor<User>>;
  /** Your changes, newest first. `wait` is how many seconds (at most 300) to wait for the owner's decisions. */
  listChanges(options?: { wait?: number }): Promise<Change[]>;
  /** Takes back a change that is still pending, and those that build on it. */
  withdrawChange(id: string): Promise<void>;
}

export interface NotionPage {
  /** Stays valid after a new page is approved. */
  readonly id: string;
  getMetadata(): Promise<PageMetadata>;
  getProperties(): Promise<Record<string, PropertyValue>>;
  /** The body as Markdown, at every depth. */
  getContent(): Promise<string>;
  /** The pages and databases directly in this page, including those in its columns and toggles. */
  listChildPages(options?: Paging): Promise<Cursor<Item>>;
  listComments(options?: Paging): Promise<Cursor<Comment>>;
  appendContent(markdown: string): Promise<void>;
  setTitle(title: string): Promise<void>;
  /** Changes only the properties that are named. */
  setProperties(properties: Record<string, PropertyInput>): Promise<void>;
  /** `null` removes the icon. */
  setIcon(icon: IconInput | null): Promise<void>;
  createSubPage(page: NewPage): Promise<NotionPage>;
  /** Moves the page to the trash. */
  archive(): Promise<void>;
  restore(): Promise<void>;
  /** Plain text. */
  addComment(text: string): Promise<void>;
}

export interface NotionDatabase {
  readonly id: string;
  getMetadata(): Promise<DatabaseMetadata>;
  getSchema(): Promise<Schema>;
  /** Your pending rows and edits are filtered and sorted like the rest. */
  query(options?: QueryOptions): Promise<Cursor<Row>>;
  /** Only this database's own rows. */
  getPage(id: string): Promise<NotionPage>;
  createPage(row: NewRow): Promise<NotionPage>;
}

/** Call `next` for batches, or use `for await` for single items. */
export interface Cursor<Entry> extends AsyncIterable<Entry> {
  /** The next batch, which is never empty, or null after the last. */
  next(): Promise<Entry[] | null>;
}

export interface Paging {
  /** From 1 to 100; the default is 100. */
  pageSize?: number;
}

export interface SearchOptions extends Paging {
  query?: string;
  filter?: 'page' | 'database';
  sort?: 'lastEditedAscending' | 'lastEditedDescending';
}

export interface QueryOptions extends Paging {
  filter?: Filter;
  sorts?: Sort[];
}

export interface NewPage {
  title: string;
  /** Markdown. */
  content?: string;
  icon?: IconInput;
}

export interface NewRow extends Partial<NewPage> {
  properties?: Record<string, PropertyInput>;
}

export type IconInput = { emoji: string } | { imageUrl: string };

export interface Base {
  id: string;
  title: string;
  url: string;
  /** An emoji, or the URL of an image. */
  icon?: string;
  createdAt: Date;
  lastEditedAt: Date;
}

export interface Item extends Base {
  kind: 'page' | 'database';
}

export interface Row extends Base {
  properties: Record<string, PropertyValue>;
}

export interface DatabaseMetadata extends Base {
  description?: string;
  /** Only for a database that has several. Give `getDatabase` the id of one to work on it. */
  dataSources?: { id: string; name: string }[];
}

export interface PageMetadata extends Base {
  parent: Parent;
  createdBy: User | null;
  lastEditedBy: User | null;
  /** In the trash. */
  archived: boolean;
  locked: boolean;
}

export type Parent =
  | { type: 'workspace' }
  | { type: 'page'; pageId: string }
  | { type: 'database'; databaseId: string }
  | { type: 'block'; blockId: string };

export interface WorkspaceMetadata {
  name?: string;
  icon?: string;
  authorizedBy: User | null;
}

export interface User {
  id: string;
  name?: string;
  avatarUrl?: string;
  type?: 'person' | 'bot';
  email?: string;
}

export interface Comment {
  id: string;
  text: string;
  author: User | null;
  createdAt: Date;
}

export interface Schema {
  properties: Record<string, { id: string; type: string; options?: string[] }>;
}

export interface TextMatches {
  hits: { id: string; title: string; path: string[]; snippet: string }[];
  /** Pass it as `cursor` for more. */
  nextCursor: string | null;
  complete: boolean;
}

export interface Change {
  id: string;
  /** `pending` until the owner decides; then `applied`, `rejected`, `conflict` and so on. */
  state: string;
  summary: string;
  reason?: string;
}

/** Values that are written as they are read. */
export type WritableValue =
  | { type: 'title' | 'rich_text'; text: string }
  | { type: 'number'; number: number | null }
  | { type: 'status'; status: string | null }
  | { type: 'url'; url: string | null }
  | { type: 'email'; email: string | null }
  | { type: 'select'; option: string | null }
  | { type: 'multi_select'; options: string[] }
  | { type: 'checkbox'; checked: boolean }
  | { type: 'phone_number'; phoneNumber: string | null }
  | { type: 'relation'; pageIds: string[] }
  | { type: 'files'; files: { name: string; url: string }[] };

export type PropertyInput =
  | WritableValue
  | { type: 'date'; start: string | null; end?: string | null }
  | { type: 'people'; userIds: string[] }
  | { type: 'people'; people: User[] };

export type PropertyValue =
  | WritableValue
  | { type: 'date'; start: string | null; end: string | null }
  | { type: 'people'; people: User[] }
  | { type: 'formula'; value: string | number | boolean | null }
  | { type: 'unique_id'; value: string }
  | { type: 'rollup'; summary: string }
  | { type: 'created_time' | 'last_edited_time'; time: Date }
  | { type: 'created_by' | 'last_edited_by'; user: User | null }
  | { type: 'unsupported'; rawType: string };

export type Sort = ({ property: string } | { timestamp: 'created_time' | 'last_edited_time' }) & {
  direction: 'ascending' | 'descending';
};

/** Groups nest up to 10 deep. Formulas and rollups cannot be filtered. */
export type Filter =
  { property: string; condition: Condition; value?: string | number | boolean } | { and: Filter[] } | { or: Filter[] };

/**
 * - Every type but checkbox: `is_empty`, `is_not_empty`.
 * - Checkbox, select, status: `equals`, `does_not_equal`.
 * - Multi-select, relation, people: `contains`, `does_not_contain`.
 * - Text, URL, email, phone: those four, `starts_with`, `ends_with`.
 * - Number, unique id: the equality pair and the comparisons.
 * - Dates: `equals`, `before`, `after`, `on_or_…`, and the windows, which take no value.
 */
export type Condition =
  | 'is_empty'
  | 'is_not_empty'
  | 'equals'
  | 'does_not_equal'
  | 'contains'
  | 'does_not_contain'
  | 'starts_with'
  | 'ends_with'
  | `${'greater' | 'less'}_than${'' | '_or_equal_to'}`
  | `${'' | 'on_or_'}${'before' | 'after'}`
  | 'this_week'
  | `${'past' | 'next'}_${'week' | 'month' | 'year'}`;
