import { expect, test } from 'vitest';
import { linearScene } from '../../testing/linear.ts';

const WRITES = {
  create: ['issue.create', '-t', 'New', '--team', 'ENG'],
  state: ['issue.update', 'ENG-1', '-s', 'Done'],
  title: ['issue.update', 'ENG-2', '-t', 'Renamed'],
  comment: ['issue.comment', 'ENG-1', '-b', 'Hi'],
  elsewhere: ['issue.update', 'OPS-1', '-s', 'Done'],
  move: ['issue.update', 'ENG-3', '--team', 'OPS'],
};

async function scene() {
  const linear = await linearScene();
  const { kit, standIn, team, ok } = linear;
  for (const { id } of [team, team, standIn.addTeam('OPS', 'Operations')])
    standIn.createIssue({ teamId: id, title: 'Old' });
  const stateAfter = async (...write) => {
    const { postern } = JSON.parse(await ok(...write, '--json'));
    return (await kit.outcome([postern.change]))[0].state;
  };
  return { ...linear, stateAfter, addRule: (rule) => kit.server.owner.addRule({ perHour: 100, ...rule }) };
}

test.each([
  [{ agent: 'bot' }, []],
  [{ service: 'linear' }, ['create', 'state', 'title', 'comment', 'elsewhere']],
  [{ service: 'linear', within: 'eng', kinds: ['create', 'properties', 'move'] }, ['create', 'state', 'title']],
  [{ service: 'linear', properties: ['state'] }, ['state', 'elsewhere']],
  [{ service: 'linear', kinds: ['move', 'comment'] }, ['comment', 'move']],
  [{ service: 'linear', perHour: 1 }, ['create']],
])('the rule %j approves %j', async (rule, expected) => {
  const { addRule, stateAfter, writes } = await scene();
  await addRule(rule);
  const applied = [];
  for (const [name, write] of Object.entries(WRITES))
    if ((await stateAfter(...write)) === 'applied') applied.push(name);
  expect(applied).toEqual(expected);
  expect(writes()).toHaveLength(expected.length);
});

test('a rule for Linear approves nothing in Notion, nothing of another agent, and nothing past a pending write', async () => {
  const { kit, agent, addRule, stateAfter, writes } = await scene();
  const page = await kit.notion.page('Plan');
  const other = await agent({ services: { linear: 'propose' } }, 'other');
  const writer = await kit.agent({ propose: [page] });
  await addRule({ service: 'linear', agent: writer.name });
  await addRule({ service: 'linear', agent: 'bot', properties: ['State'] });
  await writer.ok('PATCH', `pages/${page}`, { icon: { emoji: '🙂' } });
  await other('issue.update', ['ENG-2', '-s', 'Done']);
  await stateAfter('issue.update', 'ENG-1', '-s', 'Todo', '-t', 'Renamed');
  await stateAfter(...WRITES.state);
  expect(kit.changes().map(({ state }) => state)).toEqual(Array(4).fill('pending'));
  expect(writes()).toEqual([]);
});

test("another agent's pending write does not hold up a rule", async () => {
  const { agent, addRule, stateAfter } = await scene();
  const other = await agent({ services: { linear: 'propose' } }, 'other');
  await addRule({ service: 'linear', agent: 'bot' });
  await other('issue.update', ['ENG-1', '-t', 'Theirs']);
  expect(await stateAfter(...WRITES.state)).toBe('applied');
});

test('a rule that could never match is refused', async () => {
  const { kit, addRule } = await scene();
  for (const [rule, words] of [
    [{ within: 'NOPE' }, 'no team "NOPE"'],
    [{ properties: ['Status'] }, 'Title, Team, State'],
    [{ kinds: ['schema'] }, 'create, properties'],
    [{ service: 'jira' }, 'jira'],
  ])
    await expect(addRule({ service: 'linear', ...rule })).rejects.toThrow(words);
  expect(kit.server.owner.hub.rules.list()).toEqual([]);
});
