import { expect, test, vi } from 'vitest';
import { systemClock } from '../hosts/node/clock.ts';
import { sleep } from '../runtime.ts';
import { startKit } from '../testing/kit.ts';
import { VirtualClock } from '../testing/virtual.ts';
import { Pacer } from './pacer.ts';

test("an agent that has used up its turn waits for the next, and another's call does not", async () => {
  const pacer = new Pacer(systemClock);
  expect(pacer.start('busy', 32)).toBeUndefined();
  const later = pacer.start('busy', 1);
  expect([later, pacer.start('other', 1)]).toEqual([expect.any(Promise), undefined]);
  await later;
});

test('heavy calls run one at a time, and agents take turns', async () => {
  const pacer = new Pacer(systemClock);
  const log = [];
  const call = async (agent) => {
    const turn = pacer.heavyTurn(agent);
    await turn.begin();
    await turn.begin();
    log.push(agent);
    await sleep(systemClock, 0);
    log.push('.');
    turn.end();
  };
  await Promise.all([...'aaab'].map(call));
  expect(log.join('')).toBe('a.b.a.a.');
});

test('a heavy call that is stuck lets the next go ahead', async () => {
  const pacer = new Pacer({ now: Date.now, after: (ms, action) => systemClock.after(ms / 1000, action) });
  await pacer.heavyTurn('stuck').begin();
  await expect(pacer.heavyTurn('other').begin()).resolves.toBeUndefined();
});

test('a heavy call that is slow keeps its turn for as long as it pauses', async () => {
  const clock = new VirtualClock();
  const pacer = new Pacer(clock);
  const log = [];
  const call = async (agent) => {
    const turn = pacer.heavyTurn(agent);
    await turn.begin();
    for (let stage = 0; stage < 3; stage += 1) {
      await sleep(clock, 6000);
      log.push(agent);
      await turn.pause();
    }
    turn.end();
  };
  await clock.run(Promise.all([...'ab'].map(call)));
  expect(log.join('')).toBe('aaabbb');
});

test("another agent's reads are answered between the stages of one large write", async () => {
  const kit = await startKit();
  const page = await kit.notion.page('Root');
  const [writer, reader] = [await kit.agent({ propose: [page] }), await kit.agent({ read: [page] })];
  for (const agent of [writer, reader]) await agent.ok('GET', `pages/${page}`);
  // As on Cloudflare, the clock stands still during work.
  vi.spyOn(kit.server.owner.hub.clock, 'now').mockReturnValue(Date.now());
  const write = writer.ok('POST', 'pages', { parent: { page_id: page }, markdown: 'a\n'.repeat(1000) });
  let reads = 0;
  for (; kit.changes().length === 0 && reads < 100; reads += 1) await reader.ok('GET', `pages/${page}`);
  expect(reads).toBeGreaterThan(5);
  expect((await writer.markdown((await write).id)).match(/a/g)).toHaveLength(1000);
});
