import { expect, test } from 'vitest';
import { linearScene } from '../../testing/linear.ts';
import { pages } from './paging.ts';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test('teams, comments and issues are listed to their end', async () => {
  const { standIn, team, issue, ok } = await linearScene();
  times(260, (index) => standIn.add('teams', { key: `T${index}`, name: 'Team' }));
  times(260, (index) => standIn.createComment({ issueId: issue.id, body: `Note ${index}` }));
  times(1010, () => standIn.createIssue({ teamId: team.id, title: 'Filler' }));
  expect((await ok('team.list')).split('\n')).toHaveLength(261);
  expect((await ok('issue.view', 'ENG-1')).match(/^Note/gm)).toHaveLength(260);
  expect((await ok('issue.query', '--limit', '0')).split('\n')).toHaveLength(1011);
  expect((await ok('issue.query', '--limit', '130')).split('\n')).toHaveLength(130);
});

test('a list that is too long for one command is refused, not cut', async () => {
  const endless = async () => ({ nodes: [1, 2], pageInfo: { hasNextPage: true, endCursor: 'on' } });
  await expect(pages(endless)).rejects.toThrow(/more than 120.*filter/);
});

test('an undo puts back every label of an issue that has more than Linear lists', async () => {
  const { kit, standIn, issue, ok } = await linearScene();
  const labelIds = times(55, (index) => standIn.add('issueLabels', { name: `L${index}` }).id).sort();
  standIn.updateIssue(issue.id, { labelIds });
  await ok('api', '{ issue(id: "ENG-1") { labels { nodes { name } } } }');
  const id = await ok('issue.update', 'ENG-1', '-l', 'L0');
  expect(await kit.approve()).toMatchObject([{ state: 'applied' }]);
  await kit.outcome([(await kit.server.owner.undo(id, {})).id]);
  expect(issue.labelIds).toEqual(labelIds);
});
