/**
 * Answers that were worked out wholly from the cache. One is given again only while working it out anew would give the
 * same: the grants and pending changes are as they were, nothing has come from Notion, and nothing used has expired.
 */
import { LRUCache } from 'lru-cache';
import type { Grant } from '../access/grants.ts';
import type { Overlay } from '../changes/overlay.ts';
import { ownRecord } from '../changes/readers.ts';
import { sameJson } from '../notion/json.ts';
import type { List } from '../notion/model.ts';
import type { Paging } from '../notion/requests/common.ts';
import type { NotionRequest } from '../notion/routes.ts';
import type { Reading } from './reading.ts';
import type { Visit } from './view/agent-view.ts';
import { readerOf } from './view/paginate.ts';

const MAX_CHARACTERS = 12_000_000;
const CHARACTERS_AN_OBJECT = 1000;
const MAX_CURSORS = 5000;

/** Their answers depend on stored snapshots or on the time. */
const STATEFUL = /^(views|async_tasks)\./;

interface Repeat {
  reading: Reading;
  grants: readonly Grant[];
  me: Visit['me'];
  overlay: Overlay;
  operations: number;
  until: number;
  /** For each cursor that it starts or stops at, the answer that had given that cursor. */
  givers: [cursor: string, answer: number | undefined][];
}

export class Repeats {
  private readonly known: LRUCache<string, Repeat>;
  /**
   * The number of the answer that last gave each cursor. A cursor is often an entry's id, so two passes over a list can
   * share it, and it stands for what the later one has been shown.
   */
  private readonly givers = new LRUCache<string, number>({ maxSize: MAX_CURSORS, sizeCalculation: () => 1 });
  private answers = 0;
  /** The revision of the cache that all of them were made from. */
  private revision = 0;

  constructor(share: number) {
    this.known = new LRUCache({ maxSize: Math.ceil(MAX_CHARACTERS * share) });
  }

  answer(request: NotionRequest, visit: Visit, work: () => Promise<Reading>): Reading | Promise<Reading> {
    const { agent, origin, source, services, me } = visit;
    if (source.isFresh || STATEFUL.test(request.route)) return work();
    const { cache } = services.upstream;
    const { revision } = cache;
    if (revision !== this.revision && this.known.size > 0) this.known.clear();
    this.revision = revision;
    // Cursors belong to keys with the same bounds, even where other bounds come to the same grants.
    const reader = readerOf(agent);
    // An answer is recorded as read by the key that it was made for.
    const key = `${reader} ${ownRecord(agent)} ${origin} ${JSON.stringify(request)}`;
    const [now, overlay, known] = [services.clock.now(), services.ledger.overlay(agent.name), this.known.get(key)];
    if (known && now < known.until && this.stillHolds(known, visit, overlay)) return known.reading;

    const basis = { grants: agent.grants, me, overlay, operations: overlay.size };
    const cursorOf = (cursor: string): string => `${reader} ${services.aliases.realId(cursor) ?? cursor}`;
    const start = ({ ...request.query, ...request.body } as Paging).start_cursor;
    const givers: Repeat['givers'] = start ? [[cursorOf(start), this.givers.get(cursorOf(start))]] : [];
    return work().then((reading) => {
      const { until, characters } = source.used;
      const {
        results = [],
        markdown = '',
        next_cursor,
      } = reading.reply as Partial<List<unknown> & { markdown: string }>;
      if (next_cursor) {
        this.givers.set(cursorOf(next_cursor), ++this.answers);
        givers.push([cursorOf(next_cursor), this.answers]);
      }
      const size = key.length + characters + markdown.length + (results.length + 2) * CHARACTERS_AN_OBJECT;
      if (until > now && cache.revision === revision)
        this.known.set(key, { ...basis, reading, until, givers }, { size });
      return reading;
    });
  }

  private stillHolds(known: Repeat, { agent, me }: Visit, overlay: Overlay): boolean {
    return (
      known.me === me &&
      known.overlay === overlay &&
      known.operations === overlay.size &&
      sameJson(known.grants, agent.grants) &&
      known.givers.every(([cursor, answer]) => this.givers.get(cursor) === answer)
    );
  }
}
