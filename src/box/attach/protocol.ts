/**
 * `postern attach` runs HTTP/2 over a pipe, with the box as the client. Each request has a number, and the host keeps
 * its reply until the box lets it go. So after a cut the box asks for the same number again, and the gateway, which
 * saw the request once, never hears of the cut.
 */
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Http2Session } from 'node:http2';
import type { Socket } from 'node:net';

/** Whatever a login script prints comes before this, and is dropped. */
export const GREETING = '\npostern attach 1\n';
export const GOODBYE = 'goodbye';

export const SETUP_PATH = '/setup';
export const READY_PATH = '/ready';
/** `POST` carries a request, `DELETE` lets it go. */
export const EXCHANGE_PATH = '/exchange';
export const NUMBER = 'postern-number';
/** A `RequestHead`, `ReplyHead` or `Ready`, as URI-encoded JSON. */
export const HEAD = 'postern-head';
/** How much of the reply the box has already. */
export const OFFSET = 'postern-offset';

/** Above the gateway's own limit, so that the gateway is the one to refuse a body that is too large. */
export const MAX_BODY_BYTES = 32 * 1024 * 1024;
export const MAX_EXCHANGES = 256;
/** HTTP/2's flow-control window, at both ends. */
export const WINDOW = 4 * 1024 * 1024;
/** The host pings this often. Either end gives a pipe up when nothing has come through it for twice as long. */
export const PING_INTERVAL = 15_000;

export interface Setup {
  /** Names one run of `postern attach`. Another knows nothing of this one's requests. */
  run: string;
  port: number;
  /** In their values, `URL_SLOT` stands for the box's address. */
  variables: Record<string, string>;
  /** The kit, by file name. */
  programs: Record<string, string>;
}
export const URL_SLOT = '{url}';

export type Ready = { url: string; envFile: string } | { problem: string };

export interface RequestHead {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
}

export interface ReplyHead {
  status: number;
  headers: OutgoingHttpHeaders;
}

export function encodeHead(head: RequestHead | ReplyHead | Ready): string {
  return encodeURIComponent(JSON.stringify(head));
}

export function decodeHead<Head>(header: unknown): Head {
  return JSON.parse(decodeURIComponent(String(header)));
}

const HOP_BY_HOP = ['connection', 'keep-alive', 'transfer-encoding', 'upgrade', 'expect', 'te', 'trailer'];

export function endToEnd(headers: IncomingHttpHeaders | OutgoingHttpHeaders): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name.toLowerCase())));
}

export const MAYBE_STAGED = 'A write may still be staged: list your changes before you repeat it.';

/** In Notion's shape, which every client of the gateway understands. */
export function errorBody(status: number, message: string): string {
  const code = status === 413 ? 'validation_error' : 'service_unavailable';
  return JSON.stringify({ object: 'error', status, code, message });
}

export function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * When the network drops, a pipe can stay open for hours. A slow one can hold a ping back behind a large body, so
 * anything that arrives counts as a sign of life.
 */
export function closeWhenSilent(socket: Socket, session: Http2Session): void {
  let heard = 0;
  const watch = setInterval(() => {
    if (socket.bytesRead === heard) session.destroy();
    heard = socket.bytesRead;
  }, 2 * PING_INTERVAL);
  session.on('close', () => clearInterval(watch));
}
