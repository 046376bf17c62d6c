import { invalid } from '../errors.ts';
import { columnOf, conditionsOf } from '../filters.ts';
import { pick } from '../json.ts';
import type { Database, Fields, View } from '../model.ts';
import type { Create, Position } from '../operations.ts';
import type { NotionRequest } from '../routes.ts';
import { rowOrder } from '../sorts.ts';
import { blankView } from './blank-view.ts';
import { positionAfter } from './blocks.ts';
import { blankDatabase } from './databases.ts';
import { type Draft, type Outcome, requireLive } from './draft.ts';
import { storedParent } from './pages.ts';

type CreateBody = NotionRequest<'views.create'>['body'];

async function checkedSettings(
  draft: Draft,
  sourceId: string | null,
  body: NotionRequest<'views.update'>['body'],
): Promise<Fields> {
  const columns = sourceId ? (await draft.world.get('data_source', sourceId)).properties : {};
  for (const condition of conditionsOf(body.filter ?? undefined)) columnOf(condition, columns);
  rowOrder(body.sorts ?? undefined, columns);
  return pick(body, ['name', 'filter', 'sorts', 'quick_filters', 'configuration']);
}

/** The database that will hold the view, with the operation that makes it if it is new. */
async function homeOf(draft: Draft, body: CreateBody): Promise<[Database, Create?]> {
  const { world } = draft;
  if ([body.database_id, body.view_id, body.create_database].filter(Boolean).length !== 1) {
    throw invalid('Give exactly one of "database_id", "view_id" and "create_database".');
  }
  if (!body.create_database) {
    const id = body.database_id ?? (await world.get('view', body.view_id ?? '')).parent.database_id ?? '';
    return [requireLive(await world.get('database', id))];
  }
  const parent = await storedParent(body.create_database.parent, world);
  const anchor = body.create_database.position?.block_id;
  const position: Position = anchor ? await positionAfter(draft, anchor, parent.page_id ?? '') : { type: 'end' };
  const object = { ...blankDatabase(draft, parent), is_inline: true };
  return [object, { ...draft.stamp, kind: 'create', object, position, implied: true }];
}

export async function createView({ body }: NotionRequest<'views.create'>, draft: Draft): Promise<Outcome> {
  const [settings, [home, createHome]] = await Promise.all([
    checkedSettings(draft, body.data_source_id, body),
    homeOf(draft, body),
  ]);
  const object: View = {
    ...blankView(draft, home.id, body.data_source_id, body),
    ...settings,
    ...(body.view_id && { dashboard_view_id: body.view_id }),
  };
  const after = body.position?.view_id && (await draft.world.get('view', body.position.view_id));
  if (after && after.parent.database_id !== home.id) throw invalid(`View ${after.id} belongs to another database.`);
  const position: Position = after
    ? { type: 'after', id: after.id }
    : { type: body.position?.type === 'start' ? 'start' : 'end' };
  const placing = pick(body, ['database_id', 'view_id', 'create_database', 'position', 'placement']);
  draft.operations.push({ ...draft.stamp, kind: 'create', object, position, settings: placing });
  if (createHome) draft.operations.push(createHome);
  return { object: 'view', id: object.id };
}

export async function updateView({ id, body }: NotionRequest<'views.update'>, draft: Draft): Promise<Outcome> {
  const view = await draft.world.get('view', id);
  const settings = await checkedSettings(draft, view.data_source_id, body);
  // Notion merges these two into what the view has.
  for (const key of ['quick_filters', 'configuration'] as const) {
    if (body[key]) settings[key] = { ...(view[key] as Fields | null), ...body[key] };
  }
  draft.update(view, settings);
  return { object: 'view', id };
}

export async function deleteView({ id }: NotionRequest<'views.delete'>, draft: Draft): Promise<Outcome> {
  const view = await draft.world.get('view', id);
  const update = draft.update(view, { in_trash: true });
  if (update) update.base.name = view.name;
  return { gone: pick(view, ['object', 'id', 'parent', 'type']) };
}
