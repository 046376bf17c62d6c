import { invalid } from '../../notion/errors.ts';
import { storageFailure } from '../../store/failures.ts';
import { Stall } from '../apply/context.ts';
import { type Change, isInDoubt } from '../change.ts';
import { ownRecord, recordsAround, writerOf } from '../readers.ts';
import { isSame, only, type Snapshot, servedKey, type Values } from './call.ts';
import { type CallContext, Landing, StillOnItsWay } from './landing.ts';
import { type Destination, RemoteError } from './remote.ts';
import { baseOf, type CallChange, isCall } from './staged.ts';

const ACTOR = 'postern';
const RETRY_DELAY = 15_000;

/**
 * Sends one connection's approved calls, one at a time, in the order they were made. One that has to wait holds up
 * only those with the same subject.
 */
export class CallSender {
  private running: Change | undefined;
  private cancelWake: (() => void) | undefined;
  private stopped = false;
  /** The calls whose last try may still arrive, each until it is next looked for. */
  private readonly resting = new Map<Change, { until: number; why: string }>();
  /** Why nothing is being sent just now. */
  hold: string | undefined;

  constructor(
    private readonly connection: number,
    private readonly destination: () => Promise<Destination>,
    private readonly context: CallContext,
  ) {}

  /** Also picks up what an earlier process left unfinished. */
  wake(after: number = 0): void {
    this.cancelWake?.();
    if (this.stopped) return;
    if (after === 0) this.hold = undefined;
    this.cancelWake = this.context.clock.after(after, () => this.sendNext());
  }

  stop(): void {
    this.stopped = true;
    this.cancelWake?.();
  }

  isRunning(change: Change): boolean {
    return this.running === change;
  }

  /** The resting call that this one waits for, which may be itself. */
  blockerOf({ about }: Change): Change | undefined {
    return [...this.resting.keys()].find((resting) => resting.about.subject.id === about.subject.id);
  }

  /** Why an approved call is not being sent just now. */
  holdOn(change: Change): string | undefined {
    const blocker = this.blockerOf(change);
    if (this.hold || !blocker) return this.hold;
    return blocker === change ? this.resting.get(change)?.why : `It waits for ${blocker.id}.`;
  }

  /** The owner's word on an uncertain call, in place of the answer that never came. */
  settle(change: CallChange, actor: string, isSaved: boolean): void {
    const { id, state, about, outcome } = change;
    if (state !== 'uncertain') throw invalid(`${id} is ${state}. Only an uncertain change needs settling.`);
    const delivery = { ...outcome.delivery, sent: undefined, replaced: undefined };
    if (isSaved) this.landed(change, { fields: about.remote.call.fields }, actor);
    else this.context.ledger.setState(change, 'approved', actor, { delivery, reason: 'Settled as not saved.' });
    this.wake();
  }

  /** An agent knows of its own writes, so they are no conflict for its later ones. Another of its keys may not have seen what they replaced. */
  private landed(change: CallChange, snapshot: Snapshot, actor: string = ACTOR): void {
    const { ledger, served, agents } = this.context;
    const { id, fields, kind } = change.about.remote.call;
    const saved = { ...snapshot, fields: kind === 'comment' ? {} : only(snapshot.fields, Object.keys(fields)) };
    const later = this.openCalls().filter(
      ({ agent, seq, about }) => agent === change.agent && seq > change.seq && about.remote.call.id === id,
    );
    const learned = (known: Values | undefined, isWriters: boolean): Values => {
      const wasSeen = (name: string): boolean =>
        known?.[name] !== undefined && isSame(known[name], baseOf(change)[name]);
      return isWriters ? saved.fields : only(saved.fields, Object.keys(fields).filter(wasSeen));
    };
    const object = servedKey(this.connection, id);
    ledger.commit(() => {
      for (const next of later) {
        const isWriters = ownRecord(writerOf(next)) === ownRecord(writerOf(change));
        ledger.deliver(next, { base: { ...baseOf(next), ...learned(baseOf(next), isWriters) } });
      }
      for (const [record, isWriters] of recordsAround(change, agents.keys)) {
        const news = learned(served.of(record, object) as Values | undefined, isWriters);
        if (Object.keys(news).length > 0) served.merge(record, object, news);
      }
      const delivery = { ...change.outcome.delivery, sent: undefined, saved };
      ledger.setState(change, 'applied', actor, { delivery });
      const undone = change.undoes && ledger.find(change.undoes);
      if (undone) ledger.setState(undone, 'undone', change.outcome.decidedBy ?? actor);
    });
  }

  private openCalls(): CallChange[] {
    const open = this.context.ledger.open();
    return open.filter(isCall).filter(({ connection }) => connection === this.connection);
  }

  private sendNext(): void {
    this.hold = undefined;
    if (this.running) return;
    const now = this.context.clock.now();
    for (const [change, { until }] of this.resting)
      if (until <= now || until > now + RETRY_DELAY) this.resting.delete(change);
    const ready = this.openCalls().filter((change) => change.state === 'approved' && !this.blockerOf(change));
    // A request that may still arrive goes before anything that it could overwrite.
    const next = ready.find(isInDoubt) ?? ready[0];
    const [soonest] = this.resting.values();
    if (next) void this.apply(next);
    else if (soonest) this.wake(soonest.until - now);
  }

  private async apply(change: CallChange): Promise<void> {
    this.running = change;
    try {
      await this.bringToRest(change);
    } catch (error) {
      // The change stays approved. If the service is out of reach or the ledger cannot be written, all others wait too.
      const why = error instanceof Error ? (storageFailure(error) ?? error).message : String(error);
      if (error instanceof StillOnItsWay)
        this.resting.set(change, { until: this.context.clock.now() + RETRY_DELAY, why });
      else this.hold = why;
    }
    this.running = undefined;
    this.wake(this.hold ? RETRY_DELAY : 0);
    this.context.ledger.announce(change);
  }

  private async bringToRest(change: CallChange): Promise<void> {
    const destination = await this.destination();
    try {
      this.landed(change, await new Landing(change, destination, this.context).finish());
    } catch (error) {
      const isFinal = error instanceof RemoteError ? error.verdict === 'refused' : error instanceof TypeError;
      if (!(error instanceof Stall) && !isFinal) throw error;
      const { state, result } =
        error instanceof Stall
          ? error
          : new Stall(isInDoubt(change) ? 'uncertain' : 'failed', { problem: (error as Error).message });
      this.context.ledger.setState(change, state, ACTOR, result);
    }
  }
}
