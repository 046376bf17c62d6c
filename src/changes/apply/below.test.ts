import { describe, expect, test } from 'vitest';
import { paragraph, text } from '../../testing/kit.ts';
import { startRig } from '../../testing/rig.ts';

async function scene() {
  const rig = startRig();
  const { notion, owner } = rig;
  const top = await notion.page('Top');
  const page = await notion.page('Plan', 'One', top);
  const deep = await notion.page('Deep', 'Two', await notion.page('Inner', '', page));
  const { database, source } = await notion.table('Tasks', { Points: { number: {} }, Files: { files: {} } }, page);
  const row = await notion.row(source, { Name: 'Row', Points: 1 });
  const agent = await rig.agent({ propose: [top] });
  const atRest = async (id) => (await owner.wait({ ids: [id], seconds: 20 })).changes[0].state;
  return {
    ...{ rig, notion, owner, top, page, deep, database, source, row, agent, atRest },
    rename: (id, title = 'Theirs') => notion.edit('PATCH', `pages/${id}`, { properties: { title: text(title) } }),
    stage: async (...request) => (await agent.ok(...request)).postern.change,
    states: async () => (await rig.approve()).map(({ state }) => state),
  };
}

describe('a trashing', () => {
  test.each([
    ['page', 'deep'],
    ['page', 'row'],
    ['database', 'row'],
  ])('of a %s stops at a later edit of its %s, and is forced past that edit only', async (kind, edited) => {
    const given = await scene();
    const { rig, notion, owner, rename, stage, states, atRest } = given;
    const id = await stage('PATCH', `${kind}s/${given[kind]}`, { in_trash: true });
    rig.skip(60_000);
    await rename(given[edited]);
    expect(await states()).toEqual(['conflict']);
    expect(owner.show(id).clashes).toMatchObject([{ theirs: 'edited since: "Theirs"' }]);
    rig.skip(60_000);
    await rename(given[edited], 'Again');
    owner.approve({ ids: [id], force: true });
    expect([await atRest(id), notion.writes()]).toEqual(['conflict', []]);
    owner.approve({ ids: [id], force: true });
    expect(await atRest(id)).toBe('applied');
  });

  test.each([
    [false, 'conflict'],
    [true, 'applied'],
  ])('is judged by when the agent read a row (read again: %s)', async (readsAgain, state) => {
    const { rig, page, row, agent, rename, stage, states } = await scene();
    await agent.ok('GET', `pages/${row}`);
    rig.skip(60_000);
    await rename(row);
    rig.skip(60_000);
    if (readsAgain) await agent.ok('GET', `pages/${row}`);
    await stage('PATCH', `pages/${page}`, { in_trash: true });
    expect(await states()).toEqual([state]);
  });

  test('stops at an edit that the agent read only after it had staged the trashing', async () => {
    const { rig, notion, page, row, agent, rename, stage, states } = await scene();
    await stage('PATCH', `pages/${page}`, { in_trash: true });
    rig.skip(60_000);
    await rename(row);
    await agent.ok('GET', `pages/${row}`);
    expect([await states(), notion.writes()]).toEqual([['conflict'], []]);
  });

  test.each(['session', 'helper'])('is judged by what its %s read, even once that key has ended', async (kind) => {
    const { rig, notion, owner, page, row, agent, rename, states } = await scene();
    const { agents, served } = owner.hub;
    const lease = agents.lease(agent.name, undefined);
    const own = kind === 'session' ? lease : await rig.withKey(lease.key).ok('POST', 'postern/keys', {});
    await rig.withKey(own.key).ok('GET', `pages/${row}`);
    rig.skip(60_000);
    agents.renewLease(agent.name, lease.id);
    await rename(row);
    const { change } = (await rig.withKey(own.key).ok('PATCH', `pages/${page}`, { in_trash: true })).postern;
    agents.endLease(agent.name, lease.id);
    agents.keys.pruneRecords();
    rig.skip(60_000);
    await rig.withKey(agents.lease(agent.name, undefined).key).ok('GET', `pages/${row}`);
    expect([await states(), notion.writes()]).toEqual([['conflict'], []]);

    const live = agents.lease(agent.name, undefined);
    await rig.withKey(live.key).ok('GET', `pages/${row}`);
    owner.reject({ ids: [change] });
    agents.keys.pruneRecords();
    const records = [own.id, live.id, '*'].map((id) => served.of(`${agent.name} ${id}`, row) !== undefined);
    expect(records).toEqual([false, true, true]);
  });

  test('passes what the agent has read and nobody has edited', async () => {
    const { rig, page, deep, database, source, row, agent, stage, states } = await scene();
    for (const path of [`pages/${deep}`, `databases/${database}`, `data_sources/${source}`, `pages/${row}`])
      await agent.ok('GET', path);
    await stage('PATCH', `pages/${page}`, { in_trash: true });
    rig.skip(120_000);
    expect(await states()).toEqual(['applied']);
  });

  test('of a page with many subpages does not queue all their reads before other changes', async () => {
    const { notion, top, page, stage, states } = await scene();
    for (let count = 0; count < 30; count += 1) await notion.page('Note', 'Text', page);
    const other = await notion.page('Other', '', top);
    await stage('PATCH', `pages/${page}`, { in_trash: true });
    await stage('PATCH', `pages/${other}`, { icon: { emoji: '🙂' } });
    let [open, most] = [0, 0];
    notion.standIn.fault = async (_request, proceed) => {
      open += 1;
      most = Math.max(most, open);
      await new Promise((resolve) => setTimeout(resolve));
      open -= 1;
      return proceed();
    };
    expect(await states()).toEqual(['applied', 'applied']);
    expect(most).toBeLessThan(5);
  });

  test("passes the agent's own edits inside", async () => {
    const { rig, page, deep, row, stage, states } = await scene();
    for (const id of [deep, row]) await stage('PATCH', `pages/${id}`, { properties: { title: text('Ours') } });
    await stage('PATCH', `pages/${page}`, { in_trash: true });
    rig.skip(120_000);
    expect(await states()).toEqual(['applied', 'applied', 'applied']);
  });
});

