/** The first step of every agent's request: who sent it, and whether they have room for one more. */
import type { MiddlewareHandler } from 'hono';
import type { Gateway } from '../gateway/gateway.ts';
import { NotionError } from '../notion/errors.ts';
import { type AgentEnv, callerOf } from './caller.ts';
import { whenDone } from './replies.ts';

/** So that one agent's waits and stalls leave sockets and memory for the others. */
const MAX_UNDER_WAY = 300;

function tooMany(): NotionError {
  const message = `An agent may have ${MAX_UNDER_WAY} requests under way. Wait for some to finish, and read their replies.`;
  return new NotionError(429, 'rate_limited', message);
}

/** A request counts until its work is done and its reply has left, even if its caller hangs up before. */
export function arrivals(gateway: Gateway): MiddlewareHandler<AgentEnv> {
  const underWay = new Map<string, number>();
  const count = (agent: string, more: number): void => void underWay.set(agent, (underWay.get(agent) ?? 0) + more);
  return async (context, next) => {
    const caller = callerOf(context);
    const agent = gateway.hub.agents.authenticate(caller.key)?.name;
    context.set('caller', caller);
    context.set('agent', agent);
    if (agent === undefined) return next();
    if (underWay.get(agent) === MAX_UNDER_WAY) return gateway.refuse(caller, tooMany());
    const { vouch, whenSent = (done: () => void): void => whenDone(context, done) } = context.env ?? {};
    count(agent, 1);
    if (context.req.method !== 'GET') vouch?.();
    try {
      await next();
    } finally {
      whenSent(() => count(agent, -1));
    }
  };
}
