/** Agents' request bodies: how large each may be, and how many large ones are in memory at once. */
import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { Gateway } from '../gateway/gateway.ts';
import { LONGEST_TURN } from '../gateway/pacer.ts';
import { isForm } from '../notion/forms.ts';
import { MAX_MARKDOWN_BYTES, MAX_UPLOAD_PART_BYTES, tooLarge } from '../notion/parse-request.ts';
import { Semaphore, type Share } from '../semaphore.ts';
import type { AgentEnv } from './caller.ts';
import { whenDone } from './replies.ts';

/** The largest part of an upload, and its form around it. */
const MAX_FORM_BYTES = MAX_UPLOAD_PART_BYTES + 100_000;
/** Smaller bodies are bounded by the number of requests. Parsing this much costs about as much as a read. */
const SMALL = 16_000;
const BYTES_AN_AGENT = MAX_MARKDOWN_BYTES;
const BYTES_IN_ALL = 2 * BYTES_AN_AGENT;

/** Nothing if it is not declared. */
function declaredSize({ req }: Context): number | undefined {
  const length = req.header('content-length');
  if (length && !req.header('transfer-encoding')) return Number(length);
  return req.raw.body ? undefined : 0;
}

/** A withdrawal must not wait for the write that it withdraws. */
function guessedSize({ req }: Context): number {
  return req.method === 'DELETE' && !req.header('transfer-encoding') ? 0 : BYTES_AN_AGENT / 2;
}

/** The body of a caller with no key is never read, since every route refuses it first. */
export function limitBodies(gateway: Gateway): MiddlewareHandler<AgentEnv> {
  const { clock } = gateway.hub;
  const ofAgents = new Map<string, Semaphore>();
  const ofAll = new Semaphore(BYTES_IN_ALL);

  /** A slow sender holds up only its own agent: what all share is taken once the body is here. */
  async function receive(context: Context, agent: string, shares: Share[]): Promise<void> {
    const maxSize = isForm(context.req.raw) ? MAX_FORM_BYTES : MAX_MARKDOWN_BYTES;
    const declared = declaredSize(context);
    if (declared !== undefined && declared <= SMALL) return;
    if (declared !== undefined && declared > maxSize) throw tooLarge(maxSize);
    const ofAgent = ofAgents.get(agent) ?? new Semaphore(BYTES_AN_AGENT);
    ofAgents.set(agent, ofAgent);
    const own = await ofAgent.take(declared ?? guessedSize(context));
    shares.push(own);
    await bodyLimit({ maxSize, onError: () => Promise.reject(tooLarge(maxSize)) })(context, async () => undefined);
    const body = await context.req.raw.arrayBuffer();
    const { url, method, headers, signal } = context.req.raw;
    context.req.raw = new Request(url, { method, headers, signal, body });
    own.resize(body.byteLength);
    if (body.byteLength <= SMALL) return;
    const shared = await ofAll.take(body.byteLength);
    const cancel = clock.after(LONGEST_TURN, () => shared.resize(0));
    shares.push(shared, { resize: cancel });
    await gateway.pacer.start(agent, body.byteLength / SMALL);
  }

  return async (context, next) => {
    const { agent, caller } = context.var;
    if (!agent) return next();
    const shares: Share[] = [];
    try {
      await receive(context, agent, shares).catch((error) => gateway.refuse(caller, error));
      await next();
    } finally {
      if (shares.length > 0)
        whenDone(context, () => {
          for (const share of shares) share.resize(0);
        });
    }
  };
}
