/** What holds on both hosts. `start` gives a gateway's `url`, its `notion`, and `owner`, signed in as `ada`. */
import { expect, test } from 'vitest';
import { button, describeInChromium, expectAccessible, visit } from '../inbox/browser.test-helper.ts';
import {
  byHand,
  DOCUMENT_URL,
  headersFor,
  knock,
  LIST_TOOLS,
  postOAuth,
  REDIRECT,
  startAssistant,
} from '../testing/assistant.ts';

async function openConsent({ notion, ada }, assistant) {
  const page = await visit(assistant.kept.link, notion.url, assistant.origin);
  notion.standIn.oauth.person = ada;
  await button(page, 'Sign in with Notion').click();
  await button(page, 'Refuse').waitFor();
  return page;
}

async function answer(page, verb) {
  await button(page, verb).click();
  await page.getByText('Back at the assistant.').waitFor();
}

export function testConsent(start) {
  describeInChromium('an assistant that is given only the URL', () => {
    test('becomes an ordinary agent with the pages that the owner picks', async () => {
      const gateway = await start();
      const { url, notion, owner } = gateway;
      const [plan, pay] = [await notion.page('Plan', 'Ship in May.'), await notion.page('Salaries', 'Private.')];
      const assistant = await startAssistant(url, { name: '<b>Helper</b>\u202e' });
      const page = await openConsent(gateway, assistant);
      expect(await page.locator('dd').allTextContents()).toEqual([
        '<b>Helper</b>U+202E',
        'Unknown. Anyone can use any name.',
        `${assistant.origin}/back`,
      ]);
      expect(await page.getByRole('button', { name: 'Allow' }).isDisabled()).toBe(true);
      await page.getByLabel('Name it in Postern').fill('helper');
      await button(page, 'Plan').click();
      await page.getByLabel('Access to Plan').selectOption('propose');
      await expectAccessible(page);
      expect(await owner.get('agents')).toEqual([]);
      await answer(page, 'Allow');
      await assistant.finish();
      expect(Object.fromEntries(assistant.kept.answer)).toMatchObject({ iss: url, state: 'a state & more' });

      expect(await assistant.call('read', { ids: [plan] })).toContain('Ship in May.');
      expect(await assistant.call('read', { ids: [pay] })).not.toContain('Private.');
      await assistant.call('edit', { id: plan, append: 'Or June.' });
      expect(await notion.markdown(plan)).not.toContain('June');
      expect(await owner.get('agents')).toMatchObject([{ name: 'helper', pending: 1, grants: [{ id: plan }] }]);

      // The client refreshes by itself, and the new token knows the changes made under the old.
      const { tokens, client } = assistant.kept;
      await postOAuth(url, 'revoke', { token: tokens.access_token, client_id: client.client_id });
      expect(await assistant.call('changes', {})).toContain('pending');
      expect(assistant.kept.tokens.refresh_token).not.toBe(tokens.refresh_token);

      await owner.ok('PATCH', 'agents/helper', { read: [pay] });
      expect(await assistant.call('read', { ids: [pay] })).toContain('Private.');
      await owner.post('agents/helper/revoke');
      await expect(assistant.call('read', { ids: [pay] })).rejects.toThrow(/Unauthorized/);
      const log = await owner.get('audit?agent=helper');
      expect(log.find(({ action }) => action === 'oauth.allow').actor).toBe('Ada <ada@example.com>');
      expect(log.some(({ via, verdict }) => via === 'mcp' && verdict === 'staged')).toBe(true);
      expect(JSON.stringify(log)).not.toMatch(/ps[acr]_/);
    });

    test('can be known by its metadata document, and is told of a refusal', async () => {
      const gateway = await start();
      const refused = await startAssistant(gateway.url, { clientMetadataUrl: DOCUMENT_URL });
      const page = await openConsent(gateway, refused);
      expect((await page.locator('dd').allTextContents()).slice(0, 2)).toEqual(['Published', 'assistant.example']);
      await answer(page, 'Refuse');
      await expect(refused.finish()).rejects.toThrow('The owner refused.');
      expect(await gateway.owner.get('agents')).toEqual([]);

      await page.goto(refused.kept.link);
      await button(page, 'Whole workspace').click();
      await answer(page, 'Allow');
      await refused.finish();
      expect(await gateway.owner.get('agents')).toMatchObject([{ name: 'published', grants: [{ level: 'read' }] }]);
      expect(await refused.call('read', { ids: [await gateway.notion.page('New', 'Seen.')] })).toContain('Seen.');
    });
  });
}

