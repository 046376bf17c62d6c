import type { Ancestry } from '../access/ancestry.ts';
import type { Overlay, Placed } from '../changes/overlay.ts';
import { bodyKey, servedFields } from '../changes/served.ts';
import { propertyById } from '../notion/cells.ts';
import { PROPERTY } from '../notion/fields.ts';
import { digest, pick, stableJson } from '../notion/json.ts';
import { markOf } from '../notion/marks.ts';
import type { Fields, Page } from '../notion/model.ts';
import { READS } from '../notion/reads.ts';
import { isChildObject } from '../notion/replay.ts';
import { dispatch, type NameOfClass, type NotionRequest } from '../notion/routes.ts';
import { startChecks } from './checks-ahead.ts';
import type { AgentView, Visit } from './view/agent-view.ts';
import type { Lens } from './view/lens.ts';
import { askAheadOfDatabase } from './view/rows.ts';

/** For an id or a `bodyKey`: the fields of it that the agent's model was not shown, or nothing if it saw none of it. */
export type Shown = (key: string) => readonly string[] | undefined;

export interface Reading {
  reply: Fields;
  /** The ids of what the reply shows. */
  objects: string[];
  /** Records what was served, as the base of the agent's later writes. */
  remember(shown?: Shown): void;
}

/** The fields of the cells that `filter_properties` took out of a page. */
function cellsLeftOut(original: Placed, returned: Fields): string[] {
  if (original.object !== 'page' || original.properties === returned.properties) return [];
  const kept = new Set(Object.values((returned as Page).properties).map(({ id }) => id));
  return Object.values(original.properties).flatMap(({ id }) => (kept.has(id) ? [] : PROPERTY + id));
}

function rememberObject({ services: { served }, agent }: Visit, original: Placed, without: readonly string[]): void {
  if (original.object === 'comment')
    served.record(agent.name, original.discussion_id, original, () => ({ discussionOn: original.parent }));
  // A page's block says nothing about the page's own fields.
  const isStandIn = original.object === 'block' && isChildObject(original.type);
  served.by(agent).record(original.id, original, () => (isStandIn ? {} : servedFields(original)), without);
}

/** A cell that was read by itself, as Notion has it. */
async function wholeField({ originals, source }: Lens, page: string, property: string): Promise<Fields> {
  const original = originals.get(page);
  const cell = original?.object === 'page' && propertyById(original.properties, property);
  if (!cell) return {};
  const properties = { cell: await source.wholeCell(page, cell) };
  return pick(servedFields({ ...original, properties }), [PROPERTY + cell.id]);
}

/** Returns the function that records these objects, and the cells and bodies that the view read, as served. */
async function recorder(view: AgentView, returned: readonly Fields[]): Promise<Reading['remember']> {
  const { lens, visit } = view;
  const { served } = visit.services;
  const seen = served.by(visit.agent);
  const cells = await Promise.all(
    view.wholeCells.map(async ({ page, property }) => ({ page, fields: await wholeField(lens, page, property) })),
  );
  const record = (shown: Shown): void => {
    for (const object of returned) {
      const original = object.parent ? lens.originals.get(String(object.id)) : undefined;
      const unseen = original && shown(original.id);
      if (unseen) rememberObject(visit, original, [...cellsLeftOut(original, object), ...unseen]);
    }
    for (const { page, fields } of cells) if (shown(page)) seen.merge(page, fields);
    for (const [id, { upstream, parsed }] of view.bodies)
      if (shown(bodyKey(id))) seen.record(bodyKey(id), parsed, () => ({ marks: upstream.map(markOf) }));
  };
  let recordedAt: number | undefined;
  return (shown) => {
    if (shown) return record(shown);
    // A reply that is given again has nothing to add, unless some record has changed since.
    if (recordedAt !== served.revision) record(() => []);
    recordedAt = served.revision;
  };
}

export async function read(request: NotionRequest<NameOfClass<'read'>>, view: AgentView): Promise<Reading> {
  const { block_id, database_id, data_source_id } = request.query as Record<string, string | undefined>;
  const asked = request.id || block_id;
  const topic = asked ?? database_id ?? data_source_id ?? digest(stableJson(request.body));
  view.isOnlyShown = true;
  const finishChecks = startChecks(view, request.route, topic);
  if (request.route === 'databases.query') askAheadOfDatabase(view.lens, request.id, request.body);
  const reply = await dispatch(READS, request, view);
  const { lens, visit } = view;
  const returned = ((reply.results ?? [reply]) as Fields[]).filter(
    ({ object }) => object !== 'property_item' && object !== 'page_markdown',
  );
  finishChecks(returned.flatMap(({ id, parent }) => (parent ? String(id) : [])));
  const remember = await recorder(view, returned);
  const around = asked && pageLastKnownAround(lens.overlay, visit.services.ancestry, asked);
  const ids = [asked, around, ...returned.map(({ id, object }) => (object === 'block' ? undefined : id))];
  return { reply, remember, objects: [...new Set(ids.filter((id): id is string => typeof id === 'string'))] };
}

/** The page that holds a block, or else the object itself, as far as is known without a request. */
export function pageLastKnownAround(overlay: Overlay, ancestry: Ancestry, id: string): string {
  let holder = id;
  for (let depth = 0; depth < 100; depth += 1) {
    const place = overlay.created(holder) ?? ancestry.lastKnown(holder);
    if (place?.kind !== 'block' || !place.parent) break;
    holder = place.parent.id;
  }
  return holder;
}
