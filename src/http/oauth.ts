/** What an MCP client calls to get its tokens. No owner's state is touched but through `exchange`. */
import {
  getOAuthProtectedResourceMetadataUrl,
  OAuthError,
  type OAuthMetadata,
  oauthMetadataResponse,
} from '@modelcontextprotocol/server';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { auth } from 'hono/utils/basic-auth';
import { mcpAddress } from '../access/audience.ts';
import { faultInParameters } from '../teams/clients/authorization.ts';
import type { Clients } from '../teams/clients/clients.ts';
import { AUTH_METHODS, ENDPOINTS, GRANT_TYPES } from '../teams/clients/endpoints.ts';
import { type TokenCall, type TokenReply, UNKNOWN_GRANT } from '../teams/clients/exchange.ts';
import { bearerOf } from './replies.ts';

export interface OAuthDoor {
  publicUrl: string;
  clients: Clients;
  /** Takes the call to the owner who holds its secret. Nothing if nobody does. */
  exchange(call: TokenCall): Promise<TokenReply | undefined> | undefined;
  report(error: unknown): void;
}

const MAX_BODY_BYTES = 16_000;
const NO_STORE = { 'cache-control': 'no-store' };
const SECRET_FIELDS = new Map([
  ['authorization_code', 'code'],
  ['refresh_token', 'refresh_token'],
]);

function serverMetadata(publicUrl: string): OAuthMetadata {
  return {
    issuer: publicUrl,
    authorization_endpoint: publicUrl + ENDPOINTS.authorize,
    token_endpoint: publicUrl + ENDPOINTS.token,
    registration_endpoint: publicUrl + ENDPOINTS.register,
    revocation_endpoint: publicUrl + ENDPOINTS.revoke,
    response_types_supported: ['code'],
    response_modes_supported: ['query'],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  };
}

async function callOf(
  { req }: Context,
  endpoint: TokenCall['endpoint'],
  { publicUrl, clients }: OAuthDoor,
): Promise<TokenCall> {
  const form = new URLSearchParams(await req.text());
  const fault = faultInParameters(form, publicUrl);
  if (fault) throw new OAuthError(fault.error, fault.error_description);
  const required = (name: string): string => {
    const value = form.get(name);
    if (!value) throw new OAuthError('invalid_request', `Send ${name}, in a form-encoded body.`);
    return value;
  };
  const field = endpoint === 'revoke' ? 'token' : SECRET_FIELDS.get(required('grant_type'));
  if (!field) throw new OAuthError('unsupported_grant_type', `The grant_type must be ${GRANT_TYPES.join(' or ')}.`);
  // Ids and secrets hold nothing that the header's form encoding would change.
  const basic = auth(req.raw);
  if (basic && !form.has('client_id')) form.set('client_id', basic.username);
  const { client_secret: posted = '', ...rest } = Object.fromEntries(form);
  const lacksSecret = await clients.lacksSecret(rest.client_id ?? '', basic?.password ?? posted);
  return { endpoint, secret: required(field), form: rest, lacksSecret };
}

/** Other paths fall through to whatever is mounted after it. */
export function oauthDoor(door: OAuthDoor): Hono {
  const { publicUrl, clients, exchange, report } = door;
  const metadata = {
    oauthMetadata: serverMetadata(publicUrl),
    resourceServerUrl: new URL(mcpAddress(publicUrl)),
    resourceName: 'Postern',
  };
  const tooLarge = new OAuthError('invalid_request', `The body holds at most ${MAX_BODY_BYTES} bytes.`);
  const limit = bodyLimit({ maxSize: MAX_BODY_BYTES, onError: () => Promise.reject(tooLarge) });
  const app = new Hono();
  app.onError((error, context) => {
    if (error instanceof OAuthError) return context.json(error.toResponseObject(), 400, NO_STORE);
    report(error);
    return context.json({ error: 'server_error', error_description: 'The gateway failed. Try again.' }, 500);
  });
  app.get('/.well-known/*', (context) => oauthMetadataResponse(context.req.raw, metadata) ?? context.notFound());
  app.post(ENDPOINTS.register, limit, async (context) =>
    context.json(await clients.register(await context.req.json().catch(() => undefined)), 201, NO_STORE),
  );
  // Revoking what is already gone succeeds.
  const ifUnknown = { token: UNKNOWN_GRANT, revoke: {} };
  for (const endpoint of ['token', 'revoke'] as const)
    app.post(ENDPOINTS[endpoint], limit, async (context) => {
      const reply = (await exchange(await callOf(context, endpoint, door))) ?? ifUnknown[endpoint];
      if ('error' in reply && reply.error === 'invalid_client' && auth(context.req.raw))
        return context.json(reply, 401, { ...NO_STORE, 'www-authenticate': 'Basic realm="Postern"' });
      return context.json(reply, 'error' in reply ? 400 : 200, NO_STORE);
    });
  return app;
}

/** For `/mcp`: tells a client that was refused where to get a token. */
export function challenge(publicUrl: string): MiddlewareHandler {
  const where = `resource_metadata="${getOAuthProtectedResourceMetadataUrl(new URL(mcpAddress(publicUrl)))}"`;
  return async (context, next) => {
    await next();
    if (context.res.status === 401)
      context.header('www-authenticate', `Bearer ${bearerOf(context) ? 'error="invalid_token", ' : ''}${where}`);
  };
}
