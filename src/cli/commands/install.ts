import { sep } from 'node:path';
import type { Access } from '../../access/agents.ts';
import { notionRemote } from '../../connectors/notion/remote.ts';
import { tokenVariableOf } from '../../hosts/node/environment.ts';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import type { AgentSummary } from '../../owner/owner.ts';
import { type Client, connect } from '../client.ts';
import { whyOff } from '../enabled.ts';
import { type AgentClient, agentClients, type ClientName } from '../install/clients.ts';
import { agentOf } from '../install/servers.ts';
import type { Step } from '../install/settings-file.ts';
import { skillNotes } from '../install/skill.ts';
import { installedEntry, planInstall, planUninstall } from '../install/wiring.ts';
import { type Output, PROGRAM, print, safe } from '../terminal.ts';
import { notionConnections, requireWorkspace } from '../workspaces.ts';
import { describeGrants, droppedGrants, type GrantOptions, grantsBody } from './agents.ts';
import { keepConnection } from './connect.ts';

export interface InstallOptions extends GrantOptions {
  agent?: string;
  storeToken?: boolean;
}

export interface Installed extends Access {
  client: ClientName;
  agent: string;
  changed: string[];
  notes: string[];
}

function clientNamed(name: ClientName): AgentClient {
  return agentClients().find((client) => client.name === name) as AgentClient;
}

function take(steps: readonly Step[]): string[] {
  for (const { make } of steps) make();
  return steps.map(({ path }) => path);
}

/** A client starts the gateway without this shell's variables. Returns what the user should know. */
async function provideToken(
  gateway: Client,
  { title }: AgentClient,
  { storeToken }: InstallOptions,
): Promise<string[]> {
  if ((await gateway.get<{ demo?: true }>('server')).demo)
    return ['This is the demo, so it works while the demo runs.'];
  const all = await notionConnections(gateway);
  if (all.some(({ isStored }) => isStored)) return [];
  const isHeld = all.some(({ state }) => state === 'ready');
  if (!isHeld && !tokenVariableOf(notionRemote))
    throw new Error(`Notion is not connected. Run "${PROGRAM} connect notion" first, or "${PROGRAM} init" for it all.`);
  if (storeToken === false)
    return [
      `${title} may start the gateway without your Notion token. To store it, run "${PROGRAM} connect notion --from-env".`,
    ];
  await keepConnection(gateway, isHeld);
  return [`The Notion token is now stored, encrypted, since ${title} may start the gateway without your variables.`];
}

/** An agent that exists keeps its grants unless new ones are named. */
async function provideAgent(
  gateway: Client,
  name: string,
  options: GrantOptions,
): Promise<Access & { dropped?: string[] }> {
  const { workspace, ...wanted } = grantsBody(options);
  const existing = (await gateway.get<AgentSummary[]>('agents')).find((agent) => agent.name === name && !agent.revoked);
  if (!existing) return gateway.call('POST', 'agents', { name, keyless: true, workspace, ...wanted });
  await requireWorkspace(gateway, name, options.workspace);
  if (Object.keys(wanted).length === 0) return existing;
  const access = await gateway.call<Access>('PATCH', `agents/${encodeURIComponent(name)}`, wanted);
  return { ...access, dropped: droppedGrants(existing, access) };
}

export async function wireUp(client: AgentClient, options: InstallOptions): Promise<Installed> {
  const earlier = installedEntry(client);
  const agent = options.agent ?? (earlier && agentOf(earlier)) ?? client.name;
  const steps = planInstall(client, agent);
  const gateway = await connect();
  const notes = gateway.isRemote
    ? []
    : [...(await provideToken(gateway, client, options)), ...whyOff(notionRemote.service)];
  const { grants, services, ask, dropped = [] } = await provideAgent(gateway, agent, options);
  notes.unshift(...dropped, ...skillNotes(client, PACKAGE_ROOT));
  if (grants.length === 0) notes.push(`Give it pages with "${PROGRAM} agent set ${agent} --propose PAGE_URL".`);
  if (PACKAGE_ROOT.split(sep).includes('_npx'))
    notes.push('This copy of Postern is in the cache of npx. If that is cleared, run this command again.');
  return { client: client.name, agent, grants, services, ask, changed: take(steps), notes };
}

export function installedLines({ title }: AgentClient, installed: Installed): string[] {
  return [
    `${title} works as the agent "${safe(installed.agent)}", with the grants: ${describeGrants(installed)}.`,
    ...installed.changed.map((path) => `  Wrote ${safe(path)}`),
    ...installed.notes,
  ];
}

export async function install(name: ClientName, options: InstallOptions): Promise<void> {
  const client = clientNamed(name);
  const installed = await wireUp(client, options);
  print(options, installed, () => [
    ...installedLines(client, installed),
    installed.changed.length > 0 ? `Start a new session of ${client.title} to use it.` : 'Its files were up to date.',
  ]);
}

export function uninstall(name: ClientName, options: Output): void {
  const client = clientNamed(name);
  const entry = installedEntry(client);
  const agent = entry && agentOf(entry);
  const changed = take(planUninstall(client));
  print(options, { client: name, agent: agent ?? null, changed }, () => [
    changed.length > 0 ? `Took Postern out of ${client.title}:` : `Postern was not installed in ${client.title}.`,
    ...changed.map((path) => `  ${safe(path)}`),
    ...skillNotes(client, PACKAGE_ROOT),
    ...(agent ? [safe(`The agent and its changes stay. End its access with "${PROGRAM} agent revoke ${agent}".`)] : []),
  ]);
}
