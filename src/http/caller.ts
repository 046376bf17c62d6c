import type { Context } from 'hono';
import { keyAtMcp } from '../access/audience.ts';
import type { Caller } from '../gateway/gateway.ts';
import { bearerOf } from './replies.ts';

/** The connection that a request came on, where the host can see it. */
export interface Wire {
  /** The request has a valid key, so it is not to be cut off while it sends its body. */
  vouch(): void;
  /** Calls back once the reply has left, or never will. */
  whenSent(done: () => void): void;
}

/** What every route for agents is given. */
export interface AgentEnv {
  Bindings: Partial<Wire>;
  Variables: {
    caller: Caller;
    /** Whose key it was when the request arrived. The gateway asks again before it serves anything. */
    agent: string | undefined;
  };
}

/** The names of the interfaces in the audit log. */
const VIA = new Map([
  ['/mcp', 'mcp'],
  ['/rpc', 'rpc'],
]);

/**
 * Only calls that wait or write read the signal, and making one costs more than a cached read. All callers share this
 * getter, since V8 would keep one of their own, and the request with it, until a full collection.
 */
const LAZY_SIGNAL: PropertyDescriptor = {
  enumerable: true,
  get(this: { request: Request }): AbortSignal {
    return this.request.signal;
  },
};

export function callerOf(context: Context): Caller {
  const { req } = context;
  const via = VIA.get(req.path) ?? 'rest';
  const origin = req.url.slice(0, req.url.indexOf('/', 8));
  const bearer = bearerOf(context);
  const caller = {
    via,
    origin,
    key: via === 'mcp' ? keyAtMcp(origin, bearer) : bearer,
    fresh: /no-cache|no-store|max-age=0/i.test(req.header('cache-control') ?? ''),
    idempotencyKey: req.header('idempotency-key'),
    peek: req.header('postern-peek') === 'true',
    brief: req.header('prefer') === 'return=minimal',
    request: req.raw,
  };
  return Object.defineProperty(caller, 'signal', LAZY_SIGNAL);
}
