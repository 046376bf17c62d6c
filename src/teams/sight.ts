/** Which changes one reviewer may see: those of which their own authorisation reaches every part. */
import { LRUCache } from 'lru-cache';
import { Ancestry, isTitled, type Place } from '../access/ancestry.ts';
import type { Change } from '../changes/change.ts';
import type { Hub } from '../gateway/hub.ts';
import type { Services } from '../gateway/services.ts';
import { NotionError } from '../notion/errors.ts';
import { objectsCreatedBy } from '../notion/replay.ts';
import { NOTION } from '../upstream/connections.ts';
import { Source } from '../upstream/source.ts';
import { Patience } from './patience.ts';
import type { Reach, Wanted } from './reach.ts';
import { retitledAbout, retitledContent, type TitleOf } from './retitle.ts';
import { carriedBy, inside, OUT_OF_REACH, touchedBy } from './touched.ts';

/** What lies inside a page is never shown, so only a decision needs it afresh. */
const TREE_LIFETIME = 10 * 60_000;

function remembering(find: (id: string) => string): (id: string) => string {
  const known = new Map<string, string>();
  return (id) => known.get(id) ?? known.set(id, find(id)).get(id) ?? id;
}

/** Gives labels, as the owner's ancestry does, but knows nothing of what is out of reach. */
class NarrowAncestry extends Ancestry {
  constructor(
    private readonly whole: Services,
    private readonly titleOf: TitleOf,
  ) {
    super(whole.upstream.cache, whole.ancestry.filed);
  }

  override lastKnown(id: string): Place | undefined {
    const place = this.whole.ancestry.lastKnown(id);
    if (!place || !isTitled(place)) return place && { ...place, title: place.masked ?? place.title };
    const title = this.titleOf(id);
    if (title === undefined) return undefined;
    const parent = place.parent && this.titleOf(place.parent.id) !== undefined ? place.parent : undefined;
    return { ...place, title, parent };
  }
}

/** The answer for one request. */
export class Seen {
  constructor(
    private readonly hub: Hub,
    private readonly reach: Reach,
    private readonly visible: ReadonlySet<string>,
    private readonly reached: ReadonlySet<string>,
    private readonly realId: (id: string) => string,
  ) {}

  has(change: Change): boolean {
    return this.visible.has(change.id);
  }

  /** The change under the reviewer's titles, without the ancestors that are out of reach. For showing only. */
  trimmed(change: Change): Change {
    const undone = change.undoes ? this.hub.ledger.find(change.undoes) : undefined;
    const about = retitledAbout(change, undone, this.titleOf);
    const isHidden = (id: string): boolean => !this.reached.has(this.realId(id));
    const cut = about.path.findLastIndex(({ id }) => isHidden(id)) + 1;
    const above = new Set(about.path.slice(0, cut).flatMap(({ id }) => (isHidden(id) ? id : [])));
    const titles = Object.fromEntries(Object.entries(about.titles).filter(([id]) => !above.has(id)));
    return { ...change, about: { ...about, path: about.path.slice(cut), titles } };
  }

  /** Likewise, and with their titles in its content too. */
  opened(change: Change): Change {
    return retitledContent(this.trimmed(change), this.titleOf);
  }

  /** Whatever is read through these is read with the reviewer's token. */
  servicesFor({ connection }: Change): Services {
    const services = this.hub.servicesOf(connection);
    return { ...services, upstream: this.reach.upstream, ancestry: new NarrowAncestry(services, this.titleOf) };
  }

  readonly titleOf: TitleOf = (id) => {
    const real = this.realId(id);
    return this.reached.has(real) ? this.reach.titleOf(real) : undefined;
  };
}

export class Sight {
  /** What lies inside the pages that are trashed or moved. */
  private readonly trees = new LRUCache<string, { found: Wanted[]; at: number }>({
    maxSize: 50_000,
    sizeCalculation: ({ found }) => found.length + 1,
  });

  constructor(
    private readonly hub: Hub,
    readonly reach: Reach,
  ) {}

