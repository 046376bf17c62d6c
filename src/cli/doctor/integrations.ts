/** A row for each connector of the registry, and for each of its workspaces. */
import type { Remote } from '../../changes/calls/remote.ts';
import { type ConnectionHealth, type Held, healthOf, notLoggedIn } from '../../connectors/health.ts';
import { type Health, probe } from '../../connectors/probe.ts';
import { REMOTES } from '../../connectors/remotes.ts';
import { systemClock } from '../../hosts/node/clock.ts';
import { Config, ConfigError, orProblem } from '../../hosts/node/config/config.ts';
import { enabledKey } from '../../hosts/node/config/schema.ts';
import { findCredentials } from '../../hosts/node/credentials.ts';
import { tokenVariableOf } from '../../hosts/node/environment.ts';
import { runProgram } from '../../hosts/node/programs.ts';
import { type Client, ServerError } from '../client.ts';
import type { Finding, Row } from './row.ts';

const MACHINE = { clock: systemClock, fetch, programs: runProgram };
/** Enough for the gateway to ask the service, refresh a token and ask again. */
const GATEWAY_TIME_LIMIT = 55_000;

/** What there is to say about a service's credentials. Nothing if it has none. */
type Check = (remote: Remote) => Promise<Finding[]>;

function findingOf({ state, detail, hint }: Health): Finding {
  const status = state === 'ready' ? 'ok' : state === 'disabled' ? 'info' : 'warn';
  return { status, state, detail, fix: hint };
}

async function checkHere(remote: Remote, held: Held): Promise<Finding> {
  const health = await healthOf(remote, held, MACHINE);
  if (health.state !== 'not logged in' || !held.credential?.oauth?.refreshToken) return findingOf(health);
  // A refresh token works once, so only the gateway may spend it.
  const detail = `"${held.name}": Its access token has expired. The gateway asks for a new one when it needs it.`;
  return { status: 'info', state: 'due for renewal', detail, fix: 'To renew it now, run: postern connections' };
}

/** What a gateway would find if it started in this shell. */
async function fromShell(home: string, env: NodeJS.ProcessEnv): Promise<Check> {
  const { found, flaws } = await findCredentials(home, env);
  return async (remote) => {
    const { service } = remote;
    const own = found.filter((held) => held.service === service).map((held) => checkHere(remote, held));
    const flaw = flaws.get(service);
    return [...(await Promise.all(own)), ...(flaw ? [findingOf(notLoggedIn(service, flaw))] : [])];
  };
}

/** What agents are served with, whatever this shell holds. Nothing from a gateway that is too old to say. */
async function fromGateway(gateway: Client, env: NodeJS.ProcessEnv): Promise<Check | undefined> {
  const all = await gateway
    .call<ConnectionHealth[]>('GET', 'connections/health', undefined, GATEWAY_TIME_LIMIT)
    .catch((error: Error) => error);
  if (!Array.isArray(all)) {
    const why = all instanceof ServerError && all.status === 403 ? 'only its owners may ask' : 'it could not be asked';
    const detail = `held by the remote gateway; ${why}`;
    return gateway.isRemote ? async (): Promise<Finding[]> => [{ status: 'info', detail }] : undefined;
  }
  return async (remote) => {
    const own = all.filter(({ service }) => service === remote.service);
    const variable = own.length === 0 && !gateway.isRemote && tokenVariableOf(remote, env);
    if (!variable) return own.map(findingOf);
    const detail = `This shell has ${variable}, but the running gateway does not use it.`;
    return [findingOf({ state: 'not logged in', detail, hint: `Run: postern connect ${remote.service}` })];
  };
}

export async function integrationRows(
  home: string,
  env: NodeJS.ProcessEnv,
  { project, gateway }: { project?: string; gateway?: Client } = {},
): Promise<Row[]> {
  const settings = gateway?.isRemote ? [] : orProblem(() => new Config({ home, env: {} }).list(project));
  const check = (gateway && (await fromGateway(gateway, env))) ?? (await fromShell(home, env));

  const findings = async (remote: Remote): Promise<Finding[]> => {
    if (settings instanceof ConfigError)
      return [findingOf({ state: 'disabled', detail: 'The config cannot be read.', hint: `Mend ${settings.place}.` })];
    const key = enabledKey(remote.service);
    const { value, source, place } = settings.find((row) => row.key === key) ?? {};
    if (value === false) {
      const hint = `Run: postern config set ${key} true${source === 'project' ? ' --project' : ''}`;
      return [findingOf({ state: 'disabled', detail: `It is turned off in ${place}.`, hint })];
    }
    const found = await check(remote);
    if (found.length > 0) return found;
    const health = await probe(remote, { enabled: value === true }, MACHINE);
    return [findingOf(health.state === 'disabled' ? { ...health, detail: 'It is not connected.' } : health)];
  };
  const rows = [...REMOTES.values()].map(async (remote) =>
    (await findings(remote)).map((finding) => ({ name: remote.service, ...finding })),
  );
  return (await Promise.all(rows)).flat();
}
