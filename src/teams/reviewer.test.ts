import { expect, test } from 'vitest';
import { ownerApp } from '../http/owner-app.ts';
import { paragraph, text } from '../testing/kit.ts';
import { connectTo, LINEAR_TOKEN, relayClient, startLinear } from '../testing/linear.ts';
import { startTeam } from '../testing/team.ts';

/** In every title and text that Grace cannot reach. */
const SECRET = 'Classified';
const mention = (id) => ({ paragraph: { rich_text: [{ mention: { page: { id } } }] } });
const idsOf = (changes) => changes.map(({ id }) => id);

/** Grace reaches Docs, which lies under a page that she does not, and holds one that she does not. */
async function scene() {
  const team = await startTeam();
  const { notion } = team;
  const top = await notion.page(`${SECRET} top`);
  const docs = await notion.page('Docs', '', top);
  const plan = await notion.page('Plan', 'First line', docs);
  const folder = await notion.page('Folder', '', docs);
  const hidden = await notion.page(`${SECRET} page`, `${SECRET} text`, await notion.page('Inner', '', folder));
  const sharing = { [docs]: true, [hidden]: false };
  const [agent, grace] = [await team.agent(), await team.reviewer('Grace', sharing)];
  const append = (id, block = paragraph('More')) =>
    agent.stage('PATCH', `blocks/${id}/children`, { children: [block] });
  /** Everything that she is shown of the changes that she is shown. */
  const allSeen = async () => {
    const lists = ['changes?all=true', 'decided', 'inbox', 'status', 'audit?limit=1000'];
    const seen = await Promise.all(lists.map(grace.get));
    for (const { id } of seen[0])
      for (const path of ['reviews', 'context', 'sizes']) seen.push(await grace.post(path, { ids: [id] }));
    return JSON.stringify(seen);
  };
  return { team, notion, agent, grace, top, docs, plan, folder, hidden, sharing, append, allSeen };
}

test('a reviewer decides under their own name', async () => {
  const { team, notion, grace, plan, append } = await scene();
  const [first, second] = [await append(plan), await append(plan, paragraph('Unwanted'))];
  await grace.post('reject', { ids: [second], reason: 'No' });
  await grace.post('approve', { ids: [first] });
  expect((await grace.post('wait', { ids: [first], seconds: 20 })).changes[0].state).toBe('applied');
  expect(await notion.markdown(plan)).toMatch(/First line\s+More/);
  await grace.post('wait', { ids: [(await grace.post(`changes/${first}/undo`)).id], seconds: 20 });
  expect(await notion.markdown(plan)).not.toContain('More');
  const log = await team.keeper().get('audit');
  const byGrace = log.filter(({ actor, change }) => change && actor === 'Grace <grace@example.com>');
  expect(byGrace.map(({ verdict }) => verdict)).toEqual(['rejected', 'approved', 'approved', 'undone']);
  expect(notion.writes().filter(({ token }) => notion.standIn.oauth.issued.includes(token))).toEqual([]);
});

