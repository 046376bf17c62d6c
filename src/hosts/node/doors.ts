/** The two listeners: one for agents, one for people. */
import { setMaxListeners } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Gateway } from '../../gateway/gateway.ts';
import { agentApp } from '../../http/agent-app.ts';
import { frontDoor } from '../../http/front-door.ts';
import { oauthDoor } from '../../http/oauth.ts';
import { ownerApp } from '../../http/owner-app.ts';
import type { Fetch } from '../../runtime.ts';
import type { Enter, SignIn } from '../../teams/sign-in.ts';
import type { Team } from '../../teams/team.ts';
import { type Handler, type Listener, listen } from './listen.ts';
import type { Log } from './logs.ts';
import { oauthOn, withChallenge } from './oauth.ts';
import { PACKAGE_ROOT } from './package.ts';
import { atPublicUrl } from './public-door.ts';
import { wireOf } from './wire.ts';

export interface DoorOptions {
  port: number;
  reviewPort: number;
  /** The address to listen on. Anything but loopback needs `publicUrl`. */
  host?: string;
  publicUrl?: string;
  signIn?: SignIn;
  /** Gets MCP clients' metadata documents. By default, from public addresses only. */
  fetchDocuments?: Fetch;
}

export interface Doors {
  /** How this machine reaches each. */
  local: Addresses;
  /** What everyone is told. */
  given: Addresses;
  close(grace: number): Promise<void>;
}

interface Addresses {
  url: string;
  reviewUrl: string;
}

interface Behind {
  gateway: Gateway;
  team: Team;
  credential: string;
  about: Record<string, unknown>;
  log: Log;
}

function inboxFile(name: string): Promise<string> {
  return readFile(join(PACKAGE_ROOT, 'dist/inbox', name), 'utf8');
}

export function checkExposure({ host = '127.0.0.1', publicUrl, signIn }: DoorOptions): void {
  if (!publicUrl && !['127.0.0.1', '::1', 'localhost'].includes(host))
    throw new Error(`Listening on ${host} needs a TLS proxy in front. Name its address with --public-url.`);
  if (signIn?.admission.letsAnyoneOwn)
    throw new Error('POSTERN_OWNERS cannot hold * here, where all owners share one state. List them by email address.');
}

function whyNot({ code }: NodeJS.ErrnoException, host: string | undefined, port: number, flag: string): string {
  if (host && code !== 'EADDRINUSE' && code !== 'EACCES')
    return `${host} is not an address of this machine (${code}). For all of them, use --host 0.0.0.0.`;
  const state = code === 'EADDRINUSE' ? 'in use' : `not available (${code})`;
  return `Port ${port} is ${state}. Choose another with "postern serve ${flag} N"; 0 picks a free one.`;
}

export async function openDoors(
  options: DoorOptions,
  { gateway, team, credential, about, log }: Behind,
): Promise<Doors> {
  const { host, publicUrl, signIn } = options;
  const open = (door: string, app: Handler, port: number, flag: string): Promise<Listener> =>
    listen(log.requests(door, publicUrl ? atPublicUrl(publicUrl, app) : app), port, host).catch((error) => {
      throw new Error(whyNot(error, host, port, flag));
    });
  const closing = new AbortController();
  // Each open inbox listens for it.
  setMaxListeners(0, closing.signal);
  const enter: Enter = (visitor, { ownerId }) => team.enter(visitor, ownerId !== undefined);
  const front = frontDoor({ publicUrl, signIn, enter, inboxFile, report: gateway.hub.report });
  const oauth = publicUrl ? oauthOn(gateway.hub, publicUrl, options.fetchDocuments) : undefined;
  if (oauth) front.route('/', oauthDoor(oauth));
  const people = ownerApp({
    team,
    credential,
    about: () => ({ ...given, ...about }),
    front,
    clients: oauth?.clients,
    stop: () => void setTimeout(() => process.kill(process.pid, 'SIGTERM'), 10),
    closing: closing.signal,
  });
  const forAgents = publicUrl ? withChallenge(agentApp(gateway), publicUrl) : agentApp(gateway);
  const onWire: Handler = (request, bindings) => forAgents.fetch(request, wireOf(bindings));
  const agents = await open('agents', onWire, options.port, '--port');
  const review = await open('review', people.fetch, options.reviewPort, '--review-port').catch(async (error) => {
    await agents.close();
    throw error;
  });
  const local = { url: agents.url, reviewUrl: review.url };
  const given = publicUrl ? { url: publicUrl, reviewUrl: publicUrl } : local;
  const close = async (grace: number): Promise<void> => {
    closing.abort();
    await Promise.all([agents.drain(grace), review.drain(grace)]);
  };
  return { local, given, close };
}
