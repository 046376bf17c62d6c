import { text } from 'node:stream/consumers';
import { log } from '@clack/prompts';
import type { Remote } from '../../changes/calls/remote.ts';
import { notionRemote } from '../../connectors/notion/remote.ts';
import { REMOTES } from '../../connectors/remotes.ts';
import { baseUrlOf, pointsAt, tokenVariableOf } from '../../hosts/node/environment.ts';
import { ntnToken, ntnWorkspace } from '../../hosts/node/ntn.ts';
import type { ConnectionSummary } from '../../owner/connections.ts';
import { cleanToken } from '../../upstream/credential.ts';
import { type Client, connect, findServer, ServerError } from '../client.ts';
import { whyOff } from '../enabled.ts';
import { readLogin } from '../login.ts';
import { isInteractive, type Output, PROGRAM, print, safe } from '../terminal.ts';
import { notionConnections } from '../workspaces.ts';
import { byOAuth } from './connect-oauth.ts';
import { askSecret, choose } from './connect-prompts.ts';

const AGENT_KEY = 'pst_';

export interface ConnectOptions extends Output {
  ntn?: boolean;
  oauth?: boolean;
  fromEnv?: boolean;
  readOnly?: boolean;
  open?: boolean;
}

/** A bad token in this shell keeps a gateway from starting, and this is the command that mends that. */
function gateway(): Promise<Client> {
  return connect().catch(async (error: unknown) => {
    const held = notionRemote.tokenVariables.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
    if (held.length === 0) throw error;
    for (const name of notionRemote.tokenVariables) delete process.env[name];
    return connect().finally(() => Object.assign(process.env, Object.fromEntries(held)));
  });
}

function isNtnLoggedIn(): boolean {
  try {
    return ntnWorkspace() !== undefined;
  } catch {
    return false;
  }
}

function wayOf(connector: Remote, options: ConnectOptions): string | Promise<string> {
  const flagged = (['ntn', 'oauth', 'fromEnv'] as const).find((flag) => options[flag]);
  if (flagged || !isInteractive()) return flagged ?? 'pipe';
  const variable = tokenVariableOf(connector);
  const ways = new Map<string, string>();
  if (variable) ways.set('fromEnv', `Store the token in ${variable}`);
  if (connector.cli) ways.set('cli', `Use the login that ${connector.cli.program} has`);
  ways.set('paste', 'Paste a token');
  if (connector === notionRemote && isNtnLoggedIn()) ways.set('ntn', "Use ntn's login, which reaches all that you can");
  if (connector === notionRemote && process.env.NOTION_OAUTH_CLIENT_ID) ways.set('oauth', 'Sign in with OAuth');
  return choose(`How should Postern connect to ${connector.title}?`, ways);
}

async function tokenBy(way: string, connector: Remote): Promise<string> {
  const { service, title, loginHint, tokenVariables, cli } = connector;
  if (way === 'cli') return '';
  if (way === 'ntn') return cleanToken(await ntnToken(), "ntn's login");
  if (way === 'paste') return askSecret(`Paste your ${title} token. ${loginHint}`);
  const piped = way === 'pipe' ? await text(process.stdin) : '';
  if (piped.trim()) return cleanToken(piped, 'The input');
  const variable = tokenVariableOf(connector);
  if (variable) return cleanToken(process.env[variable] ?? '', variable);
  if (cli) return '';
  const missing = way === 'pipe' ? 'No token was piped in' : `${tokenVariables[0]} is not set`;
  throw new Error(`${missing}. ${loginHint} Then run "${PROGRAM} connect ${service}" and paste it, or pipe it in.`);
}

/** In an agent's shell the base URL is a gateway's, where the owner's own token has no business. */
function checkShell(connector: Remote, client: Client, token: string): void {
  const variable = tokenVariableOf(connector) ?? '';
  const { api } = connector;
  if (!api || !process.env[api.urlVariable]?.trim()) return;
  const isAgents = process.env[variable]?.trim().startsWith(AGENT_KEY) && !token.startsWith(AGENT_KEY);
  if (isAgents || pointsAt(baseUrlOf(connector), client.server.url))
    throw new Error(
      `This shell has an agent's variables: ${api.urlVariable} points at a gateway. Unset it, and connect again.`,
    );
}

async function connectBy(way: string, connector: Remote, options: ConnectOptions): Promise<ConnectionSummary> {
  const baseUrl = baseUrlOf(connector);
  const token = way === 'oauth' ? '' : await tokenBy(way, connector);
  const client = await gateway();
  checkShell(connector, client, token);
  if (way === 'oauth') return byOAuth(client, baseUrl, options);
  const source = way === 'ntn' ? 'ntn' : 'token';
  const request = {
    service: connector.service,
    token,
    baseUrl: baseUrl || undefined,
    source,
    readOnly: options.readOnly,
  };
  return client.call('POST', 'connections', request);
}

/** A paste that is refused is asked for again. Back at the shell, the next paste would go into its history. */
async function connectTo(connector: Remote, options: ConnectOptions): Promise<ConnectionSummary> {
  if ((await (await findServer())?.get<{ demo?: true }>('server'))?.demo)
    throw new Error(`The demo is running, and it stores no credentials. Run "${PROGRAM} stop", and then this again.`);
  const way = await wayOf(connector, options);
  for (;;) {
    try {
      return await connectBy(way, connector, options);
    } catch (error) {
      if (way !== 'paste' || !(error instanceof ServerError) || error.status !== 400) throw error;
      log.error(safe(error.message), { output: process.stderr });
    }
  }
}

/** The first step of `init`. If stored credentials work it asks only which, and otherwise at most how, and the token. */
export async function connectNotion(options: ConnectOptions = {}): Promise<ConnectionSummary> {
  const client = await gateway();
  const all = await notionConnections(client);
  // A remote gateway keeps its own environment, and its connection is the whole team's.
  const working = all.filter(({ isStored, state }) => (isStored || client.isRemote) && state === 'ready');
  if (working.length === 0) return connectTo(notionRemote, options);
  const names = new Map(working.map(({ name }, index) => [String(index), safe(name)]));
  return working[Number(await choose('Which workspace?', names))] as ConnectionSummary;
}

/** Stores the Notion token that is only in the environment: the running gateway's if it works, or else this shell's. */
export async function keepConnection(client: Client, isHeld: boolean): Promise<void> {
  await (isHeld ? client.call('POST', 'connections/keep') : connectTo(notionRemote, { fromEnv: true }));
}

export async function connectCommand(name: string, options: ConnectOptions): Promise<void> {
  const connector = REMOTES.get(name.toLowerCase());
  if (!connector) throw new Error(`There is no service "${safe(name)}". There are: ${[...REMOTES.keys()].join(', ')}.`);
  if (connector !== notionRemote && (options.ntn || options.oauth || options.readOnly))
    throw new Error(`--ntn, --oauth and --read-only are for Notion. ${connector.title} takes a token.`);
  const connection = await connectTo(connector, options);
  const { service, baseUrl, lacks } = connection;
  const place = baseUrl && baseUrl !== connector.api?.url ? ` at ${baseUrl}` : '';
  const remote = readLogin()?.reviewUrl;
  print(options, connection, () => [
    safe(
      `Connected to ${connection.name} (${connector.title}${place}). The credential is stored, encrypted${remote ? `, on ${remote}` : ''}.`,
    ),
    ...(lacks.length > 0 ? [`It lacks ${lacks.join(', ')}, so writes that need those are refused.`] : []),
    ...(connection.problem ? [safe(connection.problem)] : []),
    ...(remote ? [] : whyOff(service)),
  ]);
}
