/** OAuth for MCP clients, on a server with a public address and one owner's state. */
import { Hono } from 'hono';
import type { Hub } from '../../gateway/hub.ts';
import type { AgentEnv } from '../../http/caller.ts';
import { challenge, type OAuthDoor } from '../../http/oauth.ts';
import type { Fetch } from '../../runtime.ts';
import { readSetting, writeSetting } from '../../store/store.ts';
import { Clients } from '../../teams/clients/clients.ts';
import { exchange } from '../../teams/clients/exchange.ts';
import { fetchPublic } from './public-fetch.ts';

/** Clients' ids and secrets are made from it. Neither opens anything without a token. */
const SIGNING_KEY = 'clientKey';

export function oauthOn(hub: Hub, publicUrl: string, fetchDocuments: Fetch = fetchPublic): OAuthDoor {
  const { store, report } = hub;
  const signingKey = (): string => {
    if (!readSetting(store, SIGNING_KEY)) writeSetting(store, SIGNING_KEY, hub.newSecret(''));
    return readSetting(store, SIGNING_KEY) as string;
  };
  const clients = new Clients(signingKey, fetchDocuments);
  return { publicUrl, clients, report, exchange: (call) => exchange(hub, publicUrl, call) };
}

export function withChallenge(agents: Hono<AgentEnv>, publicUrl: string): Hono<AgentEnv> {
  return new Hono<AgentEnv>().use('/mcp', challenge(publicUrl)).all('*', ({ req, env }) => agents.fetch(req.raw, env));
}
