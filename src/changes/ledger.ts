import { and, desc, eq, inArray, type SQL, sql } from 'drizzle-orm';
import type { AuditEvent, AuditLog } from '../audit/audit.ts';
import { invalid } from '../notion/errors.ts';
import type { Operation } from '../notion/operations.ts';
import type { Clock } from '../runtime.ts';
import { changes, steps } from '../store/schema.ts';
import { shortId } from '../store/short-id.ts';
import { readSetting, type Store, writeSetting } from '../store/store.ts';
import type { Delivery } from './calls/call.ts';
import {
  type About,
  type Change,
  memoryOf,
  OPEN,
  objectsOf,
  type Result,
  type State,
  type Step,
  unsent,
} from './change.ts';
import { Naming } from './naming.ts';
import { Overlay } from './overlay.ts';
import { whyUnsendable } from './sendable.ts';

const LAST_CARRIED = 'lastCarried';

export interface NewChange {
  agent: string;
  connection: number;
  about: About;
  operations: readonly Operation[];
  idempotencyKey?: string;
  undoes?: string;
  via?: string;
}

/** Each helper has Idempotency-Keys of its own. A header cannot hold the line break. */
function scopedKey(key: string, helpers: readonly string[] = []): string {
  return [...helpers.slice(-1), key].join('\n');
}

/** Every change and its steps. Open ones are also held in memory, which follows the database and never leads it. */
export class Ledger {
  private readonly openById = new Map<string, Change>();
  private readonly overlays = new Map<string, Overlay>();
  private readonly listeners = new Set<(change: Change) => void>();
  private readonly weights = new WeakMap<Change, number>();
  /** By agent, the heap that its open changes take. */
  readonly memory = new Map<string, number>();
  /** Made when it is first asked for. */
  private naming: Naming | undefined;
  private readonly insertStep: { run(values: Record<string, unknown>): unknown };
  private afterCommit: (() => void)[] | undefined;
  private lastLoaded = 0;

