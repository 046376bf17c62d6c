import { propertyById, titleRuns } from '../notion/cells.ts';
import { type Opens, withCopiesOpened } from '../notion/copies.ts';
import { invalid, notFound } from '../notion/errors.ts';
import { columnOf, conditionsOf, isListed, matches, titleScore } from '../notion/filters.ts';
import { parentId } from '../notion/ids.ts';
import { pageOf } from '../notion/lists.ts';
import { nodeOf } from '../notion/marks.ts';
import type {
  Block,
  Comment,
  DataSource,
  Fields,
  FileUpload,
  Kind,
  KnownNode,
  List,
  ObjectOfKind,
  Page,
  Parent,
  PropertyValue,
  User,
} from '../notion/model.ts';
import { contentOf } from '../notion/model.ts';
import type { Table, Template } from '../notion/plan/draft.ts';
import type { MeetingQuery, Reader, RowQuery, SearchQuery } from '../notion/reads.ts';
import { isChildObject } from '../notion/replay.ts';
import type { Paging } from '../notion/requests/common.ts';
import { rowOrder } from '../notion/sorts.ts';
import type { Shelf, Upload } from '../notion/uploads.ts';
import { queryMeetings } from './meetings.ts';
import { type Sharing, Sight } from './sight.ts';
import type { Stored, Workspace } from './workspace.ts';

export interface Account {
  me: User;
  sharing: Sharing;
  snapshots: Map<string, string[]>;
}

export interface Surroundings {
  now: number;
  origin: string;
  /** How many rows one query reaches before Notion calls it incomplete. */
  queryLimit: number;
}

const idOf = ({ id }: { id: string }): string => id;

/** One request's access to the stand-in's workspace. */
export class Session implements Reader, Shelf {
  readonly me: User;
  readonly now: number;
  readonly origin: string;
  readonly snapshots: Map<string, string[]>;
  private readonly sight: Sight;

  constructor(
    private readonly workspace: Workspace,
    account: Account,
    private readonly surroundings: Surroundings,
  ) {
    ({ me: this.me, snapshots: this.snapshots } = account);
    ({ now: this.now, origin: this.origin } = surroundings);
    this.sight = new Sight(workspace, account.sharing);
  }

  newId(): string {
    return crypto.randomUUID();
  }

  async get<Of extends Kind>(kind: Of, id: string): Promise<ObjectOfKind[Of]> {
    if (kind === 'file_upload') return this.load(id).object as ObjectOfKind[Of];
    const stored = this.stored(kind, id);
    return (kind === 'block' ? this.sight.block(stored) : this.sight.show(stored)) as ObjectOfKind[Of];
  }

  async user(id: string): Promise<User> {
    return this.workspace.users.get(id) ?? Promise.reject(notFound('user', id));
  }

  async customEmojis(): Promise<Fields[]> {
    return [...this.workspace.emojis.values()];
  }

  async table({ data_source_id: id }: Parent): Promise<Table> {
    return { id, columns: this.workspace.columnsOf(id), open: this.sight.sees(id ?? '') };
  }

  async wholeCell(page: Page, propertyId: string): Promise<PropertyValue> {
    return propertyById(page.properties, propertyId) ?? Promise.reject(notFound('property', propertyId));
  }

  async children(id: string): Promise<Block[]> {
    return this.childrenOf(id).map((child) => this.sight.block(child));
  }

  tree(id: string): Promise<KnownNode[]> {
    const nodesUnder = (holder: string, around: string[], opens: Opens): KnownNode[] =>
      this.childrenOf(holder).map((child) => {
        const block = this.sight.block(child);
        const original = contentOf(block).synced_from?.block_id;
        const closed =
          isChildObject(block.type) ||
          block.type === 'unsupported' ||
          (original && !opens(original, around)) ||
          !this.sight.sees(original ?? block.id);
        return nodeOf(
          block,
          block.has_children && !closed ? nodesUnder(block.id, around.concat(original ?? []), opens) : [],
        );
      });
    return withCopiesOpened(async (opens) => nodesUnder(id, [], opens));
  }

