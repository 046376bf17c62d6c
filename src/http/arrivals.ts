/** The first step of every agent's request: who sent it, and whether they have room for one more. */
import type { MiddlewareHandler } from 'hono';
import type { Gateway } from '../gateway/gateway.ts';
import { NotionError } from '../notion/errors.ts';
import { type AgentEnv, callerOf } from './caller.ts';
import { whenDone } from './replies.ts';

/** So that agents' waits and stalls leave sockets and memory for the others. */
const MAX_UNDER_WAY = 300;
/** Half of a Node port's connections. The other half is handed out in small shares. */
const CROWD = 1000;
const MAX_IN_A_CROWD = 10;

/** Nothing if an agent with `own` requests under way has room for one more. */
function whyNoRoom(own: number, inAll: number): NotionError | undefined {
  const [most, when] =
    inAll < CROWD ? [MAX_UNDER_WAY, ''] : [MAX_IN_A_CROWD, ` while all agents together have ${CROWD} requests or more`];
  if (own < most) return undefined;
  const message = `An agent may have ${most} requests under way${when}. Wait for some to finish, and read their replies.`;
  return new NotionError(429, 'rate_limited', message);
}

/** A request counts until its work is done and its reply has left, even if its caller hangs up before. */
export function arrivals(gateway: Gateway): MiddlewareHandler<AgentEnv> {
  const underWay = new Map<string, number>();
  let inAll = 0;
  const count = (agent: string, more: number): void => {
    underWay.set(agent, (underWay.get(agent) ?? 0) + more);
    inAll += more;
  };
  return async (context, next) => {
    const caller = callerOf(context);
    const agent = gateway.hub.agents.authenticate(caller.key)?.name;
    context.set('caller', caller);
    context.set('agent', agent);
    if (agent === undefined) return next();
    const refusal = whyNoRoom(underWay.get(agent) ?? 0, inAll);
    if (refusal) return gateway.refuse(caller, refusal);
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
