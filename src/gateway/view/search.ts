/** Notion's title search, cut down to the grant and with the agent's pending pages in it. */
import { titleRuns } from '../../notion/cells.ts';
import { unlessMissing } from '../../notion/errors.ts';
import { titleMatches, titleScore } from '../../notion/filters.ts';
import { stableJson } from '../../notion/json.ts';
import type { DataSource, List, Page } from '../../notion/model.ts';
import type { SearchQuery } from '../../notion/reads.ts';
import type { Lens } from './lens.ts';
import { type Batch, batchOf, type Listing, nextOf } from './paginate.ts';
import { foundByRenames } from './renames.ts';

/** A narrow grant in a large workspace finds little in each of Notion's batches. This bounds what one call spends. */
const MAX_BATCHES = 20;
/** Up to this many changed pages are fetched, so as to lead the results as they will once they are saved. */
const FEW_PAGES = 20;
const OTHER_SIDE = 'other side ';

type Hit = Page | DataSource;
/** One of Notion's results, or only the id of something with pending changes and, if its title is one of them, its score. */
type Entry = Hit | { id: string; object?: undefined; kind?: Hit['object']; score?: number };
type Held = { id: string; kind: Hit['object'] };

async function admitted(lens: Lens, raw: Hit, query: SearchQuery, recheck: boolean): Promise<Hit | undefined> {
  if (raw.object !== (query.filter?.value ?? raw.object) || !(await lens.scope.sees({ kind: raw.object, id: raw.id })))
    return undefined;
  const hit = await lens.show(raw);
  // Notion may have matched a title that has since been changed, or a mention of something hidden.
  const differs = recheck || lens.overlay.title(raw.id) || (hit !== raw && titleRuns(raw).some((run) => run.mention));
  return !hit.in_trash === !query.filter?.in_trash && (!differs || titleMatches(titleRuns(hit), query.query))
    ? hit
    : undefined;
}

function fetchPending(lens: Lens, id: string, known?: Hit['object']): Promise<Hit | undefined> {
  const edit = lens.overlay.edits.get(id).find((one) => one.kind === 'update');
  const kind = (lens.overlay.object(id)?.object ?? edit?.target) === 'data_source' ? 'data_source' : 'page';
  return unlessMissing(lens.unguarded(known ?? kind, id));
}

/** The pending pages that Notion cannot list or would put elsewhere, most recently changed first. */
function pendingIds({ overlay }: Lens, query: SearchQuery): string[] {
  const touched = [...new Set(overlay.touched.get('search').reverse())].filter(
    (id) => overlay.object(id) || overlay.isUpdated(id),
  );
  return touched.filter((id) => {
    const title = overlay.title(id);
    if (title) return titleMatches(title, query.query) || title.some((run) => run.mention);
    return touched.length <= FEW_PAGES || overlay.latest(id, 'in_trash') === (query.filter?.in_trash ?? false);
  });
}

/** The best match first. An entry whose title mentions something hidden has no score, since Notion ranked it by that. */
async function scored(lens: Lens, entries: readonly Entry[], { query }: SearchQuery): Promise<[Entry[], Hit[]]> {
  const hidden: Hit[] = [];
  const scoreOf = async (entry: Entry): Promise<number> => {
    const raw = entry.object ? entry : await fetchPending(lens, entry.id);
    const title = raw ? titleRuns(raw) : [];
    const shown = await lens.redactor.mentions(title);
    if (!entry.object || shown === title || lens.scope.seesEverything) return titleScore(shown, query);
    hidden.push(entry);
    return -1;
  };
  const all = entries.map((entry) => ({ entry, score: entry.object ? Number.NaN : (entry.score ?? Number.NaN) }));
  const unknown = all.filter(({ score }) => Number.isNaN(score));
  await Promise.all(unknown.map(async (one) => Object.assign(one, { score: await scoreOf(one.entry) })));
  const ranked = all.filter(({ score }) => score >= 0).sort((a, b) => b.score - a.score);
  return [ranked.map(({ entry }) => entry), hidden];
}

