/** The owner connects, lists and disconnects accounts. */
import type { Hub } from '../gateway/hub.ts';
import { invalid, NotionError } from '../notion/errors.ts';
import { Budget } from '../upstream/budget.ts';
import { CAPABILITIES, lackingFrom } from '../upstream/capabilities.ts';
import { NotionClient } from '../upstream/client.ts';
import { type Connection, type Connections, NOTION } from '../upstream/connections.ts';
import type { Credential } from '../upstream/credential.ts';
import { UpstreamError } from '../upstream/errors.ts';
import { whoIs, workspaceOf } from '../upstream/identity.ts';
import { Login, type Trouble } from '../upstream/login.ts';
import { type Consent, type OAuthApp, revokeToken, scopeOf } from '../upstream/oauth.ts';
import { VaultError } from '../upstream/vault.ts';

const EVERYTHING = { objects: [], containers: [], everything: true };

export interface Account {
  id: string;
  name: string;
}

export interface ConnectionSummary extends Connection {
  state: 'ready' | Trouble['state'];
  problem?: string;
  source?: string;
  baseUrl?: string;
  /** Capabilities, by the names that Notion's settings use. */
  lacks: string[];
  agents: string[];
}

export interface Disconnection extends ConnectionSummary {
  /** Only an OAuth token can be revoked from here. */
  revoked: boolean;
  /** Changes that wait for the same account to be connected again. */
  waiting: number;
}

/** A key that cannot be had is the owner's to mend, not a fault of Postern's. */
export function explainVault(error: unknown): never {
  throw error instanceof VaultError ? new NotionError(503, 'service_unavailable', error.message) : error;
}

async function summaryOf(hub: Hub, connection: Connection): Promise<ConnectionSummary> {
  const login = hub.connections.loginOf(connection.id);
  const credential = await login.current().catch(() => undefined);
  return {
    ...connection,
    ...(login.trouble ?? { state: 'ready' }),
    source: credential?.source,
    baseUrl: credential?.baseUrl,
    lacks: login.limits.lacking(hub.clock.now()).map((capability) => CAPABILITIES[capability]),
    agents: hub.agents
      .list()
      .flatMap((agent) => (agent.connection === connection.id && !agent.revoked ? agent.name : [])),
  };
}

/** Each Notion workspace is asked afresh, so that a token that expired while nobody used it shows. */
export function listConnections(hub: Hub): Promise<ConnectionSummary[]> {
  const connected = new Set(hub.connections.connected());
  const shown = hub.connections.list().filter((row) => row.account || connected.has(row));
  return Promise.all(
    shown.map(async (row) => {
      const asked = row.service === NOTION ? whoIs(hub.servicesOf(row.id).upstream.client) : undefined;
      const failure = await asked?.then(
        () => undefined,
        (error: unknown) => (error instanceof UpstreamError ? error.message : hub.report(error)),
      );
      return { problem: failure ?? undefined, ...(await summaryOf(hub, row)) };
    }),
  );
}

export async function notionAccountOf({ connections, clock, budget }: Hub, credential: Credential): Promise<Account> {
  // Its secrets are kept apart: a mistyped token must not be struck from every reply from now on.
  const login = new Login(credential, { service: NOTION, fetch: connections.fetch });
  const client = new NotionClient(() => login, new Budget(budget, clock), connections.fetch, clock);
  const me = await whoIs(client).catch((error: unknown) => {
    if (!(error instanceof UpstreamError)) throw error;
    if (error.verdict !== 'credential') throw invalid(`${error.message} Nothing was stored. (${credential.baseUrl})`);
    const fix = credential.source === 'ntn' ? 'Run "ntn login" again, or use a token from' : 'Copy a current one from';
    throw invalid(
      `Notion refused the token, so nothing was stored. ${fix} https://www.notion.so/profile/integrations.`,
    );
  });
  if (typeof me.id !== 'string')
    throw invalid(`${credential.baseUrl} does not answer as Notion does. Nothing was stored.`);
  return workspaceOf(me);
}

/** False if it is no OAuth token. */
async function revoke(connections: Connections, login: Login): Promise<boolean> {
  const credential = await login.current();
  const { oauth, baseUrl, token } = credential;
  if (!oauth) return false;
  await revokeToken(connections.fetch, { ...oauth, baseUrl }, token);
  // A refresh may have overtaken it.
  return (await login.current()) === credential || revoke(connections, login);
}

