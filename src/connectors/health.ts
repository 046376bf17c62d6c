/** Whether a connection works. The gateway says so while it runs, and doctor otherwise, both by this code. */
import type { Machine, Remote } from '../changes/calls/remote.ts';
import type { Hub } from '../gateway/hub.ts';
import type { Connection } from '../upstream/connections.ts';
import type { Credential } from '../upstream/credential.ts';
import { type Health, probe } from './probe.ts';
import { REMOTES } from './remotes.ts';

export interface Held extends Connection {
  /** Absent if it cannot be opened, and `problem` then says why. */
  credential?: Credential;
  problem?: string;
}

export interface ConnectionHealth extends Omit<Health, 'account'> {
  service: string;
}

export function notLoggedIn(service: string, detail: string): ConnectionHealth {
  return { service, state: 'not logged in', detail, hint: `Run: postern connect ${service}` };
}

export async function healthOf(
  remote: Remote,
  { service, account, name, credential, problem }: Held,
  machine: Machine,
): Promise<ConnectionHealth> {
  const which = account ? `"${name}": ` : '';
  if (!credential) return notLoggedIn(service, `${which}${problem}`);
  const { source = 'token' } = credential;
  const { account: owner, ...health } = await probe(remote, { enabled: true, credential }, machine);
  if (!owner) {
    const isSignIn = health.state === 'not logged in' && (source === 'oauth' || source === 'ntn');
    const hint = isSignIn ? `Run: postern connect ${service} --${source}` : health.hint;
    return { service, ...health, detail: which + health.detail, hint };
  }
  if (account && owner.id !== account)
    return notLoggedIn(service, `The token (${source}) is for "${owner.name}", not "${name}".`);
  return { service, state: 'ready', detail: `authed as "${owner.name}" (${source})` };
}

/** For the gateway alone, since a refresh token works once. */
export function checkConnections({ connections, remotes }: Hub): Promise<ConnectionHealth[]> {
  const check = async (connection: Connection, remote: Remote, mayRenew: boolean): Promise<ConnectionHealth> => {
    const login = connections.loginOf(connection.id);
    const credential = await login.current().catch(() => undefined);
    const held = { ...connection, credential, problem: login.trouble?.problem };
    const health = await healthOf(remote, held, remotes.machine);
    if (!mayRenew || health.state !== 'not logged in' || !credential) return health;
    const isRenewed = await login.renew(credential).catch(() => undefined);
    if (isRenewed) return check(connection, remote, false);
    const { state, problem = '' } = login.trouble ?? {};
    return state === 'renewing' ? { ...health, state: 'auth timeout', detail: problem, hint: undefined } : health;
  };
  return Promise.all(
    connections.connected().flatMap((connection) => {
      const remote = REMOTES.get(connection.service);
      return remote ? [check(connection, remote, true)] : [];
    }),
  );
}
