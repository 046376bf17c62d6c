/** How each read route is answered from a `Reader`, and how a write's reply is read back. */
import { cutRelations, decodedId, propertyById, titleOf, withOnly } from './cells.ts';
import { unshownIds } from './copies.ts';
import { invalid, notFound } from './errors.ts';
import type { Filter } from './filters.ts';
import { compactId, parseId } from './ids.ts';
import { omit } from './json.ts';
import { collect, listOf, PAGE_SIZE, pageOf, propertyItems } from './lists.ts';
import type { Style } from './markdown/dialect.ts';
import { renderMarkdown } from './markdown/render.ts';
import type { Block, Comment, Database, DataSource, Fields, List, Page, User, View } from './model.ts';
import type { Outcome, World } from './plan/draft.ts';
import type { WriteRequest } from './plan/index.ts';
import { type Paging, validate } from './requests/common.ts';
import { filter, sorts } from './requests/queries.ts';
import type { Handlers, NotionRequest } from './routes.ts';
import { withoutTranscripts } from './transcripts.ts';
import { soleSourceId } from './versions.ts';

export type RowQuery = NotionRequest<'data_sources.query'>['body'];
export type SearchQuery = NotionRequest<'search'>['body'];
export type MeetingQuery = NotionRequest<'blocks.meeting_notes'>['body'];

export interface Reader extends World {
  /** The origin that the caller reached, for the replies that link to a next call. */
  origin: string;
  /** The caller's view queries: row ids by query id. */
  snapshots: {
    get(id: string): string[] | undefined;
    set(id: string, rows: string[]): unknown;
    delete(id: string): unknown;
  };
  listChildren(id: string, paging: Paging): Promise<List<Block>>;
  listComments(id: string, paging: Paging): Promise<List<Comment>>;
  listViews(query: NotionRequest<'views.list'>['query']): Promise<List<{ id: string }>>;
  listUsers(paging: Paging): Promise<List<User>>;
  listEmojis(query: NotionRequest<'custom_emojis.list'>['query']): Promise<List<Fields>>;
  query(dataSourceId: string, query: RowQuery): Promise<List<Page | DataSource>>;
  meetingNotes(query: MeetingQuery): Promise<{ results: Block[]; has_more: boolean }>;
  search(query: SearchQuery): Promise<List<Page | DataSource>>;
}

const SNAPSHOT_LIFETIME = 15 * 60_000;

function trimmed(list: List<Page | DataSource>, wanted: string[] | undefined): Fields {
  return {
    ...list,
    results: list.results.map((result) => (result.object === 'page' ? shownPage(result, wanted) : result)),
  };
}

function shownPage(page: Page, wanted: string[] | undefined): Page {
  return withOnly(cutRelations(page), wanted);
}

/** Notion does not say who made a database, and lists an untitled data source under the database's name. */
function shownDatabase(database: Database): Fields {
  return {
    ...omit(database, ['created_by', 'last_edited_by']),
    data_sources: database.data_sources.map(({ id, name }) => ({ id, name: name || titleOf(database) })),
  };
}

async function markdownOf(
  reader: Reader,
  id: string,
  style: Style = 'v1',
  transcripts: boolean = false,
): Promise<Fields> {
  const whole = await reader.tree(id);
  const tree = transcripts ? whole : withoutTranscripts(whole);
  const unknown_block_ids = unshownIds(tree);
  return { object: 'page_markdown', id, markdown: renderMarkdown(tree, style), truncated: false, unknown_block_ids };
}

/** A task's id names its page and how to read it, so that nothing has to be kept: it is finished before it is announced. */
function taskOf(reader: Reader, taskId: string, status: string): Fields {
  const name = taskId.endsWith('_page') ? 'POST /v1/pages' : 'PATCH /v1/pages/:page_id/markdown';
  const status_url = `${reader.origin}/v1/async_tasks/${taskId}`;
  const created_time = new Date(reader.now).toISOString();
  return { object: 'async_task', id: taskId, status, status_url, created_time, operation: { surface: 'rest', name } };
}

function queryOfView(view: View): RowQuery {
  const quick = Object.entries((view.quick_filters ?? {}) as Record<string, Fields>).map(([property, condition]) => ({
    property,
    ...condition,
  }));
  const own = view.filter ? ((view.filter as Filter).and ?? [view.filter]) : [];
  const members = [...own, ...quick];
  return {
    ...(members.length > 0 && {
      filter: validate(filter, members.length === 1 ? members[0] : { and: members }, 'view.filter'),
    }),
    sorts: validate(sorts, view.sorts ?? [], 'view.sorts'),
  };
}

function rowReferences(ids: readonly string[], paging: Paging): List<Fields> {
  return pageOf(
    'page',
    ids.map((id) => ({ object: 'page', id })),
    paging,
    ({ id }) => id,
  );
}

