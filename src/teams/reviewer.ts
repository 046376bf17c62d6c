/** All that a reviewer can do. Each method narrows to what they may see first, and only then turns to the owner's. */
import { targetId } from '../access/grants.ts';
import { heldUploadsIn } from '../changes/apply/send-uploads.ts';
import type { Change } from '../changes/change.ts';
import { buildsOn } from '../changes/decisions.ts';
import type { ContextLine } from '../changes/diff-page.ts';
import type { Hub } from '../gateway/hub.ts';
import { NotionError, notFound, restricted } from '../notion/errors.ts';
import { digest } from '../notion/json.ts';
import { contextOf } from '../owner/context.ts';
import type { LogLine, Owner, Request, Status } from '../owner/owner.ts';
import {
  type ChangeReview,
  type ChangeSummary,
  conflictOf,
  reviewOf,
  summaryOf,
  waitingFor,
} from '../owner/reviews.ts';
import { type Sizes, sizesOf } from '../owner/sizes.ts';
import { sleep } from '../runtime.ts';
import { activityOf } from './activity.ts';
import type { Desk, Glance } from './desk.ts';
import { Patience, type Purpose } from './patience.ts';
import type { Seen, Sight } from './sight.ts';
import { carriedByUndoing } from './touched.ts';

const LONGEST_WAIT = 25_000;
/** Keeps a burst of hidden changes from costing a glance each. */
const BETWEEN_GLANCES = 500;
/** A partial list fills in by itself, with no event to wait for. */
const WHILE_PARTIAL = 1000;
/** The owner's wording may name another change, or the gateway's own credential. */
const WAITING = 'It stays approved, and is tried again by itself. An owner can see what it waits for.';

interface Visible {
  changes: Change[];
  seen: Seen;
}

/** One for each request. */
export class Reviewer implements Desk {
  wasPartial = false;
  private readonly hub: Hub;

  constructor(
    private readonly owner: Owner,
    private readonly sight: Sight,
    /** Throws once they are off the team, which may happen while Notion is being asked. */
    private readonly checkMembership: () => void,
  ) {
    this.hub = owner.hub;
  }

  async status(): Promise<Status> {
    const { changes } = await this.list(this.hub.ledger.open());
    const counts: Record<string, number> = {};
    for (const { state } of changes) counts[state] = (counts[state] ?? 0) + 1;
    return {
      workspace: null,
      problem: null,
      isOff: false,
      agents: new Set(changes.map(({ agent }) => agent)).size,
      changes: counts,
    };
  }

  /** Its version is a digest of what it shows, so a hidden change does not even end the wait. */
  async overview(after?: number, signal?: AbortSignal): Promise<Glance> {
    const { ledger, clock } = this.hub;
    const end = clock.now() + LONGEST_WAIT;
    let isStale = false;
    const unwatch = ledger.watch(() => {
      isStale = true;
    });
    try {
      for (;;) {
        isStale = false;
        const overview = await this.glance();
        if (overview.version !== after || clock.now() >= end) return overview;
        await ledger.until(() => isStale, overview.isPartial ? WHILE_PARTIAL : end - clock.now(), signal);
        await sleep(clock, signal?.aborted ? 0 : BETWEEN_GLANCES);
        if (signal?.aborted) return overview;
      }
    } finally {
      unwatch();
    }
  }

  /** An agent's name is not checked, since the error for a wrong one lists the others. */
  async changes({ agent, ...query }: Request<'changesQuery'>): Promise<ChangeSummary[]> {
    const { changes, seen } = await this.list(
      this.owner.listed(query).filter((one) => one.agent === (agent ?? one.agent)),
    );
    return changes.map((change) => this.shown(change, seen));
  }

  async decided(): Promise<ChangeSummary[]> {
    const { changes, seen } = await this.list(this.owner.latestDecided());
    return changes.map((change) => this.shown(change, seen));
  }

  async show(id: string): Promise<ChangeReview> {
    return (await this.reviews({ ids: [id] }))[0] as ChangeReview;
  }

  async reviews({ ids }: Request<'idsRequest'>): Promise<ChangeReview[]> {
    const { changes, seen } = await this.named(ids);
    return changes.map((change) => ({
      ...reviewOf(seen.opened(change), seen.servicesFor(change)),
      conflict: conflictOf(change),
      problem: this.problemOf(change),
    }));
  }

  async context({ ids }: Request<'idsRequest'>): Promise<ContextLine[]> {
    const { changes, seen } = await this.named(ids);
    return contextOf(changes, seen.servicesFor(changes[0] as Change));
  }

  async sizes({ ids }: Request<'idsRequest'>): Promise<Sizes> {
    const { changes, seen } = await this.named(ids);
    return sizesOf(
      changes.map((change) => seen.trimmed(change)),
      seen.servicesFor(changes[0] as Change),
    );
  }

  async heldBytes(id: string): Promise<ReturnType<Owner['heldBytes']>> {
    const attaching = [...this.hub.ledger.stepsNaming([id])].flatMap(([{ operation }, change]) =>
      heldUploadsIn(operation).includes(id) ? change : [],
    );
    const seen = await this.look(attaching, 'look');
    if (!attaching.some((change) => seen.has(change))) throw notFound('file upload', id);
    return this.owner.heldBytes(id);
  }

