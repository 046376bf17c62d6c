/** A block's children and comments, as one agent sees them. */
import { hasStatus, notFound } from '../../notion/errors.ts';
import { type Block, type Comment, contentOf, type List } from '../../notion/model.ts';
import { listKey, WHOLE } from '../../notion/replay.ts';
import type { Lens } from './lens.ts';
import { type Batch, type Listing, nextOf } from './paginate.ts';

/** Notion's batch of a list with the pending entries in place and the denied ones gone. None is replayed or redacted yet. */
async function arrangedBatch<Item extends Block | Comment>(
  lens: Lens,
  list: string,
  kind: Item['object'],
  upstream: List<Item> | undefined,
  cursor: string | undefined,
): Promise<Batch<Item>> {
  const next = nextOf(upstream);
  const listed = new Map(upstream?.results.map((item) => [item.id, item]));
  const ids = await lens.arranged(list, [...listed.keys()], { first: !cursor, last: !next });
  const visible = ids.filter((id) => lens.scope.own(id) !== 'deny');
  return {
    items: (await Promise.all(visible.map((id) => listed.get(id) ?? lens.unguarded(kind, id)))) as Item[],
    next,
  };
}

function upstreamChildren(lens: Lens, id: string, cursor: string | undefined): Promise<List<Block> | undefined> {
  return lens.overlay.object(id) ? Promise.resolve(undefined) : lens.source.children(id, cursor);
}

export async function hasChildren(lens: Lens, id: string): Promise<boolean> {
  const holdsAny = async (upstream: readonly Block[]): Promise<boolean> => {
    const ids = upstream.map((block) => block.id);
    return (await lens.arranged(listKey('children', id), ids, WHOLE)).length > 0;
  };
  if (await holdsAny([])) return true;
  const upstream = await upstreamChildren(lens, id, undefined);
  return upstream?.has_more || holdsAny(upstream?.results ?? []);
}

/** The block whose children show under `id`: itself, or the original if it is a synced copy. */
export async function holderOf(lens: Lens, id: string): Promise<string> {
  const { scope, overlay } = lens;
  const created = overlay.object(id);
  if (created && !['block', 'page', 'database'].includes(created.object)) throw notFound('block', id);
  if (scope.seesEverything && overlay.isEmpty) return id;
  const original =
    created?.object === 'block'
      ? contentOf(created).synced_from?.block_id
      : (await scope.place({ kind: 'block', id }))?.original;
  if (original && !(await scope.sees({ kind: 'block', id: original }))) throw notFound('block', id);
  return original ?? id;
}

export async function rawChildren(lens: Lens, id: string, cursor: string | undefined): Promise<Batch<Block>> {
  // A cursor belongs to the holder's list, so only a first batch can be asked for before the holder is known.
  const early = cursor ? undefined : upstreamChildren(lens, id, undefined);
  early?.catch(() => undefined);
  const holder = await lens.scope.guard({ kind: 'block', id }, () => holderOf(lens, id));
  const upstream = await (early && holder === id ? early : upstreamChildren(lens, holder, cursor));
  return arrangedBatch(lens, listKey('children', holder), 'block', upstream, cursor);
}

export function childrenListing(lens: Lens, id: string): Listing<Block> {
  return {
    key: `children ${id}`,
    type: 'block',
    batch: (cursor) => rawChildren(lens, id, cursor),
    show: (block) => lens.show(block),
    mayHide: async () => lens.scope.hidesUnder(await holderOf(lens, id)),
  };
}

/**
 * Notion adds a comment on a page to the discussion that is open there. A pending comment keeps an id of its own for
 * that, and only shows the other, so that it does not depend on an earlier comment's approval.
 */
export async function inOpenDiscussion(lens: Lens, comment: Comment): Promise<Comment> {
  const page = comment.parent.page_id;
  if (!page || !lens.overlay.object(comment.discussion_id)) return comment;
  try {
    const [first = comment] = (await commentsListing(lens, page).batch(undefined)).items;
    return { ...comment, discussion_id: first.discussion_id };
  } catch (error) {
    // A token may be allowed to write comments and not to read them.
    if (hasStatus(error, 403)) return comment;
    throw error;
  }
}

export function commentsListing(lens: Lens, id: string): Listing<Comment> {
  const upstream = (cursor: string | undefined): Promise<List<Comment> | undefined> =>
    lens.scope.guard({ kind: 'block', id }, async () =>
      lens.overlay.object(id) ? undefined : lens.source.comments(id, cursor),
    );
  return {
    key: `comments ${id}`,
    type: 'comment',
    batch: async (cursor) => arrangedBatch(lens, listKey('comments', id), 'comment', await upstream(cursor), cursor),
    show: (comment) => lens.show(comment),
    mayHide: async () => false,
  };
}
