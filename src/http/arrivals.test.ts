import { expect, test, vi } from 'vitest';
import { onWorker } from '../testing/kit.ts';
import { startRig } from '../testing/rig.ts';
import { times } from '../testing/small-heap.ts';

test.skipIf(onWorker)('once 1,000 requests are under way, only an agent with fewer than 10 gets more', async () => {
  const rig = startRig();
  const page = await rig.notion.page('Root');
  const until = vi.spyOn(rig.services.ledger, 'until');
  const waits = [];
  const waiting = async (count) => {
    const agent = await rig.agent({ propose: [page] });
    await agent.ok('PATCH', `pages/${page}`, { icon: { emoji: '🚪' } });
    waits.push(...times(count, () => agent.call('GET', 'postern/changes?wait=300')));
    await expect.poll(() => until.mock.calls.length, { timeout: 30_000 }).toBe(waits.length);
    return agent;
  };
  const greedy = await waiting(299);
  for (const count of [300, 300, 100]) await waiting(count);
  await greedy.ok('GET', 'users/me');
  const [modest, atItsShare] = [await waiting(9), await waiting(10)];
  await modest.ok('GET', 'users/me');
  for (const agent of [greedy, atItsShare])
    expect(await agent.call('GET', 'users/me')).toMatchObject({ status: 429, body: { code: 'rate_limited' } });
  expect(JSON.stringify(rig.owner.audit({ agent: greedy.name }))).toContain('1000 requests');

  rig.owner.reject({ ids: rig.pending() });
  await Promise.all(waits);
  await Promise.all(times(20, () => greedy.ok('GET', 'users/me')));
});
