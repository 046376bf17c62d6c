/** The token and revocation endpoints, once the owner is known. The library checks the grant, the client and PKCE. */
import type OAuth2Server from '@node-oauth/oauth2-server';
import type { Hub } from '../../gateway/hub.ts';
import { digest } from '../../notion/json.ts';
import type { Fault } from './authorization.ts';
import { GRANT_TYPES } from './endpoints.ts';
import { LIFETIME, type Pair, type Token, Tokens } from './tokens.ts';

/** Plain data, since on a host with many owners it crosses to the owner's object. */
export interface TokenCall {
  endpoint: 'token' | 'revoke';
  /** The code or token in `form`. */
  secret: string;
  form: Record<string, string>;
  /** Whether the client registered for a secret, and has not sent it. */
  lacksSecret: boolean;
}

export type TokenReply = Fault | Record<string, string | number>;

export const UNKNOWN_GRANT: Fault = {
  error: 'invalid_grant',
  error_description: 'This code or token is wrong, has expired, was used before or was revoked. Connect again.',
};

const WRONG_SECRET: Fault = {
  error: 'invalid_client',
  error_description: 'Send the client_secret that came with this client_id.',
};

type Model = Partial<OAuth2Server.AuthorizationCodeModel & OAuth2Server.RefreshTokenModel>;

/** The library is shown one token. It is spent last, in the transaction that replaces it, so a refusal changes nothing. */
function modelOf(token: Token, trade: () => Pair): Model {
  const held = { client: { id: token.client, grants: GRANT_TYPES }, user: {} };
  // `Tokens` has judged expiry by the host's clock. The library goes by the system's.
  const expiresAt = new Date(Date.now() + LIFETIME.code);
  const code = { ...held, expiresAt, redirectUri: token.redirectUri ?? '', codeChallenge: token.challenge ?? '' };
  return {
    getClient: async (id) => ({ id: digest(id), grants: GRANT_TYPES }),
    getAuthorizationCode: async (authorizationCode) => token.kind === 'code' && { ...code, authorizationCode },
    getRefreshToken: async (refreshToken) => token.kind === 'refresh' && { ...held, refreshToken },
    revokeAuthorizationCode: async () => true,
    revokeToken: async () => true,
    saveToken: async () => ({ ...held, ...trade() }),
  };
}

async function grant(tokens: Tokens, token: Token, { secret, form }: TokenCall): Promise<TokenReply> {
  const { default: Server } = await import('@node-oauth/oauth2-server');
  const trade = (): Pair => {
    const pair = tokens.trade(secret);
    if (!pair) throw new Server.InvalidGrantError(UNKNOWN_GRANT.error_description);
    return pair;
  };
  const server = new Server({
    model: modelOf(token, trade) as OAuth2Server.AuthorizationCodeModel,
    requirePKCE: true,
    requireClientAuthentication: { authorization_code: false, refresh_token: false },
  });
  // Pages are granted on the consent screen, and a scope means nothing.
  const { scope: _scope, ...body } = form;
  const headers = { 'content-type': 'application/x-www-form-urlencoded', 'transfer-encoding': 'chunked' };
  const response = new Server.Response();
  try {
    await server.token(new Server.Request({ method: 'POST', query: {}, headers, body }), response);
    return { ...response.body, expires_in: LIFETIME.access / 1000 };
  } catch (error) {
    if (error instanceof Server.ServerError) throw error.inner ?? error;
    return response.body;
  }
}

function revoke(tokens: Tokens, token: Token, { form }: TokenCall): TokenReply {
  if (digest(form.client_id ?? '') !== token.client)
    return { error: 'invalid_grant', error_description: 'Send the client_id that this token was issued to.' };
  tokens.revoke(token);
  return {};
}

/** Nothing if this owner does not hold the secret. */
export async function exchange(hub: Hub, publicUrl: string, call: TokenCall): Promise<TokenReply | undefined> {
  const tokens = new Tokens(hub, publicUrl);
  const token = tokens.find(call.secret);
  // Whoever has seen a code has not proved to be its client.
  if (!token || (token.kind === 'code' && call.endpoint === 'revoke')) return undefined;
  const reply = call.lacksSecret
    ? WRONG_SECRET
    : await (call.endpoint === 'token' ? grant : revoke)(tokens, token, call);
  if ('error' in reply)
    tokens.recordRefusal(token, `oauth.${call.endpoint}`, `${reply.error}: ${reply.error_description}`);
  return reply;
}
