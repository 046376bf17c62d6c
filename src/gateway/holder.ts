/** What the holder of a key may do just now. Ask again after any long wait, since the owner can revoke or regrant. */
import type { Agent, Agents } from '../access/agents.ts';
import { narrowsPages } from '../access/bounds.ts';
import { boundedGrants } from '../changes/bounded.ts';
import type { About } from '../changes/change.ts';
import { NotionError } from '../notion/errors.ts';
import type { Source } from '../upstream/source.ts';
import type { Caller } from './caller.ts';
import type { Services } from './services.ts';

/** Before any config narrows it. */
export function agentOfKey(agents: Agents, { key }: Caller): Agent {
  const agent = agents.authenticate(key);
  if (agent) return agent;
  const message = key
    ? 'API token is invalid: this key has expired, is wrong or was revoked.'
    : 'API token is missing. Send "Authorization: Bearer KEY".';
  throw new NotionError(401, 'unauthorized', message);
}

/** Its `grants` are the agent's own. `withinBounds` narrows them. */
export function holderOfKey({ agents, settings }: Pick<Services, 'agents' | 'settings'>, caller: Caller): Agent {
  const agent = agentOfKey(agents, caller);
  const bounds = [...agent.bounds, ...(settings(agent.project).bounds ?? [])];
  if (bounds.length === 0) return agent;
  return { ...agent, ask: agent.ask || bounds.some(({ ask }) => ask), bounds };
}

export async function withinBounds(holder: Agent, services: Services, source: Source): Promise<Agent> {
  const bounds = holder.bounds.filter(narrowsPages);
  if (bounds.length === 0) return holder;
  const overlay = services.ledger.overlay(holder.name);
  return { ...holder, grants: await boundedGrants({ ...holder, bounds }, services, source, overlay) };
}

/** Stored with a change, for `mayKnowOf` and `writerOf`. */
export function madeUnder({
  remoteProject,
  project = remoteProject,
  session,
  helpers,
}: Agent): Pick<About, 'project' | 'session' | 'helpers'> {
  return { project, session, helpers: helpers.length > 0 ? helpers : undefined };
}

/** A change's summary can name what a narrowed key may not see, so such a key knows only of those made under it. */
export function mayKnowOf({ remoteProject, project = remoteProject, helpers, bounds }: Agent, about: About): boolean {
  const isNarrowed = bounds.some(narrowsPages);
  return helpers.every((id) => about.helpers?.includes(id)) && (!isNarrowed || about.project === project);
}
