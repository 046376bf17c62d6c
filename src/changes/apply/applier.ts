import { NotionError } from '../../notion/errors.ts';
import { placementsOf } from '../../notion/replay.ts';
import { storageFailure } from '../../store/failures.ts';
import { UpstreamError } from '../../upstream/errors.ts';
import { type Change, isInDoubt, PASSED_ON, STALLED, type Step } from '../change.ts';
import type { Ledger } from '../ledger.ts';
import { type Claims, claimsOf } from './claims.ts';
import { type ApplyContext, Stall } from './context.ts';
import { Queue } from './queue.ts';
import { Run } from './run.ts';

const ACTOR = 'postern';
const RETRY_DELAY = 15_000;
const LONGEST_LIST_WAIT = 3000;

/** Nothing if the error may pass by itself. */
function stallFor(change: Change, error: unknown): Stall | undefined {
  if (error instanceof Stall) return error;
  const state = isInDoubt(change) ? 'uncertain' : 'failed';
  // It would happen again at every try, and a change in doubt cannot be rejected while it is approved.
  if (error instanceof TypeError || error instanceof RangeError)
    return new Stall(state, { problem: `Postern met something that it did not expect: ${error.message}` });
  if (!(error instanceof NotionError)) return undefined;
  if (error instanceof UpstreamError && error.status < 500 && error.verdict === 'refused')
    return new Stall(state, { problem: `Notion refused it: ${error.message.replace(/\.?$/, '.')}` });
  const isFinal = error instanceof UpstreamError ? error.verdict === 'refused' : error.status < 500;
  return isFinal ? new Stall(state, { problem: error.message }) : undefined;
}

function isEntering({ state, operation }: Step, list: string): boolean {
  if (state !== 'sent' || operation.kind === 'update') return false;
  return list === 'search' || placementsOf(operation).some((placement) => placement.list === list);
}

function blockersIn(ledger: Ledger): Map<string, Change> {
  const blockers = new Map<string, Change>();
  for (const { id, about } of ledger.open())
    for (const needed of about.needs.flatMap((one) => ledger.findOpen(one) ?? [])) {
      const blocker = STALLED.includes(needed.state) ? needed : blockers.get(needed.id);
      if (blocker) blockers.set(id, blocker);
    }
  return blockers;
}

/** Sends approved changes: independent ones side by side, the others in the order they were made. */
export class Applier {
  private readonly running = new Set<Change>();
  /** Changes whose last try met a passing error, in the order of those tries. */
  private readonly interrupted = new Set<Change>();
  private readonly claims = new WeakMap<Change, Claims>();
  /** Kept for as long as its changes only land. */
  private queue: Queue | undefined;
  /** By the id of the change that waits. Kept for as long as it cannot have changed. */
  private blockers: Map<string, Change> | undefined;
  private cancelWake: (() => void) | undefined;
  private stopped = false;
  /** Why nothing is being sent just now, if Notion cannot be reached or refuses the token. */
  hold: string | undefined;

  constructor(private readonly context: ApplyContext) {
    context.ledger.watch((change) => {
      if (change.connection !== context.connection) return;
      this.claims.delete(change);
      if (this.upsetsQueue(change)) this.queue = undefined;
      if (this.blockers?.size || change.state === 'pending' || STALLED.includes(change.state))
        this.blockers = undefined;
      if (change.state === 'approved' && !this.cancelWake && !this.running.has(change)) this.wake();
    });
  }

  /** Also picks up what an earlier process left unfinished. */
  wake(after: number = 0): void {
    this.cancelWake?.();
    if (this.stopped) return;
    if (after === 0) this.hold = undefined;
    this.cancelWake = this.context.clock.after(after, () => {
      this.cancelWake = undefined;
      this.hold = undefined;
      for (const change of this.next()) void this.apply(change);
    });
  }