  constructor(
    private readonly store: Store,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {
    const slot = sql.placeholder;
    this.insertStep = store.db
      .insert(steps)
      .values({ change: slot('change'), position: slot('position'), operation: slot('operation'), state: 'waiting' })
      .prepare();
    this.reload();
  }

  /** At the start, and after an import. */
  reload(): void {
    const before = this.open();
    this.openById.clear();
    this.overlays.clear();
    this.memory.clear();
    this.naming = undefined;
    for (const change of this.select(inArray(changes.state, [...OPEN])).reverse()) this.keep(change);
    for (const change of [...before, ...this.open()]) this.announce(change);
    this.lastLoaded = this.open().at(-1)?.seq ?? 0;
  }

  /** At an export or import: what is open now may also be decided where this ledger does not hear of it. */
  noteCarried(): void {
    writeSetting(this.store, LAST_CARRIED, this.open().at(-1)?.seq ?? 0);
  }

  wasCarried({ seq }: Change): boolean {
    return seq <= Number(readSetting(this.store, LAST_CARRIED) ?? 0);
  }

  /** Nothing tells a database from a copy of it that was put back. */
  mayBeCopied(change: Change): boolean {
    return change.seq <= this.lastLoaded || this.wasCarried(change);
  }

  /** Oldest first. */
  open(): Change[] {
    return [...this.openById.values()];
  }

  /** Without looking at the database: a change that is not open has nothing left to wait for. */
  findOpen(id: string): Change | undefined {
    return this.openById.get(id);
  }

  find(id: string): Change | undefined {
    return this.openById.get(id) ?? this.select(eq(changes.id, id))[0];
  }

  /** The open changes, other than these, that these build on, directly or not. */
  neededBy(changes: readonly Change[]): Change[] {
    const all = new Set(changes);
    const given = all.size;
    for (const { about } of all)
      for (const needed of about.needs.map((id) => this.findOpen(id))) if (needed) all.add(needed);
    return [...all].slice(given);
  }

  /** The steps of open changes that have not landed and that name any of these objects. */
  stepsNaming(ids: readonly string[]): Map<Step, Change> {
    if (!this.naming) {
      this.naming = new Naming();
      for (const change of this.openById.values()) for (const step of change.steps) this.naming.add(change, step);
    }
    return this.naming.find(ids);
  }

  /** Newest first. Closed changes may not fit in memory together, so their steps are read at each use. */
  recent(agent: string | undefined, limit: number): Change[] {
    return this.rows(agent === undefined ? undefined : eq(changes.agent, agent), limit).map((row) => {
      const stepsOf = (): Step[] => this.stepsOf(row.id);
      const closed = {
        ...row,
        get steps(): Step[] {
          return stepsOf();
        },
      };
      return this.openById.get(row.id) ?? closed;
    });
  }

  byIdempotencyKey(agent: string, key: string, helpers: readonly string[] = []): Change | undefined {
    const stored = (name: string): Change | undefined =>
      this.select(and(eq(changes.agent, agent), eq(changes.idempotencyKey, name)))[0];
    const plain = stored(key);
    // Version 0.1.0 stored a helper's key plain.
    if (helpers.length === 0 || plain?.about.helpers?.at(-1) === helpers.at(-1)) return plain;
    return stored(scopedKey(key, helpers));
  }

  /** A stalled change is left out, with all that needs it: the agent sees what Notion has until the owner steps in. */
  overlay(agent: string): Overlay {
    let overlay = this.overlays.get(agent);
    if (overlay) return overlay;
    overlay = new Overlay();
    const leftOut = new Set<string>();
    for (const change of this.openById.values()) {
      if (change.agent !== agent) continue;
      const counts =
        ['pending', 'approved'].includes(change.state) && !change.about.needs.some((id) => leftOut.has(id));
      if (counts) for (const { operation } of unsent(change)) overlay.add(change.id, operation);
      else leftOut.add(change.id);
    }
    this.overlays.set(agent, overlay);
    return overlay;
  }

  /** One transaction. Memory and listeners learn of its writes only once it has committed. */
  commit<Value>(work: () => Value): Value {
    if (this.afterCommit) return work();
    const effects: (() => void)[] = [];
    this.afterCommit = effects;
    let value: Value;
    try {
      value = this.store.commit(work);
    } finally {
      this.afterCommit = undefined;
    }
    for (const effect of effects) effect();
    return value;
  }

  stage({ agent, connection, about, operations, idempotencyKey, undoes, via }: NewChange): Change {
    const limit = whyUnsendable(operations);
    if (limit) throw invalid(`Notion would refuse this: ${limit}. Nothing was staged.`);
    return this.commit(() => {
      const { db } = this.store;
      let id = shortId();
      while (this.find(id)) id = shortId();
      const row = {
        id,
        agent,
        connection,
        state: 'pending' as const,
        createdAt: this.clock.now(),
        about,
        outcome: {},
        undoes: undoes ?? null,
      };
      const { seq } = db
        .insert(changes)
        .values({ ...row, idempotencyKey: idempotencyKey && scopedKey(idempotencyKey, about.helpers) })
        .returning({ seq: changes.seq })
        .get();
      const change: Change = {
        ...row,
        seq,
        steps: operations.map((operation, position) => ({ position, operation, state: 'waiting' })),
      };
      for (const { position, operation } of change.steps) this.insertStep.run({ change: id, position, operation });
      this.record(change, { via, action: about.route, verdict: 'staged', detail: about.summary });
      this.later(change, () => {
        this.keep(change);
        for (const operation of operations) this.overlays.get(agent)?.add(id, operation);
      });
      return change;
    });
  }

  setState(change: Change, state: Exclude<State, 'pending'>, actor: string, result: Result = {}): void {
    this.commit(() => {
      const outcome = { ...change.outcome, problem: undefined, clashes: undefined, ...result };
      this.store.db.update(changes).set({ state, outcome }).where(eq(changes.id, change.id)).run();
      this.record(change, {
        actor,
        action: `change.${state}`,
        verdict: state,
        detail: result.problem ?? result.reason ?? change.about.summary,
      });
      this.later(change, () => {
        const viewStays = state === 'applied' || (change.state === 'pending' && state === 'approved');
        if (!viewStays) this.overlays.delete(change.agent);
        Object.assign(change, { state, outcome });
        if (!OPEN.includes(state)) this.release(change);
      });
    });
  }

  saveStep(change: Change, step: Step, next: Partial<Omit<Step, 'position'>>): void {
    this.commit(() => {
      this.store.db
        .update(steps)
        .set(next)
        .where(and(eq(steps.change, change.id), eq(steps.position, step.position)))
        .run();
      this.later(change, () => {
        const isRewritten = next.operation !== undefined && next.operation !== step.operation;
        if (isRewritten) this.overlays.delete(change.agent);
        else if (next.state === 'done') this.dropFromOverlay(change.agent, step.operation);
        this.naming?.delete(step);
        Object.assign(step, next);
        if (this.openById.has(change.id)) this.naming?.add(change, step);
      });
    });
  }

  /** Records how far a call has got. */
  deliver(change: Change, news: Delivery): void {
    this.commit(() => {
      const outcome = { ...change.outcome, delivery: { ...change.outcome.delivery, ...news } };
      this.store.db.update(changes).set({ outcome }).where(eq(changes.id, change.id)).run();
      this.later(change, () => Object.assign(change, { outcome }));
    });
  }

  /** Calls `listener` after every commit that touches a change. Returns a function that stops it. */
  watch(listener: (change: Change) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  announce(change: Change): void {
    for (const listener of [...this.listeners]) listener(change);
  }

  /** Resolves when `isOver` holds, when `ms` have passed, or when the caller gives up. */
  until(isOver: () => boolean, ms: number, signal?: AbortSignal): Promise<void> {
    if (isOver() || ms <= 0 || signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const finish = (): void => {
        for (const stop of stops) stop();
        signal?.removeEventListener('abort', finish);
        resolve();
      };
      const stops = [this.watch(() => isOver() && finish()), this.clock.after(ms, finish)];
      signal?.addEventListener('abort', finish);
    });
  }

  private keep(change: Change): void {
    const { id, agent, about, steps } = change;
    const weight = memoryOf(
      about.bytes,
      steps.map(({ operation }) => operation),
    );
    this.openById.set(id, change);
    this.weights.set(change, weight);
    for (const step of steps) this.naming?.add(change, step);
    this.memory.set(agent, (this.memory.get(agent) ?? 0) + weight);
  }

  private release(change: Change): void {
    const { id, agent } = change;
    for (const step of change.steps) this.naming?.delete(step);
    if (this.openById.delete(id))
      this.memory.set(agent, (this.memory.get(agent) ?? 0) - (this.weights.get(change) ?? 0));
  }

  private dropFromOverlay(agent: string, operation: Operation): void {
    const rest = this.overlays.get(agent)?.without(operation);
    if (rest) this.overlays.set(agent, rest);
    else this.overlays.delete(agent);
  }

  private record(change: Change, event: AuditEvent): void {
    this.audit.record({ ...event, agent: change.agent, change: change.id, objects: objectsOf(change) });
  }

  private later(change: Change, effect: () => void): void {
    this.afterCommit?.push(() => {
      effect();
      this.announce(change);
    });
  }

  private select(where: SQL | undefined): Change[] {
    return this.rows(where).map((row) => this.openById.get(row.id) ?? { ...row, steps: this.stepsOf(row.id) });
  }

  private rows(where: SQL | undefined, limit: number = -1): Omit<Change, 'steps'>[] {
    const rows = this.store.db.select().from(changes).where(where).orderBy(desc(changes.seq)).limit(limit).all();
    return rows.map(({ idempotencyKey: _key, ...row }) => row as Omit<Change, 'steps'>);
  }

  private stepsOf(id: string): Step[] {
    return this.store.db.select().from(steps).where(eq(steps.change, id)).orderBy(steps.position).all() as Step[];
  }
}
