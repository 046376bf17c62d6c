import { propertyById } from '../cells.ts';
import { invalid } from '../errors.ts';
import { urlOf } from '../ids.ts';
import { pick } from '../json.ts';
import type { Database, DataSource, Fields, Parent, RichText } from '../model.ts';
import { stampsOf } from '../replay.ts';
import type { ColumnInput } from '../requests/columns.ts';
import { plainText, textRun } from '../rich-text.ts';
import type { NotionRequest } from '../routes.ts';
import { soleSourceId } from '../versions.ts';
import { blankView } from './blank-view.ts';
import { ColumnWriter } from './columns.ts';
import { type Draft, type Outcome, requireLive } from './draft.ts';
import { checkNotInside, storedParent } from './pages.ts';
import { nameDatabaseAfter, planDatabaseUpdate, UNNAMED } from './sole-source.ts';
import { storedLooks } from './values.ts';

export function blankDatabase(draft: Draft, parent: Parent): Database {
  const id = draft.world.newId();
  const flags = { is_inline: false, in_trash: false, is_locked: false };
  const looks = { title: [textRun(UNNAMED)], description: [], icon: null, cover: null };
  return {
    object: 'database',
    id,
    ...looks,
    parent,
    ...flags,
    ...stampsOf(draft.stamp),
    data_sources: [],
    url: urlOf(id),
    public_url: null,
  };
}

async function newSource(
  draft: Draft,
  database: Database,
  looks: Fields,
  columns: Record<string, ColumnInput>,
): Promise<[DataSource, ColumnWriter]> {
  const source: DataSource = {
    object: 'data_source',
    id: draft.world.newId(),
    ...stampsOf(draft.stamp),
    ...{ cover: null, icon: null, title: [], description: [], ...looks },
    is_inline: database.is_inline,
    properties: {},
    parent: { type: 'database_id', database_id: database.id },
    database_parent: database.parent,
    url: database.url,
    public_url: null,
    in_trash: false,
  };
  const writer = new ColumnWriter(draft, source);
  await writer.write(columns);
  if (!propertyById(writer.schema, 'title'))
    throw invalid('A data source needs a title property, such as "Name": {"title": {}}.');
  return [{ ...source, properties: writer.schema }, writer];
}

export async function createDatabase({ body }: NotionRequest<'databases.create'>, draft: Draft): Promise<Outcome> {
  const parent = await storedParent(body.parent, draft.world);
  const object: Database = {
    ...blankDatabase(draft, parent),
    ...(await storedLooks(body, draft.world)),
    ...pick(body, ['is_inline']),
  };
  const columns = body.initial_data_source?.properties ?? { Name: { type: 'title', title: {} } };
  const [source, writer] = await newSource(
    draft,
    object,
    // The name that Notion gives an untitled database is not its data source's.
    { ...pick(object, ['description', 'icon', 'cover']), title: body.title ? object.title : [] },
    columns as Record<string, ColumnInput>,
  );
  object.data_sources = [{ id: source.id, name: plainText(source.title) }];
  const view = blankView(draft, object.id, source.id);
  draft.operations.push({ ...draft.stamp, kind: 'create', object, source, view, position: { type: 'end' } });
  writer.planFarSides();
  return { object: 'database', id: object.id };
}

export async function createSource({ body }: NotionRequest<'data_sources.create'>, draft: Draft): Promise<Outcome> {
  const database = requireLive(await draft.world.get('database', body.parent.database_id ?? ''));
  const [object, writer] = await newSource(draft, database, await storedLooks(body, draft.world), body.properties);
  const view = blankView(draft, database.id, object.id);
  draft.operations.push({ ...draft.stamp, kind: 'create', object, view, position: { type: 'end' } });
  writer.planFarSides();
  return { object: 'data_source', id: object.id };
}

async function alterSource(
  draft: Draft,
  shown: DataSource,
  columns: Record<string, ColumnInput | null>,
  fields: Fields,
): Promise<void> {
  // Columns that the writer cannot see still take up their names.
  const table = await draft.world.table({ type: 'data_source_id', data_source_id: shown.id });
  const source = { ...shown, properties: table.columns };
  const writer = new ColumnWriter(draft, source);
  await writer.write(columns);
  draft.update(source, { ...writer.fields, ...fields }, writer.names);
  writer.planFarSides();
}

export async function updateSource({ id, body }: NotionRequest<'data_sources.update'>, draft: Draft): Promise<Outcome> {
  const { world } = draft;
  const source = await world.get('data_source', id);
  const home = body.parent && requireLive(await world.get('database', body.parent.database_id ?? ''));
  if (home) await checkNotInside(world, id, home.parent);
  const parent = home && { type: 'database_id', database_id: home.id };
  const looks = await storedLooks(body, world, source);
  await alterSource(draft, source, body.properties ?? {}, { ...looks, parent, in_trash: body.in_trash });
  if (looks.title) await nameDatabaseAfter(draft, source, looks.title as RichText[]);
  return { object: 'data_source', id };
}

export async function updateDatabase({ id, body }: NotionRequest<'databases.update'>, draft: Draft): Promise<Outcome> {
  const { world } = draft;
  const database = await world.get('database', id);
  const parent = body.parent && (await storedParent(body.parent, world));
  if (parent) await checkNotInside(world, id, parent);
  if (body.properties)
    await alterSource(draft, await world.get('data_source', soleSourceId(database)), body.properties, {});
  const looks = await storedLooks(body, world, database);
  await planDatabaseUpdate(draft, database, {
    ...looks,
    ...pick(body, ['is_inline', 'is_locked', 'in_trash']),
    parent,
  });
  return { object: 'database', id };
}
