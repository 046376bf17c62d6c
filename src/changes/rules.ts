import { and, eq, lte } from 'drizzle-orm';
import { OWNER } from '../access/agents.ts';
import type { Target } from '../access/grants.ts';
import type { AuditEvent, AuditLog } from '../audit/audit.ts';
import { invalid, NotionError } from '../notion/errors.ts';
import { PROPERTY } from '../notion/fields.ts';
import { WORKSPACE } from '../notion/ids.ts';
import { digest, stableJson } from '../notion/json.ts';
import type { Operation } from '../notion/operations.ts';
import type { NotionRequest } from '../notion/routes.ts';
import { type Clock, isUnexpired } from '../runtime.ts';
import { passes, rules } from '../store/schema.ts';
import { shortId } from '../store/short-id.ts';
import type { Store } from '../store/store.ts';
import type { Call } from './calls/call.ts';
import { type ChangeKind, kindsOf, kindsOfCall, madeBy, RISKY_KINDS } from './kinds.ts';

const HOUR = 3_600_000;

/** Approves the changes that meet every condition it sets. */
export interface Rule {
  /** Without it, Notion. */
  service?: string;
  agent?: string;
  within?: Pick<Target, 'id' | 'title'>;
  /** Without it, every kind but the risky ones. */
  kinds?: ChangeKind[];
  /** With it, only updates of these properties, by name. */
  properties?: string[];
  perHour: number;
}

/** Approves one exact call, of which only a digest is kept. */
export interface Pass {
  id: string;
  agent: string;
  expiresAt: string;
}

export interface Proposal {
  agent: string;
  call: string;
  operations: readonly Operation[];
  /** For each thing that it changes or moves something into: its id and those of its ancestors. */
  lineages: readonly (readonly string[])[];
}

export function callDigest(request: NotionRequest): string {
  return digest(stableJson(request));
}

function setsOnly(properties: readonly string[], operation: Operation): boolean {
  // These follow from an update, which is judged itself.
  if (operation.kind === 'link' || operation.kind === 'option') return true;
  if (operation.kind !== 'update') return false;
  const { fields, names } = operation;
  return Object.keys(fields).every((field) => field.startsWith(PROPERTY) && properties.includes(names[field] ?? ''));
}

function allows({ kinds }: Rule, wanted: readonly ChangeKind[]): boolean {
  return wanted.every((kind) => (kinds ? kinds.includes(kind) : !RISKY_KINDS.includes(kind)));
}

function covers(rule: Rule, { operations, lineages }: Proposal): boolean {
  const { within, properties } = rule;
  if (within && within.id !== WORKSPACE && !lineages.every((lineage) => lineage.includes(within.id))) return false;
  if (properties && !operations.every((operation) => setsOnly(properties, operation))) return false;
  const made = madeBy(operations);
  return operations.every((operation) => allows(rule, kindsOf(operation, made)));
}

function coversCall(rule: Rule, call: Call): boolean {
  const { within, properties } = rule;
  if (within && !call.places?.every(({ id }) => id === within.id)) return false;
  const labels = Object.values(call.fields).map(({ label }) => label);
  if (properties && (call.kind !== 'update' || !labels.every((label) => properties.includes(label)))) return false;
  return allows(rule, kindsOfCall(call));
}

/** What the owner has approved in advance: standing rules, and passes for one exact call. There are none by default. */
export class Rules {
  constructor(
    private readonly store: Store,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  list(): (Rule & { id: string; usedThisHour: number })[] {
    return this.all().map(({ id, rule, uses }) => ({ id, ...rule, usedThisHour: uses.length }));
  }

  add(rule: Rule, actor: string = OWNER): string {
    if (rule.properties && rule.kinds?.every((kind) => kind !== 'properties' && kind !== 'schema'))
      throw invalid('A rule that names properties covers only updates of them. Add the kind "properties".');
    const id = shortId();
    this.configure({ action: 'rule.add', actor, agent: rule.agent, detail: `${id} ${JSON.stringify(rule)}` }, () =>
      this.store.db.insert(rules).values({ id, rule, uses: [] }).run(),
    );
    return id;
  }

  /** Those that are neither used nor expired. */
  passes(): Pass[] {
    const all = this.store.db.select().from(passes).all();
    return all
      .filter(({ expiresAt }) => isUnexpired(this.clock, expiresAt, HOUR))
      .map(({ id, agent, expiresAt }) => ({ id, agent, expiresAt: new Date(expiresAt).toISOString() }));
  }

  /** Takes the id of a rule or of a pass. */
  remove(id: string, actor: string = OWNER): void {
    const pass = this.passes().find((one) => one.id === id);
    const table = pass ? passes : rules;
    this.configure({ action: pass ? 'pass.remove' : 'rule.remove', actor, agent: pass?.agent, detail: id }, () => {
      if (!this.store.db.delete(table).where(eq(table.id, id)).returning().get())
        throw new NotionError(404, 'object_not_found', `There is no rule "${id}", and no open pass with that id.`);
    });
  }

  allowOnce(
    agent: string,
    request: NotionRequest,
    lifetime: number,
    actor: string = OWNER,
  ): { id: string; expiresAt: number } {
    const pass = { id: shortId(), agent, call: callDigest(request), expiresAt: this.clock.now() + lifetime };
    this.configure({ action: 'pass.add', actor, agent, detail: `${pass.id} ${request.route} ${request.id}` }, () => {
      this.store.db.delete(passes).where(lte(passes.expiresAt, this.clock.now())).run();
      this.store.db.insert(passes).values(pass).run();
    });
    return { id: pass.id, expiresAt: pass.expiresAt };
  }

  /** Who approves this, if anyone does, which uses up a pass or counts against a cap. Call it in the staging transaction. */
  claim(proposal: Proposal): string | undefined {
    const { db } = this.store;
    const pass = db
      .select()
      .from(passes)
      .where(and(eq(passes.agent, proposal.agent), eq(passes.call, proposal.call)))
      .all()
      .find(({ expiresAt }) => isUnexpired(this.clock, expiresAt, HOUR));
    if (pass) {
      db.delete(passes).where(eq(passes.id, pass.id)).run();
      return `pass ${pass.id}`;
    }
    return this.use(undefined, proposal.agent, (rule) => covers(rule, proposal));
  }

  /** The same for a call to another service, which only a rule that names that service covers. */
  claimCall(service: string, agent: string, call: Call): string | undefined {
    return this.use(service, agent, (rule) => coversCall(rule, call));
  }

  private use(service: string | undefined, agent: string, isCovered: (rule: Rule) => boolean): string | undefined {
    const found = this.all().find(
      ({ rule, uses }) =>
        rule.service === service && (rule.agent ?? agent) === agent && uses.length < rule.perHour && isCovered(rule),
    );
    if (found)
      this.store.db
        .update(rules)
        .set({ uses: [...found.uses, this.clock.now()] })
        .where(eq(rules.id, found.id))
        .run();
    return found && `rule ${found.id}`;
  }

  private all(): { id: string; rule: Rule; uses: number[] }[] {
    const now = this.clock.now();
    return this.store.db
      .select()
      .from(rules)
      .all()
      .map(({ id, rule, uses }) => ({
        id,
        rule: rule as Rule,
        uses: (uses as number[]).filter((time) => Math.abs(now - time) < HOUR),
      }));
  }

  private configure(event: Omit<AuditEvent, 'verdict'>, work: () => void): void {
    this.store.commit(() => {
      work();
      this.audit.record({ ...event, verdict: 'configured' });
    });
  }
}
