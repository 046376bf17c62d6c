import { and, asc, between, count, desc, eq, gt, gte, inArray, lt, lte, or, type SQL, sql } from 'drizzle-orm';
import type { Clock } from '../runtime.ts';
import { audit } from '../store/schema.ts';
import type { Store } from '../store/store.ts';

/** However short the retention, a flood of reads cannot fill the disk. Changes and decisions are not counted. */
const MAX_READ_ENTRIES = 1_000_000;

export const VERDICTS = [
  ...['read', 'refused', 'error', 'staged', 'unchanged', 'held', 'configured'],
  ...['approved', 'rejected', 'withdrawn', 'applied', 'conflict', 'failed', 'uncertain', 'undone'],
] as const;

export interface AuditEvent {
  agent?: string | null;
  actor?: string | null;
  via?: string | null;
  action: string;
  verdict: (typeof VERDICTS)[number];
  objects?: readonly string[];
  change?: string | null;
  detail?: string | null;
}

export interface AuditEntry extends Required<AuditEvent> {
  seq: number;
  at: string;
}

export interface AuditQuery {
  agent?: string;
  /** Entries that name any of these. */
  objects?: string[];
  verdict?: string;
  change?: string;
  since?: number;
  until?: number;
  /** The oldest entries after this one, rather than the newest of all. */
  after?: number;
  before?: number;
  limit: number;
}

export class AuditLog {
  private readonly insert: { run(values: Record<string, unknown>): unknown };

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    // Drizzle fills a bare placeholder far faster than one that it has wrapped for a column.
    const slot = (name: string): SQL => sql`${sql.placeholder(name)}`;
    const columns = { at: slot('at'), action: slot('action'), verdict: slot('verdict'), objects: slot('objects') };
    const optional = {
      agent: slot('agent'),
      actor: slot('actor'),
      via: slot('via'),
      change: slot('change'),
      detail: slot('detail'),
    };
    this.insert = store.db
      .insert(audit)
      .values({ ...columns, ...optional })
      .prepare();
  }

  /** Call it inside the transaction of whatever it records, so that neither happens without the other. */
  record({
    agent = null,
    actor = null,
    via = null,
    change = null,
    detail,
    objects = [],
    action,
    verdict,
  }: AuditEvent): void {
    const at = this.clock.now();
    this.insert.run({
      at,
      agent,
      actor,
      via,
      change,
      action,
      verdict,
      objects: objects.join(' '),
      detail: detail?.slice(0, 500) ?? null,
    });
  }

  /** Oldest first. */
  find(query: AuditQuery): AuditEntry[] {
    const when = <Value>(value: Value | undefined, condition: (value: Value) => SQL): SQL | undefined =>
      value === undefined ? undefined : condition(value);
    const rows = this.store.db
      .select()
      .from(audit)
      .where(
        and(
          when(query.agent, (agent) => eq(audit.agent, agent)),
          when(query.verdict, (verdict) => eq(audit.verdict, verdict)),
          when(query.change, (change) => eq(audit.change, change)),
          or(...(query.objects ?? []).map((id) => sql`instr(${audit.objects}, ${id}) > 0`)),
          when(query.since, (time) => gte(audit.at, time)),
          when(query.until, (time) => lte(audit.at, time)),
          when(query.after, (seq) => gt(audit.seq, seq)),
          when(query.before, (seq) => lt(audit.seq, seq)),
        ),
      )
      .orderBy(query.after === undefined ? desc(audit.seq) : asc(audit.seq))
      .limit(query.limit)
      .all();
    return rows
      .sort((a, b) => a.seq - b.seq)
      .map(
        (row) =>
          ({
            ...row,
            at: new Date(row.at).toISOString(),
            objects: row.objects ? row.objects.split(' ') : [],
          }) as AuditEntry,
      );
  }

  newestTime(): number | undefined {
    return this.store.db.select({ at: audit.at }).from(audit).orderBy(desc(audit.seq)).limit(1).get()?.at;
  }

  /** An entry that follows one which is kept is kept too: it was written by a clock that was behind. */
  prune(before: number, mostReads: number = MAX_READ_ENTRIES): void {
    const { db } = this.store;
    const recent = db
      .select({ seq: audit.seq })
      .from(audit)
      .where(between(audit.at, before, this.clock.now()));
    const firstKept = recent.orderBy(audit.seq).limit(1).get()?.seq ?? Number.MAX_SAFE_INTEGER;
    this.store.commitLightly(() => {
      db.delete(audit)
        .where(and(lt(audit.seq, firstKept), lt(audit.at, before)))
        .run();
      // Counting reads the whole log, so it waits until there could be too many.
      const [[oldest], [newest]] = [this.find({ after: 0, limit: 1 }), this.find({ limit: 1 })];
      if (oldest && newest && newest.seq - oldest.seq >= mostReads) this.thin(mostReads);
    });
  }

  /** The busiest agents lose their oldest lines first, so that none can push another's out. */
  private thin(mostReads: number): void {
    const { db } = this.store;
    const isRoutine = sql`${audit.change} is null and ${audit.actor} is null`;
    const counts = db.select({ agent: audit.agent, lines: count() }).from(audit).where(isRoutine).groupBy(audit.agent);
    const quietestFirst = counts.all().sort((a, b) => a.lines - b.lines);
    let room = mostReads;
    for (const [index, { agent, lines }] of quietestFirst.entries()) {
      const kept = Math.min(lines, Math.floor(room / (quietestFirst.length - index)));
      room -= kept;
      if (kept === lines) continue;
      const own = and(isRoutine, sql`${audit.agent} is ${agent}`);
      const oldest = db
        .select({ seq: audit.seq })
        .from(audit)
        .where(own)
        .orderBy(audit.seq)
        .limit(lines - kept);
      db.delete(audit).where(inArray(audit.seq, oldest)).run();
    }
  }
}