export function testProtocol(start) {
  test('a request in doubt grants nothing, and a reviewer cannot answer any', async () => {
    const { url, owner, reviewer } = await start();
    const hand = await byHand(url, owner);
    const agent = { name: 'helper', read: ['workspace'] };
    const other = (await postOAuth(url, 'register', { redirect_uris: [REDIRECT] })).client_id.split('.');
    const forged = new URLSearchParams(hand.search()).get('client_id').replace(/[^.]+$/, other[2]);
    for (const [changed, error] of [
      [{ redirect_uri: `${REDIRECT}x` }],
      [{ redirect_uri: undefined }],
      [{ client_id: forged }],
      [{ client_id: 'https://assistant.example/missing.json' }],
      [{ code_challenge: undefined }, 'invalid_request'],
      [{ code_challenge_method: 'plain' }, 'invalid_request'],
      [{ code_challenge_method: undefined }, 'invalid_request'],
      [{ response_type: 'token' }, 'unsupported_response_type'],
      [{ resource: 'https://other.example/mcp' }, 'invalid_target'],
    ]) {
      const search = hand.search(changed);
      expect((await owner.send('POST', 'consent/allow', { search, agent })).status).toBe(400);
      const { body } = await owner.send('POST', 'consent/refuse', { search });
      const told = body.url && Object.fromEntries(new URL(body.url).searchParams);
      expect(told).toEqual(error && { from: 'postern', error, error_description: expect.any(String), iss: url });
    }
    const grace = await reviewer();
    for (const verb of ['describe', 'allow', 'refuse'])
      expect((await grace.send('POST', `consent/${verb}`, { search: hand.search(), agent })).status).toBe(403);
    expect(await owner.get('agents')).toEqual([]);
  });

  test('a code is traded once, only by its client, for tokens that open only /mcp', async () => {
    const { url, owner } = await start();
    const hand = await byHand(url, owner);
    const code = await hand.allow();
    for (const [changed, error] of [
      [{ code_verifier: 'x'.repeat(43) }, 'invalid_grant'],
      [{ code_verifier: undefined }, 'invalid_grant'],
      [{ client_id: 'another' }, 'invalid_grant'],
      [{ client_id: undefined }, 'invalid_client'],
      [{ redirect_uri: 'https://assistant.example/back' }, 'invalid_request'],
      [{ resource: 'https://other.example/mcp' }, 'invalid_target'],
      [{ grant_type: 'refresh_token', refresh_token: code }, 'invalid_grant'],
      [{ grant_type: 'constructor' }, 'unsupported_grant_type'],
    ])
      expect(await hand.redeem(code, changed)).toMatchObject({ status: 400, error });
    // A browser's history holds both the code and the client's id.
    await hand.revoke(code);
    const tokens = await hand.redeem(code);
    expect(tokens).toMatchObject({ status: 200, token_type: 'Bearer', expires_in: 3600 });
    expect(await hand.opens(tokens)).toBe(true);
    for (const path of ['v1/users/me', 'api/agents'])
      for (const bearer of [tokens.access_token, `${url}/mcp ${tokens.access_token}`])
        expect((await fetch(`${url}/${path}`, { headers: { authorization: `Bearer ${bearer}` } })).status).toBe(401);
    for (const secret of [code, tokens.refresh_token])
      expect((await knock(url, secret)).headers.get('www-authenticate')).toContain('error="invalid_token"');
    expect(await hand.refresh({ refresh_token: tokens.access_token })).toMatchObject({ error: 'invalid_grant' });

    expect(await hand.redeem(code)).toMatchObject({ error: 'invalid_grant' });
    expect(await hand.opens(tokens)).toBe(false);
  });

  test('a client that registers for a secret must send it, in the body or in a header', async () => {
    const { url, owner } = await start();
    for (const method of ['client_secret_post', 'client_secret_basic']) {
      const assistant = await startAssistant(url, { method });
      const agent = { name: method.slice(-4), read: ['workspace'] };
      const allowed = await owner.post('consent/allow', { search: new URL(assistant.kept.link).search, agent });
      await fetch(allowed.url);
      await assistant.finish();
      const { client, tokens } = assistant.kept;
      const form = { grant_type: 'refresh_token', refresh_token: tokens.refresh_token, client_id: client.client_id };
      const basic = (secret) => ({ authorization: `Basic ${btoa(`${client.client_id}:${secret}`)}` });
      expect(await postOAuth(url, 'token', form)).toMatchObject({ status: 400, error: 'invalid_client' });
      expect(await postOAuth(url, 'token', form, basic('wrong'))).toMatchObject({ status: 401 });
      expect(await owner.get(`audit?agent=${agent.name}&verdict=refused`)).toHaveLength(2);
      expect(await postOAuth(url, 'token', form, basic(client.client_secret))).toMatchObject({ status: 200 });
    }
    const registered = { redirect_uris: [REDIRECT], token_endpoint_auth_method: 'none' };
    expect(await postOAuth(url, 'register', registered)).not.toHaveProperty('client_secret');
  });

  test('a page of another site is refused at /mcp, even with a token', async () => {
    const { url, owner } = await start();
    const { access_token } = await (await byHand(url, owner)).connect();
    const statusFrom = async (origin) => {
      const headers = { ...headersFor(access_token), origin };
      return (await fetch(`${url}/mcp`, { method: 'POST', headers, body: LIST_TOOLS })).status;
    };
    expect([await statusFrom('https://other.invalid'), await statusFrom(url)]).toEqual([403, 200]);
  });

  test('a public client is known by the id in its form, whatever header it adds', async () => {
    const { url, owner } = await start();
    const hand = await byHand(url, owner);
    const { refresh_token } = await hand.connect();
    const client_id = new URLSearchParams(hand.search()).get('client_id');
    const form = { grant_type: 'refresh_token', refresh_token, client_id };
    const headers = { authorization: `Basic ${btoa('proxy:password')}` };
    expect(await postOAuth(url, 'token', form, headers)).toMatchObject({ status: 200 });
  });

  test('tokens end when the client disconnects or the owner rotates, and do not come back with the name', async () => {
    const { url, owner } = await start();
    const hand = await byHand(url, owner);
    const first = await hand.connect();
    await expect(hand.allow()).rejects.toThrow('already an agent named "helper"');
    expect(await hand.revoke(first.refresh_token, { client_id: 'another' })).toMatchObject({ status: 400 });
    const [one, two] = await Promise.all([hand.refresh(first, { scope: 'any' }), hand.refresh(first)]);
    expect(await Promise.all([first, one, two].map(hand.opens))).toEqual([true, true, true]);
    expect(await hand.revoke(one.refresh_token)).toEqual({ status: 200 });
    expect(await owner.get('agents')).toMatchObject([{ revoked: true }]);
    expect(await owner.post('consent/describe', { search: hand.search() })).toMatchObject({ suggestedName: 'by-hand' });

    const again = await hand.connect();
    expect(await hand.refresh(two)).toMatchObject({ error: 'invalid_grant' });
    expect(await Promise.all([two, again].map(hand.opens))).toEqual([false, true]);
    await owner.post('agents/helper/rotate');
    expect([await hand.opens(again), (await hand.refresh(again)).error]).toEqual([false, 'invalid_grant']);
  });
}
