/** `POST /rpc`: a command line in, its output and exit code out. */
import { Hono, type HonoRequest } from 'hono';
import { z } from 'zod';
import { type RelayCall, relay } from '../connectors/relay.ts';
import type { Gateway } from '../gateway/gateway.ts';
import { invalid, NotionError } from '../notion/errors.ts';
import { isForm, readForm } from '../notion/forms.ts';
import { checkJsonText } from '../notion/json-limits.ts';
import { tooLarge } from '../notion/parse-request.ts';
import { validate } from '../notion/requests/common.ts';
import type { AgentEnv } from './caller.ts';
import { jsonResponse } from './replies.ts';

/** Answered with 501, but on record as a refusal and not as a fault of the gateway's. */
const UNKNOWN_FAMILY = 'unknown_method';
const MAX_CALL_BYTES = 1024 * 1024;
/** Other parameters, such as `path`, mean nothing to a gateway that runs no program, and are dropped. */
const envelope = z.object({
  method: z.string().min(1).max(200),
  params: z.object({ args: z.array(z.string()).max(1000).optional() }).optional(),
});

async function parseCall(json: Blob): Promise<RelayCall> {
  if (json.size > MAX_CALL_BYTES) throw tooLarge(MAX_CALL_BYTES);
  const text = await json.text();
  checkJsonText(text);
  const body: unknown = await new Response(text).json().catch(() => {
    throw invalid('The body should be JSON: {"method": "integration.notion.whoami", "params": {"args": []}}.');
  });
  const { method, params } = validate(envelope, body, 'body');
  if (method.split('.')[0] !== 'integration')
    throw new NotionError(400, UNKNOWN_FAMILY, `Unknown method "${method}". Use integration.<service>.<op>.`);
  return { method, args: params?.args ?? [] };
}

/** JSON, or a form that holds that JSON as `call` and the bytes of stdin or a file as `input`. */
async function readCall(request: HonoRequest): Promise<RelayCall> {
  if (!isForm(request.raw)) return parseCall(await request.raw.blob());
  const form = await readForm(request.raw);
  const [call, input] = [form?.get('call'), form?.get('input')];
  if (!call || !(input instanceof Blob)) throw invalid('The form should hold a field "call" and a file "input".');
  return { ...(await parseCall(new Blob([call]))), input: new Uint8Array(await input.arrayBuffer()) };
}

export function rpcRoutes(gateway: Gateway): Hono<AgentEnv> {
  return new Hono<AgentEnv>().post('/rpc', async (context) => {
    try {
      const reply = await relay(gateway, context.get('caller'), () => readCall(context.req));
      return jsonResponse(JSON.stringify(reply), reply.exitCode === 0 ? 200 : 500);
    } catch (error) {
      if (!(error instanceof NotionError)) throw error;
      return Response.json({ error: error.message }, { status: error.code === UNKNOWN_FAMILY ? 501 : error.status });
    }
  });
}
