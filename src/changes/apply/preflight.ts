/** The reads that come before a write: they find its conflicts, and note what its recovery and its undo will need. */
import { CONTENT } from '../../notion/fields.ts';
import { parentId } from '../../notion/ids.ts';
import { collect } from '../../notion/lists.ts';
import { nodeOf } from '../../notion/marks.ts';
import type { Fields, User } from '../../notion/model.ts';
import { isSent, type Operation, type SentOperation, type Update } from '../../notion/operations.ts';
import { objectsCreatedBy } from '../../notion/replay.ts';
import type { Source } from '../../upstream/source.ts';
import { type Change, type Clash, type Journal, pointsAt, type Step, targetOf, unsent } from '../change.ts';
import { writerOf } from '../readers.ts';
import { siblingsOf } from './arrivals.ts';
import { checkBelow } from './below.ts';
import { type Check, checkTarget } from './conflicts.ts';
import { type Contents, checkContents } from './contents.ts';
import { type ApplyContext, freshSource, Stall, unlessRefused } from './context.ts';
import { checkGrant } from './grant.ts';
import { stopAtTwin } from './twins.ts';

/** A check older than this is repeated, which keeps the window for a lost edit short when the budget makes apply wait. */
const MAX_CHECK_AGE = 5000;
const MAX_FULL_CHECKS = 3;

type Inspection = Check & Contents & { readAt: number };

function stopAt(clashes: Clash[]): void {
  if (clashes.length > 0)
    throw new Stall('conflict', { problem: 'This was changed in Notion after the agent read it.', clashes });
}

function at({ position }: Step, { clashes }: Check): Clash[] {
  return clashes.map((clash) => ({ ...clash, position }));
}

/** The part of a target's fields that its undo needs. A media block's new source also takes the old one away. */
function beforeOf({ fields }: Update, now: Fields): Fields {
  const keys = Object.keys(fields);
  if (`${CONTENT}type` in fields) keys.push(CONTENT + now[`${CONTENT}type`]);
  return Object.fromEntries(keys.map((key) => [key, now[key] ?? null]));
}

/** The steps that can be checked before any has landed: no earlier one makes or changes what they look at. */
function independentOf(steps: readonly Step[]): Step[] {
  const [changed, placed] = [new Set<string>(), new Set<string>()];
  return steps.filter(({ operation }) => {
    const follows =
      pointsAt(operation).some((id) => placed.has(id)) || (operation.kind === 'update' && changed.has(operation.id));
    for (const { id } of objectsCreatedBy(operation)) placed.add(id);
    if (operation.kind === 'update') ('in_trash' in operation.fields ? placed : changed).add(operation.id);
    return !follows;
  });
}

export class Preflight {
  /** The order of the children of blocks that this change deletes from, kept up to date as it does. */
  private readonly orders = new Map<string, string[]>();
  /** Blocks and pages that this run made, whose lists hold nothing but its own work. */
  private readonly made = new Set<string>();
  /** For an undo: what the change that it takes back made. */
  private readonly undoing: Set<string> | undefined;

  constructor(
    private readonly change: Change,
    private readonly context: ApplyContext,
    private readonly me: User,
  ) {
    const undone = change.undoes ? context.ledger.find(change.undoes)?.steps : undefined;
    this.undoing =
      undone && new Set(undone.flatMap(({ operation }) => objectsCreatedBy(operation).map(({ id }) => id)));
  }

  /** Finds the conflicts of a change with several steps before any of it lands. */
  async checkAhead(): Promise<void> {
    const steps = unsent(this.change).filter(({ operation }) => isSent(operation));
    if (steps.length < 2) return;
    const source = freshSource(this.context);
    const found = await Promise.all(
      independentOf(steps).map(async (step) => at(step, await this.inspect(step, source))),
    );
    stopAt(found.flat());
  }

  /** Resolves when the step may be sent, which must then happen at once. */
  async clear(step: Step): Promise<{ check: Check; journal: Journal }> {
    const operation = step.operation as SentOperation;
    const [siblings, order] = await Promise.all([this.siblingsOf(step), this.orderAround(operation)]);
    const check = await this.freshCheck(step);
    const journal: Journal = { sentAt: this.context.clock.now(), siblings };
    if (operation.kind === 'update') journal.before = beforeOf(operation, check.now);
    if (order && check.object?.object === 'block' && !check.satisfied) {
      const index = order.indexOf(check.object.id);
      const wasLast = index < 0 || index === order.length - 1;
      journal.removed = { node: nodeOf(check.object, check.inside), previous: order[index - 1] ?? null, wasLast };
    }
    return { check, journal };
  }

  landed(operation: Operation): void {
    for (const { id } of objectsCreatedBy(operation)) this.made.add(id);
    if (operation.kind === 'update' && operation.fields.in_trash) {
      const order = this.orders.get(parentId(operation.parent));
      if (order?.includes(operation.id)) order.splice(order.indexOf(operation.id), 1);
    } else this.orders.clear();
  }

  /** Contents that take too long to read can never be fresh, so in the end only the target is read again. */
  private async freshCheck(step: Step): Promise<Inspection> {
    const { change, context } = this;
    let check: Inspection | undefined;
    for (let round = 0; !check || context.clock.now() - check.readAt > MAX_CHECK_AGE; round += 1) {
      check = await this.inspect(step, freshSource(context), round < MAX_FULL_CHECKS ? undefined : check, round === 0);
      stopAt(at(step, check));
      await checkGrant(change, step, context);
    }
    return check;
  }

  /** `isDeep` also looks into subpages and rows, which can take too many requests to repeat. */
  private async inspect(step: Step, source: Source, known?: Contents, isDeep: boolean = true): Promise<Inspection> {
    const operation = step.operation as SentOperation;
    const target = await checkTarget(operation, source, this.me);
    const readAt = this.context.clock.now();
    if (operation.kind !== 'update' || !target.object || target.satisfied) return { ...target, inside: [], readAt };
    const { inside, clashes } = known ?? (await checkContents(operation, target.object, source, this.me, this.undoing));
    const seen = this.context.served.by(writerOf(this.change));
    const stagedAt = this.change.createdAt - this.context.upstream.client.clockLead;
    const below = isDeep ? await checkBelow(operation, target.object, source, this.me, seen, stagedAt) : [];
    return { ...target, inside, clashes: [...target.clashes, ...clashes, ...below], readAt };
  }

  private async siblingsOf(step: Step): Promise<string[] | undefined> {
    const operation = step.operation as SentOperation;
    if (operation.kind === 'update') return undefined;
    if (operation.kind === 'append' && this.made.has(targetOf(operation))) return [];
    const source = freshSource(this.context);
    await stopAtTwin(this.change, step, source, this.context, this.me);
    return unlessRefused(siblingsOf(operation, source));
  }

  private async orderAround(operation: SentOperation): Promise<string[] | undefined> {
    if (operation.kind !== 'update' || operation.target !== 'block' || !operation.removes) return undefined;
    const holder = parentId(operation.parent);
    if (!this.orders.has(holder)) {
      const source = freshSource(this.context);
      const blocks = await unlessRefused(collect((cursor) => source.children(holder, cursor)));
      this.orders.set(holder, blocks?.map(({ id }) => id) ?? []);
    }
    return this.orders.get(holder);
  }
}
