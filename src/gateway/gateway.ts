/** The one door for agents. Whatever the interface: key, parse, scope, then the audit log, and only then the reply. */

import type { Agent } from '../access/agents.ts';
import { NotionError } from '../notion/errors.ts';
import type { Fields } from '../notion/model.ts';
import type { WriteRequest } from '../notion/plan/index.ts';
import { dispatch, isOfClass, type NameOfClass, type NotionRequest } from '../notion/routes.ts';
import { UPLOADS } from '../notion/uploads.ts';
import { LATEST_VERSION, replyInVersion } from '../notion/versions.ts';
import { storageFailure } from '../store/failures.ts';
import { Allowance, callerGone } from '../upstream/allowance.ts';
import { NOTION } from '../upstream/connections.ts';
import { Source } from '../upstream/source.ts';
import type { Caller, Trace } from './caller.ts';
import { agentOfKey, holderOfKey, withinBounds } from './holder.ts';
import type { Hub } from './hub.ts';
import { type ChangesRequest, type OwnChange, ownChange, ownChanges } from './own-changes.ts';
import { Pacer } from './pacer.ts';
import { pageLastKnownAround, read } from './reading.ts';
import { stage } from './staging.ts';
import type { Strangers } from './strangers.ts';
import { Turns } from './turns.ts';
import { AgentView, type Visit } from './view/agent-view.ts';
import { onceDecided } from './write-replies.ts';

export type { Caller, Trace };

/** For the pacer, in reads. */
const WRITE_COST = 3;

export class Gateway {
  readonly pacer: Pacer;
  private readonly turns = new Turns();

  /** With `strangers`, wrong keys beyond a number are only counted. */
  constructor(
    readonly hub: Hub,
    private readonly strangers?: Strangers,
  ) {
    this.pacer = new Pacer(hub.clock);
  }

  /** `parse` runs only once the key is accepted, and what it throws is on record like any other refusal. */
  call(caller: Caller, parse: () => NotionRequest | Promise<NotionRequest>): Promise<Fields> {
    return this.onRecord(caller, 'request', async (agent, trace) => {
      const request = await parse();
      Object.assign(trace, { action: request.route, objects: request.id ? [request.id] : [] });
      if (isOfClass(request, 'write')) await this.pacer.start(agent, WRITE_COST);
      const visit = await this.visit(caller);
      if (isOfClass(request, 'write')) return this.write(request, visit, caller, trace);
      const reply = isOfClass(request, 'upload')
        ? await this.upload(request, visit, trace)
        : await this.read(request, visit, caller, trace);
      return replyInVersion(reply, caller.version ?? LATEST_VERSION, (further) =>
        this.call({ ...caller, version: undefined }, () => further),
      );
    });
  }

  changes(caller: Caller, parse: () => ChangesRequest): Promise<OwnChange[]> {
    return this.admit(caller, 'changes', async (agent, trace) => {
      const request = parse();
      const changes = await ownChanges(this.hub, agent, request, caller.signal);
      Object.assign(trace, { change: request.id, isRecorded: request.withdraw });
      holderOfKey(this.hub, caller);
      return changes.map(ownChange);
    });
  }

  /** The config is read and the key checked again here, because a caller can take minutes to send its body. */
  async visit(caller: Caller): Promise<Visit> {
    const { agents } = this.hub;
    const agent = agentOfKey(agents, caller);
    const settings = this.hub.settings(agent.project);
    this.hub.requireEnabled(NOTION, agent, settings);
    const services = this.hub.servicesOf(agent.connection);
    const me = await services.identity();
    const holder = holderOfKey({ agents, settings: () => settings }, caller);
    const allowance = new Allowance(() => caller.signal?.aborted ?? false);
    const source = new Source(services.upstream, { lane: 'agent', name: holder.name }, caller.fresh, allowance);
    return { services, agent: await withinBounds(holder, services, source), origin: caller.origin, source, me };
  }

  /** Checks the key, runs `work`, and records the outcome. If the record cannot be written, nothing is returned. */
  admit<Reply>(caller: Caller, action: string, work: (agent: Agent, trace: Trace) => Promise<Reply>): Promise<Reply> {
    return this.onRecord(caller, action, (_agent, trace) => work(holderOfKey(this.hub, caller), trace));
  }

  /** Puts on record a request that was turned down before it reached the door, and throws. */
  refuse(caller: Caller, error: unknown): Promise<never> {
    return this.onRecord(caller, 'request', () => Promise.reject(error));
  }

