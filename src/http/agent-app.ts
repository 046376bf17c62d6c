/** The agents' listener. It has no route of the owner's. */
import { Hono } from 'hono';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Gateway } from '../gateway/gateway.ts';
import { MAX_WAIT_SECONDS } from '../gateway/own-changes.ts';
import { invalid } from '../notion/errors.ts';
import { listOf } from '../notion/lists.ts';
import { readBody } from '../notion/parse-request.ts';
import { validate } from '../notion/requests/common.ts';
import type { NotionRequest } from '../notion/routes.ts';
import { parseVersioned } from '../notion/versions.ts';
import { arrivals } from './arrivals.ts';
import { limitBodies } from './bodies.ts';
import type { AgentEnv } from './caller.ts';
import { keyRoutes } from './keys.ts';
import { mcpRoutes } from './mcp.ts';
import { errorResponse, replyResponse, reportingFaults, unknownRoute } from './replies.ts';
import { rpcRoutes } from './rpc.ts';
import { searchRoutes } from './search.ts';

const changesQuery = z.strictObject({ wait: z.coerce.number().min(0).max(MAX_WAIT_SECONDS).optional() });

export function agentApp(gateway: Gateway): Hono<AgentEnv> {
  const app = new Hono<AgentEnv>();
  app.onError(reportingFaults(gateway.hub.report));
  app.notFound(async (context) => {
    const error = unknownRoute(context);
    await gateway.refuse(context.get('caller'), error).catch(() => undefined);
    return errorResponse(error);
  });
  app.use(arrivals(gateway));
  app.on(['POST', 'PATCH', 'PUT', 'DELETE'], '*', limitBodies(gateway));

  app.on(['GET', 'DELETE'], ['/v1/postern/changes', '/v1/postern/changes/:id'], async (context) => {
    const id = context.req.param('id');
    const withdraw = context.req.method === 'DELETE';
    const changes = await gateway.changes(context.get('caller'), () => {
      if (withdraw && !id) throw invalid('Name the change to withdraw: DELETE /v1/postern/changes/ID.');
      return { id, withdraw, ...validate(changesQuery, context.req.query(), 'query') };
    });
    return Response.json(id && !withdraw ? changes[0] : listOf('change', changes));
  });

  for (const routes of [searchRoutes, keyRoutes, mcpRoutes, rpcRoutes]) app.route('/', routes(gateway));
  // Validating a GET takes as long as answering it from the cache.
  const parsed = new LRUCache<string, NotionRequest>({
    maxSize: 100_000,
    sizeCalculation: (_request, key) => key.length,
  });
  app.all('/v1/*', async (context) => {
    const { req } = context;
    const caller = context.get('caller');
    caller.version = req.header('notion-version');
    const reply = await gateway.call(caller, () => {
      if ((caller.idempotencyKey?.length ?? 0) > 255) throw invalid('An Idempotency-Key holds at most 255 characters.');
      const [{ method }, { version }, path] = [req, caller, req.url.slice(caller.origin.length)];
      if (method !== 'GET') return readBody(req.raw).then((body) => parseVersioned({ method, path, body }, version));
      const key = `${path} ${version}`;
      const known = parsed.get(key);
      const request = known ?? parseVersioned({ method, path }, version);
      if (!known) parsed.set(key, request);
      return request;
    });
    return replyResponse(reply);
  });
  return app;
}
