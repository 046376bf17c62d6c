import type { z } from 'zod';
import { type Access, OWNER, type StoredAgent } from '../access/agents.ts';
import { targetId } from '../access/grants.ts';
import type { AuditEntry } from '../audit/audit.ts';
import type { Change } from '../changes/change.ts';
import type { ContextLine } from '../changes/diff-page.ts';
import type { Hub } from '../gateway/hub.ts';
import { invalid } from '../notion/errors.ts';
import { parseRequest } from '../notion/parse-request.ts';
import { isOfClass } from '../notion/routes.ts';
import { FIRST_CONNECTION, NOTION } from '../upstream/connections.ts';
import { UpstreamError } from '../upstream/errors.ts';
import { workspaceOf } from '../upstream/identity.ts';
import { fromNotion, reviewIn, summaryIn } from './any-change.ts';
import { contextOf } from './context.ts';
import { addAgent, setAgent } from './granting.ts';
import { Groups, type Overview } from './groups.ts';
import { newRule } from './new-rule.ts';
import type * as requests from './requests.ts';
import { type ChangeReview, type ChangeSummary, conflictOf } from './reviews.ts';
import { Sessions } from './sessions.ts';
import { type Sizes, sizesOf } from './sizes.ts';

export type Request<Name extends keyof typeof requests> = z.output<(typeof requests)[Name]>;

export interface AgentSummary extends Omit<StoredAgent, 'createdAt'> {
  createdAt: string;
  pending: number;
}

export interface Status {
  workspace: string | null;
  /** Why Notion cannot be used just now. */
  problem: string | null;
  /** Whether the config keeps agents from Notion: it says so, or cannot be read. */
  isOff: boolean;
  agents: number;
  changes: Record<string, number>;
}

export type LogLine = AuditEntry & { title?: string };

const DECIDED_SHOWN = 500;

/** Everything that the owner can do, for any interface. */
export class Owner {
  readonly groups: Groups;
  readonly sessions: Sessions;

  constructor(readonly hub: Hub) {
    this.groups = new Groups(hub);
    this.sessions = new Sessions(hub);
  }

  async status(): Promise<Status> {
    const { agents, ledger, connections } = this.hub;
    const changes: Record<string, number> = {};
    for (const { state } of ledger.open()) changes[state] = (changes[state] ?? 0) + 1;
    const failureOf = (error: unknown): string | Promise<never> =>
      error instanceof UpstreamError ? error.message : Promise.reject(error);
    const answers = await Promise.all(
      connections.connected(NOTION).map(({ id }) => this.hub.servicesOf(id).identity().catch(failureOf)),
    );
    const connected = connections.connected().map(({ id }) => id);
    const problems = [
      ...(connected.length > 0 ? connected : [FIRST_CONNECTION]).flatMap(
        (id) => connections.loginOf(id).trouble?.problem ?? [],
      ),
      ...answers.filter((me) => typeof me === 'string'),
    ];
    return {
      workspace: answers.flatMap((me) => (typeof me === 'string' ? [] : workspaceOf(me).name)).join(', ') || null,
      problem: problems[0] ?? null,
      isOff: this.hub.isOff(NOTION),
      agents: agents.list().filter(({ revoked }) => !revoked).length,
      changes,
    };
  }

  agents(): AgentSummary[] {
    const open = this.hub.ledger.open();
    return this.hub.agents.list().map(({ createdAt, ...agent }) => ({
      ...agent,
      createdAt: new Date(createdAt).toISOString(),
      pending: open.filter((change) => change.agent === agent.name && change.state === 'pending').length,
    }));
  }

  addAgent(request: Request<'agentRequest'>, actor: string = OWNER): Promise<Access & { name: string; key: string }> {
    return addAgent(this.hub, request, actor);
  }

  setAgent(name: string, request: Request<'grantsRequest'>, actor: string = OWNER): Promise<StoredAgent> {
    return setAgent(this.hub, name, request, actor);
  }

  overview(after?: number, signal?: AbortSignal): Promise<Overview> {
    return this.groups.overview(after, signal);
  }

  changes(query: Request<'changesQuery'>): ChangeSummary[] {
    return this.summaries(this.listed(query));
  }

  decided(): ChangeSummary[] {
    return this.summaries(this.latestDecided());
  }

  /** Oldest first. An undo that has landed shows as its change being `undone`. */
  listed({ all, agent, limit = 1000 }: Request<'changesQuery'>): Change[] {
    const { ledger } = this.hub;
    this.checkAgent(agent);
    const open = ledger.open().filter((change) => change.agent === (agent ?? change.agent));
    const closed = all ? ledger.recent(agent, limit).filter(({ id, undoes }) => !ledger.findOpen(id) && !undoes) : [];
    return [...closed, ...open].sort((a, b) => a.seq - b.seq);
  }

  /** The latest changes that no longer await a decision, last decided first. */
  latestDecided(): Change[] {
    const { ledger } = this.hub;
    const recent = ledger.recent(undefined, ledger.open().length + DECIDED_SHOWN);
    const decided = recent.filter(({ state, undoes }) => state !== 'pending' && (!undoes || state === 'approved'));
    decided.sort((a, b) => (b.outcome.decidedAt ?? 0) - (a.outcome.decidedAt ?? 0));
    return decided.slice(0, DECIDED_SHOWN);
  }

