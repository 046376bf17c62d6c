/** The owner's commands talk to the home's one server, and start it if none runs; or to the one that `login` chose. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { homeFolder, readServerNote, type ServerNote } from '../hosts/node/home.ts';
import { PACKAGE_ROOT } from '../hosts/node/package.ts';
import { readLogin } from './login.ts';

export const PARTIAL = 'The list is incomplete: not all could be checked in time. Try again, or ask for less.';

export class ServerError extends Error {
  constructor(
    message: string,
    readonly details: Record<string, unknown> = {},
    readonly status: number = 0,
  ) {
    super(message);
  }
}

interface Refusal {
  message?: string;
  additional_data?: Record<string, unknown>;
}

export class Client {
  /** Whether a reviewer's list has left out what the gateway could not check in time. */
  wasPartial = false;

  constructor(readonly server: Omit<ServerNote, 'pid'> & { pid?: number }) {}

  get isRemote(): boolean {
    return this.server.pid === undefined;
  }

  /** `node:http` rather than `fetch`, which takes longer to load than a command takes to run. */
  async call<Reply>(method: string, path: string, body?: unknown, timeout?: number): Promise<Reply> {
    const { reviewUrl, credential } = this.server;
    const { request } = await (reviewUrl.startsWith('https:') ? import('node:https') : import('node:http'));
    const headers = { authorization: `Bearer ${credential}` };
    const signal = timeout ? AbortSignal.timeout(timeout) : undefined;
    const sent = request(`${reviewUrl}/api/${path}`, { method, headers, signal, agent: false }).end(
      JSON.stringify(body),
    );
    const [response] = (await once(sent, 'response').catch((error: NodeJS.ErrnoException) => {
      throw new Error(
        this.isRemote
          ? `${reviewUrl} did not answer (${error.code}). Nothing is lost: try again, or "postern logout" to use this machine's gateway.`
          : 'The gateway stopped answering. Nothing is lost: run the command again.',
      );
    })) as [IncomingMessage];
    const { statusCode: status } = response;
    const reply = (await json(response).catch(() => undefined)) as (Reply & Refusal) | undefined;
    this.wasPartial ||= 'postern-partial' in response.headers;
    if (status === 200 && reply !== undefined) return reply;
    if (typeof reply?.message !== 'string')
      throw new Error(`${reviewUrl} answered HTTP ${status}, but not as a Postern gateway.`);
    const advice = this.isRemote && status === 401 ? ` Run "postern login ${reviewUrl}".` : '';
    const message = reply.message.replace(/^(body|query) failed validation: \1\./, '');
    throw new ServerError(message + advice, reply.additional_data, status);
  }

  /** For a command that has listed something: it fails if the list was not whole. */
  warnIfPartial(): void {
    if (!this.wasPartial) return;
    console.error(`postern: ${PARTIAL}`);
    process.exitCode = 1;
  }

  get<Reply>(path: string, query: Record<string, string | number | boolean | undefined> = {}): Promise<Reply> {
    const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
    return this.call('GET', `${path}?${new URLSearchParams(given)}`);
  }
}

async function locate(): Promise<{ client: Client; version?: string } | undefined> {
  const login = readLogin();
  if (login) return { client: new Client(login) };
  const note = readServerNote(homeFolder());
  const client = note && new Client(note);
  // The note outlives a server that was killed.
  return client?.call<{ version: string }>('GET', 'server', undefined, 10_000).then(
    ({ version }) => ({ client, version }),
    () => undefined,
  );
}

export async function findServer(): Promise<Client | undefined> {
  return (await locate())?.client;
}

export function refuseInSandbox(): void {
  if (process.env.POSTERN_SANDBOX)
    throw new Error('This is a sandbox of "postern run". The owner\'s commands work only outside it.');
}

export async function connect(): Promise<Client> {
  refuseInSandbox();
  const { client, version } = (await locate()) ?? {};
  // Read now, since `postern mcp` can outlive an update.
  const installed: string = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')).version;
  if (client && (version === undefined || version === installed)) return client;
  const { startInBackground, stopIfOutdated } = await import('./background.ts');
  if (client && version && !(await stopIfOutdated(client, version, installed))) return client;
  return startInBackground(findServer);
}
