/**
 * The route table. What is not listed here does not pass: an unlisted route or field is refused by name.
 * Every interface parses into a `NotionRequest`, and nothing after that sees the caller's bytes.
 */
import { z } from 'zod';
import type { Kind } from './model.ts';
import { appendPosition, blockChanges, newBlocks, pagePosition, STAMPS } from './requests/blocks.ts';
import { columnChanges, newColumns } from './requests/columns.ts';
import { cover, echoing, empty, flag, icon, id, paging, richText, url, variant } from './requests/common.ts';
import { commentText, dialect, markdownCommand, template } from './requests/content.ts';
import { databaseParent, pageParent, sourceParent } from './requests/parents.ts';
import { direction, filter, meetingQuery, rowQuery, sorts } from './requests/queries.ts';

export interface Route<Query = unknown, Body = unknown, Class = 'read' | 'write' | 'upload'> {
  method: string;
  /** Under `/v1/`. `:id` names an object of `kind`; `:part` is any other name. */
  path: string;
  class: Class;
  kind: Kind | 'user' | undefined;
  query: z.ZodType<Query>;
  body: z.ZodType<Body>;
}

type None = Record<string, never>;

function row<Class extends string>(routeClass: Class) {
  return <Query = None, Body = None>(
    line: string,
    { kind, query, body }: { kind?: Kind | 'user'; query?: z.ZodType<Query>; body?: z.ZodType<Body> } = {},
  ): Route<Query, Body, Class> => {
    const [method = '', path = ''] = line.split(' ');
    const nothing: z.ZodType = empty;
    return {
      method,
      path,
      class: routeClass,
      kind,
      query: query ?? (nothing as z.ZodType<Query>),
      body: body ?? (nothing as z.ZodType<Body>),
    };
  };
}

const read = row('read');
const write = row('write');
/** Bytes wait in Postern and change nothing until a write attaches them. */
const upload = row('upload');

const ECHOES = [...STAMPS, 'url', 'public_url', 'postern'];
const unsetOnCreate = flag.refine((value) => !value, 'cannot be set on a new page. Create the page, then update it');
const freeForm = z.record(z.string(), z.unknown());
const paged = z.strictObject(paging);
const named = z.strictObject({ ...paging, name: z.string().optional() });
const someProperties = z.strictObject({ filter_properties: z.array(z.string()).optional() });
const looks = { icon: icon.nullish(), cover: cover.nullish() };
const describing = { title: richText.optional(), description: richText.optional() };
const viewSettings = {
  filter: filter.nullish(),
  sorts: sorts.nullish(),
  quick_filters: freeForm.nullish(),
  configuration: freeForm.optional(),
};

