import { OWNER } from '../access/agents.ts';
import { toMinute } from '../notion/dates.ts';
import { invalid, NotionError } from '../notion/errors.ts';
import { isSent, type Operation } from '../notion/operations.ts';
import { objectsCreatedBy } from '../notion/replay.ts';
import type { Applier } from './apply/applier.ts';
import { overriding } from './apply/clashes.ts';
import type { ApplyContext } from './apply/context.ts';
import { settle } from './apply/settle.ts';
import type { CallSender } from './calls/sender.ts';
import { type CallChange, isCall, overridingBase, undoOf } from './calls/staged.ts';
import {
  type About,
  type Change,
  isInDoubt,
  OPEN,
  type Result,
  STALLED,
  type Step,
  serviceOf,
  withEffects,
} from './change.ts';
import { inverseOf } from './inverse.ts';
import { leftBehind, permanentParts } from './undo.ts';

/** What sends one connection's approved changes. */
export type Sender = Pick<Applier, 'wake' | 'isRunning' | 'blockerOf' | 'hold'>;

export interface ByConnection {
  applierOf(change: Change): Sender;
  contextOf(change: Change): ApplyContext;
  senderOf(change: CallChange): CallSender;
}

export function buildsOn(missing: readonly Change[]): NotionError {
  const needed = missing.map(({ id, about }) => `${id} (${about.summary})`).join(', ');
  return invalid(`This builds on ${needed}, which must land first. Approve them together.`, {
    needs: missing.map(({ id }) => id),
  });
}

/** What can be decided about a change. Every decision takes all of its changes or none. */
export class Decisions {
  constructor(
    private readonly context: Pick<ApplyContext, 'ledger' | 'clock' | 'aliases'>,
    private readonly by: ByConnection,
  ) {}

  named(id: string): Change {
    const change = this.context.ledger.find(id.trim().toLowerCase());
    if (change) return change;
    throw new NotionError(404, 'object_not_found', `There is no change "${id}". "postern changes --all" lists them.`);
  }

  /** The pending changes, other than these, that these need. Oldest first. */
  missingFor(changes: readonly Change[]): Change[] {
    return this.context.ledger
      .neededBy(changes)
      .filter(({ state }) => state === 'pending')
      .sort((a, b) => a.seq - b.seq);
  }

  /** Approving what is approved or applied changes nothing. Approving a stalled change tries it again; with `force`, over its clashes. */
  approve(changes: readonly Change[], actor: string, { force = false, withNeeded = false } = {}): Change[] {
    const { ledger, clock } = this.context;
    const missing = this.missingFor(changes);
    if (missing.length > 0 && !withNeeded) throw buildsOn(missing);
    const all = [...missing, ...changes];
    const beingUndone = new Set(ledger.open().map(({ undoes }) => undoes));
    for (const change of all) {
      const { id, state } = change;
      if (['rejected', 'withdrawn', 'undone'].includes(state))
        throw invalid(`${id} was ${state}, so it cannot be approved.`);
      if (state === 'uncertain')
        throw invalid(`${id} may or may not have been saved. Look in ${serviceOf(change)}, then settle it.`);
      if (beingUndone.has(id)) throw invalid(`${id} is being undone.`);
    }
    ledger.commit(() => {
      for (const change of all.filter(({ state }) => state !== 'approved' && state !== 'applied')) {
        const forced = force ? this.override(change) : {};
        ledger.setState(change, 'approved', actor, { ...forced, decidedBy: actor, decidedAt: clock.now() });
      }
    });
    for (const applier of new Set(all.map(this.by.applierOf))) applier.wake();
    return all;
  }

  /** Takes along whatever needs them. For a stalled change this means "keep what Notion has". */
  close(changes: readonly Change[], state: 'rejected' | 'withdrawn', actor: string, reason?: string): Change[] {
    const { ledger, clock } = this.context;
    const closable = state === 'withdrawn' ? ['pending'] : OPEN;
    const closing = new Map<Change, Result>();
    for (const change of changes.filter((one) => one.state !== state)) {
      if (this.isUnderWay(change)) throw invalid(`${change.id} is being applied, so it cannot be ${state}.`);
      if (!closable.includes(change.state)) throw invalid(`${change.id} is ${change.state}, so it cannot be ${state}.`);
      closing.set(change, { reason });
    }
    for (const [dependant, cause] of this.dependantsOf([...closing.keys()])) {
      closing.set(dependant, { reason: `It builds on ${cause}, which was ${state}${reason ? `: ${reason}` : '.'}` });
    }
    ledger.commit(() => {
      for (const [change, result] of closing)
        ledger.setState(change, state, actor, { ...result, decidedBy: actor, decidedAt: clock.now() });
    });
    return [...new Set([...changes, ...closing.keys()])];
  }

