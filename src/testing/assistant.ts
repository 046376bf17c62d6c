/** An MCP client that connects by URL alone: the real one, and the same steps by hand. */
import { createHash, randomBytes } from 'node:crypto';
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client';
import { expect, onTestFinished } from 'vitest';
import { listen } from '../hosts/node/listen.ts';
import { expectNoToken } from './kit.ts';

export const DOCUMENT_URL = 'https://assistant.example/client.json';
export const DOCUMENT = { client_id: DOCUMENT_URL, client_name: 'Published', redirect_uris: ['http://127.0.0.1/back'] };
export const REDIRECT = 'https://assistant.example/back?from=postern';

/** Stands in for the web, which tests do not reach. */
export function serveDocument(url) {
  return url === DOCUMENT_URL ? Response.json(DOCUMENT) : new Response(null, { status: 404 });
}

/** Goes as far as it can alone. `link` is where it would send the browser. */
export async function startAssistant(url, { name = 'Helper', clientMetadataUrl = undefined, method = undefined } = {}) {
  const back = await listen((request) => {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === '/back') kept.answer = searchParams;
    return new Response('Back at the assistant.');
  }, 0);
  onTestFinished(back.close);
  const kept = {};
  const redirectUrl = `${back.url}/back`;
  const authProvider = {
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: method },
    state: () => 'a state & more',
    clientInformation: () => kept.client,
    saveClientInformation: (client) => Object.assign(kept, { client }),
    tokens: () => kept.tokens,
    saveTokens: (tokens) => Object.assign(kept, { tokens }),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: (verifier) => Object.assign(kept, { verifier }),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: (discovery) => Object.assign(kept, { discovery }),
    invalidateCredentials: () => Object.assign(kept, { tokens: undefined }),
    redirectToAuthorization: (link) => Object.assign(kept, { link: link.href }),
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { authProvider });
  const [first, info] = [transport(), { name: 'test', version: '1' }];
  await expect(new Client(info).connect(first)).rejects.toThrow(UnauthorizedError);
  const client = new Client(info);
  onTestFinished(() => client.close());
  return {
    kept,
    origin: back.url,
    finish: async () => {
      await first.finishAuth(kept.answer);
      await client.connect(transport());
    },
    call: async (tool, input) => {
      const { text } = (await client.callTool({ name: tool, arguments: input })).content[0];
      expectNoToken(text);
      return text;
    },
  };
}

function formOf(fields) {
  return new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
}

export async function postOAuth(url, endpoint, fields, headers = {}) {
  const body = endpoint === 'register' ? JSON.stringify(fields) : formOf(fields);
  const response = await fetch(`${url}/oauth/${endpoint}`, { method: 'POST', headers, body });
  return { status: response.status, ...(await response.json()) };
}

export const LIST_TOOLS = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });

export function headersFor(token) {
  return {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    ...(token && { authorization: `Bearer ${token}` }),
  };
}

export function knock(url, token) {
  const request = { method: 'POST', headers: headersFor(token), body: LIST_TOOLS };
  return fetch(`${url}/mcp`, request).then((reply) => reply.text().then(() => reply));
}

/** Each step takes parameters to change, or to leave out with `undefined`. */
export async function byHand(url, owner) {
  const { client_id } = await postOAuth(url, 'register', { client_name: 'By hand', redirect_uris: [REDIRECT] });
  const code_verifier = randomBytes(32).toString('base64url');
  const code_challenge = createHash('sha256').update(code_verifier).digest('base64url');
  const common = { client_id, redirect_uri: REDIRECT, resource: `${url}/mcp` };
  const search = (changed = {}) =>
    `?${formOf({ ...common, response_type: 'code', code_challenge, code_challenge_method: 'S256', ...changed })}`;
  const allow = async (name = 'helper') => {
    const answer = await owner.post('consent/allow', { search: search(), agent: { name, read: ['workspace'] } });
    return new URL(answer.url).searchParams.get('code');
  };
  const redeem = (code, changed = {}) =>
    postOAuth(url, 'token', { ...common, grant_type: 'authorization_code', code, code_verifier, ...changed });
  return {
    search,
    allow,
    redeem,
    connect: async (name = undefined) => redeem(await allow(name)),
    refresh: ({ refresh_token }, changed = {}) =>
      postOAuth(url, 'token', { client_id, grant_type: 'refresh_token', refresh_token, ...changed }),
    revoke: (token, changed = {}) => postOAuth(url, 'revoke', { client_id, token, ...changed }),
    opens: async ({ access_token }) => (await knock(url, access_token)).ok,
  };
}