  async fullerTree(): Promise<undefined> {
    return undefined;
  }

  async lineage(_kind: Kind, id: string): Promise<string[]> {
    return this.workspace.lineage(id);
  }

  async discussion(id: string): Promise<Parent> {
    const first = [...this.workspace.objects.values()].find((object) => object.discussion_id === id);
    if (!first || !this.sight.sees(first.id)) throw notFound('discussion', id);
    return first.parent;
  }

  /** The recordings show a second comment on a page joining the first. */
  discussionOn(page: string = ''): string {
    return (this.workspace.list('comments', page) as Comment[])[0]?.discussion_id ?? this.newId();
  }

  async templates(id: string): Promise<Template[]> {
    this.stored('data_source', id);
    return (this.workspace.templates.get(id) ?? []).filter((template) => this.sight.sees(template.id));
  }

  /** Asked for when an upload is attached, after which it no longer expires. */
  fileUrl({ id, filename }: FileUpload): string {
    this.load(id).object.expiry_time = null;
    return `https://files.standin.invalid/${id}/${encodeURIComponent(filename ?? 'file')}`;
  }

  resolveIds<Value>(value: Value): Value {
    return value;
  }

  async listChildren(id: string, paging: Paging): Promise<List<Block>> {
    const list = pageOf('block', this.childrenOf(id), paging, idOf);
    return { ...list, results: list.results.map((child) => this.sight.block(child)) };
  }

  async listComments(id: string, paging: Paging): Promise<List<Comment>> {
    this.stored('block', id);
    return pageOf('comment', this.shown(this.workspace.list('comments', id) as Comment[]), paging, idOf);
  }

  async listViews(query: Paging & { database_id?: string; data_source_id?: string }): Promise<List<{ id: string }>> {
    const { database_id, data_source_id } = query;
    this.stored(database_id ? 'database' : 'data_source', database_id ?? data_source_id ?? '');
    const views = database_id
      ? this.workspace.list('views', database_id)
      : [...this.workspace.objects.values()].filter(({ object }) => object === 'view');
    const wanted = this.shown(views).filter(
      (view) => !view.in_trash && (database_id || view.data_source_id === data_source_id),
    );
    return pageOf(
      'view',
      wanted.map(({ id }) => ({ object: 'view', id })),
      query,
      idOf,
    );
  }

  async listUsers(paging: Paging): Promise<List<User>> {
    return pageOf('user', [...this.workspace.users.values()], paging, idOf);
  }

  async listEmojis(query: Paging & { name?: string }): Promise<List<Fields>> {
    const emojis = [...this.workspace.emojis.values()].filter(({ name }) => name === (query.name ?? name));
    return pageOf('custom_emoji', emojis, query, ({ id }) => String(id));
  }

  async query(id: string, query: RowQuery): Promise<List<Page | DataSource>> {
    const { properties: columns, in_trash } = await this.get('data_source', id);
    for (const condition of conditionsOf(query.filter)) columnOf(condition, columns);
    const order = rowOrder(query.sorts, columns);
    const templates = new Set(this.workspace.templates.get(id)?.map(idOf));
    const stored = [...this.workspace.objects.values()].filter(
      (row) => row.object === 'page' && parentId(row.parent) === id && !templates.has(row.id),
    );
    const context = { now: this.now, me: this.me.id, columns };
    // Unless a property is tested or sorted by, no row is worked out until it is returned. Large tables stay quick.
    const plain =
      !in_trash &&
      [...conditionsOf(query.filter), ...(query.sorts ?? [])].every(({ property }) => property === undefined);
    const rows = (plain ? (stored as Page[]).filter((row) => this.sight.sees(row.id)) : this.shown(stored as Page[]))
      .filter((row) => isListed(row, query) && matches(row, query.filter, context))
      .reverse()
      .sort(order);
    const { queryLimit } = this.surroundings;
    const all = [...(query.result_type === 'data_source' ? [] : rows), ...this.wikiSources(id, query)];
    const list = pageOf('page_or_data_source', all.slice(0, queryLimit), query, idOf);
    const cut = all.length > queryLimit && !list.has_more;
    const status = cut && { request_status: { type: 'incomplete', incomplete_reason: 'query_result_limit_reached' } };
    return { ...list, results: plain ? this.shown(list.results) : list.results, ...status };
  }