test('a change that touches anything out of reach is absent from every route', async () => {
  const { team, notion, agent, grace, top, docs, plan, folder, hidden, append, allSeen } = await scene();
  const clients = await notion.table(`${SECRET} clients`, {}, top);
  const client = await notion.row(clients.source, { Name: `${SECRET} client` });
  const relation = { data_source_id: clients.source, single_property: {} };
  const tasks = await notion.table('Tasks', { Client: { relation }, Size: { number: {} } }, docs);
  const [task, other] = [
    await notion.row(tasks.source, { Name: 'Task' }),
    await notion.row(tasks.source, { Name: 'Other' }),
  ];
  const [leaving, arriving] = [
    await notion.page('Leaving', '', docs),
    await notion.page(`${SECRET} arriving`, '', top),
  ];
  const quoting = await notion.page('Quoting', '', docs);
  const [quote] = (await notion.edit('PATCH', `blocks/${quoting}/children`, { children: [mention(hidden)] })).results;
  const made = await agent.ok('POST', 'pages', { parent: { page_id: docs }, children: [mention(hidden)] });
  const shown = [await append(plan), await agent.stage('PATCH', `pages/${other}`, { properties: { Size: 2 } })];
  const unseen = {
    'a restricted page': await append(hidden),
    'a page above': await append(top),
    'a comment': await agent.stage('POST', 'comments', { parent: { page_id: hidden }, rich_text: text('Hello') }),
    'a new mention': made.postern.change,
    'what builds on one': await append(made.id),
    'a deleted mention': await agent.stage('DELETE', `blocks/${quote.id}`),
    'a link': await append(docs, { link_to_page: { type: 'page_id', page_id: hidden } }),
    'a relation': await agent.stage('PATCH', `pages/${task}`, { properties: { Client: [client] } }),
    'a new row': await agent.stage('POST', 'pages', { parent: { data_source_id: clients.source }, properties: {} }),
    'a move out': await agent.stage('POST', `pages/${leaving}/move`, { parent: { page_id: top } }),
    'a move in': await agent.stage('POST', `pages/${arriving}/move`, { parent: { page_id: docs } }),
    'a page two levels inside the trashed': await agent.stage('PATCH', `pages/${folder}`, { in_trash: true }),
  };
  expect(idsOf(await grace.get('changes'))).toEqual(shown);
  expect((await grace.get('inbox')).groups.flatMap(({ ids }) => ids)).toEqual(shown);
  expect((await grace.get('status')).changes).toEqual({ pending: 2 });

  const answers = async (id) => {
    const ids = [shown[0], id];
    const replies = await Promise.all([
      grace.send('GET', `changes/${id}`),
      ...['reviews', 'context', 'sizes', 'approve', 'reject'].map((path) => grace.send('POST', path, { ids })),
      grace.send('POST', 'wait', { ids, seconds: 0 }),
      grace.send('POST', `changes/${id}/undo`),
      grace.send('POST', `changes/${id}/settle`, { saved: false }),
      grace.send('GET', `audit?change=${id}`),
    ]);
    return JSON.stringify(replies).replaceAll(id, 'ID');
  };
  const absent = await answers('zzzzzz');
  for (const [name, id] of Object.entries(unseen)) expect(await answers(id), name).toBe(absent);
  expect(new Set(team.server.owner.changes({}).map(({ state }) => state))).toEqual(new Set(['pending']));

  const before = await allSeen();
  await team.keeper().post('reject', { ids: Object.values(unseen) });
  const seen = await allSeen();
  expect(seen).toBe(before);
  for (const word of [SECRET, top, hidden, team.home, ...Object.values(unseen)]) expect(seen).not.toContain(word);
  // It is her reach that hides them: someone who reaches everything sees them all.
  const all = idsOf(await (await team.reviewer('Lin')).get('changes?all=true'));
  expect(all.sort()).toEqual([...shown, ...Object.values(unseen)].sort());
});

test('paths, the text around an edit and sizes leave out what is out of reach', async () => {
  const { team, notion, agent, grace, top, docs, plan, hidden, sharing, append, allSeen } = await scene();
  await notion.edit('PATCH', `blocks/${plan}/children`, { children: [mention(hidden)] });
  const [tasks, theirs] = [
    await notion.table('Tasks', { Size: { number: {} } }, docs),
    await notion.table(SECRET, {}, top),
  ];
  await notion.row(tasks.source, { Size: 1 });
  const [barred, lone] = [
    await notion.row(tasks.source, { Size: 2 }),
    await notion.row(theirs.source, { Name: 'Lone' }),
  ];
  await team.signIn(grace.who, { ...sharing, [barred]: false, [lone]: true });
  const edit = await append(plan);
  const drop = await agent.stage('PATCH', `data_sources/${tasks.source}`, { properties: { Size: null } });
  const move = await agent.stage('POST', `pages/${await notion.page('Note', '', docs)}/move`, {
    parent: { page_id: plan },
  });
  await agent.stage('PATCH', `pages/${lone}`, { properties: { Name: 'Renamed' } });

  expect((await grace.get('changes')).map(({ page }) => page.path)).toEqual([
    ['Docs'],
    ['Docs', 'Tasks'],
    ['Docs'],
    [],
  ]);
  expect((await grace.get(`changes/${move}`)).diff[0].move).toEqual({ from: ['Docs'], to: ['Docs', 'Plan'] });
  expect((await grace.post('sizes', { ids: [drop] }))[drop]).toEqual(['"Size" has a value in 1 of 1 row']);
  expect(JSON.stringify(await team.keeper().post('context', { ids: [edit] }))).toContain(SECRET);
  const seen = await allSeen();
  expect(seen).toContain('First line');
  for (const word of [SECRET, theirs.source, top.slice(0, 8)]) expect(seen).not.toContain(word);
});

