import { expect, test } from 'vitest';
import { startSearchRig } from '../testing/search-rig.ts';

test('a long page is found by its last word, and one that is too long is named to those who see it', async () => {
  const rig = startSearchRig();
  const lines = (count) => `${'supercalifragilistic '.repeat(1000)}\n\n`.repeat(count);
  const long = await rig.notion.page('Long', `${lines(20)}walrus`);
  const longer = await rig.notion.page('Longer', `${lines(50)}walrus`);
  const [all, one] = [await rig.agent(), await rig.agent({ read: [long] })];
  await all.indexed();
  const { hits, index } = await all.search('walrus');
  expect([hits.map(({ id }) => id), index.partial]).toEqual([[long], [longer]]);
  expect((await one.search('walrus')).index.partial).toBeUndefined();
});

test('every word of a query counts, and too many are refused', async () => {
  const rig = startSearchRig();
  await rig.notion.page('Notes', 'walrus');
  const agent = await rig.agent();
  await agent.indexed();
  const query = (count) => `${Array.from({ length: count }, (_, word) => `w${word}`).join(' ')} walrus`;
  expect(await agent.titles(query(31))).toEqual(['Notes']);
  await expect(agent.search(query(32))).rejects.toThrow('33 different words');
});
