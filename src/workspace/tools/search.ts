import { z } from 'zod';
import { titleOf } from '../../notion/cells.ts';
import { compactId } from '../../notion/ids.ts';
import type { DataSource, List, Page } from '../../notion/model.ts';
import { type Door, PEEK, type SearchHit } from '../door.ts';
import { json, quote } from '../wording.ts';
import { joinCursor, moreAt, splitCursor } from './parts.ts';
import { optionalText, tool } from './tool.ts';

const DEFAULT_HITS = 5;
const DEFAULT_RECENT = 20;
const MAX_BATCHES = 5;
const STALE_SECONDS = 300;

function hitLine({ id, object, title, path, snippet }: SearchHit): string {
  const kind = object === 'page' ? '' : ` ${object.replace('data_source', 'database')}`;
  const place = path.length > 0 ? ` in ${quote(path.join(' / '))}` : '';
  return `${compactId(id)}${kind} ${quote(title)}${place}${snippet && snippet !== title ? `: ${json(snippet)}` : ''}`;
}

/** Databases, then recent pages. The rows of those databases would crowd the rest out, and `query` lists them. */
async function overview(door: Door, limit: number, cursor: string | undefined): Promise<string> {
  let [skip, start] = splitCursor(cursor);
  const sort = { timestamp: 'last_edited_time', direction: 'descending' };
  const list = (value: string, start_cursor?: string): Promise<List<Page | DataSource>> =>
    door.call('POST', 'search', { sort, filter: { property: 'object', value }, start_cursor }, PEEK);
  const lineOf = (one: Page | DataSource): string =>
    hitLine({ id: one.id, object: one.object, title: titleOf(one), path: [], snippet: '' });
  let [sources, batch] = await Promise.all([list('data_source'), list('page', start)]);
  const sourceIds = new Set(sources.results.map(({ id }) => id));
  const lines = cursor ? [] : sources.results.map(lineOf);
  if (!cursor && sources.has_more) lines.push('There are more databases. Search for them by name.');
  let room = limit;
  for (let fetched = 1; ; fetched += 1) {
    const pages = batch.results.filter(({ parent }) => !sourceIds.has(parent.data_source_id ?? '')).slice(skip);
    lines.push(...pages.slice(0, room).map(lineOf));
    if (pages.length > room) return [...lines, moreAt(joinCursor(skip + room, start))].join('\n');
    if (!batch.next_cursor) return lines.join('\n') || 'There are no more pages that this key can see.';
    [room, skip, start] = [room - pages.length, 0, batch.next_cursor];
    if (room === 0 || fetched === MAX_BATCHES) return [...lines, moreAt(joinCursor(0, start))].join('\n');
    batch = await list('page', start);
  }
}

export const search = tool({
  name: 'search',
  description:
    'Search the titles and text of Notion pages and databases. An empty query lists databases and recent pages.',
  only: 'reads',
  input: { query: z.string(), limit: z.number().int().min(1).max(50).optional(), cursor: optionalText },
  adapt: (input) => ({ ...input, query: input.query ?? '' }),
  async run(door, { query, limit, cursor }) {
    if (/^[\s*]*$/.test(query)) return overview(door, limit ?? DEFAULT_RECENT, cursor || undefined);
    const request = { query, limit: limit ?? DEFAULT_HITS, cursor: cursor || undefined };
    const { hits, next_cursor, index } = await door.search(request);
    const age = index.ageSeconds;
    return [
      ...hits.map(hitLine),
      hits.length === 0 && !next_cursor && `No matches.${index.complete ? ' Try fewer or other words.' : ''}`,
      !index.complete &&
        'The text index is incomplete, so some pages match by title only. Search again shortly, or read likely pages.',
      index.complete && age > STALE_SECONDS && `The text index is ${Math.round(age / 60)} minutes old.`,
      index.partial && `Only the start of these long pages was searched: ${index.partial.join(', ')}.`,
      next_cursor && moreAt(next_cursor),
    ]
      .filter(Boolean)
      .join('\n');
  },
});