test('a chain on a new page is shown, and cannot be rejected once hidden work builds on it', async () => {
  const { team, agent, grace, docs, hidden, append } = await scene();
  const made = await agent.ok('POST', 'pages', { parent: { page_id: docs }, properties: { title: 'New' } });
  const chain = [made.postern.change, await append(made.id)];
  const dependant = await append(hidden, mention(made.id));
  expect(idsOf(await grace.get('changes'))).toEqual(chain);
  const { status, body } = await grace.send('POST', 'reject', { ids: chain });
  expect([status, body.message.includes(dependant), team.stateOf(chain[0])]).toEqual([403, false, 'pending']);

  await grace.post('approve', { ids: [chain[1]], withNeeded: true });
  await grace.post('wait', { ids: chain, seconds: 20 });
  expect(idsOf(await grace.get('decided')).sort()).toEqual(chain.toSorted());
  expect((await grace.send('POST', `changes/${chain[0]}/undo`)).status).toBe(403);
  expect([...chain, dependant].map(team.stateOf)).toEqual(['applied', 'applied', 'pending']);
});

test("another service's changes and reads are hidden, even from someone who reaches all of Notion", async () => {
  const [team, linear] = [await startTeam(), await startLinear()];
  await connectTo(team, 'linear', linear.standIn.organization, { token: LINEAR_TOKEN, baseUrl: linear.url });
  const { key } = await team.agent('bot', { services: { linear: 'propose' } });
  const call = relayClient(() => team.url, key, 'linear');
  expect((await call('issue.view', ['ENG-1'])).exitCode).toBe(0);
  await call('issue.update', ['ENG-1', '--title', 'Renamed']);
  const [{ id }] = await team.keeper().get('changes');
  const lin = await team.reviewer('Lin');
  expect([await lin.get('changes'), (await lin.get('inbox')).groups, await lin.get('audit')]).toEqual([[], [], []]);
  expect([(await lin.send('POST', 'approve', { ids: [id] })).status, team.stateOf(id)]).toEqual([404, 'pending']);
});

test('a file opens only with a change that is seen', async () => {
  const { agent, grace, plan, hidden, append } = await scene();
  const fetched = [];
  for (const page of [plan, hidden, undefined]) {
    const { id } = await agent.ok('POST', 'file_uploads', { filename: 'note.txt' });
    const form = new FormData();
    form.set('file', new File(['Hello'], 'note.txt', { type: 'text/plain' }));
    await agent.ok('POST', `file_uploads/${id}/send`, form);
    if (page) await append(page, { file: { file_upload: { id } } });
    const { status, body } = await grace.send('GET', `uploads/${id}`);
    fetched.push(status === 200 ? body : status);
  }
  expect(fetched).toEqual(['Hello', 404, 404]);
});

test('activity holds reads of pages in reach, and can be followed past the rest', async () => {
  const { agent, grace, plan, hidden } = await scene();
  for (const id of [hidden, plan, hidden, hidden, plan]) await agent.ok('GET', `pages/${id}`);
  await agent.ok('POST', 'search', { query: SECRET });
  const lines = await grace.get('audit');
  expect(lines.map(({ verdict, title }) => `${verdict} ${title}`)).toEqual(['read Plan', 'read Plan']);
  expect(await grace.get(`audit?after=${lines[0].seq}&limit=1`)).toEqual([lines[1]]);
  expect([await grace.get('audit?agent=nobody'), await grace.get('changes?agent=nobody')]).toEqual([[], []]);
});

test('the inbox waits through a hidden change, and answers for a visible one', async () => {
  const { grace, plan, hidden, append } = await scene();
  const next = grace.get(`inbox?after=${(await grace.get('inbox')).version}`);
  await append(hidden);
  const shown = await append(plan);
  expect((await next).groups.map(({ ids }) => ids)).toEqual([[shown]]);
});