  /** `work` is told only the agent's name. What the key may do is for it to ask. */
  private async onRecord<Reply>(
    caller: Caller,
    action: string,
    work: (agent: string, trace: Trace) => Promise<Reply>,
  ): Promise<Reply> {
    const trace: Trace = { action, verdict: 'read' };
    let agent: string | undefined;
    try {
      agent = agentOfKey(this.hub.agents, caller).name;
      const turn = this.pacer.start(agent, 1);
      if (turn) await turn;
      const reply = await work(agent, trace);
      if (!trace.isRecorded) await this.record(caller, agent, trace);
      return reply;
    } catch (thrown) {
      const error = this.forAgent(thrown, caller);
      const verdict = error.status >= 500 ? 'error' : 'refused';
      const line: Trace = { ...trace, alongside: undefined, verdict, detail: `${error.code}: ${error.message}` };
      await this.recordRefusal(caller, agent, line, error).catch(this.hub.report);
      throw error;
    }
  }

  private async recordRefusal(
    caller: Caller,
    agent: string | undefined,
    line: Trace,
    error: NotionError,
  ): Promise<void> {
    if (agent) return this.record(caller, agent, line, error);
    const former = caller.key ? this.hub.agents.keys.formerHolder(caller.key) : undefined;
    if (this.strangers && !this.strangers.getsLine(former?.agent)) return;
    const detail = former ? `unauthorized: The key ${former.id} has expired or was revoked.` : line.detail;
    return this.record(caller, former?.agent, { ...line, detail }, error);
  }

  /** Lets `work` ask for a turn, should it find that its page is large. */
  private async paced<Result>(visit: Visit, caller: Caller, work: (visit: Visit) => Promise<Result>): Promise<Result> {
    const turn = this.pacer.heavyTurn(visit.agent.name);
    const beforeHeavyWork = async (): Promise<void> => {
      await turn.begin();
      if (caller.signal?.aborted) throw callerGone();
      holderOfKey(this.hub, caller);
    };
    return work({ ...visit, beforeHeavyWork, pause: turn.pause }).finally(turn.end);
  }

  private forAgent(thrown: unknown, caller: Caller): NotionError {
    if (thrown instanceof NotionError) return thrown;
    // This is how reading the body of a closed connection fails.
    if (caller.signal?.aborted) return callerGone();
    this.hub.report(thrown);
    const unknown = 'The gateway failed on this request. Its log has the cause.';
    return storageFailure(thrown) ?? new NotionError(500, 'internal_server_error', unknown);
  }

  private async record(caller: Caller, agent: string | undefined, trace: Trace, error?: NotionError): Promise<void> {
    if (caller.collect) return caller.collect(trace, error);
    const { action, verdict, objects, change, detail, alongside } = trace;
    await this.hub.groupCommit.add(() => {
      this.hub.audit.record({ agent, via: caller.via, action, verdict, objects, change, detail });
      alongside?.();
    });
  }

  private async read(
    request: NotionRequest<NameOfClass<'read'>>,
    visit: Visit,
    caller: Caller,
    trace: Trace,
  ): Promise<Fields> {
    const { reply, objects, remember } = await visit.services.repeats.answer(request, visit, () =>
      this.paced(visit, caller, (paced) => read(this.hub.aliases.resolve(request), new AgentView(paced))),
    );
    const detail = request.route === 'search' ? request.body.query : undefined;
    Object.assign(trace, { objects, detail, alongside: caller.peek ? undefined : remember });
    return reply;
  }

  private async upload(request: NotionRequest<NameOfClass<'upload'>>, visit: Visit, trace: Trace): Promise<Fields> {
    const upload = await dispatch(UPLOADS, request, new AgentView(visit));
    if (request.route === 'file_uploads.get') return upload;
    Object.assign(trace, { verdict: 'held', objects: [upload.id], detail: upload.filename });
    return { ...upload, postern: { change: null, state: 'pending' } };
  }

  private async write(request: WriteRequest, visit: Visit, caller: Caller, trace: Trace): Promise<Fields> {
    const { ledger, ancestry, aliases } = visit.services;
    const { name, ask } = visit.agent;
    // One agent's writes that could affect each other are planned in turn.
    const page = pageLastKnownAround(ledger.overlay(name), ancestry, aliases.resolve(request.id));
    const shared = [page, caller.idempotencyKey && `key ${caller.idempotencyKey}`].filter(Boolean);
    const staged = await this.turns.take(
      shared.map((key) => `${name} ${key}`),
      () => this.paced(visit, caller, (paced) => stage(request, paced, caller)),
    );
    const { change, notes, isRepeat } = staged;
    Object.assign(trace, { verdict: 'unchanged', change: change?.id, isRecorded: change && !isRepeat });
    const reply = change && ask ? await onceDecided(request, { ...staged, change }, visit, caller) : staged.reply;
    const receipt = { change: change?.id ?? null, state: change?.state ?? 'unchanged' };
    return { ...reply, postern: notes.length > 0 ? { ...receipt, notes } : receipt };
  }
}
