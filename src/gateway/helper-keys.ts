/** An agent mints keys for its own helpers. Each is the same agent within a bound, and ends with the key that made it. */
import { z } from 'zod';
import type { Agent } from '../access/agents.ts';
import { type Bound, lower, serviceLevel } from '../access/bounds.ts';
import { LEVELS, type Level, targetId } from '../access/grants.ts';
import { type Key, keyId } from '../access/keys.ts';
import { refOfTarget } from '../changes/bounded.ts';
import { invalid, notFound, restricted } from '../notion/errors.ts';
import { WORKSPACE } from '../notion/ids.ts';
import { validate } from '../notion/requests/common.ts';
import type { Caller } from './caller.ts';
import type { Gateway } from './gateway.ts';
import { holderOfKey } from './holder.ts';
import { AgentView } from './view/agent-view.ts';

const MAX_DEPTH = 8;
const MAX_KEYS = 200;

const targets = z.array(z.string()).max(50).optional();
const mintRequest = z.strictObject({
  read: targets,
  propose: targets,
  deny: targets,
  services: z.record(z.string().max(40), z.enum(['read', 'propose'])).optional(),
  seconds: z.number('a key lasts from a second to a day').min(1).max(86_400).default(3600),
});
type MintRequest = z.output<typeof mintRequest>;

export interface HelperKey {
  object: 'key';
  id: string;
  key: string;
  expires_at: string;
}

/** Once anything is granted by name, what is not named is closed. */
function boundOf({ read, propose, deny, services }: MintRequest): Bound {
  const ids = (references: string[] = []): string[] => references.map(targetId);
  const denied = deny && { deny: ids(deny) };
  if (!read && !propose && !services) return { ...denied };
  return { read: ids(read), propose: ids(propose), ...denied, services: services ?? {} };
}

/** The bound would cut the excess off anyway. Refusing it saves the helper from finding out later. */
async function checkHeld(gateway: Gateway, caller: Caller, agent: Agent, bound: Bound): Promise<void> {
  for (const [service, level] of Object.entries(bound.services ?? {}))
    if (lower(level, serviceLevel(agent, service)) !== level)
      throw restricted(`This key may not ${level} in ${service}, so it cannot pass that on.`);
  const wanted = LEVELS.flatMap((level) => (bound[level] ?? []).map((id): [string, Level] => [id, level]));
  const pages = wanted.filter(([id]) => id !== WORKSPACE);
  if (pages.length === 0) return;
  const visit = await gateway.visit(caller);
  const { scope } = new AgentView(visit).lens;
  const checks = pages.map(async ([id, level]) => {
    const ref = await refOfTarget(id, agent.name, visit.services, visit.source);
    const [place, held] = await Promise.all([scope.place(ref), scope.level(ref)]);
    if (!place || held === 'deny') throw notFound('object', id);
    if (level === 'propose' && held !== level)
      throw restricted(`This key may only read ${id}, so it cannot pass on more.`);
  });
  await Promise.all(checks);
}

function ownKey({ hub }: Gateway, caller: Caller): { agent: Agent; chain: Key[] } {
  return { agent: holderOfKey(hub, caller), chain: hub.agents.keys.chainOf(caller.key ?? '') ?? [] };
}

export function mintKey(gateway: Gateway, caller: Caller, body: () => Promise<unknown>): Promise<HelperKey> {
  const { agents, audit, clock } = gateway.hub;
  return gateway.admit(caller, 'key.mint', async (holder, trace) => {
    const request = validate(mintRequest, (await body()) ?? {}, 'body');
    const bound = boundOf(request);
    await checkHeld(gateway, caller, holder, bound);
    const { agent, chain } = ownKey(gateway, caller);
    if (agent.helpers.length >= MAX_DEPTH) throw invalid(`Helpers' keys nest at most ${MAX_DEPTH} deep.`);
    agents.keys.prune();
    if (agents.keys.of(agent.name).filter(({ parent }) => parent).length >= MAX_KEYS)
      throw invalid(`An agent has at most ${MAX_KEYS} helpers' keys. End one, or wait until one expires.`);
    // A leased key is renewed, so its present end says nothing.
    const ends = chain.flatMap(({ parent, expiresAt }) => (parent && expiresAt) || []);
    const expiresAt = Math.min(clock.now() + Math.round(request.seconds * 1000), ...ends);
    const issued = agents.keys.commit(() => {
      const key = agents.keys.issue(agent.name, { parent: chain.at(-1)?.hash, bound, expiresAt });
      const objects = LEVELS.flatMap((level) => bound[level] ?? []);
      const detail = `${key.id} ${JSON.stringify(bound)}`;
      audit.record({ ...trace, agent: agent.name, via: caller.via, verdict: 'configured', objects, detail });
      return key;
    });
    trace.isRecorded = true;
    return { object: 'key', ...issued, expires_at: new Date(expiresAt).toISOString() };
  });
}

/** A key can end only those that it minted itself. */
export function endKey(gateway: Gateway, caller: Caller, id: string): Promise<Pick<HelperKey, 'object' | 'id'>> {
  const { keys } = gateway.hub.agents;
  return gateway.admit(caller, 'key.end', async (_holder, trace) => {
    const { agent, chain } = ownKey(gateway, caller);
    const child = keys.of(agent.name).find((key) => keyId(key) === id && key.parent === chain.at(-1)?.hash);
    if (!child) throw notFound('key', id.slice(0, 40));
    keys.commit(() => keys.drop([child]));
    Object.assign(trace, { verdict: 'configured', detail: id });
    return { object: 'key', id };
  });
}
