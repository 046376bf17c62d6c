import type { Context } from 'hono';
import { NotionError } from '../notion/errors.ts';
import type { Fields } from '../notion/model.ts';
import { statusOf } from '../notion/reads.ts';
import { storageFailure } from '../store/failures.ts';

/** A reply that is given again is the same object, and is not written out twice. */
const openings = new WeakMap<Fields, string>();

const LONG = 100_000;

/** A long text waits for its reader as bytes, which are outside the heap. */
export function jsonResponse(text: string, status: number): Response {
  const body = text.length > LONG ? new TextEncoder().encode(text) : text;
  return new Response(body, { status, headers: { 'content-type': 'application/json' } });
}

/** As Notion sends it, with an id for the request. */
export function replyResponse(reply: Fields): Response {
  const opening = openings.get(reply) ?? JSON.stringify({ ...reply, request_id: undefined }).slice(0, -1);
  openings.set(reply, opening);
  const body = `${opening}${opening.length > 1 ? ',' : ''}"request_id":"${crypto.randomUUID()}"}`;
  return jsonResponse(body, statusOf(reply));
}

/** A stream of events is answered before its work is done. */
export function whenDone(context: Context, done: () => void): void {
  const { res } = context;
  if (res.headers.get('content-type') !== 'text/event-stream' || !res.body) {
    done();
    return;
  }
  // It must never wait for the reader, and workerd refuses Infinity.
  const { readable, writable } = new TransformStream({}, {}, { highWaterMark: 2 ** 30 });
  res.body.pipeTo(writable).then(done, done);
  context.res = new Response(readable, res);
}

export function bearerOf(context: Context): string | undefined {
  return /^Bearer\s+(\S+)\s*$/i.exec(context.req.header('authorization') ?? '')?.[1];
}

/** The one place where an error becomes a status. What is not a `NotionError` was not written for a caller to read. */
export function errorResponse(thrown: Error): Response {
  const error =
    thrown instanceof NotionError
      ? thrown
      : (storageFailure(thrown) ??
        new NotionError(500, 'internal_server_error', 'The gateway failed on this request.'));
  return Response.json(error, { status: error.status, headers: error.status === 429 ? { 'retry-after': '60' } : {} });
}

export function reportingFaults(report: (error: unknown) => void): (error: Error) => Response {
  return (error) => {
    if (!(error instanceof NotionError)) report(error);
    return errorResponse(error);
  };
}

export function unknownRoute({ req }: Context): NotionError {
  const message = `Invalid request URL: nothing answers ${req.method} ${req.path.slice(0, 200)} here.`;
  return new NotionError(404, 'invalid_request_url', message);
}

export function noSuchRoute(context: Context): Response {
  return errorResponse(unknownRoute(context));
}