  async approve(request: Request<'approveRequest'>, actor: string): Promise<ChangeSummary[]> {
    const { changes, seen } = await this.named(request.ids, 'decision');
    const missing = request.withNeeded ? [] : this.hub.decisions.missingFor(changes);
    if (missing.length > 0) throw buildsOn(missing.map((change) => seen.trimmed(change)));
    return this.again(this.owner.approve(request, actor), seen);
  }

  async reject(request: Request<'rejectRequest'>, actor: string): Promise<ChangeSummary[]> {
    const seen = await this.withDependants(request.ids, 'reject');
    return this.again(this.owner.reject(request, actor), seen);
  }

  async undo(id: string, request: Request<'undoRequest'>, actor: string): Promise<ChangeSummary> {
    const seen = await this.withDependants([id], 'undo');
    return this.again([await this.owner.undo(id, request, actor)], seen)[0] as ChangeSummary;
  }

  async settle(id: string, request: Request<'settleRequest'>, actor: string): Promise<ChangeSummary> {
    const made = (request.as ?? []).map((target) => ({ id: targetId(target) }));
    const reached = await this.sight.reach.among(made, new Patience(this.hub.clock, 'decision'));
    const { seen } = await this.named([id], 'decision');
    for (const one of made) if (!reached.has(one.id)) throw notFound('page', one.id);
    return this.again([await this.owner.settle(id, request, actor)], seen)[0] as ChangeSummary;
  }

  async wait(request: Request<'waitRequest'>, signal?: AbortSignal): ReturnType<Owner['wait']> {
    const { seen } = await this.named(request.ids);
    const { atRest, changes } = await this.owner.wait(request, signal);
    this.checkMembership();
    return { atRest, changes: this.again(changes, seen) };
  }

  async audit(query: Request<'auditQuery'>): Promise<LogLine[]> {
    // Whoever follows or exports the log must not skip a line that was only slow to be checked.
    const patience = new Patience(this.hub.clock, query.after === undefined ? 'list' : 'look');
    const entries = await activityOf(this.hub, this.sight, query, patience);
    this.conclude(patience);
    return entries;
  }

  private async glance(): Promise<Glance> {
    const { changes, seen } = await this.list(this.hub.ledger.open());
    const { groups, applying } = this.owner.groups.of(changes.map((change) => seen.trimmed(change)));
    const shown = {
      isPartial: this.wasPartial,
      groups,
      applying: { ...applying, problem: changes.some(this.isWaiting) ? WAITING : undefined },
    };
    const version = Number.parseInt(digest(JSON.stringify(shown)).slice(0, 12), 16);
    return { ...shown, version };
  }

  private readonly isWaiting = (change: Change): boolean =>
    waitingFor(change, this.hub.servicesOf(change.connection)) !== undefined;

  private problemOf(change: Change): string | undefined {
    return change.outcome.problem ?? (this.isWaiting(change) ? WAITING : undefined);
  }

  private shown(change: Change, seen: Seen): ChangeSummary {
    return { ...summaryOf(seen.trimmed(change), seen.servicesFor(change)), problem: this.problemOf(change) };
  }

  /** The owner's answer, in the reviewer's terms. */
  private again(summaries: readonly ChangeSummary[], seen: Seen): ChangeSummary[] {
    return summaries.map(({ id }) => this.shown(this.hub.decisions.named(id), seen));
  }

  private conclude({ hasGaps }: Patience): void {
    this.checkMembership();
    this.wasPartial = hasGaps;
  }

  private async look(changes: readonly Change[], purpose: Purpose, carries?: typeof carriedByUndoing): Promise<Seen> {
    const patience = new Patience(this.hub.clock, purpose);
    const seen = await this.sight.of(changes, patience, carries);
    this.conclude(patience);
    return seen;
  }

  private async list(all: readonly Change[]): Promise<Visible> {
    const seen = await this.look(all, 'list');
    return { changes: all.filter((change) => seen.has(change)), seen };
  }

  /** A hidden change gets the same answer as one that does not exist. */
  private async named(ids: readonly string[], purpose: Purpose = 'look'): Promise<Visible> {
    const found = ids.map((id) => this.hub.ledger.find(id.trim().toLowerCase()));
    const changes = [...new Map(found.flatMap((change) => (change ? [[change.id, change]] : []))).values()];
    const seen = await this.look(changes, purpose);
    const missing = found.findIndex((change) => !change || !seen.has(change));
    if (missing >= 0) throw new NotionError(404, 'object_not_found', `There is no change "${ids[missing]}".`);
    return { changes, seen };
  }

  /** Both take along what builds on the changes. Undoing again approves the undo that is under way. */
  private async withDependants(ids: readonly string[], verb: 'reject' | 'undo'): Promise<Seen> {
    const { decisions, ledger } = this.hub;
    const { changes } = await this.named(ids);
    const affected = (): Change[] => [
      ...changes,
      ...decisions.dependantsOf(changes).keys(),
      ...ledger.open().filter(({ undoes }) => verb === 'undo' && undoes === changes[0]?.id),
    ];
    const seen = await this.look(affected(), 'decision', verb === 'undo' ? carriedByUndoing : undefined);
    // Found anew, since the agent may have built on them meanwhile.
    if (affected().every((change) => seen.has(change))) return seen;
    throw restricted(`Only an owner can ${verb} this, because it would take along work that you cannot see.`);
  }
}
