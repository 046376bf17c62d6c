import { conform, pageUrl, propertyById } from '../cells.ts';
import { invalid, unlessMissing } from '../errors.ts';
import { parentId } from '../ids.ts';
import { pick } from '../json.ts';
import type { Page, Parent, PropertyValue } from '../model.ts';
import type { Position } from '../operations.ts';
import type { NotionRequest } from '../routes.ts';
import { soleSourceId } from '../versions.ts';
import { planRemoval, positionAfter } from './blocks.ts';
import { blankPage, newContent, planContent, takeTitle } from './content.ts';
import { type Draft, type Outcome, requireLive, type World } from './draft.ts';
import { nodesFromInput } from './nodes.ts';
import { CellWriter } from './properties.ts';
import { fromTemplate } from './templates.ts';
import { storedLooks } from './values.ts';

type CreateBody = NotionRequest<'pages.create'>['body'];

export async function storedParent(input: Parent | undefined, world: World): Promise<Parent> {
  if (!input || input.workspace) return { type: 'workspace', workspace: true };
  if (input.page_id) return { type: 'page_id', page_id: requireLive(await world.get('page', input.page_id)).id };
  const sourceId = input.data_source_id ?? soleSourceId(await world.get('database', parentId(input)));
  const source = requireLive(await world.get('data_source', sourceId));
  return { type: 'data_source_id', data_source_id: source.id, database_id: source.parent.database_id };
}

async function pagePosition(draft: Draft, wanted: CreateBody['position'], parent: Parent): Promise<Position> {
  if (wanted && !parent.page_id) throw invalid('"position" applies only to a page whose parent is a page.');
  if (wanted?.type === 'after_block') return positionAfter(draft, wanted.after_block.id, parentId(parent));
  return { type: wanted?.type === 'page_start' ? 'start' : 'end' };
}

export async function createPage({ body }: NotionRequest<'pages.create'>, draft: Draft): Promise<Outcome> {
  const { world } = draft;
  const blocks = body.children ?? body.content;
  const sources = [
    body.children,
    body.content,
    body.markdown,
    body.template?.type === 'none' ? undefined : body.template,
  ];
  if (sources.filter((source) => source !== undefined).length > 1)
    throw invalid('Give only one of "children", "content", "markdown" and "template".');
  const parent = await storedParent(body.parent, world);
  const table = await world.table(parent);
  const template = await fromTemplate(draft, body.template, table);
  const nodes =
    body.markdown === undefined
      ? [...template.nodes, ...nodesFromInput(blocks ?? [])]
      : await newContent(draft, body.markdown, body.markdown_version);

  const page = blankPage(draft, world.newId(), parent);
  const writer = new CellWriter(draft, table, page);
  await writer.write(body.properties ?? {});
  const isSet = (propertyId: string): boolean =>
    Object.values(writer.cells).some((cell) => (cell as PropertyValue).id === propertyId);
  const heading = body.markdown !== undefined && !isSet('title') && takeTitle(nodes);
  if (heading) await writer.write({ [propertyById(table.columns, 'title')?.name ?? 'title']: heading });
  await writer.write(
    pick(
      template.properties,
      Object.keys(template.properties).filter((propertyId) => !isSet(propertyId)),
    ),
  );

  // Options that this request adds are not among the columns yet, so its own cells go in after the rest is filled.
  const object: Page = { ...conform(page, table.columns), ...template.looks, ...(await storedLooks(body, world)) };
  for (const [field, cell] of Object.entries(writer.cells))
    object.properties[writer.names[field] ?? field] = cell as PropertyValue;
  for (const cell of Object.values(object.properties))
    if (cell.type.endsWith('_by')) cell[cell.type] = { ...world.me, ...(world.me.bot ? { bot: {} } : {}) };
  object.url = pageUrl(object);
  const position = await pagePosition(draft, body.position, parent);
  const given = Object.values(writer.cells).map((cell) => (cell as PropertyValue).id);
  draft.operations.push({ ...draft.stamp, kind: 'create', object, position, settings: { given } }, ...writer.effects);
  await planContent(draft, { type: 'page_id', page_id: page.id }, { type: 'end' }, nodes);
  return { object: 'page', id: page.id };
}

export async function updatePage({ id, body }: NotionRequest<'pages.update'>, draft: Draft): Promise<Outcome> {
  const { world } = draft;
  const page = await world.get('page', id);
  const table = body.properties || body.template ? await world.table(page.parent, page) : { columns: {}, open: false };
  const template = await fromTemplate(draft, body.template, table);
  const writer = new CellWriter(draft, table, { ...page, page });
  await writer.write(body.properties ?? {});
  const flags = pick(body, body.in_trash ? ['is_archived', 'is_locked'] : ['is_archived', 'is_locked', 'in_trash']);
  draft.update(
    page,
    { ...writer.cells, ...(await storedLooks(body, world, page)), ...flags },
    writer.names,
    writer.current,
  );
  draft.operations.push(...writer.effects);

  const parent: Parent = { type: 'page_id', page_id: id };
  if ((body.erase_content || template.nodes.length > 0) && body.in_trash !== false) requireLive(page);
  const erased = body.erase_content ? await world.tree(id) : [];
  await planContent(draft, parent, { type: 'end' }, template.nodes);
  for (const node of erased) await planRemoval(draft, node, parent);
  if (body.in_trash) draft.update(page, { in_trash: true });
  return { object: 'page', id };
}

export async function checkNotInside(world: World, id: string, parent: Parent): Promise<void> {
  const lineage = parent.workspace
    ? []
    : await world.lineage(parent.page_id ? 'page' : 'data_source', parentId(parent));
  if (lineage.includes(id)) throw invalid('Nothing can be moved into itself.');
}

export async function movePage({ id, body }: NotionRequest<'pages.move'>, draft: Draft): Promise<Outcome> {
  const { world } = draft;
  const wanted: Parent = body.parent;
  if (wanted.workspace) throw invalid('A page can be moved only into a page or a data source.');
  // Notion also takes a database's id as the `page_id`.
  const isPage = !wanted.page_id || (await unlessMissing(world.get('page', wanted.page_id)));
  const isDatabase = !isPage && (await unlessMissing(world.get('database', parentId(wanted))));
  const [page, parent] = await Promise.all([
    world.get('page', id),
    storedParent(isDatabase ? { type: 'database_id', database_id: wanted.page_id } : wanted, world),
  ]);
  await checkNotInside(world, id, parent);
  draft.update(page, { parent });
  return { object: 'page', id };
}
