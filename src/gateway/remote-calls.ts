/** The door for a service other than Notion. A read passes, on record. A write is staged as a call, and not simulated. */
import type { Agent } from '../access/agents.ts';
import { serviceLevel } from '../access/bounds.ts';
import { type Call, isSame, only, servedKey, type Values } from '../changes/calls/call.ts';
import { type Destination, type Link, type Remote, RemoteError } from '../changes/calls/remote.ts';
import { aboutCall } from '../changes/calls/staged.ts';
import type { Change } from '../changes/change.ts';
import { invalid, NotionError } from '../notion/errors.ts';
import { callerGone } from '../upstream/allowance.ts';
import type { Caller, Gateway } from './gateway.ts';
import { holderOfKey, madeUnder } from './holder.ts';
import type { Hub } from './hub.ts';
import { checkRepeat, isUndecided, LONGEST_ASK, notApplied } from './own-changes.ts';
import { takeRoom } from './room.ts';

export const NOT_GRANTED = 'service_not_granted';
/** A stored value has at most 2 MB, and an outcome can hold three versions of a call's fields. */
const MAX_TEXT_BYTES = 200_000;
/** A field is stored as it is sent and as it is shown. The rest is for names and labels. */
const MAX_CALL_BYTES = 2 * MAX_TEXT_BYTES + 10_000;

export interface Reading {
  link: Link;
  /** Says that the agent is shown these fields of an object, which makes them the base of its next write. */
  saw(id: string, fields: Values): void;
}

/** Looks up what a write names, and changes nothing. */
export type Plan = (link: Link) => Promise<Omit<Call, 'base'>>;

export interface RemoteRequest {
  service: string;
  /** These two are for the audit log. */
  action: string;
  detail?: string;
}

interface Planned {
  connection: number;
  remote: Remote;
  draft: Call;
  now: Values;
  digest: string;
}

function requireGrant(hub: Hub, agent: Agent, service: string, needed: 'read' | 'propose'): void {
  hub.requireEnabled(service, agent);
  const level = serviceLevel(agent, service);
  if (level === 'deny') throw new NotionError(403, NOT_GRANTED, `This key has no access to ${service}.`);
  if (level === 'read' && needed === 'propose')
    throw new NotionError(403, NOT_GRANTED, `This key may only read ${service}, so nothing was staged.`);
}

export function readRemote<Reply>(
  gateway: Gateway,
  caller: Caller,
  { service, action, detail }: RemoteRequest,
  read: (reading: Reading) => Promise<Reply>,
): Promise<Reply> {
  const { hub } = gateway;
  return gateway.admit(caller, action, async (agent, trace) => {
    requireGrant(hub, agent, service, 'read');
    const connection = hub.remotes.currentFor(service);
    const seen = new Map<string, Values>();
    const saw = (id: string, fields: Values): void => void seen.set(id, { ...seen.get(id), ...fields });
    const { link } = await hub.remotes.destinationOf(connection, { lane: 'agent', name: agent.name });
    const reply = await read({ link, saw });
    requireGrant(hub, holderOfKey(hub, caller), service, 'read');
    const remember = (): void => {
      for (const [id, fields] of seen) hub.served.by(agent).merge(servedKey(connection, id), fields);
    };
    Object.assign(trace, { detail, objects: [...seen.keys()], alongside: caller.peek ? undefined : remember });
    return reply;
  });
}

/** What an update's fields hold now. */
async function currentValues({ remote, link }: Destination, call: Call): Promise<Values> {
  const now = await remote.writer?.read?.(call, link);
  if (now) return now.fields;
  throw new RemoteError('refused', `"${call.subject.title}" cannot be read back from ${remote.title} to be changed.`);
}

/** Nothing if it would change nothing. */
function store(hub: Hub, caller: Caller, { connection, remote, draft, now, digest }: Planned): Change | undefined {
  const { ledger, served, rules, clock } = hub;
  const { service, title } = remote;
  const agent = holderOfKey(hub, caller);
  requireGrant(hub, agent, service, 'propose');
  // A caller that gave up will send the write again.
  if (caller.signal?.aborted) throw callerGone();
  const { id, kind, fields } = draft;
  const isSo = kind === 'update' && Object.entries(fields).every(([name, value]) => isSame(value, now[name]));
  const earlier = ledger.open().filter((open) => open.agent === agent.name && open.about.remote?.call.id === id);
  if (isSo && earlier.length === 0) return undefined;
  const base = only({ ...now, ...(served.by(agent).of(servedKey(connection, id)) as Values) }, Object.keys(fields));
  const about = { ...aboutCall({ ...draft, base }, service, title), ...madeUnder(agent), call: digest };
  if (new Blob([JSON.stringify(about)]).size > MAX_CALL_BYTES)
    throw invalid(`This write is too large: with what it replaces, it may hold ${MAX_TEXT_BYTES} bytes of text.`);
  takeRoom(hub, agent.name, about.bytes);
  const { idempotencyKey, via } = caller;
  const change = ledger.commit(() => {
    const staged = ledger.stage({ agent: agent.name, connection, about, operations: [], idempotencyKey, via });
    // It would overtake an earlier write to the same object, which could then take it back.
    const approver = earlier.every(({ state }) => state === 'approved') && rules.claimCall(service, agent.name, draft);
    if (approver) ledger.setState(staged, 'approved', approver, { decidedBy: approver, decidedAt: clock.now() });
    return staged;
  });
  const sender = hub.remotes.senderOf(connection);
  // One that is held up tries again by itself.
  if (change.state === 'approved' && !sender.hold) sender.wake();
  return change;
}

/** `digest` tells a repeat of the request from another one. In blocking mode this returns only what was applied. */
export function stageRemote(
  gateway: Gateway,
  caller: Caller,
  { service, action, digest }: RemoteRequest & { digest: string },
  plan: Plan,
): Promise<Change | undefined> {
  const { hub } = gateway;
  return gateway.admit(caller, action, async (agent, trace) => {
    requireGrant(hub, agent, service, 'propose');
    const earlier = (): Change | undefined => {
      const found = caller.idempotencyKey
        ? hub.ledger.byIdempotencyKey(agent.name, caller.idempotencyKey, agent.helpers)
        : undefined;
      if (found) checkRepeat(found, digest, agent);
      return found;
    };
    const planAndStore = async (): Promise<Change | undefined> => {
      const connection = hub.remotes.currentFor(service);
      const destination = await hub.remotes.boundDestinationOf(connection, { lane: 'agent', name: agent.name });
      const draft = await plan(destination.link);
      const now = draft.kind === 'update' ? await currentValues(destination, draft) : {};
      // A repeat may have been staged meanwhile. From here on nothing waits.
      const repeat = earlier();
      const staged = repeat ?? store(hub, caller, { connection, remote: destination.remote, draft, now, digest });
      trace.isRecorded = staged && !repeat;
      return staged;
    };
    const change = earlier() ?? (await planAndStore());
    Object.assign(trace, { verdict: 'unchanged', change: change?.id });
    if (!change || !agent.ask) return change;
    await hub.ledger.until(() => !isUndecided(change), LONGEST_ASK, caller.signal);
    if (change.state === 'applied') return change;
    holderOfKey(hub, caller);
    throw notApplied(change);
  });
}
