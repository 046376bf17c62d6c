import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { storedConnections } from '../../owner/carry/credentials.ts';
import { nodeOwner } from '../../testing/carry.ts';
import { startNotion } from '../../testing/kit.ts';
import { LINEAR_TOKEN, startLinear } from '../../testing/linear.ts';
import { keepCopy } from './copies.ts';
import { inspect } from './migrations.ts';

test('disconnecting leaves neither text nor credential in any file, and the copy still opens', async () => {
  const notion = await startNotion();
  const owner = await nodeOwner(notion);
  await owner.post('connections', { service: 'linear', token: LINEAR_TOKEN, baseUrl: (await startLinear()).url });
  const { key } = await owner.post('agents', { name: 'reader', read: [await notion.page('Plan', 'Eat marmalade.')] });
  await vi.waitUntil(async () => (await owner.agent(key).ok('POST', 'postern/search', { query: 'a' })).index.complete);
  const sqlite = owner.store.db.$client;
  keepCopy(sqlite);
  const home = dirname(sqlite.name);
  const holding = (text) => readdirSync(home).filter((name) => readFileSync(join(home, name)).includes(text));
  const copy = holding('marmalade').find((name) => name.includes('backup'));
  writeFileSync(`${sqlite.name}.backup-0001`, 'Damaged marmalade. '.repeat(100));
  const [ofNotion, ofLinear] = storedConnections(owner.hub).map(({ sealed }) => sealed);

  await owner.post('connections/disconnect', { service: 'linear' });
  expect([holding(ofLinear), holding(ofNotion).includes(copy)]).toEqual([[], true]);
  await owner.post('connections/disconnect', { service: 'notion' });
  expect([holding(ofNotion), holding('marmalade')]).toEqual([[], []]);
  expect(inspect(join(home, copy), (one) => one.prepare('select name from agents').pluck().all())).toEqual(['reader']);
});
