/** Everything inside speaks the latest API version. Older ones are translated here, at the edge. */
import { invalid, NotionError, unlessMissing } from './errors.ts';
import { mapObjects, omit, pick } from './json.ts';
import { type Database, type DataSource, type Fields, isFields, type Parent } from './model.ts';
import { parseRequest, type RawRequest } from './parse-request.ts';
import type { NotionRequest, RouteName } from './routes.ts';

export const LATEST_VERSION = '2026-03-11';
const SINGLE_SOURCE_VERSION = '2022-06-28';
export const VERSIONS = [SINGLE_SOURCE_VERSION, '2025-09-03', LATEST_VERSION];

/** The only data source of a database, for the calls that name a database where they mean its rows. */
export function soleSourceId(database: Database): string {
  const [first, ...others] = database.data_sources;
  if (!first)
    throw invalid(`Database with ID ${database.id} does not contain any data sources accessible by this API bot.`);
  if (others.length === 0) return first.id;
  const choices = database.data_sources.map(({ id, name }) => `"${name}" (${id})`).join(', ');
  throw invalid(`This database has several data sources. Name one of them: ${choices}.`, {
    error_type: 'multiple_data_sources_for_database',
    database_id: database.id,
    child_data_source_ids: database.data_sources.map(({ id }) => id),
  });
}

function upgradeBody(version: string, route: RouteName, body: unknown): unknown {
  if (version === LATEST_VERSION || !isFields(body)) return body;
  let next = body;
  if ('archived' in next) next = { in_trash: next.archived, ...omit(next, ['archived']) };
  if (route === 'blocks.append' && next.after) {
    next = { position: { type: 'after_block', after_block: { id: next.after } }, ...omit(next, ['after']) };
  }
  if (version !== SINGLE_SOURCE_VERSION) return next;
  if (route === 'databases.create')
    return { title: [], ...omit(next, ['properties']), initial_data_source: pick(next, ['properties']) };
  if (route === 'search' && isFields(next.filter) && next.filter.value === 'database') {
    return { ...next, filter: { ...next.filter, value: 'data_source' } };
  }
  return next;
}

/** Applies `change` to the reply itself, or to each result of a list. */
function eachReturned(reply: Fields, change: (object: Fields) => Fields): Fields {
  return Array.isArray(reply.results) ? { ...reply, results: reply.results.map(change) } : change(reply);
}

function before2026(object: Fields): Fields {
  const renamed =
    object.type === 'meeting_notes'
      ? { ...omit(object, ['meeting_notes']), type: 'transcription', transcription: object.meeting_notes }
      : object;
  return 'in_trash' in renamed ? { ...renamed, archived: renamed.in_trash } : renamed;
}

function asOldDatabase(source: DataSource): Fields {
  return {
    ...omit(source, ['database_parent']),
    object: 'database',
    id: source.parent.database_id,
    parent: source.database_parent,
  };
}

function before2025(object: Fields): Fields {
  const old = object.object === 'data_source' ? asOldDatabase(object as DataSource) : omit(object, ['is_archived']);
  return mapObjects(old, (inner) => {
    if (inner.type === 'icon' && isFields(inner.icon)) {
      const url = `https://www.notion.so/icons/${inner.icon.name}_${inner.icon.color}.svg`;
      return { type: 'external', external: { url } };
    }
    const parent = inner as Partial<Parent>;
    return parent.type === 'data_source_id' ? { type: 'database_id', database_id: parent.database_id } : undefined;
  });
}

type Call = (request: NotionRequest) => Promise<Fields>;

/** The oldest version cannot show a database that has several data sources, so lists leave it out. */
async function withoutSharedSources(results: Fields[], call: Call): Promise<Fields[]> {
  const isShared = await Promise.all(
    results.map(async (result) => {
      const id = result.object === 'data_source' && (result as DataSource).parent.database_id;
      const database = id && (await unlessMissing(call({ route: 'databases.get', id, part: '', query: {}, body: {} })));
      return database && (database as Database).data_sources.length > 1;
    }),
  );
  return results.filter((_result, index) => !isShared[index]);
}

async function withSingleSource(reply: Fields, call: Call): Promise<Fields> {
  if (reply.object === 'database') {
    const source = await call({
      route: 'data_sources.get',
      id: soleSourceId(reply as Database),
      part: '',
      query: {},
      body: {},
    });
    const own = pick(reply, ['description', 'icon', 'cover', 'is_inline', 'in_trash', 'postern']);
    return before2025({ ...source, ...own });
  }
  if (reply.type !== 'page_or_data_source') return eachReturned(reply, before2025);
  const results = await withoutSharedSources(reply.results as Fields[], call);
  const list = eachReturned({ ...reply, results }, before2025);
  return { ...omit(list, ['page_or_data_source']), type: 'page_or_database', page_or_database: {} };
}

export function parseVersioned(raw: RawRequest, version: string | undefined): NotionRequest {
  if (!version || !VERSIONS.includes(version)) {
    const cause = version
      ? `Notion-Version "${version.slice(0, 40)}" is not supported`
      : 'The Notion-Version header is missing';
    throw new NotionError(400, 'missing_version', `${cause}. Send one of ${VERSIONS.join(', ')}.`);
  }
  return parseRequest(raw, (route, body) => upgradeBody(version, route, body));
}

/** `call` fetches what an old version folds into one object: a database together with its columns. */
export async function replyInVersion(reply: Fields, version: string | undefined, call: Call): Promise<Fields> {
  if (version === LATEST_VERSION) return reply;
  return eachReturned(version === SINGLE_SOURCE_VERSION ? await withSingleSource(reply, call) : reply, before2026);
}