async function upload(call, content) {
  const { id } = await call('POST', 'file_uploads', { filename: 'report.txt' });
  const form = new FormData();
  form.set('file', new File([content], 'report.txt', { type: 'text/plain' }));
  await call('POST', `file_uploads/${id}/send`, form);
  return { type: 'file_upload', file_upload: { id } };
}

test.each(['before', 'after'])('a file replaced by one of the same name %s the staging is a conflict', async (when) => {
  const { rig, notion, row, agent, stage, states } = await scene();
  const attach = async (content) => {
    const files = [{ name: 'report.txt', ...(await upload(rig.direct().ok, content)) }];
    await notion.edit('PATCH', `pages/${row}`, { properties: { Files: { files } } });
  };
  await attach('Draft');
  await agent.ok('GET', `pages/${row}`);
  if (when === 'before') await attach('Final');
  rig.skip(31_000);
  await stage('PATCH', `pages/${row}`, { properties: { Files: { files: [] } } });
  if (when === 'after') await attach('Final');
  const writes = notion.writes().length;
  expect([await states(), notion.writes().length]).toEqual([['conflict'], writes]);
});

test("an agent's upload replaces a file of the same name", async () => {
  const { notion, row, agent, stage, states } = await scene();
  for (const content of ['Draft', 'Final']) {
    const files = [{ name: 'report.txt', ...(await upload(agent.ok, content)) }];
    await stage('PATCH', `pages/${row}`, { properties: { Files: { files } } });
    expect(await states()).toEqual(['applied']);
  }
  expect(notion.writes().filter(({ method }) => method === 'PATCH')).toHaveLength(2);
});

test.each([
  ['text', (id) => ['PATCH', `blocks/${id}/children`, { children: [paragraph('Later')] }]],
  ['a subpage', (id) => ['POST', 'pages', { parent: { page_id: id }, properties: { title: text('Later') } }]],
])('undoing a new page stops at %s that a later change put in it, until that is undone', async (_name, later) => {
  const { owner, top, agent, stage, states, atRest } = await scene();
  const children = [
    paragraph('First'),
    { toggle: { rich_text: text('Files'), children: [{ file: await upload(agent.ok, 'Ours') }] } },
  ];
  const { id, postern } = await agent.ok('POST', 'pages', { parent: { page_id: top }, children });
  const second = await stage(...later(id));
  await states();
  const undo = async (change) => atRest((await owner.undo(change, {})).id);
  expect(await undo(postern.change)).toBe('conflict');
  expect([await undo(second), await undo(postern.change)]).toEqual(['applied', 'applied']);
});