  /** Returns the change that does the undoing, already approved. It meets the same conflict check as any other. */
  async undo(id: string, actor: string, force: boolean): Promise<Change> {
    const { ledger, clock } = this.context;
    const me = isCall(this.named(id)) ? undefined : await this.by.contextOf(this.named(id)).identity();
    const change = this.named(id);
    const underWay = ledger.open().find(({ undoes }) => undoes === change.id);
    if (underWay) return this.approve([underWay], actor, { force })[0] ?? underWay;
    this.checkUndoable(change);
    const { about, operations } = isCall(change)
      ? { about: undoOf(change), operations: [] }
      : this.inverse(change, me?.id ?? '');
    const waiting = this.dependantsOf([change]);
    return ledger.commit(() => {
      for (const [dependant, cause] of waiting) {
        if (!this.isUnderWay(dependant))
          ledger.setState(dependant, 'rejected', actor, {
            decidedBy: actor,
            decidedAt: clock.now(),
            reason: `It builds on ${cause}, which was undone.`,
          });
      }
      const undo = ledger.stage({ agent: OWNER, connection: change.connection, about, operations, undoes: change.id });
      ledger.setState(undo, 'approved', actor, { decidedBy: actor, decidedAt: clock.now() });
      if (isCall(undo)) this.by.senderOf(undo).wake();
      return undo;
    });
  }

  /** The owner has looked: `made` holds the ids of what the step made, in order, or is null if it was not saved. */
  async settle(change: Change, actor: string, made: readonly string[] | null): Promise<void> {
    if (!isCall(change)) return settle(change, actor, made, this.by.contextOf(change));
    this.by.senderOf(change).settle(change, actor, made !== null);
  }

  /** Whether nothing more will happen to a change until someone acts, or Notion is back. */
  isAtRest(change: Change): boolean {
    if (change.state !== 'approved') return true;
    const applier = this.by.applierOf(change);
    return !applier.isRunning(change) && (applier.hold !== undefined || applier.blockerOf(change) !== undefined);
  }

  private inverse(change: Change, by: string): { about: About; operations: Operation[] } {
    const { clock, aliases } = this.context;
    const operations = aliases.resolve(inverseOf(this.undoable(change), { at: toMinute(clock.now()), by }));
    const notes = leftBehind(change.steps.map(({ operation }) => operation));
    const about = {
      ...aliases.resolve(change.about),
      route: 'undo',
      summary: `Undo: ${change.about.summary}`,
      needs: [],
      notes,
      call: undefined,
      reply: undefined,
    };
    return { about, operations };
  }

  private checkUndoable({ id, state, undoes }: Change): void {
    if (undoes) throw invalid(`${id} is itself an undo. Ask the agent to propose the change again.`);
    if (state === 'uncertain') throw invalid(`${id} may or may not have been saved. Settle it first.`);
    if (state === 'undone') throw invalid(`${id} is already undone.`);
    if (state === 'approved') throw invalid(`${id} is still being applied. Undo it when it has finished.`);
  }

  /** The steps that an undo takes back. */
  private undoable({ id, state, steps }: Change): Step[] {
    const landed = steps.filter((step) => step.state === 'done');
    if (landed.length === 0) throw invalid(`${id} is ${state}, and nothing of it is in Notion to undo.`);
    const permanent = permanentParts(landed.map(({ operation }) => operation));
    if (permanent.length > 0) throw invalid(`${id} cannot be undone: ${permanent.join('; ')}.`);
    const { aliases } = this.context;
    const made = landed.flatMap(({ operation }) => (isSent(operation) ? objectsCreatedBy(operation).slice(0, 1) : []));
    if (made.some((object) => !aliases.isOurs(object.id) && !aliases.realId(object.id)))
      throw invalid(`${id} was settled without links to what it made, so it cannot be undone. Remove that in Notion.`);
    // An undo that was given up halfway may have made a deleted block anew already.
    return landed.filter(({ journal }) => !journal?.removed || !aliases.realId(journal.removed.node.id));
  }

  private isUnderWay(change: Change): boolean {
    return change.state === 'approved' && (this.by.applierOf(change).isRunning(change) || isInDoubt(change));
  }

  /** Each open change that builds on these, directly or not, with the id of the one that it builds on. */
  dependantsOf(changes: readonly Change[]): Map<Change, string> {
    const gone = new Set(changes.map(({ id }) => id));
    const found = new Map<Change, string>();
    for (const change of this.context.ledger.open()) {
      const cause = !gone.has(change.id) && change.about.needs.find((id) => gone.has(id));
      if (!cause) continue;
      gone.add(change.id);
      found.set(change, cause);
    }
    return found;
  }

  /** Returns what to record with the approval. */
  private override(change: Change): Result {
    if (isCall(change)) return { delivery: { ...change.outcome.delivery, base: overridingBase(change) } };
    const { ledger } = this.context;
    for (const step of STALLED.includes(change.state) ? change.steps : []) {
      const clashes = change.outcome.clashes?.filter(({ position }) => position === step.position) ?? [];
      if (clashes.length === 0 || !isSent(step.operation)) continue;
      const operation = overriding(step.operation, clashes);
      if (operation) ledger.saveStep(change, step, { operation, state: 'waiting' });
      else if (step.operation.kind === 'update' && step.operation.fields.in_trash)
        for (const gone of withEffects(change, step)) ledger.saveStep(change, gone, { state: 'done', journal: null });
      else
        throw invalid(
          `What ${change.id} changes is no longer there, so it cannot be applied anyway. Restore the page, block or column in Notion and approve again, or reject it.`,
        );
    }
    return {};
  }
}