export const ROUTES = {
  'users.me': read('GET users/me'),
  'users.get': read('GET users/:id', { kind: 'user' }),
  'users.list': read('GET users', { query: paged }),
  'custom_emojis.list': read('GET custom_emojis', { query: named }),
  search: read('POST search', {
    query: someProperties,
    body: z.strictObject({
      ...paging,
      query: z.string().max(2000).optional(),
      sort: z.strictObject({ timestamp: z.literal('last_edited_time'), direction }).optional(),
      filter: z
        .strictObject({
          property: z.literal('object').optional(),
          value: z.enum(['page', 'data_source']).optional(),
          in_trash: flag,
        })
        .optional(),
    }),
  }),

  'pages.get': read('GET pages/:id', { kind: 'page', query: someProperties }),
  'pages.property': read('GET pages/:id/properties/:part', { kind: 'page', query: paged }),
  'pages.markdown': read('GET pages/:id/markdown', {
    kind: 'page',
    query: z.strictObject({ include_transcript: z.stringbool().optional(), markdown_version: dialect }),
  }),
  'pages.create': write('POST pages', {
    query: someProperties,
    body: echoing(ECHOES, {
      ...looks,
      in_trash: unsetOnCreate,
      is_archived: unsetOnCreate,
      is_locked: unsetOnCreate,
      parent: pageParent.optional(),
      properties: freeForm.optional(),
      children: newBlocks.optional(),
      content: newBlocks.optional(),
      markdown: z.string().optional(),
      markdown_version: dialect,
      allow_async: flag,
      template,
      position: pagePosition.optional(),
    }),
  }),
  'pages.update': write('PATCH pages/:id', {
    kind: 'page',
    query: someProperties,
    body: echoing(ECHOES, {
      ...looks,
      properties: freeForm.optional(),
      template,
      erase_content: flag,
      in_trash: flag,
      is_archived: flag,
      is_locked: flag,
    }),
  }),
  'pages.move': write('POST pages/:id/move', { kind: 'page', body: z.strictObject({ parent: pageParent }) }),
  'pages.edit': write('PATCH pages/:id/markdown', { kind: 'page', body: markdownCommand }),
  'async_tasks.get': read('GET async_tasks/:part'),

  'blocks.get': read('GET blocks/:id', { kind: 'block' }),
  'blocks.children': read('GET blocks/:id/children', { kind: 'block', query: paged }),
  'blocks.meeting_notes': read('POST blocks/meeting_notes/query', { body: meetingQuery }),
  'blocks.append': write('PATCH blocks/:id/children', {
    kind: 'block',
    body: z.strictObject({ children: newBlocks, position: appendPosition.optional() }),
  }),
  'blocks.update': write('PATCH blocks/:id', { kind: 'block', body: blockChanges }),
  'blocks.delete': write('DELETE blocks/:id', { kind: 'block' }),

  'databases.get': read('GET databases/:id', { kind: 'database' }),
  'databases.query': read('POST databases/:id/query', { kind: 'database', query: someProperties, body: rowQuery }),
  'databases.create': write('POST databases', {
    body: z.strictObject({
      ...looks,
      ...describing,
      parent: databaseParent,
      is_inline: flag,
      initial_data_source: z.strictObject({ properties: newColumns.optional() }).optional(),
    }),
  }),
  'databases.update': write('PATCH databases/:id', {
    kind: 'database',
    body: echoing([...ECHOES, 'data_sources'], {
      ...looks,
      ...describing,
      parent: databaseParent.optional(),
      properties: columnChanges.optional(),
      is_inline: flag,
      is_locked: flag,
      in_trash: flag,
    }),
  }),

  'data_sources.get': read('GET data_sources/:id', { kind: 'data_source' }),
  'data_sources.templates': read('GET data_sources/:id/templates', { kind: 'data_source', query: named }),
  'data_sources.query': read('POST data_sources/:id/query', {
    kind: 'data_source',
    query: someProperties,
    body: rowQuery,
  }),
  'data_sources.create': write('POST data_sources', {
    body: z.strictObject({
      parent: sourceParent,
      properties: newColumns,
      title: richText.optional(),
      icon: icon.nullish(),
    }),
  }),
  'data_sources.update': write('PATCH data_sources/:id', {
    kind: 'data_source',
    body: echoing([...ECHOES, 'database_parent'], {
      ...describing,
      icon: icon.nullish(),
      parent: sourceParent.optional(),
      properties: columnChanges.optional(),
      in_trash: flag,
    }),
  }),

  'comments.list': read('GET comments', { query: z.strictObject({ ...paging, block_id: id }) }),
  'comments.get': read('GET comments/:id', { kind: 'comment' }),
  'comments.create': write('POST comments', {
    body: z.strictObject({
      ...commentText,
      parent: variant({ page_id: id, block_id: id }).optional(),
      discussion_id: id.optional(),
      attachments: z
        .array(echoing(['type'], { file_upload_id: id }))
        .max(3)
        .optional(),
      display_name: z
        .strictObject({
          type: z.enum(['integration', 'user', 'custom']),
          custom: z.strictObject({ name: z.string().max(100) }).optional(),
        })
        .optional(),
    }),
  }),
  'comments.update': write('PATCH comments/:id', { kind: 'comment', body: z.strictObject(commentText) }),
  'comments.delete': write('DELETE comments/:id', { kind: 'comment' }),

  'views.list': read('GET views', {
    query: z.strictObject({ ...paging, database_id: id.optional(), data_source_id: id.optional() }),
  }),
  'views.get': read('GET views/:id', { kind: 'view' }),
  'views.query': read('POST views/:id/queries', {
    kind: 'view',
    body: z.strictObject({ page_size: paging.page_size }),
  }),
  'views.results': read('GET views/:id/queries/:part', { kind: 'view', query: paged }),
  'views.forget': read('DELETE views/:id/queries/:part', { kind: 'view' }),
  'views.create': write('POST views', {
    body: z.strictObject({
      ...viewSettings,
      data_source_id: id,
      name: z.string().max(2000),
      type: z.enum('table board list calendar timeline gallery form chart map dashboard'.split(' ')),
      database_id: id.optional(),
      view_id: id.optional(),
      create_database: z
        .strictObject({
          parent: variant({ page_id: id }),
          position: z.strictObject({ type: z.literal('after_block'), block_id: id }).optional(),
        })
        .optional(),
      position: z.strictObject({ type: z.enum(['start', 'end', 'after_view']), view_id: id.optional() }).optional(),
      placement: z
        .strictObject({ type: z.enum(['new_row', 'existing_row']), row_index: z.number().int().optional() })
        .optional(),
    }),
  }),
  'views.update': write('PATCH views/:id', {
    kind: 'view',
    body: z.strictObject({ ...viewSettings, name: z.string().max(2000).optional() }),
  }),
  'views.delete': write('DELETE views/:id', { kind: 'view' }),

  'file_uploads.get': upload('GET file_uploads/:id', { kind: 'file_upload' }),
  'file_uploads.create': upload('POST file_uploads', {
    body: z.strictObject({
      mode: z.enum(['single_part', 'multi_part', 'external_url']).optional(),
      filename: z.string().min(1).max(900).optional(),
      content_type: z
        .string()
        .regex(/^[\w.+-]+\/[\w.+-]+(;[ -~]*)?$/, 'should be a MIME type')
        .max(200)
        .optional(),
      number_of_parts: z.number().int().min(1).max(1000).optional(),
      external_url: url.startsWith('https://').optional(),
    }),
  }),
  'file_uploads.send': upload('POST file_uploads/:id/send', {
    kind: 'file_upload',
    body: z.strictObject({ file: z.file(), part_number: z.coerce.number().int().min(1).optional() }),
  }),
  'file_uploads.complete': upload('POST file_uploads/:id/complete', { kind: 'file_upload' }),
};

