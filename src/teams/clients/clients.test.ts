import { expect, test, vi } from 'vitest';
import { DOCUMENT, DOCUMENT_URL } from '../../testing/assistant.ts';
import { Clients } from './clients.ts';
import { isDocumentUrl } from './documents.ts';
import { isSafeRedirect, matchesRedirect } from './redirects.ts';

const clientsOn = (fetch = vi.fn()) => new Clients(() => 'key', fetch);

test.each([
  ['https://a.example/back', 'https://a.example/back', true],
  ['http://127.0.0.1:5000/back', 'http://127.0.0.1/back', true],
  ['http://localhost:5000/back', 'http://localhost:1/back', true],
  ['http://[::1]:5000/back', 'http://[::1]/back', true],
  ['http://localhost:5000/back', 'http://127.0.0.1:5000/back', false],
  ['http://127.0.0.1:5000/other', 'http://127.0.0.1/back', false],
  ['http://127.0.0.1:1@a.example/back', 'http://127.0.0.1/back', false],
  ['http://127.0.0.1:99999/back', 'http://127.0.0.1/back', false],
  ['https://a.example:8443/back', 'https://a.example/back', false],
  ['https://a.example/back/', 'https://a.example/back', false],
  ['https://a.example/back?x=1', 'https://a.example/back', false],
  ['cursor://anysphere.cursor-mcp/oauth/callback', 'cursor://anysphere.cursor-mcp/oauth/callback', true],
  ['https://A.example/back', 'https://a.example/back', false],
])('%s against the registered %s: %s', (uri, registered, matches) => {
  expect(matchesRedirect(uri, [registered])).toBe(matches);
});

test.each([
  'javascript:alert(1)',
  'javascript://a.example/%0aalert(1)',
  'app://back',
  'file://localhost/back',
  'assistant.example://assistant.example/back',
  'cursor://anysphere.cursor-deeplink/mcp/install',
  'vscode://vscode.git/clone',
  'http://a.example/',
  'http://localhost.a.example/',
  'https://a.example/#x',
  'https://a.example@b.example/',
  'https://a.example\\@b.example/',
  'https://a.example/\n',
  '/back',
])('%j is no place to send a code', (uri) => {
  expect(isSafeRedirect(uri)).toBe(false);
});

test.each([
  'http://a.example/c',
  'https://a.example/',
  'https://a.example:8443/c',
  'https://a.example/x/../c',
  'https://a.example/c#x',
  'https://me@a.example/c',
  'https://localhost/c',
  'https://localhost./c',
  'https://a.localhost/c',
  'https://printer.local/c',
  'https://db.internal/c',
  'https://intranet/c',
  'https://10.0.0.1/c',
  'https://0x7f.0.0.0x1/c',
  'https://2130706433/c',
  'https://[::1]/c',
])('%s is not fetched', async (url) => {
  const fetch = vi.fn();
  expect(isDocumentUrl(url)).toBe(false);
  await expect(clientsOn(fetch).find(url)).rejects.toThrow('public domain name');
  expect(fetch).not.toHaveBeenCalled();
});

test.each([
  ['redirects', () => Response.redirect('https://b.example/c'), 'could not be read'],
  ['is too large', () => Response.json({ ...DOCUMENT, more: 'x'.repeat(10_000) }), 'could not be read'],
  ['is not JSON', () => new Response('<p>'), 'could not be read'],
  ['names another client', () => Response.json({ ...DOCUMENT, client_id: 'https://b.example/c' }), 'as its client_id'],
  ['needs a secret', () => Response.json({ ...DOCUMENT, token_endpoint_auth_method: 'client_secret_post' }), '"none"'],
])('a document that %s is refused', async (_what, reply, message) => {
  const fetch = vi.fn(async () => reply());
  await expect(clientsOn(fetch).find(DOCUMENT_URL)).rejects.toThrow(message);
  expect(fetch.mock.calls).toMatchObject([[DOCUMENT_URL, { redirect: 'manual' }]]);
});

test('registration keeps the addresses that can be used, and its id carries them', async () => {
  const clients = clientsOn();
  const { client_id } = await clients.register({
    client_name: 'Hélène 🙂',
    redirect_uris: ['app://back', 'https://a.example/back'],
  });
  expect(await clients.find(client_id)).toEqual({ name: 'Hélène 🙂', redirectUris: ['https://a.example/back'] });
  for (const [body, code] of [
    [undefined, 'invalid_client_metadata'],
    [{ redirect_uris: ['app://back'] }, 'invalid_redirect_uri'],
    [{ redirect_uris: [`https://a.example/${'x'.repeat(3000)}`] }, 'invalid_client_metadata'],
  ])
    await expect(clients.register(body)).rejects.toMatchObject({ code });
});