export const READS: Handlers<'read', Reader, Fields> = {
  'users.me': (_request, reader) => reader.me,
  'users.get': ({ id }, reader) => reader.user(id),
  'users.list': ({ query }, reader) => reader.listUsers(query),
  'custom_emojis.list': async ({ query }, reader) => omit(await reader.listEmojis(query), ['custom_emoji']),
  search: async ({ query, body }, reader) => trimmed(await reader.search(body), query.filter_properties),

  'pages.get': async ({ id, query }, reader) => shownPage(await reader.get('page', id), query.filter_properties),
  'pages.property': async ({ id, part, query }, reader) => {
    const page = await reader.get('page', id);
    const name = decodedId(part);
    const cell =
      propertyById(page.properties, part) ??
      propertyById(page.properties, name) ??
      (Object.hasOwn(page.properties, name) ? page.properties[name] : undefined);
    if (!cell) throw notFound('property', name);
    return propertyItems(id, await reader.wholeCell(page, cell.id), query, reader.origin);
  },
  'pages.markdown': ({ id, query }, reader) => markdownOf(reader, id, query.markdown_version, query.include_transcript),
  'async_tasks.get': async ({ part }, reader) => {
    const [, hex = '', form] = /^task_([0-9a-f]{32})_(page|v1|v2|plain)$/.exec(part) ?? [];
    const id = parseId(hex);
    if (!id) throw notFound('task', part);
    const result =
      form === 'page' ? cutRelations(await reader.get('page', id)) : await markdownOf(reader, id, form as Style);
    return { ...taskOf(reader, part, 'succeeded'), result };
  },

  'blocks.get': ({ id }, reader) => reader.get('block', id),
  'blocks.children': ({ id, query }, reader) => reader.listChildren(id, query),
  'blocks.meeting_notes': async ({ body }, reader) => {
    const { results, has_more } = await reader.meetingNotes(body);
    return { results: results.map((block) => omit(block, ['parent'])), has_more };
  },

  'databases.get': async ({ id }, reader) => shownDatabase(await reader.get('database', id)),
  'databases.query': async ({ id, query, body }, reader) =>
    trimmed(await reader.query(soleSourceId(await reader.get('database', id)), body), query.filter_properties),
  'data_sources.get': ({ id }, reader) => reader.get('data_source', id),
  'data_sources.query': async ({ id, query, body }, reader) =>
    trimmed(await reader.query(id, body), query.filter_properties),
  'data_sources.templates': async ({ id, query }, reader) => {
    const named = (await reader.templates(id)).filter(({ name }) =>
      name.toLowerCase().includes(query.name?.toLowerCase() ?? ''),
    );
    const { results, has_more, next_cursor } = pageOf('template', named, query, (template) => template.id);
    return { templates: results, has_more, next_cursor };
  },

  'comments.list': ({ query }, reader) => reader.listComments(query.block_id, query),
  'comments.get': ({ id }, reader) => reader.get('comment', id),

  'views.list': ({ query }, reader) => {
    if (!query.database_id && !query.data_source_id) throw invalid('Give "database_id" or "data_source_id".');
    return reader.listViews(query);
  },
  'views.get': ({ id }, reader) => reader.get('view', id),
  'views.query': async ({ id, body }, reader) => {
    const view = await reader.get('view', id);
    const sourceId = view.data_source_id;
    if (!sourceId) throw invalid('This view shows no data source, so it has no rows.');
    const query = queryOfView(view);
    const rows = (await collect((start_cursor) => reader.query(sourceId, { ...query, start_cursor }))).map(
      (row) => row.id,
    );
    const queryId = reader.newId();
    reader.snapshots.set(`${id}/${queryId}`, rows);
    const expires_at = new Date(reader.now + SNAPSHOT_LIFETIME).toISOString();
    const first = omit(rowReferences(rows, body), ['type', 'page']);
    return { ...first, object: 'view_query', id: queryId, view_id: id, expires_at, total_count: rows.length };
  },
  'views.results': async ({ id, part, query }, reader) => {
    await reader.get('view', id);
    const rows = reader.snapshots.get(`${id}/${part}`);
    if (!rows) throw notFound('view query', part);
    return rowReferences(rows, query);
  },
  'views.forget': async ({ id, part }, reader) => {
    await reader.get('view', id);
    reader.snapshots.delete(`${id}/${part}`);
    return { object: 'view_query', id: part, deleted: true };
  },
};

/** `reader` must already show the write. */
export async function replyTo(request: WriteRequest, outcome: Outcome, reader: Reader): Promise<Fields> {
  if ('gone' in outcome) return outcome.gone;
  if ('appended' in outcome) {
    const { appended, container, following } = outcome;
    if (!following) return listOf('block', await Promise.all(appended.map((id) => reader.get('block', id))));
    // An append at a position also returns the siblings that follow it.
    const siblings = await reader.children(container);
    const start = siblings.findIndex(({ id }) => id === appended[0]);
    return listOf('block', start < 0 ? [] : siblings.slice(start, start + PAGE_SIZE));
  }
  const { allow_async, markdown_version = 'v1' } = request.body as { allow_async?: boolean; markdown_version?: Style };
  if (allow_async) {
    const taskId =
      'markdown' in outcome ? `${compactId(outcome.markdown)}_${markdown_version}` : `${compactId(outcome.id)}_page`;
    return { ...taskOf(reader, `task_${taskId}`, 'queued'), poll_after_seconds: 2 };
  }
  if ('markdown' in outcome) return markdownOf(reader, outcome.markdown, markdown_version);
  const object = await reader.get(outcome.object, outcome.id);
  if (object.object === 'database') return shownDatabase(object);
  return object.object === 'page'
    ? shownPage(object, (request.query as { filter_properties?: string[] }).filter_properties)
    : object;
}

export function statusOf(reply: Fields): 200 | 202 {
  return reply.object === 'async_task' && reply.status === 'queued' ? 202 : 200;
}