  /** Nothing new is started. What is under way is in the journal, so the process may end at any time. */
  stop(): void {
    this.stopped = true;
    this.cancelWake?.();
  }

  isRunning(change: Change): boolean {
    return this.running.has(change);
  }

  /** The stalled change that keeps an approved one from starting. */
  blockerOf(change: Change): Change | undefined {
    this.blockers ??= blockersIn(this.context.ledger);
    return this.blockers.get(change.id);
  }

  /** Waits briefly for an agent's new entries of a list to be acknowledged, so that a read does not show them twice. */
  settled(agent: string, list: string): Promise<void> {
    const isSending = (change: Change): boolean =>
      change.agent === agent && change.state === 'approved' && change.steps.some((step) => isEntering(step, list));
    const senders = [...this.running].filter(isSending);
    return this.context.ledger.until(() => !senders.some(isSending), LONGEST_LIST_WAIT);
  }

  private upsetsQueue(change: Change): boolean {
    const { id, state } = change;
    if (state === 'pending' || state === 'applied') return false;
    return state !== 'approved' || this.queue?.find(id) !== change || this.context.ledger.findOpen(id) !== change;
  }

  /** What to start now. Interrupted changes come last, so that a page on which Notion keeps failing starves no other. */
  private next(): Change[] {
    const room = this.context.upstream.client.budget.parallelWrites - this.running.size;
    if (room <= 0) return [];
    this.queue ??= this.lineUp();
    const ready = new Set<Change>();
    const fresh: Change[] = [];
    for (const change of this.queue.ready()) {
      if (this.running.has(change)) continue;
      ready.add(change);
      if (!this.interrupted.has(change) && fresh.push(change) === room) break;
    }
    return [...fresh, ...[...this.interrupted].filter((change) => ready.has(change))].slice(0, room);
  }

  private lineUp(): Queue {
    const { ledger, connection } = this.context;
    const approved = ledger.open().filter((change) => change.connection === connection && change.state === 'approved');
    const queue = new Queue();
    // A request that may still arrive goes before everything that it could be confused with, or overwrite.
    const started = new Set([...this.running, ...approved.filter(isInDoubt)]);
    for (const change of new Set([...started, ...approved])) {
      const needed = change.about.needs.filter((id) => ledger.findOpen(id));
      if (!started.has(change) && !needed.every((id) => queue.find(id))) continue;
      const claims = this.claims.get(change) ?? claimsOf(change, this.context.aliases);
      // A change's ids become Notion's as what it needs lands.
      if (needed.length === 0) this.claims.set(change, claims);
      queue.join(change, claims);
    }
    return queue;
  }

  private async apply(change: Change): Promise<void> {
    this.running.add(change);
    this.interrupted.delete(change);
    try {
      await this.bringToRest(change);
    } catch (error) {
      // Notion is out of reach, or the ledger cannot be written. The change stays approved and is tried again.
      this.hold = error instanceof Error ? (storageFailure(error) ?? error).message : String(error);
      this.interrupted.add(change);
    }
    this.running.delete(change);
    if (change.state !== 'applied' || !this.queue?.leave(change)) this.queue = undefined;
    this.wake(this.hold ? RETRY_DELAY : 0);
    this.context.ledger.announce(change);
  }

  private async bringToRest(change: Change): Promise<void> {
    const { ledger, identity, upstream } = this.context;
    try {
      await new Run(change, this.context, await identity()).finish();
    } catch (error) {
      const stall = stallFor(change, error);
      if (!stall) throw error;
      ledger.setState(change, stall.state, ACTOR, stall.result);
      return;
    }
    ledger.commit(() => {
      ledger.setState(change, 'applied', ACTOR, upstream.client.isGateway ? { reason: PASSED_ON } : {});
      const undone = change.undoes && ledger.find(change.undoes);
      if (undone) ledger.setState(undone, 'undone', change.outcome.decidedBy ?? ACTOR);
    });
  }
}