  show(id: string): ChangeReview {
    return reviewIn(this.hub, this.hub.decisions.named(id));
  }

  reviews({ ids }: Request<'idsRequest'>): ChangeReview[] {
    return this.named(ids).map((change) => reviewIn(this.hub, change));
  }

  /** The text of the page that these changes edit. */
  async context({ ids }: Request<'idsRequest'>): Promise<ContextLine[]> {
    return (await fromNotion(this.hub, this.named(ids), contextOf)) ?? [];
  }

  async sizes({ ids }: Request<'idsRequest'>): Promise<Sizes> {
    return (await fromNotion(this.hub, this.named(ids), sizesOf)) ?? {};
  }

  /** An upload that has not gone to Notion yet. */
  heldBytes(id: string): ReadableStream<Uint8Array> {
    const { uploads } = this.hub;
    const { attachedAs } = uploads.load(id);
    if (attachedAs) throw invalid('Notion has this file now, and Postern no longer does. Open it there.');
    return uploads.stream(id);
  }

  approve({ ids, seen, ...options }: Request<'approveRequest'>, actor: string = OWNER): ChangeSummary[] {
    const changes = this.named(ids);
    if (seen !== undefined && changes.some((change) => conflictOf(change) !== seen))
      throw invalid('This conflict has changed since it was shown. Look at it again.');
    return this.summaries(this.hub.decisions.approve(changes, actor, options));
  }

  reject({ ids, reason }: Request<'rejectRequest'>, actor: string = OWNER): ChangeSummary[] {
    return this.summaries(this.hub.decisions.close(this.named(ids), 'rejected', actor, reason));
  }

  async undo(id: string, { force = false }: Request<'undoRequest'>, actor: string = OWNER): Promise<ChangeSummary> {
    const undo = await this.hub.decisions.undo(id, actor, force);
    return summaryIn(this.hub, undo);
  }

  async settle(
    id: string,
    { saved, as = [] }: Request<'settleRequest'>,
    actor: string = OWNER,
  ): Promise<ChangeSummary> {
    const change = this.hub.decisions.named(id);
    await this.hub.decisions.settle(change, actor, saved ? as.map(targetId) : null);
    return summaryIn(this.hub, change);
  }

  /** Answers when nothing more will happen to these changes by itself, or after `seconds` with how far they are. */
  async wait(
    { ids, seconds }: Request<'waitRequest'>,
    signal?: AbortSignal,
  ): Promise<{ atRest: boolean; changes: ChangeSummary[] }> {
    const { ledger, decisions } = this.hub;
    const changes = this.named(ids);
    let busy: Change | undefined;
    // This runs on every event of the ledger, so the others are looked at only once the last busy one has come to rest.
    const isAtRest = (): boolean => {
      if (!busy || decisions.isAtRest(busy)) busy = changes.findLast((change) => !decisions.isAtRest(change));
      return !busy;
    };
    await ledger.until(isAtRest, seconds * 1000, signal);
    return { atRest: isAtRest(), changes: this.summaries(changes) };
  }

  async addRule(request: Request<'ruleRequest'>, actor: string = OWNER): Promise<{ id: string }> {
    return { id: this.hub.rules.add(await newRule(this.hub, request), actor) };
  }

  allowOnce(
    { agent, seconds, ...call }: Request<'passRequest'>,
    actor: string = OWNER,
  ): { id: string; expiresAt: string } {
    const request = parseRequest(call);
    if (!isOfClass(request, 'write'))
      throw invalid(`${call.method} ${call.path} changes nothing, so it needs no approval.`);
    const { id, expiresAt } = this.hub.rules.allowOnce(
      this.hub.agents.named(agent).name,
      request,
      seconds * 1000,
      actor,
    );
    return { id, expiresAt: new Date(expiresAt).toISOString() };
  }

  audit({ page, ...query }: Request<'auditQuery'>): LogLine[] {
    const { audit, aliases } = this.hub;
    this.checkAgent(query.agent);
    const objects = page === undefined ? undefined : aliases.allNamesOf(targetId(page));
    return this.titled(audit.find({ ...query, objects }));
  }

  /** Each entry with the title of its first object, where that is known without asking Notion. */
  private titled(entries: readonly AuditEntry[]): LogLine[] {
    const { aliases, connections } = this.hub;
    const ancestries = connections.list(NOTION).map(({ id }) => this.hub.servicesOf(id).ancestry);
    const titleOf = (id: string): string | undefined => ancestries.flatMap((one) => one.lastKnown(id)?.title ?? [])[0];
    return entries.map((entry) => ({ ...entry, title: titleOf(aliases.resolve(entry.objects[0] ?? '')) }));
  }

  /** A mistyped name is an error, not an empty list. */
  private checkAgent(name: string | undefined): void {
    if (name !== undefined && name !== OWNER) this.hub.agents.named(name);
  }

  private named(ids: readonly string[]): Change[] {
    return [...new Map(ids.map((id) => this.hub.decisions.named(id)).map((change) => [change.id, change])).values()];
  }

  private summaries(changes: readonly Change[]): ChangeSummary[] {
    return changes.map((change) => summaryIn(this.hub, change));
  }
}