/** Nobody else could revoke an OAuth token that was replaced. Returns what the owner has to know, if anything. */
async function retire(connections: Connections, login: Login, successor: Credential): Promise<string | undefined> {
  const old = await login.current().catch(() => undefined);
  // Authorizing again can give the same token, or another of the same grant, which would end with it.
  if (!old?.oauth || old.token === successor.token || old.oauth.botId === successor.oauth?.botId) return undefined;
  return revoke(connections, login).then(
    () => undefined,
    () => "The OAuth token that it replaces could not be revoked. Remove that connection in Notion's settings.",
  );
}

/** Stores a credential that `service` has accepted as this account's, and resumes what waited for one. */
export async function storeConnection(
  hub: Hub,
  service: string,
  { id: account, name }: Account,
  credential: Credential,
  actor: string,
): Promise<ConnectionSummary> {
  const { connections, audit } = hub;
  const other = connections.connected(service).find((row) => row.account && row.account !== account);
  if (other && service !== NOTION)
    throw invalid(`${service} is connected to "${other.name}" already. Run "postern disconnect ${service}" first.`);
  const detail = `${service} "${name}" (${credential.source})`;
  const record = (): void => audit.record({ actor, action: 'connect', verdict: 'configured', detail });
  const earlier = connections.connected(service).find((row) => row.account === account);
  const replaced = earlier && connections.loginOf(earlier.id);
  const id = await connections.save({ service, account, name }, credential, record).catch(explainVault);
  if (service === NOTION) {
    const { upstream, applier } = hub.servicesOf(id);
    // The new token may not reach all that the old one did.
    upstream.cache.forget(EVERYTHING);
    applier.wake();
  } else hub.remotes.senderOf(id).wake();
  const problem = replaced && (await retire(connections, replaced, credential));
  return { problem, ...(await summaryOf(hub, { id, service, account, name, isStored: true })) };
}

export async function connectConsent(
  hub: Hub,
  app: OAuthApp,
  consent: Consent,
  actor: string,
): Promise<ConnectionSummary> {
  const { baseUrl, clientId, clientSecret } = app;
  const scope = await scopeOf(hub.connections.fetch, app, consent.access_token).catch(() => undefined);
  const account = { id: consent.workspace_id, name: consent.workspace_name ?? 'Notion' };
  const credential: Credential = {
    baseUrl,
    token: consent.access_token,
    source: 'oauth',
    oauth: { clientId, clientSecret, refreshToken: consent.refresh_token ?? undefined, botId: consent.bot_id },
    lacks: lackingFrom(scope ?? []),
  };
  return storeConnection(hub, NOTION, account, credential, actor);
}

function connectedAs({ connections }: Hub, service: string, workspace: string | undefined): Connection {
  const all = connections.connected(service);
  if (all.length === 0) throw invalid(`${service} is not connected.`);
  const wanted = workspace?.trim().toLowerCase();
  const [match, other] = all.filter(({ name, account }) => !wanted || [name.toLowerCase(), account].includes(wanted));
  if (match && !other) return match;
  const known = all.map(({ name, account }) => `"${name}" (${account})`).join(', ');
  throw invalid(`Name one of these with --workspace: ${known}.`);
}

/** A credential that should be revoked and cannot be is kept unless `force` is set, since it alone can revoke itself. */
export async function disconnect(
  hub: Hub,
  { service, workspace, force }: { service: string; workspace?: string; force?: boolean },
  actor: string,
): Promise<Disconnection> {
  const connection = connectedAs(hub, service, workspace);
  const before = await summaryOf(hub, connection);
  const revoked = await revoke(hub.connections, hub.connections.loginOf(connection.id)).catch((error: unknown) => {
    if (!(error instanceof NotionError)) throw error;
    if (force) return false;
    const cause = before.state === 'locked' ? before.problem : error.message;
    throw invalid(`The token was not revoked, so it is still connected. ${cause} Add --force to forget it anyway.`);
  });
  const detail = `${service} "${connection.name}"${revoked ? ', revoked' : ''}`;
  hub.connections.forget(connection, () =>
    hub.audit.record({ actor, action: 'disconnect', verdict: 'configured', detail }),
  );
  if (service === NOTION) {
    const { upstream, indexer } = hub.servicesOf(connection.id);
    upstream.cache.forget(EVERYTHING);
    indexer.erase();
  } else hub.store.scrub?.();
  const waiting = hub.ledger.open().filter((change) => change.connection === connection.id).length;
  return { ...before, state: 'disconnected', problem: undefined, isStored: false, revoked, waiting };
}
