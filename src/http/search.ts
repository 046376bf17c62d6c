import { Hono } from 'hono';
import type { Gateway } from '../gateway/gateway.ts';
import { searchText } from '../gateway/text-search/search.ts';
import { readBody } from '../notion/parse-request.ts';
import type { AgentEnv } from './caller.ts';

export function searchRoutes(gateway: Gateway): Hono<AgentEnv> {
  return new Hono<AgentEnv>().post('/v1/postern/search', async (context) =>
    Response.json(await searchText(gateway, context.get('caller'), () => readBody(context.req.raw))),
  );
}