  async search(query: SearchQuery): Promise<List<Page | DataSource>> {
    const { workspace } = this;
    const kinds = query.filter?.value ? [query.filter.value] : ['page', 'data_source'];
    const isTrashed = (id: string): boolean =>
      workspace.lineage(id).some((ancestor) => workspace.objects.get(ancestor)?.in_trash);
    const scoreOf = (object: Page | DataSource): number => {
      const hasMentions = titleRuns(object).some((run) => run.mention);
      return titleScore(titleRuns(hasMentions ? this.sight.show(object) : object), query.query);
    };
    const found = (
      [...workspace.objects.values()].filter(({ object }) => kinds.includes(object)) as (Page | DataSource)[]
    )
      .filter((object) => this.sight.sees(object.id) && isTrashed(object.id) === (query.filter?.in_trash ?? false))
      .filter((object) => scoreOf(object) > 0)
      .sort((a, b) => Date.parse(a.last_edited_time) - Date.parse(b.last_edited_time));
    if (query.sort?.direction !== 'ascending') found.reverse();
    if (query.query && !query.sort) found.sort((a, b) => scoreOf(b) - scoreOf(a));
    const list = pageOf('page_or_data_source', found, query, idOf);
    return { ...list, results: this.shown(list.results) };
  }

  async meetingNotes(query: MeetingQuery): Promise<{ results: Block[]; has_more: boolean }> {
    const blocks = [...this.workspace.objects.values()].filter(({ type }) => type === 'meeting_notes');
    return queryMeetings(this.shown(blocks as Block[]), query);
  }

  load(id: string): Upload {
    const upload = this.workspace.uploads.get(id);
    if (!upload) throw notFound('file upload', id);
    if (Date.parse(String(upload.object.expiry_time)) < this.now) upload.object.status = 'expired';
    return upload;
  }

  save(upload: Upload, part?: { index: number; bytes: Uint8Array }): void {
    const { id } = upload.object;
    const parts = this.workspace.uploadedBytes.get(id) ?? [];
    if (part) parts[part.index] = part.bytes;
    this.workspace.uploads.set(id, upload);
    this.workspace.uploadedBytes.set(id, parts);
  }

  /** A wiki also holds databases. Their data sources have none of its properties, so no filter matches them. */
  private wikiSources(id: string, query: RowQuery): DataSource[] {
    if (query.result_type === 'page' || query.filter || query.in_trash) return [];
    const databases = this.workspace.list('rows', id).filter(({ object }) => object === 'database');
    return this.shown(databases.flatMap((database) => this.workspace.list('sources', database.id) as DataSource[]));
  }

  private shown<Object extends Stored>(objects: Object[]): Object[] {
    return objects.filter(({ id }) => this.sight.sees(id)).map((object) => this.sight.show(object));
  }

  private stored(kind: Kind, id: string): Stored {
    const object = this.workspace.objects.get(id);
    const gone = object?.in_trash && (object.object === 'comment' || object.object === 'view');
    if (!object || gone || !this.sight.sees(id)) throw notFound(kind, id);
    if (object.object === kind || (kind === 'block' && ['page', 'database'].includes(object.object))) return object;
    if (kind === 'page' && object.object === 'database')
      throw invalid(`Provided ID ${id} is a database, not a page. Use the retrieve database API instead.`);
    throw notFound(kind, id);
  }

  private childrenOf(id: string): Stored[] {
    const holder = this.stored('block', id);
    if (holder.type === 'unsupported') throw invalid('Block type unsupported is not supported via the API.');
    const original = holder.object === 'block' && contentOf(holder).synced_from?.block_id;
    if (original && !this.sight.sees(original)) throw notFound('block', id);
    return this.workspace.list('children', original || id).filter((child) => this.sight.sees(child.id));
  }
}
