/** A template is copied when the write is planned, as the writer sees it, so that the review shows what will be sent. */
import { conform } from '../cells.ts';
import { localTime } from '../dates.ts';
import { invalid, unlessMissing } from '../errors.ts';
import { COMPUTED_TYPES } from '../fields.ts';
import { comparable, isEmpty } from '../filters.ts';
import { urlOf } from '../ids.ts';
import { eachObject, mapObjects, pick } from '../json.ts';
import type { BlockNode, Fields, Mention, RichText } from '../model.ts';
import { mentionRun, textRun, UNTITLED } from '../rich-text.ts';
import type { NotionRequest } from '../routes.ts';
import { canBeWritten } from '../write-shape.ts';
import type { Draft, Table, World } from './draft.ts';

function copyable(draft: Draft, nodes: readonly BlockNode[]): BlockNode[] {
  return nodes.flatMap((node) => {
    if (canBeWritten(node)) return { type: node.type, content: node.content, children: copyable(draft, node.children) };
    draft.notes.push(`The template's ${node.type} block was not copied, because Notion's API cannot create one.`);
    return [];
  });
}

/** With its mentions of "today", "now" and "me" filled in. */
function filledIn<Value>(value: Value, { now, me }: World, timeZone: string = 'UTC'): Value {
  return mapObjects(value, (fields) => {
    const { mention, annotations } = fields as Partial<RichText>;
    const wanted = mention?.template_mention as Fields | undefined;
    if (!wanted) return undefined;
    const time = localTime(now, timeZone);
    const start = wanted.template_mention_date === 'today' ? time.slice(0, 10) : time;
    const filled: Mention = wanted.template_mention_user
      ? { type: 'user', user: { object: 'user', id: me.id } }
      : { type: 'date', date: { start, end: null, time_zone: null } };
    return mentionRun(filled, '', annotations);
  });
}

/** Only what the writer sees can be mentioned, so a mention of anything else becomes a link. */
async function withHiddenLinked<Value>(value: Value, { world, notes }: Draft): Promise<Value> {
  const kinds = new Map<string, 'page' | 'database'>();
  eachObject(value, ({ mention }: Partial<RichText>) => {
    for (const kind of ['page', 'database'] as const) if (mention?.[kind]) kinds.set(mention[kind].id, kind);
  });
  const found = [...kinds].map(async ([id, kind]) => ((await unlessMissing(world.get(kind, id))) ? [] : [id]));
  const hidden = new Set((await Promise.all(found)).flat());
  if (hidden.size > 0) notes.push("The template's mentions of pages that this key cannot see were copied as links.");
  return mapObjects(value, (fields) => {
    const { mention, annotations } = fields as Partial<RichText>;
    const id = (mention?.page ?? mention?.database)?.id;
    return id && hidden.has(id) ? textRun(UNTITLED, annotations, urlOf(id)) : undefined;
  });
}

export async function fromTemplate(
  draft: Draft,
  choice: NotionRequest<'pages.create'>['body']['template'],
  table: Table,
): Promise<{ properties: Fields; looks: Fields; nodes: BlockNode[] }> {
  if (!choice || choice.type === 'none') return { properties: {}, looks: {}, nodes: [] };
  const { world } = draft;
  const listed = choice.type === 'default' && table.id ? await world.templates(table.id) : [];
  const id = choice.type === 'default' ? listed.find((one) => one.is_default)?.id : choice.template_id;
  if (!id) throw invalid('There is no default template here. Name one with "template_id".');
  const [template, tree] = await Promise.all([world.get('page', id), world.tree(id, true)]);
  const isCopyable = (name: string, value: unknown): boolean => {
    const isHosted = JSON.stringify(value).includes('"expiry_time"');
    if (isHosted)
      draft.notes.push(`The template's "${name}" was not copied, because Notion's API cannot attach a hosted file.`);
    return !isHosted;
  };
  const cells = Object.entries(conform(template, table.columns).properties).filter(
    ([name, cell]) => !COMPUTED_TYPES.has(cell.type) && !isEmpty(comparable(cell)) && isCopyable(name, cell),
  );
  const looks = pick(
    template,
    (['icon', 'cover'] as const).filter((key) => template[key] && isCopyable(key, template[key])),
  );
  const properties = Object.fromEntries(cells.map(([, cell]) => [cell.id, cell]));
  const copy = await withHiddenLinked({ properties, looks, nodes: copyable(draft, tree) }, draft);
  return filledIn(copy, world, choice.timezone);
}
