/** HTTP from inside a sandbox. Node's `fetch` is slow to load and ignores `HTTP_PROXY`, so this uses `node:http`. */
import { type ClientRequest, type OutgoingHttpHeaders, type RequestOptions, request } from 'node:http';
import type { Socket } from 'node:net';

export interface Message {
  method: string;
  headers: OutgoingHttpHeaders;
  body?: string | Uint8Array;
  signal?: AbortSignal;
}

export interface Answer {
  status: number;
  retryAfter: string | undefined;
  text: string;
}

export class Unreachable extends Error {}

function variable(name: string): string {
  return process.env[name.toLowerCase()] || process.env[name] || '';
}

function proxyVariable(url: URL): string {
  return url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
}

function isExempt({ hostname, host }: URL): boolean {
  const name = hostname.replace(/^\[|\]$/g, '');
  return variable('NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ''))
    .some((entry) => ['*', name, hostname, host].includes(entry) || (entry !== '' && name.endsWith(`.${entry}`)));
}

export function proxyFor(url: URL): URL | undefined {
  const proxy = variable(proxyVariable(url));
  if (!proxy || isExempt(url)) return undefined;
  return new URL(proxy.includes('://') ? proxy : `http://${proxy}`);
}

/** TLS is loaded only when it is used, which keeps start-up short. */
function open(url: URL, options: RequestOptions): ClientRequest {
  return (url.protocol === 'https:' ? process.getBuiltinModule('node:https').request : request)(url.origin, options);
}

function credentials({ username, password }: URL): OutgoingHttpHeaders {
  const pair = Buffer.from(decodeURIComponent(`${username}:${password}`));
  return username ? { 'proxy-authorization': `Basic ${pair.toString('base64')}` } : {};
}

/** A connection through the proxy to `path`, which is HOST:PORT. */
export function tunnel(proxy: URL, path: string): Promise<Socket> {
  return new Promise((resolve, reject) => {
    open(proxy, { method: 'CONNECT', path, headers: { host: path, ...credentials(proxy) } })
      .on('connect', ({ statusCode }, socket, head) => {
        socket.unshift(head);
        if (statusCode === 200) return resolve(socket);
        socket.destroy();
        reject(new Error(`the proxy answered ${statusCode}`));
      })
      .on('error', reject)
      .end();
  });
}

async function start(url: URL, { method, headers, signal }: Message): Promise<ClientRequest> {
  const options = { method, signal, path: url.pathname + url.search, headers: { ...headers, host: url.host } };
  const proxy = proxyFor(url);
  if (!proxy) return open(url, options);
  if (url.protocol === 'http:')
    return open(proxy, { ...options, path: url.href, headers: { ...options.headers, ...credentials(proxy) } });
  const socket = await tunnel(proxy, `${url.hostname}:${url.port || 443}`);
  const secured = { socket, host: url.hostname, servername: url.hostname };
  return open(url, { ...options, createConnection: () => process.getBuiltinModule('node:tls').connect(secured) });
}

function advice(url: URL): string {
  const name = proxyVariable(url);
  if (!variable(name)) return 'Check the address, and that the server is running.';
  if (!isExempt(url)) return `The call went to the proxy in ${name}. Check that it runs and allows ${url.host}.`;
  return (
    `NO_PROXY covers ${url.hostname}, so the call did not use ${name}. ` +
    `If that proxy is the only way out, take ${url.hostname} out of NO_PROXY and no_proxy.`
  );
}

export async function send(url: URL, message: Message): Promise<Answer> {
  try {
    const call = await start(url, message);
    return await new Promise((resolve, reject) => {
      call.on('error', reject).end(message.body);
      call.on('response', (response) => {
        const { statusCode: status = 0, headers } = response;
        let text = '';
        response.setEncoding('utf8').on('error', reject);
        response.on('data', (chunk: string) => {
          text += chunk;
        });
        response.on('end', () => resolve({ status, retryAfter: headers['retry-after'], text }));
      });
    });
  } catch (error) {
    const { code, message: cause } = error as NodeJS.ErrnoException;
    throw new Unreachable(`No answer from ${url.origin} (${code ?? cause}). ${advice(url)}`);
  }
}

/** `send` in the shape of `fetch`, for JSON calls. */
export async function proxiedFetch(
  url: string,
  { method = 'GET', headers, body, signal }: RequestInit,
): Promise<Response> {
  const message = {
    method,
    headers: headers as OutgoingHttpHeaders,
    body: body as string,
    signal: signal ?? undefined,
  };
  const { status, retryAfter, text } = await send(new URL(url), message);
  return new Response(text || null, { status, headers: retryAfter ? { 'retry-after': retryAfter } : {} });
}
