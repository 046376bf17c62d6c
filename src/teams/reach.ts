/**
 * What one reviewer's own Notion authorisation reaches. Each object is asked for with their token, since a page can be
 * restricted below one that is shared. Whatever Notion has not vouched for counts as out of reach.
 */
import { LRUCache } from 'lru-cache';
import { placeOf } from '../access/ancestry.ts';
import type { Placed } from '../changes/overlay.ts';
import { hasStatus, NotionError } from '../notion/errors.ts';
import { WORKSPACE } from '../notion/ids.ts';
import type { DataSource, List, Page } from '../notion/model.ts';
import type { Clock } from '../runtime.ts';
import { Cache } from '../upstream/cache.ts';
import type { NotionClient } from '../upstream/client.ts';
import { ANCESTRY_LIFETIME, type ObjectKind, Source, type Upstream } from '../upstream/source.ts';
import type { Patience } from './patience.ts';

export interface Wanted {
  id: string;
  kind?: ObjectKind;
  /** The data source that it is a row of, whose query vouches for a hundred rows at once. */
  table?: string;
}

/** A query is worth its request for this many rows. */
const ROWS_PER_QUERY = 5;
const WORTH_A_SEARCH = 30;
/** Of what an owner's cache may hold. */
const CACHE_SHARE = 0.05;

export class Reach {
  /** Notion as the reviewer has it. It shares no cache with the owner's. */
  readonly upstream: Upstream;
  /** What is out of reach has no title. */
  private readonly answers = new LRUCache<string, { title: string | undefined; at: number }>({
    maxSize: 50_000,
    sizeCalculation: () => 1,
  });
  private readonly underWay = new Map<string, Promise<void>>();

  constructor(
    client: NotionClient,
    private readonly clock: Clock,
  ) {
    this.upstream = { client, cache: new Cache(clock, CACHE_SHARE), learn: () => undefined };
  }

  /** Asks Notion about those of `wanted` for which no answer will do. The result knows no other ids. */
  async among(wanted: readonly Wanted[], patience: Patience): Promise<Set<string>> {
    const isDue = ({ id }: Wanted): boolean => !patience.accepts(this.answers.get(id)?.at, ANCESTRY_LIFETIME);
    const wasRefused = ({ id }: Wanted): number => Number(this.answers.has(id) && this.titleOf(id) === undefined);
    const all = [...new Map(wanted.map((one) => [one.id, one])).values()].filter(({ id }) => id !== WORKSPACE);
    // If the rate limit does not stretch to all, it goes to the same ones each time, and last to what was hidden.
    const due = all.filter(isDue).sort((a, b) => wasRefused(a) - wasRefused(b));
    const source = new Source(this.upstream, { lane: patience.lane, name: '' }, true);
    // What an earlier list gave up on still queues for the rate limit, and must not queue twice.
    const once = (key: string, ask: () => Promise<void>): Promise<void> => {
      if (patience.purpose !== 'list') return ask();
      const asking = this.underWay.get(key) ?? ask().finally(() => this.underWay.delete(key));
      this.underWay.set(key, asking);
      return asking;
    };
    const tables = new Map<string, Wanted[]>();
    for (const one of due) if (one.table && !tables.get(one.table)?.push(one)) tables.set(one.table, [one]);
    await patience.each([...tables], ([table, rows]) =>
      once(`rows ${table}`, () => this.askInBulk(rows, (cursor) => source.query(table, {}, cursor))),
    );
    const rest = due.filter(isDue);
    // Search may lag behind Notion, so it serves lists alone.
    if (patience.purpose === 'list' && rest.length >= WORTH_A_SEARCH)
      await patience.each([rest], () =>
        once('search', () => this.askInBulk(rest, (cursor) => source.search({}, cursor))),
      );
    await patience.each(rest.filter(isDue), (one) => once(one.id, () => this.ask(one, source)));
    return new Set(all.flatMap((one) => (!isDue(one) && this.titleOf(one.id) !== undefined ? one.id : [])));
  }

  /** As their token last read it, so without the titles of mentioned pages that they do not reach. */
  titleOf(id: string): string | undefined {
    return this.answers.get(id)?.title;
  }

  private readonly ifRefused = (error: unknown): undefined => {
    if (hasStatus(error, 400, 403, 404)) return undefined;
    if (this.upstream.client.login().trouble?.state !== 'expired') throw error;
    throw new NotionError(401, 'unauthorized', 'Notion no longer accepts your authorisation. Sign in again.');
  };

  private async ask({ id, kind }: Wanted, source: Source): Promise<void> {
    let found: Placed | undefined;
    // Pages and databases answer as blocks too.
    for (const guess of kind ? [kind] : (['block', 'data_source'] as const))
      found ??= await source.get(guess, id).catch(this.ifRefused);
    this.answers.set(id, { title: found?.parent && placeOf(found).title, at: this.clock.now() });
  }

  /** A listing can vouch for what it holds, but says nothing about the rest. */
  private async askInBulk(
    rows: readonly Wanted[],
    listing: (cursor?: string) => Promise<List<Page | DataSource>>,
  ): Promise<void> {
    const missing = new Set(rows.map(({ id }) => id));
    let cursor: string | undefined;
    for (let spent = 1; missing.size >= spent * ROWS_PER_QUERY; spent += 1) {
      const list = await listing(cursor).catch(this.ifRefused);
      const at = this.clock.now();
      for (const one of list?.results ?? [])
        if (one.parent && missing.delete(one.id)) this.answers.set(one.id, { title: placeOf(one).title, at });
      cursor = list?.next_cursor ?? undefined;
      if (!cursor) return;
    }
  }
}