type Routes = typeof ROUTES;
export type RouteName = keyof Routes;
export type NameOfClass<Class> = { [Name in RouteName]: Routes[Name]['class'] extends Class ? Name : never }[RouteName];

export type NotionRequest<Names extends RouteName = RouteName> = {
  [Name in Names]: {
    route: Name;
    /** The path's `:id` and `:part`; empty where it has none. */
    id: string;
    part: string;
    query: z.output<Routes[Name]['query']>;
    body: z.output<Routes[Name]['body']>;
  };
}[Names];

/** A function for each route of one class. The compiler then notices a row that has none. */
export type Handlers<Class, Context, Result> = {
  [Name in NameOfClass<Class>]: (request: NotionRequest<Name>, context: Context) => Result | Promise<Result>;
};

export function isOfClass<Class extends Route['class']>(
  request: NotionRequest,
  routeClass: Class,
): request is NotionRequest & NotionRequest<NameOfClass<Class>> {
  return ROUTES[request.route].class === routeClass;
}

export async function dispatch<Class, Context, Result>(
  handlers: Handlers<Class, Context, Result>,
  request: NotionRequest<NameOfClass<Class>>,
  context: Context,
): Promise<Result> {
  const handler = handlers[request.route] as (request: unknown, context: Context) => Result | Promise<Result>;
  return handler(request, context);
}
