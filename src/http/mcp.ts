/** MCP over Streamable HTTP. It keeps no session: each request brings its key, and gets a server of its own. */
import {
  createMcpHandler,
  type Tool as ListedTool,
  localhostAllowedOrigins,
  originValidationResponse,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from '@modelcontextprotocol/server';
import { Hono } from 'hono';
import manifest from '../../package.json' with { type: 'json' };
import type { Caller, Gateway } from '../gateway/gateway.ts';
import { wantTextSearch } from '../gateway/text-search/search.ts';
import { Turns } from '../gateway/turns.ts';
import { restricted } from '../notion/errors.ts';
import { jsonIn } from '../notion/json.ts';
import { checkJsonText } from '../notion/json-limits.ts';
import { MAX_MARKDOWN_BYTES } from '../notion/parse-request.ts';
import type { Door } from '../workspace/door.ts';
import { recorded } from '../workspace/recorded.ts';
import { callTool, TOOL_LIST } from '../workspace/tools/index.ts';
import { asFailure, type Reply } from '../workspace/tools/tool.ts';
import type { AgentEnv } from './caller.ts';

type McpCaller = Caller & Pick<Door, 'partTokens'>;

async function answer(gateway: Gateway, caller: McpCaller, tool: string, input: unknown): Promise<Reply> {
  let hasBegun = false;
  const work = (door: Door): Promise<Reply> => {
    hasBegun = true;
    return callTool({ ...door, partTokens: caller.partTokens }, tool, input);
  };
  try {
    return await recorded(gateway, caller, `mcp.${tool.slice(0, 40)}`, work);
  } catch (thrown) {
    const failure = asFailure(thrown);
    const doubt = hasBegun ? ' If this was a write, check changes before repeating it.' : '';
    return { text: `Failed: ${failure.message}${doubt}`, failures: [failure] };
  }
}

/** Adding to a list reads it and writes it back, so two such calls side by side would lose one entry. */
function changesLists(tool: string, input: unknown): boolean {
  return tool === 'update' && /"(add|remove)\\*"/.test(JSON.stringify(input ?? {}));
}

function serverFor(gateway: Gateway, caller: McpCaller, turns: Turns): Server {
  const server = new Server({ name: 'postern', version: manifest.version }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/list', () => {
    wantTextSearch(gateway, caller);
    return { tools: TOOL_LIST as ListedTool[] };
  });
  server.setRequestHandler('tools/call', async ({ params }) => {
    const { name, arguments: input } = params;
    const shared = changesLists(name, input) ? [caller.key ?? ''] : [];
    const { text, failures = [] } = await turns.take(shared, () => answer(gateway, caller, name, input));
    if (!TOOL_LIST.some((tool) => tool.name === name)) throw new ProtocolError(ProtocolErrorCode.InvalidParams, text);
    return { content: [{ type: 'text', text }], ...(failures.length > 0 && { isError: true }) };
  });
  return server;
}

/** What is not JSON is left for the handler to answer. */
async function parsedBodyOf(request: Request): Promise<unknown> {
  if (request.method !== 'POST') return undefined;
  const text = await request.clone().text();
  checkJsonText(text);
  return jsonIn(text);
}

/** A page that has rebound its name to this machine names itself as the host too, but cannot do so over TLS. */
function foreignOriginResponse(request: Request): Response | undefined {
  if (!request.headers.has('origin')) return undefined;
  const { protocol, hostname } = new URL(request.url);
  return originValidationResponse(request, protocol === 'https:' ? [hostname] : localhostAllowedOrigins());
}

export function mcpRoutes(gateway: Gateway): Hono<AgentEnv> {
  const turns = new Turns();
  const handler = createMcpHandler(({ authInfo }) => serverFor(gateway, authInfo?.extra?.caller as McpCaller, turns), {
    maxRequestBodySize: MAX_MARKDOWN_BYTES,
  });
  return new Hono<AgentEnv>().all('/mcp', async (context) => {
    const { via, key, origin, fresh, signal } = context.get('caller');
    // One tool call can stage many writes, so a header that describes one write is not passed on.
    const partTokens = Number(context.req.header('postern-part-tokens'));
    const caller: McpCaller = { via, key, origin, fresh, signal, partTokens };
    const forbidden = foreignOriginResponse(context.req.raw);
    if (forbidden)
      return gateway.refuse(caller, restricted('Requests from other sites are refused.')).catch(() => forbidden);
    // The gateway refuses a wrong key, and puts that on record.
    const agent = context.get('agent') ?? (await gateway.admit(caller, 'mcp.connect', async ({ name }) => name));
    const parsedBody = await parsedBodyOf(context.req.raw).catch((error) => gateway.refuse(caller, error));
    return handler.fetch(context.req.raw, {
      parsedBody,
      authInfo: { token: '', clientId: agent, scopes: [], extra: { caller } },
    });
  });
}
