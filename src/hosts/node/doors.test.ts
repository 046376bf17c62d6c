import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { restClient, temporaryFolder } from '../../testing/kit.ts';
import { startTeam } from '../../testing/team.ts';
import { startServer } from './server.ts';

/** `fetch` does not let a caller set Host. */
async function call(url, headers = {}, method = 'GET', body = undefined) {
  const [response] = await once(request(url, { method, headers, agent: false }).end(body), 'response');
  return { status: response.statusCode, body: await text(response) };
}

test('both ports check Host and Origin, and the health route answers under any name', async () => {
  const team = await startTeam();
  const { url, reviewUrl } = team.server.local;
  const doors = [
    [`${url}/v1/postern/changes`, (await team.agent()).key],
    [`${reviewUrl}/api/changes`, team.server.credential],
  ];
  const publicHost = new URL(team.url).host;
  for (const [address, secret] of doors) {
    const statusWith = async (headers) =>
      (await call(address, { authorization: `Bearer ${secret}`, ...headers })).status;
    expect(await statusWith({ host: publicHost, origin: team.url })).toBe(200);
    expect(await statusWith({ host: 'other.invalid', 'x-forwarded-host': publicHost })).toBe(403);
    expect(await statusWith({ origin: 'https://other.invalid' })).toBe(403);
    expect(await call(new URL('/healthz', address), { host: 'balancer.invalid' })).toEqual({
      status: 200,
      body: '{"ok":true}',
    });
  }
});

test('links and upload URLs use the public address, whatever is forwarded', async () => {
  const team = await startTeam({ publicUrl: 'https://postern.invalid' });
  const { url, reviewUrl } = team.server.local;
  const post = async (address, secret) => {
    const forwarded = {
      'x-forwarded-host': 'other.invalid',
      'x-forwarded-proto': 'http',
      forwarded: 'host=other.invalid',
    };
    const headers = { ...forwarded, authorization: `Bearer ${secret}`, 'notion-version': '2026-03-11' };
    return JSON.parse((await call(address, headers, 'POST', '{}')).body);
  };
  expect((await post(`${url}/v1/file_uploads`, (await team.agent()).key)).upload_url).toMatch(
    /^https:\/\/postern.invalid\/v1\//,
  );
  expect((await post(`${reviewUrl}/api/links`, team.server.credential)).url).toMatch(
    /^https:\/\/postern.invalid\/#ticket=/,
  );
  expect(await team.keeper().get('server')).toMatchObject({ url: 'https://postern.invalid' });
});

test('JSON logs have a line for each request, with no secret or query', async () => {
  const team = await startTeam({ logFormat: 'json' });
  const [ada, agent] = [await team.signIn(team.ada), await team.agent()];
  await call(`${team.url}/signed-in?code=${ada.code}`, { 'x-forwarded-for': '203.0.113.9' });
  await agent.call('GET', `pages/${agent.key}`);
  const lines = team.logs.map((line) => JSON.parse(line));
  expect(lines[0]).toMatchObject({ level: 'info', message: 'listening', publicUrl: team.url });
  expect(lines.slice(-2)).toMatchObject([
    { door: 'review', method: 'GET', path: '/signed-in', status: 200, peer: '127.0.0.1', from: '203.0.113.9' },
    { door: 'agents', path: '/v1/pages/pst_…', status: 400 },
  ]);
  for (const secret of [ada.code, ada.secret, agent.key, 'MARKER']) expect(team.logs.join()).not.toContain(secret);
});

test("wrong keys beyond 100 an hour are counted, and crowd out neither an agent's refusals nor its revoked key", async () => {
  const team = await startTeam();
  const [agent, stranger] = [await team.agent(), restClient(() => team.server.local.url, 'pst_wrong')];
  const knock = async (who) => expect((await who.call('GET', 'users/me')).status).toBe(401);
  await Promise.all(Array.from({ length: 103 }, () => knock(stranger)));
  await agent.call('GET', 'pages/nonsense');
  team.server.gateway.hub.agents.revoke('writer');
  await Promise.all(Array.from({ length: 102 }, () => knock(agent)));
  await team.restart();
  await knock(restClient(() => team.server.local.url, agent.key));
  const lines = team.server.gateway.hub.audit.find({ verdict: 'refused', limit: 300 });
  const revoked = { agent: 'writer', detail: expect.stringMatching(/key \w{12} has expired or was revoked/) };
  expect(lines).toMatchObject([
    ...Array(100).fill({ agent: null }),
    { agent: 'writer', detail: expect.stringContaining('validation_error') },
    ...Array(100).fill(revoked),
    { agent: null, detail: expect.stringContaining('3 more with wrong keys') },
    { agent: 'writer', detail: expect.stringContaining('2 more with revoked or expired keys') },
    revoked,
  ]);
});

test('a shutdown finishes the write under way, ends the waits of inboxes, and takes no more', async () => {
  const team = await startTeam();
  const [page, agent, keeper] = [await team.notion.page('Plan'), await team.agent(), team.keeper()];
  const waiting = keeper.send('GET', `inbox?after=${(await keeper.get('inbox')).version}`);
  let drained;
  team.notion.standIn.fault = async ({ path }, proceed) => {
    if (path.includes(page)) drained ??= sleep(100).then(() => team.server.drain(20_000));
    await sleep(200);
    return proceed();
  };
  const change = await agent.stage('PATCH', `pages/${page}`, { in_trash: true });
  await drained;
  expect((await waiting).status).toBe(503);
  await expect(call(`${team.server.local.url}/healthz`)).rejects.toThrow('ECONNREFUSED');
  await team.restart();
  expect(team.stateOf(change)).toBe('pending');
});

test('a shutdown waits for the answer to a write that is on its way to Notion', async () => {
  const team = await startTeam();
  const [page, agent] = [await team.notion.page('Plan'), await team.agent()];
  const id = await agent.stage('PATCH', `pages/${page}`, { properties: { title: 'Renamed' } });
  const change = team.server.owner.hub.ledger.find(id);
  await new Promise((resolve) => {
    team.notion.standIn.fault = async ({ method }, proceed) => {
      if (method === 'PATCH') await sleep(200, resolve(team.server.drain(20_000)));
      return proceed();
    };
    team.server.owner.approve({ ids: [id] });
  });
  expect(change.steps.map(({ state }) => state)).toEqual(['done']);
});

test('a request that outlasts the grace is cut off', async () => {
  const team = await startTeam();
  const [page, agent] = [await team.notion.page('Plan'), await team.agent()];
  await agent.stage('PATCH', `pages/${page}`, { in_trash: true });
  const waiting = call(`${team.server.local.url}/v1/postern/changes?wait=50`, { authorization: `Bearer ${agent.key}` });
  const cutOff = expect(waiting).rejects.toThrow('socket hang up');
  await sleep(200);
  await team.server.drain(50);
  await cutOff;
});

// Only Linux has a second loopback address.
test.runIf(process.platform === 'linux')('listens on another address, but only with a public URL', async () => {
  const options = { home: temporaryFolder(), port: 0, reviewPort: 0, host: '127.0.0.2' };
  await expect(startServer(options)).rejects.toThrow('needs a TLS proxy');
  const team = await startTeam({ host: '127.0.0.2' });
  expect(team.server.reviewUrl).toMatch('//127.0.0.2:');
  expect(await team.keeper().get('changes')).toEqual([]);
  expect((await team.signIn(team.ada)).status).toBe(200);
});

test('refuses to let anyone own a state that all owners share', async () => {
  await expect(startTeam({ variables: { POSTERN_OWNERS: '*' } })).rejects.toThrow('cannot hold *');
});
