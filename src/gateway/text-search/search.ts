/** Text search for an agent: the index suggests, and nothing is shown until Notion has confirmed where it is. */

import { z } from 'zod';
import type { Ref } from '../../access/ancestry.ts';
import { deniesBlocks } from '../../access/grants.ts';
import { invalid } from '../../notion/errors.ts';
import { validate } from '../../notion/requests/common.ts';
import type { OpenIndex } from '../../search/indexer.ts';
import { objectText, proseOf } from '../../search/own-text.ts';
import { privateText, Sight } from '../../search/sight.ts';
import { snippetOf } from '../../search/snippet.ts';
import { queryWords } from '../../search/words.ts';
import { shortId } from '../../store/short-id.ts';
import type { Caller, Gateway } from '../gateway.ts';
import { AgentView } from '../view/agent-view.ts';
import { askAheadForBody } from '../view/body.ts';
import { type Checked, HitChecker } from './hits.ts';
import { type Pending, pendingOf } from './pending.ts';

export const MAX_HITS = 50;
/** The index polls each minute. It is further behind only after the gateway was stopped or asleep. */
const LONGEST_LAG = 90_000;

const MAX_PARTIAL = 5;

const searchRequest = z.strictObject({
  query: z.string().max(1000),
  limit: z.int().min(1).max(MAX_HITS).default(10),
  cursor: z.string().max(100).nullish(),
});

type SearchRequest = z.input<typeof searchRequest>;

interface SearchHit extends Checked {
  id: string;
  object: string;
  snippet: string;
}

export interface SearchReply {
  hits: SearchHit[];
  next_cursor: string | null;
  index: { complete: boolean; ageSeconds: number; partial?: string[] };
}

class Search {
  private readonly sight: Sight;
  private readonly pending: Pending;
  private readonly checker: HitChecker;
  private readonly checked = new Map<string, Checked>();
  private readonly readNow = new Set<string>();

  constructor(
    private readonly view: AgentView,
    private readonly opened: OpenIndex,
    private readonly query: string,
  ) {
    this.pending = pendingOf(view.lens, opened.index);
    const { agent, scope } = view.lens;
    this.sight = new Sight(
      opened.index,
      [...agent.grants, ...this.pending.grants],
      scope.seesEverything,
      this.pending.texts,
    );
    this.checker = new HitChecker(view, opened.index);
  }

  /** The best `count` hits other than `given`. Whatever a check corrects is ranked again, so it leaves no trace. */
  async run(count: number, given: ReadonlySet<string>): Promise<Ref[]> {
    await Promise.all([
      this.readPartlyGranted(),
      ...this.pending.restored.map((ref) => this.read(ref)),
      this.view.visit.services.indexer.hasMapped() || this.addTitleMatches(given.size + count),
    ]);
    for (;;) {
      const ranking = this.sight.rank(this.query, given.size + count);
      const refs = ranking.refs.filter(({ id }) => !given.has(id)).slice(0, count);
      if (given.size === 0) this.askAheadIfNamed(refs[0]);
      const relied = new Map([...refs, ...ranking.witnesses].map((ref) => [ref.id, ref]));
      const stands = await Promise.all([...relied.values()].map((ref) => this.confirm(ref)));
      if (stands.every(Boolean)) return refs;
    }
  }

  /** Some of the visible pages that are too long for all of them to be searched. */
  async partial(): Promise<string[]> {
    for (;;) {
      const refs = this.sight.overlong(MAX_PARTIAL);
      const stands = await Promise.all(refs.map((ref) => this.confirm(ref)));
      if (stands.every(Boolean)) return refs.map(({ id }) => id);
    }
  }

  hit({ id, kind }: Ref): SearchHit {
    const snippet = snippetOf(proseOf(this.sight.textOf(id)), this.query);
    return { id, object: kind, ...(this.checked.get(id) as Checked), snippet };
  }

  /** A page that is looked up by its whole title is about to be read. */
  private askAheadIfNamed(best: Ref | undefined): void {
    const title = best?.kind === 'page' && this.view.visit.services.indexer.ownTitleOf(best.id);
    if (title && title.toLowerCase() === this.query.toLowerCase()) askAheadForBody(this.view.lens, best.id);
  }

  /** False if the ranking that suggested it no longer stands. */
  private async confirm(ref: Ref): Promise<boolean> {
    if (this.checked.has(ref.id)) return true;
    const [checked, wasRead] = await Promise.all([this.checker.check(ref), this.readIfDoubtful(ref)]);
    if (!checked) {
      this.sight.drop(ref.id);
      return false;
    }
    this.checked.set(ref.id, checked);
    // The check itself may have brought news of an edit.
    return !wasRead && !(await this.readIfDoubtful(ref));
  }

