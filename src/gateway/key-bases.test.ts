import { describe, expect, test } from 'vitest';
import { text } from '../testing/kit.ts';
import { linearScene, relayClient } from '../testing/linear.ts';
import { startRig } from '../testing/rig.ts';

async function scene() {
  const rig = startRig();
  const top = await rig.notion.page('Top');
  const page = await rig.notion.page('Plan', 'One\n\nTwo', top);
  const { source } = await rig.notion.table('Tasks', { Points: { number: {} } }, top);
  const row = await rig.notion.row(source, { Name: 'Row', Points: 1 });
  const parent = await rig.agent({ propose: [top] });
  const mint = async (bound = {}) => rig.withKey((await parent.ok('POST', 'postern/keys', bound)).key);
  const leases = [];
  const lease = () => {
    const { id, key } = rig.owner.hub.agents.lease(parent.name, undefined);
    leases.push(id);
    return rig.withKey(key);
  };
  const points = (number) => ['PATCH', `pages/${row}`, { properties: { Points: { number } } }];
  return {
    ...{ rig, top, page, row, parent, mint, lease, points },
    /** Lets the cache run out, but no lease. */
    expire: () => {
      rig.skip(31_000);
      for (const id of leases) rig.owner.hub.agents.renewLease(parent.name, id);
    },
    read: (key) => key.ok('GET', `pages/${row}`),
    states: async () => (await rig.approve()).map(({ state }) => state),
    now: async () => (await rig.notion.edit('GET', `pages/${row}`)).properties.Points.number,
  };
}

describe.each([
  ['a parent and its helper', async ({ parent, mint }) => [parent, await mint()]],
  ['a helper and its parent', async ({ parent, mint }) => [await mint(), parent]],
  ['two helpers', async ({ mint }) => [await mint(), await mint()]],
  ['two sessions', async ({ lease }) => [lease(), lease()]],
])('with %s', (_name, keysOf) => {
  test.each(['read', 'proposed', 'landed'])(
    "a person's edit that the second has %s over is news to the first",
    async (how) => {
      const given = await scene();
      const { rig, expire, read, points, states, now } = given;
      const [first, second] = await keysOf(given);
      await read(first);
      await rig.notion.edit(...points(2));
      expire();
      await read(second);
      if (how !== 'read') await second.ok(...points(3));
      if (how === 'landed') await states();
      await first.ok(...points(4));
      expect((await states()).at(-1)).toBe('conflict');
      expect(await now()).toBe(how === 'read' ? 2 : 3);
    },
  );

  test.each(['proposed', 'landed'])('what the second has %s is no conflict for the first', async (how) => {
    const given = await scene();
    const { read, points, states, now } = given;
    const [first, second] = await keysOf(given);
    await read(first);
    await second.ok(...points(3));
    if (how === 'landed') await states();
    await first.ok(...points(4));
    await states();
    expect(await now()).toBe(4);
  });

  test('what only the second has read is the base of the first', async () => {
    const given = await scene();
    const { rig, expire, read, points, states } = given;
    const [first, second] = await keysOf(given);
    await read(second);
    await rig.notion.edit(...points(2));
    expire();
    await first.ok(...points(4));
    expect(await states()).toEqual(['conflict']);
  });

  test('an answer that is given again is a base for each', async () => {
    const given = await scene();
    const { rig, expire, read, points, states } = given;
    const [first, second] = await keysOf(given);
    for (const key of [second, second, second, first]) await read(key);
    await rig.notion.edit(...points(2));
    expire();
    await read(second);
    await first.ok(...points(4));
    expect(await states()).toEqual(['conflict']);
  });
});

test("a parent's rewrite does not take back a person's text that its helper went on from", async () => {
  const { rig, expire, page, parent, mint, states } = await scene();
  const path = `pages/${page}/markdown`;
  const edit = (old_str, new_str) => [
    'PATCH',
    path,
    { type: 'update_content', update_content: { content_updates: [{ old_str, new_str }] } },
  ];
  const helper = await mint();
  await parent.markdown(page);
  await rig.notion.edit(...edit('Two', 'Two, says Ada'));
  expire();
  await helper.markdown(page);
  await helper.ok(...edit('Ada', 'Ada!'));
  await states();
  await parent.ok('PATCH', path, { type: 'replace_content', replace_content: { new_str: 'One\n\nTwo again' } });
  expect(await states()).toEqual(['conflict']);
});

test("a session's reads outlive it, and its own record does not", async () => {
  const { rig, expire, row, parent, lease, read, points, states } = await scene();
  const { agents, served } = rig.owner.hub;
  const { id, key } = agents.lease(parent.name, undefined);
  await read(rig.withKey(key));
  expect(served.of(`${parent.name} ${id}`, row)).toBeDefined();
  agents.endLease(parent.name, id);
  expect(served.of(`${parent.name} ${id}`, row)).toBeFalsy();
  await rig.notion.edit(...points(2));
  expire();
  await lease().ok(...points(4));
  expect(await states()).toEqual(['conflict']);
});

test('each helper has Idempotency-Keys of its own, and sessions share theirs', async () => {
  const { rig, page, parent, mint, lease } = await scene();
  const write = ['POST', 'comments', { parent: { page_id: page }, rich_text: text('Hi') }, { 'idempotency-key': '1' }];
  const [one, other] = [await mint(), await mint()];
  const ids = [];
  for (const key of [one, parent, other, one, lease(), other]) ids.push((await key.ok(...write)).postern.change);
  expect(ids).toEqual([...rig.pending(), ...rig.pending()]);
});

test("a narrowed session learns nothing from the Idempotency-Key of its agent's change", async () => {
  const { rig, page, parent, points } = await scene();
  const write = [...points(2), { 'idempotency-key': '1' }];
  const { change } = (await parent.ok(...write)).postern;
  const { key } = rig.owner.hub.agents.lease(parent.name, 'laptop', undefined, [{ propose: [page] }]);
  const { status, body } = await rig.withKey(key).call(...write);
  expect([status, rig.pending()]).toEqual([400, [change]]);
  expect(JSON.stringify(body)).not.toContain(change);
});

test("a helper's change fails once its page has left the helper's bound, even after the key has ended", async () => {
  const { rig, top, page, mint, states } = await scene();
  const inner = await rig.notion.page('Inner', '', page);
  const helper = await mint({ propose: [page], seconds: 10 });
  await helper.ok('PATCH', `pages/${inner}`, { properties: { title: text('Renamed') } });
  await rig.notion.edit('POST', `pages/${inner}/move`, { parent: { page_id: top } });
  rig.skip(61_000);
  expect(await states()).toEqual(['failed']);
  expect(rig.notion.writes()).toEqual([]);
});

test.each([
  [true, 'conflict'],
  [false, 'applied'],
])("in Linear, a parent's write follows its helper's (a person edited: %s)", async (isEdited, state) => {
  const { kit, standIn, issue, ok, call } = await linearScene();
  const minted = await fetch(`${kit.server.url}/v1/postern/keys`, {
    method: 'POST',
    headers: { authorization: `Bearer ${call.key}` },
    body: '{}',
  });
  const helper = relayClient(() => kit.server.url, (await minted.json()).key, 'linear');
  await ok('issue.view', 'ENG-1');
  if (isEdited) standIn.updateIssue(issue.id, { title: 'Theirs' });
  await helper('issue.view', ['ENG-1']);
  await helper('issue.update', ['ENG-1', '-t', 'Helper']);
  await ok('issue.update', 'ENG-1', '-t', 'Parent');
  expect(await kit.approve()).toMatchObject([{ state: 'applied' }, { state }]);
});
