import { expect, test } from 'vitest';
import { MINUTE, startSearchRig } from '../testing/search-rig.ts';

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

const wordList = (count) => Array.from({ length: count }, (_, word) => `word${word}`);

test('every word of the longest query counts, wherever it stands', async () => {
  const rig = startSearchRig();
  const root = await rig.notion.page('Root');
  await rig.notion.page('Notes', 'yak', root);
  await rig.notion.page('Long', 'hippopotamus', root);
  const words = `hippopotamus ${wordList(120).join(' ')}`;
  for (const agent of [await rig.agent(), await rig.agent({ read: [root] })]) {
    await agent.indexed();
    for (const query of [`yak ${words}`, `${words} yak`])
      expect((await agent.titles(query)).sort()).toEqual(['Long', 'Notes']);
  }
});

test('a long query checks a bounded number of pages, and owes nothing to one that has left the grant', async () => {
  const rig = startSearchRig();
  const { notion } = rig;
  const [root, away] = [await notion.page('Root'), await notion.page('Away')];
  const words = wordList(100);
  for (const word of words) await notion.page('Other', word, root);
  await notion.page('Gnu', 'gnu ox', root);
  await rig.wait(2 * MINUTE);
  await notion.page('Yak', 'yak ox', root);
  const leaving = [await notion.page('Left', 'yak', root), await notion.page('Left', 'gnu word99 word98', root)];
  const agent = await rig.agent({ read: [root] });
  await agent.indexed();
  rig.stallListings();
  for (const id of leaving) await notion.edit('POST', `pages/${id}/move`, { parent: { page_id: away } });
  const search = async () => (await agent.search(`${words.join(' ')} yak gnu ox`)).hits;
  const before = notion.standIn.log.length;
  const stale = await search();
  expect(notion.standIn.log.length - before).toBeLessThan(60);
  for (const id of leaving) await expect(agent.call('GET', `pages/${id}`)).rejects.toThrow();
  expect(stale).toEqual(await search());
  expect(stale.slice(0, 3).map(({ title }) => title)).toEqual(['Yak', 'Gnu', 'Other']);
});