test('reach follows Notion within a minute, through a refresh, and ends with the authorisation', async () => {
  const { team, notion, grace, top, plan, docs, append } = await scene();
  const [moved, stays] = [await append(plan), await append(docs)];
  expect(idsOf(await grace.get('changes'))).toEqual([moved, stays]);
  await notion.edit('POST', `pages/${plan}/move`, { parent: { page_id: top } });
  notion.standIn.oauth.expire();
  team.skip(60_000);
  expect((await grace.send('POST', 'approve', { ids: [moved] })).status).toBe(404);
  await team.restart();
  expect(idsOf(await grace.get('changes'))).toEqual([stays]);
  notion.standIn.oauth.revokeAll();
  team.skip(60_000);
  expect((await grace.send('POST', 'approve', { ids: [stays] })).status).toBe(401);
  expect([moved, stays].map(team.stateOf)).toEqual(['pending', 'pending']);
});

test('a decision asks Notion afresh, about the page and about what is inside it', async () => {
  const { team, notion, agent, grace, top, docs, plan, hidden, append } = await scene();
  const empty = await notion.page('Empty', '', docs);
  const ids = [await append(plan), await agent.stage('PATCH', `pages/${empty}`, { in_trash: true })];
  expect(idsOf(await grace.get('changes'))).toEqual(ids);
  await notion.edit('POST', `pages/${plan}/move`, { parent: { page_id: top } });
  await notion.edit('POST', `pages/${hidden}/move`, { parent: { page_id: empty } });
  for (const id of ids)
    for (const verb of ['reject', 'approve'])
      expect((await grace.send('POST', verb, { ids: [id] })).status, verb).toBeGreaterThanOrEqual(403);
  expect([ids.map(team.stateOf), notion.writes()]).toEqual([['pending', 'pending'], []]);
});

test('an undo, even a forced one, cannot trash a new page that now holds something out of reach', async () => {
  const { team, notion, agent, grace, docs, hidden } = await scene();
  const made = await agent.ok('POST', 'pages', { parent: { page_id: docs }, properties: { title: 'New' } });
  const ids = [made.postern.change];
  await grace.post('approve', { ids });
  const [{ page }] = (await grace.post('wait', { ids, seconds: 20 })).changes;
  await notion.edit('POST', `pages/${hidden}/move`, { parent: { page_id: page.id } });
  const undo = async () => (await grace.send('POST', `changes/${ids[0]}/undo`, { force: true })).status;
  expect([await undo(), await team.keeper().get('changes')]).toEqual([403, []]);
  await notion.edit('POST', `pages/${hidden}/move`, { parent: { page_id: docs } });
  expect(await undo()).toBe(200);
});

test('neither a conflict nor the log shows her a title that the title of a row mentions', async () => {
  const { team, notion, agent, plan, hidden, allSeen } = await scene();
  const row = await notion.row((await notion.table('Tasks', {}, plan)).source, { Name: 'Row' });
  const id = await agent.stage('PATCH', `pages/${plan}`, { in_trash: true });
  team.skip(120_000);
  await notion.edit('PATCH', `pages/${row}`, { properties: { title: mention(hidden).paragraph.rich_text } });
  await agent.ok('GET', `pages/${row}`);
  await team.keeper().post('approve', { ids: [id] });
  await team.keeper().post('wait', { ids: [id], seconds: 20 });
  expect((await team.keeper().get(`changes/${id}`)).clashes[0].theirs).toContain(SECRET);
  const seen = await allSeen();
  expect(seen).toMatch(/edited since: [^}]*Untitled/);
  expect(seen).not.toContain(SECRET);
});