  private async readIfDoubtful(ref: Ref): Promise<boolean> {
    const mustRead = ref.kind === 'page' && !this.readNow.has(ref.id) && this.isDoubtful(ref.id);
    if (mustRead) await this.read(ref);
    return mustRead;
  }

  /** Whether a page's text may hold words that are gone, or a denied block that has since moved elsewhere. */
  private isDoubtful(id: string): boolean {
    const node = this.opened.index.tree.find(id);
    const awaitsRereading = node !== undefined && node.state !== 'listed' && node.due !== null;
    return awaitsRereading || deniesBlocks(this.view.lens.agent.grants) || this.pending.editedBodies.has(id);
  }

  private async read(ref: Ref): Promise<void> {
    this.readNow.add(ref.id);
    const text = await this.checker.read(ref);
    if (text) this.sight.show(privateText(ref, text));
    else this.sight.drop(ref.id);
  }

  /** The index holds whole pages. Where a grant names a block, the agent's share of that page is read instead. */
  private async readPartlyGranted(): Promise<void> {
    const { agent, scope } = this.view.lens;
    const readShare = async (block: Ref): Promise<void> => {
      const id = await this.view.pageAround(block.id);
      const page: Ref | undefined = id ? { kind: 'page', id } : undefined;
      const isDenied = scope.own(block.id) === 'deny';
      if (page && (await scope.sees(page))) {
        if (isDenied) await this.read(page);
      } else if (!isDenied) await this.read(block);
    };
    await Promise.all(
      agent.grants.filter(({ kind }) => kind === 'block').map(({ id }) => readShare({ kind: 'block', id })),
    );
  }

  /** Until the index has every title, Notion's own search fills in. */
  private async addTitleMatches(count: number): Promise<void> {
    const { results } = await this.view.search({ query: this.query, page_size: Math.min(count, 100) });
    for (const object of results) {
      if (this.readNow.has(object.id)) continue;
      const text = objectText(object, this.sight.textOf(object.id).body);
      this.sight.show(privateText({ kind: object.object, id: object.id }, text));
    }
  }
}

/** Starts building the index, if this key is valid. Searching does so too; this gives it a head start. */
export function wantTextSearch({ hub }: Gateway, caller: Pick<Caller, 'key'>): void {
  const agent = hub.agents.authenticate(caller.key);
  if (agent) hub.servicesOf(agent.connection).indexer.want();
}

/** A function for `request` runs once the key is accepted, so that what it throws is on record. */
export function searchText(
  gateway: Gateway,
  caller: Caller,
  request: SearchRequest | (() => Promise<unknown>),
): Promise<SearchReply> {
  return gateway.admit(caller, 'search.text', async (_holder, trace) => {
    const body = typeof request === 'function' ? await request() : request;
    const { agent, services } = await gateway.visit(caller);
    const { indexer, snapshots, clock } = services;
    const { query, limit, cursor } = validate(searchRequest, body, 'body');
    trace.detail = query;
    if (queryWords(query).length === 0) throw invalid('The query holds no letters or digits. Give a word to look for.');
    const cursorKey = (name: string): string => `text search ${JSON.stringify([agent.name, name, query])}`;
    const given = cursor ? snapshots.get(cursorKey(cursor)) : [];
    if (!given) throw invalid('This cursor has expired, or belongs to another query. Search again without it.');

    const opened = indexer.want();
    const isBehind = clock.now() - opened.listings.polledAt > LONGEST_LAG;
    if (isBehind || !indexer.isCompleteFor(agent.grants)) await indexer.catchUp();
    const search = new Search(new AgentView(await gateway.visit(caller)), opened, query);
    // One more than is shown, so that a cursor never stands for hits that turn out to be hidden.
    const refs = await search.run(limit + 1, new Set(given));
    const hits = refs.slice(0, limit).map((ref) => search.hit(ref));
    const ids = hits.map(({ id }) => id);
    const next_cursor = refs.length > limit ? shortId() : null;
    if (next_cursor) snapshots.set(cursorKey(next_cursor), [...given, ...ids]);
    trace.objects = ids;
    const ageSeconds = Math.max(0, Math.round((clock.now() - opened.listings.polledAt) / 1000));
    const partial = await search.partial();
    const index = { complete: indexer.isCompleteFor(agent.grants), ageSeconds, ...(partial.length > 0 && { partial }) };
    return { hits, next_cursor, index };
  });
}
