/** Who is asking. No client is stored: its id is either its own signed description, or the URL of one. */
import { OAuthError } from '@modelcontextprotocol/server';
import { hmac } from '@noble/hashes/hmac';
import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { sign, verify } from 'hono/jwt';
import { z } from 'zod';
import { invalid } from '../../notion/errors.ts';
import { digest } from '../../notion/json.ts';
import type { Fetch } from '../../runtime.ts';
import { fetchDocument } from './documents.ts';
import { AUTH_METHODS, GRANT_TYPES } from './endpoints.ts';
import { isSafeRedirect } from './redirects.ts';

/** An id travels in a URL. */
const MAX_ID_LENGTH = 3000;
const MAX_NAME_LENGTH = 100;

export interface Client {
  /** Its own claim. */
  name: string;
  redirectUris: string[];
  /** The domain that serves its description. Nobody vouches for a client that registered itself. */
  publisher?: string;
}

const description = z.object({ client_name: z.string().nullish(), redirect_uris: z.array(z.string()) });
const registration = description.extend({ token_endpoint_auth_method: z.string().nullish() });
const publishedDescription = description.extend({
  client_id: z.string(),
  client_name: z.string(),
  token_endpoint_auth_method: z.string().default('none'),
  token_endpoint_auth_methods_supported: z.array(z.string()).default([]),
});

/** One address that cannot be used does not spoil a client's others. */
function clientOf({ client_name, redirect_uris }: z.output<typeof description>): Client {
  const name = [...(client_name?.trim() || 'Unnamed assistant')].slice(0, MAX_NAME_LENGTH).join('');
  return { name, redirectUris: redirect_uris.filter(isSafeRedirect) };
}

export class Clients {
  constructor(
    private readonly signingKey: () => string,
    private readonly fetchPublic: Fetch,
  ) {}

  /** Dynamic registration. A client that names no method gets a secret, as RFC 7591 has it, but need not use it. */
  async register(body: unknown): Promise<Record<string, unknown>> {
    const { data } = registration.safeParse(body);
    if (!data) throw new OAuthError('invalid_client_metadata', 'Send a JSON object with a list of redirect_uris.');
    const client = clientOf(data);
    if (client.redirectUris.length === 0)
      throw new OAuthError('invalid_redirect_uri', 'A redirect URI is https://, or http:// on loopback, with no #.');
    const asked = data.token_endpoint_auth_method;
    const method = AUTH_METHODS.find((one) => one === (asked ?? 'client_secret_basic')) ?? 'none';
    const needsSecret = method === asked && method !== 'none';
    const id = await sign({ ...client, needsSecret, jti: crypto.randomUUID() }, this.signingKey(), 'HS256');
    if (id.length > MAX_ID_LENGTH)
      throw new OAuthError('invalid_client_metadata', 'The redirect_uris are too long. Register fewer.');
    return {
      client_id: id,
      client_name: client.name,
      redirect_uris: client.redirectUris,
      token_endpoint_auth_method: method,
      ...(method !== 'none' && { client_secret: this.secretOf(id), client_secret_expires_at: 0 }),
      grant_types: GRANT_TYPES,
      response_types: ['code'],
    };
  }

  find(id: string): Promise<Client> {
    return id.includes(':') ? this.published(id) : this.registered(id);
  }

  /** Whether a client that registered for a secret has come without it. */
  async lacksSecret(id: string, secret: string): Promise<boolean> {
    const claims = await verify(id, this.signingKey(), 'HS256').catch(() => undefined);
    // Digests are compared, so the time that it takes says nothing about the secret.
    return claims?.needsSecret === true && digest(secret) !== digest(this.secretOf(id));
  }

  private secretOf(id: string): string {
    return bytesToHex(hmac(sha256, this.signingKey(), `secret ${id}`));
  }

  private async registered(id: string): Promise<Client> {
    const { name, redirectUris } = await verify(id, this.signingKey(), 'HS256').catch(() => {
      throw invalid('This gateway does not know that client_id. Remove Postern from the assistant, and add it again.');
    });
    return { name, redirectUris } as Client;
  }

  private async published(url: string): Promise<Client> {
    const { data } = publishedDescription.safeParse(await fetchDocument(url, this.fetchPublic));
    if (data?.client_id !== url)
      throw invalid(`The description at ${url} needs a client_name, redirect_uris, and that URL as its client_id.`);
    if (![data.token_endpoint_auth_method, ...data.token_endpoint_auth_methods_supported].includes('none'))
      throw invalid(`The description at ${url} must allow "none" as its token_endpoint_auth_method.`);
    return { ...clientOf(data), publisher: new URL(url).hostname };
  }
}