/** Each stages a change near a title that mentions the hidden page. */
const NEAR_A_TITLE = {
  'an ancestor': async ({ spell, docs, plan, append }) => {
    await spell(docs);
    return append(plan);
  },
  'the page itself': async ({ spell, plan, append }) => append(await spell(plan)),
  'the page itself, and a change that needs another': async ({ spell, agent, plan, append }) => {
    const { results } = await agent.ok('PATCH', `blocks/${await spell(plan)}/children`, { children: [paragraph('A')] });
    return append(results[0].id);
  },
  'where a page moves to': async ({ spell, notion, agent, docs, plan }) =>
    agent.stage('POST', `pages/${await notion.page('Note', '', docs)}/move`, {
      parent: { page_id: await spell(plan) },
    }),
  'a subpage before an edit': async ({ spell, notion, plan, appendAfter }) =>
    appendAfter(await spell(await notion.page('', '', plan))),
  'a subpage that a rewrite deletes, at second hand': async ({ spell, notion, agent, docs, plan }) => {
    const title = mention(await spell(docs)).paragraph.rich_text;
    await notion.edit('POST', 'pages', { parent: { page_id: plan }, properties: { title } });
    const replace_content = { new_str: 'Gone', allow_deleting_content: true };
    return agent.stage('PATCH', `pages/${plan}/markdown`, { type: 'replace_content', replace_content });
  },
  'a trashed database, at second hand': async ({ spell, notion, agent, plan, docs }) => {
    const { database } = await notion.table('Tasks', {}, docs);
    await notion.edit('PATCH', `databases/${database}`, { title: mention(await spell(plan)).paragraph.rich_text });
    return agent.stage('PATCH', `databases/${database}`, { in_trash: true });
  },
  'a block before an edit': async ({ runs, add, appendAfter }) =>
    appendAfter(await add({ paragraph: { rich_text: runs } })),
  'a to-do that is ticked': async ({ runs, agent, add }) =>
    agent.stage('PATCH', `blocks/${await add({ to_do: { rich_text: runs } })}`, { to_do: { checked: true } }),
  'a related row': async ({ spell, notion, agent, docs }) => {
    const clients = await notion.table('Clients', {}, docs);
    const relation = { data_source_id: clients.source, dual_property: {} };
    const task = await notion.row((await notion.table('Tasks', { Client: { relation } }, docs)).source, {});
    const client = await spell(await notion.row(clients.source, {}));
    return agent.stage('PATCH', `pages/${task}`, { properties: { Client: [client] } });
  },
  'a page that is mentioned': async ({ spell, plan, docs, append }) => append(docs, mention(await spell(plan))),
  'a page whose mention is deleted': async ({ spell, notion, agent, docs, add }) =>
    agent.stage('DELETE', `blocks/${await add(mention(await spell(await notion.page('', '', docs))))}`),
  'a page that the title of a new one mentions': async ({ spell, agent, docs, plan }) => {
    const title = [...text('About '), ...mention(await spell(plan)).paragraph.rich_text];
    return agent.stage('POST', 'pages', { parent: { page_id: docs }, properties: { title } });
  },
};

test.each(Object.keys(NEAR_A_TITLE))('a hidden title is not spelled out in %s', async (name) => {
  const given = await scene();
  const { team, notion, agent, grace, plan, hidden, allSeen } = given;
  const runs = [...text('About '), ...mention(hidden).paragraph.rich_text];
  const id = await NEAR_A_TITLE[name]({
    ...given,
    runs,
    spell: async (page) => (await notion.edit('PATCH', `pages/${page}`, { properties: { title: runs } })).id,
    add: async (block) => (await notion.edit('PATCH', `blocks/${plan}/children`, { children: [block] })).results[0].id,
    appendAfter: (id) =>
      agent.stage('PATCH', `blocks/${plan}/children`, {
        children: [paragraph('More')],
        position: { type: 'after_block', after_block: { id } },
      }),
  });
  const ids = [id];
  expect(JSON.stringify(await team.keeper().post('reviews', { ids }))).toContain(SECRET);
  const pending = await allSeen();
  const replies = [
    await grace.send('POST', 'approve', { ids }),
    await grace.send('POST', 'approve', { ids, withNeeded: true }),
    await grace.post('wait', { ids, seconds: 20 }),
    await grace.send('POST', `changes/${id}/undo`),
  ];
  expect(pending).toContain('About ');
  expect([pending, JSON.stringify(replies), await allSeen()].join().match(`.{0,80}${SECRET}`)?.[0]).toBeUndefined();
});

test('a page that an agent made, once out of reach, is hidden with all that is done to it', async () => {
  const { team, agent, grace, docs, sharing, append } = await scene();
  const made = await agent.ok('POST', 'pages', { parent: { page_id: docs }, properties: { title: 'New' } });
  const ids = [made.postern.change];
  await grace.post('approve', { ids });
  const [{ page }] = (await grace.post('wait', { ids, seconds: 20 })).changes;
  await team.signIn(grace.who, { ...sharing, [page.id]: false });
  const edit = await append(page.id, paragraph(SECRET));
  expect(await grace.get('changes?all=true')).toEqual([]);
  expect((await grace.send('POST', 'approve', { ids: [...ids, edit] })).status).toBe(404);
  expect(team.stateOf(edit)).toBe('pending');
});

