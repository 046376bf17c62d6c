/** What the holder of a key may do just now. Ask again after any long wait, since the owner can revoke or regrant. */
import type { Agent, Agents } from '../access/agents.ts';
import type { Ref } from '../access/ancestry.ts';
import { grantsWithin, narrowsPages } from '../access/bounds.ts';
import { type Grant, TARGET_KINDS, type Target, WHOLE_WORKSPACE } from '../access/grants.ts';
import { Scope } from '../access/scope.ts';
import type { About } from '../changes/change.ts';
import { NotionError } from '../notion/errors.ts';
import { WORKSPACE } from '../notion/ids.ts';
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

/** What an id in a bound names. One that Notion does not show still counts, since what is inside it may be shown. */
export async function refOfTarget(given: string, agent: Agent, services: Services, source: Source): Promise<Ref> {
  const { ancestry, aliases, ledger } = services;
  const id = aliases.resolve(given);
  const known = ledger.overlay(agent.name).created(id) ?? ancestry.lastKnown(id);
  if (known) return { id, kind: known.kind };
  // Ancestry remembers a miss, so a mistyped id in a project's config is not looked up again on every call.
  for (const kind of TARGET_KINDS) {
    const place = await ancestry.locate({ kind, id }, source);
    if (place) return { id, kind: place.kind };
  }
  return { id, kind: 'page' };
}

export async function withinBounds(holder: Agent, services: Services, source: Source): Promise<Agent> {
  const bounds = holder.bounds.filter(narrowsPages);
  if (bounds.length === 0) return holder;
  const overlay = services.ledger.overlay(holder.name);
  const scopeOf = (grants: readonly Grant[]): Scope => new Scope(grants, services.ancestry, source, overlay);
  const targetOf = async (id: string): Promise<Target> =>
    id === WORKSPACE ? WHOLE_WORKSPACE : { ...(await refOfTarget(id, holder, services, source)), title: '' };
  return { ...holder, grants: await grantsWithin(holder.grants, bounds, scopeOf, targetOf) };
}

/** Stored with a change, for `mayKnowOf`. */
export function madeUnder({
  remoteProject,
  project = remoteProject,
  helpers,
}: Agent): Pick<About, 'project' | 'helpers'> {
  return { project, helpers: helpers.length > 0 ? helpers : undefined };
}

/** A change's summary can name what a narrowed key may not see, so such a key knows only of those made under it. */
export function mayKnowOf({ remoteProject, project = remoteProject, helpers, bounds }: Agent, about: About): boolean {
  const isNarrowed = bounds.some(narrowsPages);
  return helpers.every((id) => about.helpers?.includes(id)) && (!isNarrowed || about.project === project);
}
