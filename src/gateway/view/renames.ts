/** Notion knows a text that mentions a page by that page's old title, until a pending rename lands. */
import { mentionsOf } from '../../access/redact.ts';
import type { Overlay } from '../../changes/overlay.ts';
import { propertyById, titleRuns } from '../../notion/cells.ts';
import { PROPERTY } from '../../notion/fields.ts';
import { titleMatches } from '../../notion/filters.ts';
import { PAGE_SIZE } from '../../notion/lists.ts';
import type { Column, DataSource, Page, PropertyValue } from '../../notion/model.ts';
import type { RowQuery, SearchQuery } from '../../notion/reads.ts';
import { UNTITLED } from '../../notion/rich-text.ts';
import type { Lens } from './lens.ts';

const TITLE = `${PROPERTY}title`;
/** Each costs a search of its own. */
const MAX_SEARCHES = 8;

/** By page: some words of the title that it has in Notion. */
function oldTitles(overlay: Overlay): Map<string, string> {
  return overlay.remembered('old titles', () => {
    const titles = new Map<string, string>();
    for (const id of new Set(overlay.touched.get('search'))) {
      const first = overlay.edits
        .get(id)
        .find((edit) => edit.kind === 'update' && edit.target === 'page' && TITLE in edit.fields);
      if (first?.kind !== 'update' || overlay.object(id)) continue;
      const words = (first.base[TITLE] as PropertyValue | null)?.title?.find((run) => run.text?.content.trim());
      titles.set(id, words?.plain_text.trim().slice(0, 100) ?? UNTITLED);
    }
    return titles;
  });
}

function mentionsAny(value: object, ids: Pick<Set<string>, 'has'>): boolean {
  return mentionsOf(value).some(({ id }) => ids.has(id));
}

/** Whether some row may mention a renamed page in this text column. */
export async function quotesRenamed(lens: Lens, id: string, column: Column, query: RowQuery): Promise<boolean> {
  const titles = oldTitles(lens.overlay);
  if (titles.size === 0 || lens.overlay.object(id) || lens.overlay.isUpdated(id)) return titles.size > 0;
  if (titles.size > PAGE_SIZE) return true;
  const or = [...new Set(titles.values())].map((contains) => ({ property: column.id, rich_text: { contains } }));
  const { in_trash, archive_status } = query;
  const { results, has_more } = await lens.source.query(id, { in_trash, archive_status, filter: { or } });
  const cells = results.flatMap((row) => (row.object === 'page' && propertyById(row.properties, column.id)) || []);
  return has_more || cells.some((cell) => mentionsAny(cell, titles));
}

/** What a search would find by the new title of a page that it mentions. Not yet checked against the grant. */
export async function foundByRenames({ overlay, source }: Lens, query: SearchQuery): Promise<(Page | DataSource)[]> {
  if (!query.query?.trim()) return [];
  const matching = [...oldTitles(overlay)].filter(([id]) => titleMatches(overlay.title(id) ?? [], query.query));
  const found = await Promise.all(
    matching.slice(-MAX_SEARCHES).map(async ([id, title]) => {
      const { results } = await source.search({ ...query, query: title });
      return results.filter((hit) => mentionsAny(titleRuns(hit), new Set([id])));
    }),
  );
  return found.flat();
}