test('many pages are checked with a search, and a restricted one among them stays hidden', async () => {
  const { team, notion, agent, grace, docs, sharing } = await scene();
  const pages = await Promise.all(Array.from({ length: 32 }, () => notion.page('Note', '', docs)));
  await team.signIn(grace.who, { ...sharing, [pages[7]]: false });
  await Promise.all(pages.map((id) => agent.stage('PATCH', `pages/${id}`, { properties: { title: 'Renamed' } })));
  notion.standIn.log.length = 0;
  expect((await grace.get('changes')).map(({ page }) => page.id).sort()).toEqual(pages.toSpliced(7, 1).sort());
  expect(notion.standIn.log.filter(({ token }) => notion.standIn.oauth.issued.includes(token)).length).toBeLessThan(10);
});

test('many rows are checked with a query, and a restricted one among them stays hidden', async () => {
  const { team, notion, agent, grace, docs, sharing } = await scene();
  const { source } = await notion.table('Tasks', { Size: { number: {} } }, docs);
  const rows = await Promise.all(Array.from({ length: 40 }, () => notion.row(source, { Size: 1 })));
  await team.signIn(grace.who, { ...sharing, [rows[7]]: false });
  for (const row of rows) await agent.stage('PATCH', `pages/${row}`, { properties: { Size: 2 } });
  notion.standIn.log.length = 0;
  expect((await grace.get('changes')).map(({ page }) => page.id)).toEqual(rows.toSpliced(7, 1));
  expect(notion.standIn.log.filter(({ token }) => notion.standIn.oauth.issued.includes(token)).length).toBeLessThan(10);
});

test('while Notion does not answer for a page, a list goes without it and nothing can be decided', async () => {
  const { team, notion, grace, plan, docs, append } = await scene();
  const [slow, quick] = [await append(plan), await append(docs)];
  expect(await grace.send('GET', 'changes')).toMatchObject({ body: { length: 2 }, isPartial: false });
  team.skip(60_000);
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  notion.standIn.fault = ({ path }, proceed) =>
    path.includes(plan) ? held.then(() => new Response('Blocked', { status: 403 })) : proceed();
  const asked = [];
  const { fault } = notion.standIn;
  notion.standIn.fault = (call, proceed) => asked.push(call.path) && fault(call, proceed);
  const [inbox, listed] = await Promise.all([grace.get('inbox'), grace.send('GET', 'changes')]);
  expect(inbox).toMatchObject({ isPartial: true, groups: [{ ids: [quick] }] });
  expect([idsOf(listed.body), listed.isPartial]).toEqual([[quick], true]);
  expect(asked.filter((path) => path.includes(plan))).toHaveLength(1);
  release();
  expect([(await grace.send('POST', 'approve', { ids: [slow] })).status, team.stateOf(slow)]).toEqual([502, 'pending']);
});

test('every route but these is refused to a reviewer', async () => {
  const { team, grace } = await scene();
  const allowed =
    `session me links server status inbox changes changes/:id decided reviews context sizes uploads/:id audit
    approve reject wait changes/:id/undo changes/:id/settle`.split(/\s+/);
  // Notion calls this one, and no session counts there.
  allowed.push('hooks/:secret');
  const { routes } = ownerApp({ team: team.server.team });
  const others = routes.filter(
    ({ method, path }) => method !== 'ALL' && path.startsWith('/api/') && !allowed.includes(path.slice(5)),
  );
  expect(others.length).toBeGreaterThan(15);
  const before = await team.keeper().get('audit');
  for (const { method, path } of [...others, { method: 'POST', path: '/api/added-later' }])
    expect((await grace.send(method, path.slice(5).replace(':name', 'writer'))).status, path).toBe(403);
  expect(await team.keeper().get('audit')).toEqual(before);
});

test('activity is found behind any number of lines that are not hers', async () => {
  const { team, agent, grace, plan } = await scene();
  await agent.ok('GET', `pages/${plan}`);
  const { store, audit } = team.server.owner.hub;
  store.commit(() => {
    for (let n = 0; n < 10_100; n += 1) audit.record({ agent: 'writer', action: 'users.me', verdict: 'read' });
  });
  expect(await grace.get('audit')).toMatchObject([{ objects: [plan] }]);
});
