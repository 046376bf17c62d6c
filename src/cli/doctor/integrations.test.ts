import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { REMOTES } from '../../connectors/remotes.ts';
import { listen } from '../../hosts/node/listen.ts';
import { SECOND_TOKEN, startUnconnected } from '../../testing/connect.ts';
import { expectNoToken, startKit, startNotion, TOKEN, temporaryFolder } from '../../testing/kit.ts';
import { Client } from '../client.ts';
import { integrationRows } from './integrations.ts';

async function rowOf(service, { env = {}, config = '', home = temporaryFolder(), gateway = undefined } = {}) {
  writeFileSync(join(home, 'config.yaml'), config);
  const rows = await integrationRows(home, env, { gateway });
  expectNoToken(JSON.stringify(rows));
  return rows.find(({ name }) => name === service);
}

const variables = (url, token = TOKEN) => ({ NOTION_API_BASE_URL: url, NOTION_API_TOKEN: token });

test('disabled: until it is connected, and while the config says so or is broken', async () => {
  const notion = await startNotion();
  const env = variables(notion.url);
  const rows = [
    await rowOf('notion'),
    await rowOf('notion', { env, config: 'integrations.notion.enabled: false' }),
    await rowOf('notion', { env, config: 'budget: [' }),
  ];
  expect(rows).toMatchObject(
    [/postern connect notion/, /config set integrations.notion.enabled true/, /config.yaml, line 1/].map((fix) => ({
      status: 'info',
      state: 'disabled',
      fix: expect.stringMatching(fix),
    })),
  );
  expect(notion.standIn.log).toEqual([]);
});

test('not installed, and a failed version probe: for a connector that runs a program', async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'broken'), '#!/bin/sh\nexit 3\n', { mode: 0o755 });
  const rowWith = (program) => {
    const cli = { program: join(folder, program), installHint: 'Install it.' };
    (REMOTES as Map<string, unknown>).set('cards', { service: 'cards', tokenVariables: [], cli });
    return rowOf('cards', { config: 'integrations.cards.enabled: true' });
  };
  onTestFinished(() => void (REMOTES as Map<string, unknown>).delete('cards'));
  expect(await rowWith('missing')).toMatchObject({ status: 'warn', state: 'not installed', fix: 'Install it.' });
  expect(await rowWith('broken')).toMatchObject({ status: 'warn', state: 'version probe failed' });
});

test('not logged in: with no token, a malformed one, or one that is refused', async () => {
  const { url } = await startNotion();
  for (const given of [
    { config: 'integrations.notion.enabled: true' },
    { env: variables(url, 'short') },
    { env: variables(url, 'ntn_revoked_long_ago') },
  ]) {
    expect(await rowOf('notion', given)).toMatchObject({
      status: 'warn',
      state: 'not logged in',
      fix: expect.stringContaining('postern connect notion'),
    });
  }
});

test('auth timeout: when the service stays silent for ten seconds', async () => {
  const silent = await listen(() => {
    vi.advanceTimersByTime(10_000);
    return new Promise(() => undefined);
  }, 0);
  onTestFinished(silent.close);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  expect(await rowOf('notion', { env: variables(silent.url) })).toMatchObject({
    status: 'warn',
    state: 'auth timeout',
  });
});

test("ready: with this shell's token, or one that only the running gateway has", async () => {
  const kit = await startKit();
  const [home, gateway] = [kit.home, new Client(kit.server)];
  const ready = (detail) => ({ status: 'ok', state: 'ready', detail: expect.stringContaining(detail) });
  expect(await rowOf('notion', { env: variables(kit.notion.url, ` ${TOKEN}\n`) })).toMatchObject(
    ready('NOTION_API_TOKEN'),
  );
  for (const env of [{}, variables(kit.server.url, 'pst_an_agents_key'), variables(kit.notion.url, 'ntn_run_out')])
    expect(await rowOf('notion', { home, gateway, env })).toMatchObject(ready('authed as'));
});

test("a good token in this shell does not hide that the running gateway's is missing or refused", async () => {
  const rig = await startUnconnected();
  const row = () => rowOf('notion', { home: rig.home, gateway: new Client(rig.server), env: variables(rig.alpha.url) });
  expect(await row()).toMatchObject({ state: 'not logged in', detail: expect.stringContaining('does not use it') });
  rig.alpha.standIn.connect(SECOND_TOKEN);
  await rig.restart({ connection: { baseUrl: rig.alpha.url, token: SECOND_TOKEN } });
  rig.alpha.standIn.disconnect(SECOND_TOKEN);
  expect(await row()).toMatchObject({ state: 'not logged in', detail: expect.stringContaining('refused') });
});

test('an expired OAuth token is renewed by the gateway, and never by doctor', async () => {
  const rig = await startUnconnected();
  const { oauth } = rig.alpha.standIn;
  await rig.signIn(rig.alpha);
  oauth.expire();
  expect(await rowOf('notion', { home: rig.home })).toMatchObject({ status: 'info', state: 'due for renewal' });
  expect(oauth.issued).toHaveLength(2);
  const running = { home: rig.home, gateway: new Client(rig.server) };
  expect(await rowOf('notion', running)).toMatchObject({ state: 'ready' });
  oauth.revokeAll();
  expect(await rowOf('notion', running)).toMatchObject({
    state: 'not logged in',
    fix: expect.stringContaining('--oauth'),
  });
});
