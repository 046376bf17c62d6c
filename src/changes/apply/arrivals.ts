/**
 * Notion has no idempotency key, so whether an unanswered create was saved is told from its list: what the integration
 * added there since just before it was sent, and no other change accounts for.
 */
import { titleOf } from '../../notion/cells.ts';
import { parentId } from '../../notion/ids.ts';
import { collect, PAGE_SIZE } from '../../notion/lists.ts';
import { markOf, nodeOf } from '../../notion/marks.ts';
import type { List, User } from '../../notion/model.ts';
import type { Append, Create } from '../../notion/operations.ts';
import type { RowQuery } from '../../notion/reads.ts';
import { asBlock } from '../../notion/replay.ts';
import { plainText } from '../../notion/rich-text.ts';
import type { Source } from '../../upstream/source.ts';
import type { Aliases } from '../aliases.ts';
import type { Journal } from '../change.ts';
import type { Placed } from '../overlay.ts';
import { editedOf } from '../served.ts';

/** Notion rounds times down to the minute, and its clock is not ours. */
const CLOCK_SLACK = 5 * 60_000;
export const NEWEST_FIRST: RowQuery = { sorts: [{ timestamp: 'created_time', direction: 'descending' }] };

export type Making = Create | Append;

/** What an object is, and a sign of what it says. */
export interface Likeness {
  type: string;
  sign: string;
}

/** One stretch of the list that an operation adds to. */
export async function listed(operation: Making, source: Source, cursor?: string): Promise<List<Placed>> {
  if (operation.kind === 'append') return source.children(parentId(operation.parent), cursor);
  const { object } = operation;
  const id = parentId(object.parent);
  const whole = async (kind: 'view' | 'data_source', refs: { id: string }[]): Promise<List<Placed>> => {
    const results = await Promise.all(refs.map((ref) => source.get(kind, ref.id)));
    return { object: 'list', results, has_more: false, next_cursor: null };
  };
  if (object.object === 'comment') return source.comments(id, cursor);
  if (object.object === 'view') return whole('view', await source.views('data_source_id', object.data_source_id ?? ''));
  if (object.object === 'data_source') return whole('data_source', (await source.get('database', id)).data_sources);
  if (object.parent.data_source_id) return source.query(id, NEWEST_FIRST, cursor);
  if (object.parent.workspace) return source.search({ query: titleOf(object) }, cursor);
  return source.children(id, cursor);
}

/** The first stretch of the list. Beyond it, the time of creation has to do. */
export async function siblingsOf(operation: Making, source: Source): Promise<string[]> {
  return (await listed(operation, source)).results.map(({ id }) => id);
}

export function likenessOf(object: Placed): Likeness {
  if (object.object === 'page' || object.object === 'database') return likenessOf(asBlock(object, false));
  if (object.object === 'block') return { type: object.type, sign: markOf(nodeOf(object)) };
  return { type: object.object, sign: object.object === 'comment' ? plainText(object.rich_text) : titleOf(object) };
}

export function likenessesOf(operation: Making): Likeness[] {
  if (operation.kind === 'create') return [likenessOf(operation.object)];
  return operation.nodes.map((node) => ({ type: node.type, sign: markOf(node) }));
}

/** What the list holds now that it did not just before the operation was sent. */
async function newcomers(operation: Making, { sentAt, siblings }: Journal, source: Source): Promise<Placed[]> {
  const isRecent = (object: Placed): boolean => Date.parse(object.created_time) >= sentAt - CLOCK_SLACK;
  const isRow = operation.kind === 'create' && operation.object.parent.data_source_id !== undefined;
  const all = await collect(async (cursor) => {
    const stretch = await listed(operation, source, cursor);
    // Rows come newest first, but in no fixed order within a minute.
    return isRow && !stretch.results.every(isRecent) ? { ...stretch, has_more: false } : stretch;
  });
  const known = new Set(siblings);
  const knownUpTo = known.size < PAGE_SIZE ? all.length : all.findLastIndex(({ id }) => known.has(id));
  return all.filter((object, index) => !known.has(object.id) && (index < knownUpTo || isRecent(object)));
}

/** The one run of `candidates` that fits what is wanted, if there is exactly one. */
function soleRun(
  candidates: readonly Placed[],
  wanted: readonly Likeness[],
  mayDiffer: (object: Placed) => boolean,
): Placed[] | undefined {
  const fits = (object: Placed | undefined, { type, sign }: Likeness): boolean =>
    object !== undefined && likenessOf(object).type === type && (likenessOf(object).sign === sign || mayDiffer(object));
  const [start, ...others] = [...candidates.keys()].filter((first) =>
    wanted.every((likeness, index) => fits(candidates[first + index], likeness)),
  );
  return start === undefined || others.length > 0 ? undefined : candidates.slice(start, start + wanted.length);
}

/** The objects that the operation made, `none` if it made nothing, or `unclear`. */
export async function arrivalsOf(
  operation: Making,
  journal: Journal,
  source: Source,
  aliases: Aliases,
  me: User,
): Promise<Placed[] | 'none' | 'unclear'> {
  const sender = journal.by ?? me.id;
  const candidates = (await newcomers(operation, journal, source)).filter(
    (object) => (object.created_by as User | undefined)?.id === sender && !aliases.isOurs(object.id),
  );
  // The top of the workspace can only be searched. Search lags, so finding nothing there proves nothing.
  const isSearched = operation.kind === 'create' && operation.object.parent.workspace;
  if (candidates.length === 0) return isSearched ? 'unclear' : 'none';

  const wanted = likenessesOf(operation);
  const wasEditedSince = (object: Placed): boolean => editedOf(object).by !== sender;
  return soleRun(candidates, wanted, () => false) ?? soleRun(candidates, wanted, wasEditedSince) ?? 'unclear';
}