  /** `carries` names what would go with all that is in it. */
  async of(changes: readonly Change[], patience: Patience, carries: typeof carriedBy = carriedBy): Promise<Seen> {
    const all = this.withNeeds(changes);
    const realId = remembering((id) => this.hub.aliases.realId(id) ?? id);
    // What does not exist yet is judged by where it will be. A step that has landed holds the ids of real objects.
    const made = all.flatMap(({ steps }) =>
      steps.flatMap(({ state, operation }) => (state === 'done' ? [] : objectsCreatedBy(operation))),
    );
    const unborn = new Set(made.flatMap(({ id }) => (realId(id) === id ? id : [])));
    const existing = (change: Change, wanted: readonly Wanted[]): Wanted[] =>
      wanted.filter(({ id }) => !unborn.has(id)).map((one) => this.located({ ...one, id: realId(one.id) }, change));
    const carried = new Map(all.map((change) => [change, existing(change, carries(change))]));
    const needed = new Map(all.map((change) => [change, existing(change, touchedBy(change))]));
    const forPaths = patience.purpose === 'decision' ? new Patience(this.hub.clock, 'look') : patience;
    const reached = await this.reach.among([...needed.values()].flat(), patience);
    const isReached = ({ id }: Wanted): boolean => reached.has(id);

    // The owner's rate limit is spent only on changes that have got this far.
    const candidates = all.filter((change) => needed.get(change)?.every(isReached));
    const roots = candidates.flatMap((change) => (carried.get(change) ?? []).map((root) => ({ root, change })));
    await this.readTrees(roots, patience);
    const below = (change: Change): Wanted[] => (carried.get(change) ?? []).flatMap((root) => this.treeOf(root));
    for (const id of await this.reach.among(candidates.flatMap(below), patience)) reached.add(id);

    const above = await this.reach.among(
      candidates.flatMap((change) => existing(change, change.about.path)),
      forPaths,
    );

    const visible = new Set<string>();
    const unlanded = new Set(all.flatMap(({ id, state }) => (state === 'applied' ? [] : id)));
    for (const change of candidates)
      if (below(change).every(isReached) && change.about.needs.every((id) => visible.has(id) || !unlanded.has(id)))
        visible.add(change.id);
    return new Seen(this.hub, this.reach, visible, new Set([...reached, ...above, ...unborn]), realId);
  }

  /** These and the changes that they build on and that never landed, oldest first. Other services' are left out. */
  private withNeeds(changes: readonly Change[]): Change[] {
    const { ledger, connections } = this.hub;
    const all = new Map(changes.map((change) => [change.id, change]));
    for (const { about } of all.values())
      for (const id of about.needs) {
        const need = all.get(id) ?? ledger.find(id);
        if (need && need.state !== 'applied') all.set(id, need);
      }
    return [...all.values()]
      .filter(({ connection }) => connections.get(connection)?.service === NOTION)
      .sort((a, b) => a.seq - b.seq);
  }

  /** With what is known that makes asking cheaper. */
  private located({ id, kind, table }: Wanted, { connection }: Change): Wanted {
    const place = this.hub.servicesOf(connection).ancestry.lastKnown(id);
    const isRow = place?.kind === 'page' && place.parent?.kind === 'data_source';
    return { id, kind: kind ?? place?.kind, table: isRow ? place.parent?.id : table };
  }

  private treeOf({ id }: Wanted): Wanted[] {
    return this.trees.get(id)?.found ?? [OUT_OF_REACH];
  }

  private async readTrees(roots: readonly { root: Wanted; change: Change }[], patience: Patience): Promise<void> {
    const due = roots.filter(({ root }) => !patience.accepts(this.trees.get(root.id)?.at, TREE_LIFETIME));
    await patience.each(due, async ({ root, change }) => {
      const { upstream } = this.hub.servicesOf(change.connection);
      const source = new Source(upstream, { lane: patience.lane, name: ' reviewers' }, patience.purpose === 'decision');
      try {
        this.trees.set(root.id, { found: await inside(root, source), at: patience.begun });
      } catch (error) {
        // The rest of a list can be reviewed while the gateway's own connection is down.
        if (!(error instanceof NotionError && patience.purpose === 'list')) throw error;
        patience.hasGaps = true;
      }
    });
  }
}
