/** Turns the links and ids that the owner names into an agent's grants. */
import type { z } from 'zod';
import type { Access, StoredAgent } from '../access/agents.ts';
import type { ServiceGrants } from '../access/bounds.ts';
import { resolveGrants, type Target } from '../access/grants.ts';
import type { Hub } from '../gateway/hub.ts';
import type { Services } from '../gateway/services.ts';
import { NotionError } from '../notion/errors.ts';
import { NOTION } from '../upstream/connections.ts';
import type { agentRequest, grantsRequest } from './requests.ts';
import { targetIn } from './target.ts';
import { workspaceFor } from './workspaces.ts';

type Grants = z.output<typeof grantsRequest>;

function serviceGrants(levels: Grants['services'] = {}): ServiceGrants {
  return Object.fromEntries(Object.entries(levels).filter(([, level]) => level !== 'none')) as ServiceGrants;
}

/** With several workspaces, a page that is not found may well be in another. */
function targetFor(hub: Hub, agent: string, services: Services, id: string): Promise<Target> {
  return targetIn(services, id).catch((error: unknown) => {
    const all = hub.connections.list(NOTION);
    if (!(error instanceof NotionError) || error.status !== 404 || all.length < 2) throw error;
    const own = all.find((connection) => connection.id === services.connection)?.name;
    const advice = `The agent ${agent} stays in the workspace "${own}", so a page of another needs a new agent.`;
    throw new NotionError(404, 'object_not_found', `${error.message} ${advice}`);
  });
}

export async function addAgent(
  hub: Hub,
  request: z.output<typeof agentRequest>,
  actor: string,
): Promise<Access & { name: string; key: string }> {
  const { name, workspace, keyless, ask = false, services: levels, ...wanted } = request;
  const services = await workspaceFor(hub, { workspace, targets: Object.values(wanted).flat() });
  const grants = await resolveGrants(wanted, (id) => targetIn(services, id));
  const access = { grants, services: serviceGrants(levels), ask };
  return { name, key: hub.agents.add(name, services.connection, access, { keyless, actor }), ...access };
}

/** Any grant of pages that is named replaces all of the old ones. */
export async function setAgent(hub: Hub, name: string, request: Grants, actor: string): Promise<StoredAgent> {
  const { ask, services: levels, ...wanted } = request;
  const services = await workspaceFor(hub, { agent: name });
  const namesGrants = Object.values(wanted).some((targets) => targets !== undefined);
  const grants = namesGrants ? await resolveGrants(wanted, (id) => targetFor(hub, name, services, id)) : undefined;
  const { bounds: _bounds, helpers: _helpers, ...old } = hub.agents.named(name);
  const access = {
    grants: grants ?? old.grants,
    services: serviceGrants({ ...old.services, ...levels }),
    ask: ask ?? old.ask,
  };
  hub.agents.set(name, access, actor);
  return { ...old, ...access };
}
