import { Hono } from 'hono';
import type { Gateway } from '../gateway/gateway.ts';
import { endKey, mintKey } from '../gateway/helper-keys.ts';
import { readBody } from '../notion/parse-request.ts';
import type { AgentEnv } from './caller.ts';

export function keyRoutes(gateway: Gateway): Hono<AgentEnv> {
  return new Hono<AgentEnv>()
    .post('/v1/postern/keys', async (context) =>
      Response.json(await mintKey(gateway, context.get('caller'), () => readBody(context.req.raw))),
    )
    .delete('/v1/postern/keys/:id', async (context) =>
      Response.json(await endKey(gateway, context.get('caller'), context.req.param('id'))),
    );
}