/** Hits that Notion ranked by a hidden title come after all others, in an order that says nothing. */
async function rankedBatch(
  lens: Lens,
  batch: Batch<Entry>,
  query: SearchQuery,
  earlier: readonly Held[],
): Promise<[Batch<Entry>, Held[]]> {
  const [items, hidden] = await scored(lens, batch.items, query);
  const shown = await Promise.all(hidden.map((hit) => admitted(lens, hit, query, false)));
  const held = [...earlier, ...shown.flatMap((hit) => (hit ? { id: hit.id, kind: hit.object } : []))];
  if (batch.next) return [{ ...batch, items }, held];
  return [{ ...batch, items: [...items, ...held.sort((a, b) => a.id.localeCompare(b.id))] }, []];
}

/**
 * What lies inside a page that the agent trashed or restored is still on the other side of the trash for Notion. So that
 * side is searched next, behind cursors that start with `OTHER_SIDE`.
 */
async function upstreamBatch(
  { source, overlay }: Lens,
  query: SearchQuery,
  cursor: string | undefined,
): Promise<List<Hit>> {
  const inTrash = query.filter?.in_trash ?? false;
  if (cursor?.startsWith(OTHER_SIDE)) {
    const opposite = {
      ...query,
      filter: inTrash && !query.filter?.value ? undefined : { ...query.filter, in_trash: !inTrash },
    };
    const list = await source.search(opposite, cursor.slice(OTHER_SIDE.length) || undefined);
    return { ...list, next_cursor: list.next_cursor && OTHER_SIDE + list.next_cursor };
  }
  const list = await source.search(query, cursor);
  return list.has_more || !overlay.setsTrash(inTrash) ? list : { ...list, has_more: true, next_cursor: OTHER_SIDE };
}

export function searchListing(
  lens: Lens,
  { start_cursor: _cursor, page_size: _size, ...query }: SearchQuery,
): Listing<Hit, Entry> {
  const key = `search ${stableJson(query)}`;
  const [ids, pending] = lens.overlay.remembered(key, () => {
    const found = pendingIds(lens, query);
    const entryFor = (id: string): Entry => {
      const title = lens.overlay.title(id);
      return { id, score: title && titleScore(title, query.query) };
    };
    return [new Set(found), found.map(entryFor)] as const;
  });
  const batch = async (position: string | undefined): Promise<Batch<Entry>> => {
    const [cursor, earlier = []] = JSON.parse(position ?? '[]') as [string?, Held[]?];
    const isAscending = query.sort?.direction === 'ascending';
    const leading = cursor || isAscending ? [] : pending;
    const [upstream, renamed] = await Promise.all([
      upstreamBatch(lens, query, cursor),
      cursor ? [] : foundByRenames(lens, query),
      ...leading.slice(0, FEW_PAGES).map(({ id }) => fetchPending(lens, id)),
    ]);
    const twins = await lens.landedTwins('search', ids);
    const hits = [...upstream.results, ...renamed].filter(({ id }) => !ids.has(id) && !twins.has(id));
    const trailing = isAscending && !nextOf(upstream) ? pending.toReversed() : [];
    const entries = leading.concat(hits, trailing);
    const plain = batchOf(entries, upstream);
    const isRanked = !query.sort && query.query?.trim();
    const [result, held] = isRanked ? await rankedBatch(lens, plain, query, earlier) : [plain, []];
    return { ...result, next: result.next && JSON.stringify([result.next, held]) };
  };
  const show = async (entry: Entry): Promise<Hit | undefined> => {
    const raw = entry.object ? entry : await fetchPending(lens, entry.id, entry.kind);
    return raw && admitted(lens, raw, query, !entry.object);
  };
  const mayHide = async (): Promise<boolean> => !lens.scope.seesEverything;
  return { key, type: 'page_or_data_source', batch, show, mayHide, maxBatches: MAX_BATCHES };
}
