import fc from 'fast-check';
import { expect, test } from 'vitest';
import { paragraph, restClient, startKit, text } from '../testing/kit.ts';
import { startRig } from '../testing/rig.ts';

async function scene() {
  const kit = await startKit();
  const team = await kit.notion.page('Team', 'Charter');
  const notes = await kit.notion.page('Notes', 'Walrus', team);
  const pay = await kit.notion.page('Pay', 'Walrus', team);
  const outside = await kit.notion.page('Outside', 'Walrus');
  const parent = await kit.agent({ propose: [team], read: [pay] });
  const mint = async (minter, body) => {
    const { id, key, expires_at } = await minter.ok('POST', 'postern/keys', body);
    return { id, expires_at, ...restClient(() => kit.server.url, key) };
  };
  return { kit, team, notes, pay, outside, parent, mint };
}
const append = (client, page) => client.call('PATCH', `blocks/${page}/children`, { children: [paragraph('More')] });
const statusOf = async (client, page) => (await client.call('GET', `pages/${page}`)).status;

test("a helper reaches only what it was given, and its writes are its agent's", async () => {
  const { kit, team, notes, pay, parent, mint } = await scene();
  const helper = await mint(parent, { propose: [notes] });
  expect(await Promise.all([notes, team, pay].map((page) => statusOf(helper, page)))).toEqual([200, 404, 404]);
  const found = await helper.ok('POST', 'postern/search', { query: 'walrus' });
  expect(found.hits.map(({ id }) => id)).toEqual([notes]);
  expect((await append(helper, team)).status).toBe(404);
  expect((await append(helper, notes)).status).toBe(200);
  expect(await parent.markdown(notes)).toContain('More');
  expect(await kit.changes()).toMatchObject([{ agent: parent.name }]);
});

test('more than the minter holds is refused, and no key is made', async () => {
  const { kit, pay, outside, parent } = await scene();
  const missing = crypto.randomUUID();
  const refusal = async (body) => {
    const { status, body: reply } = await parent.call('POST', 'postern/keys', body);
    return [status, reply.message.replace(outside, missing)];
  };
  expect(await refusal({ read: [outside] })).toEqual(await refusal({ read: [missing] }));
  expect((await refusal({ deny: [outside] }))[0]).toBe(404);
  expect((await refusal({ propose: [pay] }))[0]).toBe(403);
  expect((await refusal({ services: { linear: 'read' } }))[0]).toBe(403);
  expect((await refusal({ seconds: 86_401 }))[0]).toBe(400);
  expect((await refusal({ ask: false }))[0]).toBe(400);
  const lines = await kit.server.owner.audit({ limit: 100 });
  expect(lines.filter(({ action }) => action === 'key.mint').map(({ verdict }) => verdict)).toEqual(
    Array(7).fill('refused'),
  );
});

test('a helper follows its parent: narrowed, expired, ended and revoked with it, also after a restart', async () => {
  const { kit, team, notes, parent, mint } = await scene();
  const child = await mint(parent, { propose: ['workspace'], seconds: 600 });
  const grandchild = await mint(child, { seconds: 6000 });
  const sibling = await mint(parent, {});
  const nephew = await mint(sibling, {});
  expect(grandchild.expires_at).toBe(child.expires_at);
  await kit.restart();
  expect(await statusOf(grandchild, team)).toBe(200);

  await kit.server.owner.setAgent(parent.name, { read: [notes] });
  expect([await statusOf(grandchild, team), (await append(grandchild, notes)).status]).toEqual([404, 403]);

  expect((await child.call('DELETE', `postern/keys/${sibling.id}`)).status).toBe(404);
  expect(await statusOf(nephew, notes)).toBe(200);
  await parent.ok('DELETE', `postern/keys/${sibling.id}`);
  expect([await statusOf(sibling, notes), await statusOf(nephew, notes)]).toEqual([401, 401]);

  const last = await mint(parent, {});
  await kit.skip(600_000);
  expect(await Promise.all([child, grandchild, last].map((key) => statusOf(key, notes)))).toEqual([401, 401, 200]);
  await kit.server.owner.hub.agents.revoke(parent.name);
  expect(await statusOf(last, notes)).toBe(401);
  expect(await kit.changes()).toEqual([]);
});

test('a helper can fill a pending page, and knows of no change but its own', async () => {
  const { kit, team, pay, parent, mint } = await scene();
  const draft = await parent.ok('POST', 'pages', { parent: { page_id: team }, markdown: 'Outline' });
  const helper = await mint(parent, { propose: [draft.id] });
  const { body } = await append(helper, draft.id);
  const listed = async (client) => (await client.ok('GET', 'postern/changes')).results.map(({ id }) => id);
  expect(await listed(helper)).toEqual([body.postern.change]);
  expect(await listed(parent)).toEqual([body.postern.change, draft.postern.change]);
  expect((await helper.call('DELETE', `postern/changes/${draft.postern.change}`)).status).toBe(404);

  expect((await kit.approve()).map(({ state }) => state)).toEqual(['applied', 'applied']);
  expect(await helper.markdown(draft.id)).toBe('Outline\n\nMore');
  expect(await statusOf(helper, pay)).toBe(404);
});

test('on every page, a helper has the lower of its own level and its parent’s', async () => {
  const rig = startRig();
  const parents = [undefined, 0, 1, 2, 0, 4, undefined];
  const pages = [];
  for (const [index, above] of parents.entries()) pages.push(await rig.notion.page(`P${index}`, '', pages[above]));
  const LEVELS = ['deny', 'read', 'propose'];
  const levels = fc.array(fc.constantFrom(undefined, undefined, 0, 1, 2), { minLength: 8, maxLength: 8 });
  const levelAt = (given, index) => given[index ?? 7] ?? (index === undefined ? 0 : levelAt(given, parents[index]));
  const grants = (given) =>
    Object.fromEntries(
      LEVELS.map((name, level) => [name, [...pages, 'workspace'].filter((_, at) => given[at] === level)]),
    );
  await fc.assert(
    fc.asyncProperty(levels, levels, levels, async (first, wanted, later) => {
      const parent = await rig.agent({ propose: ['workspace'] });
      const { key } = await parent.ok('POST', 'postern/keys', grants(wanted));
      const helper = rig.withKey(key);
      for (const own of [first, later]) {
        await rig.owner.setAgent(parent.name, grants(own));
        for (const [index, page] of pages.entries()) {
          const level = Math.min(levelAt(own, index), levelAt(wanted, index));
          expect([await statusOf(helper, page), (await append(helper, page)).status]).toEqual(
            [
              [404, 404],
              [200, 403],
              [200, 200],
            ][level],
          );
        }
      }
    }),
    { seed: 8, numRuns: 20 },
  );
});

test('keys that see different parts of a list each keep their own place in it', async () => {
  const rig = startRig();
  const top = await rig.notion.page('Top');
  const pages = [];
  for (const title of 'ABCD') pages.push(await rig.notion.page(title, '', top));
  const parent = await rig.agent({ read: [top] });
  const without = async (page) => rig.withKey((await parent.ok('POST', 'postern/keys', { deny: [page] })).key);
  const [noB, noC] = [await without(pages[1]), await without(pages[2])];
  const list = (client, query) => client.call('GET', `blocks/${top}/children?${query}`);
  const { next_cursor } = (await list(parent, 'page_size=2')).body;
  expect((await list(noB, 'page_size=1')).body.next_cursor).toBe(next_cursor);
  expect((await list(parent, `start_cursor=${next_cursor}`)).body.results.map(({ id }) => id)).toEqual(pages.slice(2));
  expect((await list(noC, `start_cursor=${next_cursor}`)).status).toBe(400);
});

test("an Idempotency-Key tells a helper nothing of its parent's change", async () => {
  const rig = startRig();
  const page = await rig.notion.page('Notes');
  const parent = await rig.agent({ propose: [page] });
  const helper = rig.withKey((await parent.ok('POST', 'postern/keys', { read: [page] })).key);
  const write = ['PATCH', `blocks/${page}/children`, { children: [paragraph('More')] }, { 'idempotency-key': '1' }];
  const { postern } = await parent.ok(...write);
  expect(await helper.call(...write)).toMatchObject({ status: 403 });
  expect((await parent.ok(...write)).postern).toEqual(postern);
  expect(rig.pending()).toEqual([postern.change]);
});

test('what is pending outside its bound is hidden from a helper, before and after it lands', async () => {
  const rig = startRig();
  const top = await rig.notion.page('Top');
  const [open, closed] = [await rig.notion.page('Open', '', top), await rig.notion.page('Closed', '', top)];
  const moved = await rig.notion.page('Walrus moved', 'Walrus', open);
  const { source } = await rig.notion.table('Tasks', { Points: { number: {} } }, open);
  const parent = await rig.agent({ propose: [top] });
  const create = (where, title) => parent.ok('POST', 'pages', { parent: where, properties: { title: text(title) } });
  const row = await create({ data_source_id: source }, 'Walrus row');
  const child = await create({ page_id: open }, 'Walrus child');
  const far = await create({ page_id: closed }, 'Walrus far');
  await create({ data_source_id: source }, 'Plain row');
  const rich_text = [row, far].map(({ id }) => ({ mention: { page: { id } } }));
  await parent.ok('PATCH', `blocks/${open}/children`, { children: [{ paragraph: { rich_text } }] });
  await parent.ok('POST', `pages/${moved}/move`, { parent: { page_id: closed } });
  const bound = { read: [open], deny: [row.id, child.id] };
  const helper = rig.withKey((await parent.ok('POST', 'postern/keys', bound)).key);
  const sorts = [{ property: 'Name', direction: 'ascending' }];
  const reads = [
    ['POST', `data_sources/${source}/query`, {}],
    ['POST', `data_sources/${source}/query`, { sorts, filter: { property: 'Points', number: { is_empty: true } } }],
    ['POST', 'search', { query: 'Walrus' }],
    ['POST', 'postern/search', { query: 'walrus' }],
    ['GET', `blocks/${open}/children`],
    ['GET', `pages/${open}/markdown`],
    ...[row.id, child.id, far.id, moved].map((id) => ['GET', `pages/${id}`]),
  ];
  for (const stage of ['pending', 'applied']) {
    for (const read of reads) {
      expect(JSON.stringify(await parent.ok(...read)), `${stage} ${read[1]}`).toContain('Walrus');
      expect.soft(JSON.stringify(await helper.call(...read)), `${stage} ${read[1]}`).not.toContain('Walrus');
    }
    await rig.approve();
  }
});

test("a block or related row that is denied to a helper stays hidden under its parent's pending edits", async () => {
  const rig = startRig();
  const top = await rig.notion.page('Top');
  const page = await rig.notion.page('Notes', 'Open\n\nClosed\n\nEnd', top);
  const { source: far } = await rig.notion.table('Far', {}, top);
  const Link = { relation: { data_source_id: far, dual_property: {} } };
  const { source: near } = await rig.notion.table('Near', { Link }, top);
  const parent = await rig.agent({ propose: [top] });
  const closed = (await rig.notion.standIn.call('person', 'GET', `blocks/${page}/children`)).results[1].id;
  const edit = { content_updates: [{ old_str: 'Closed', new_str: 'Closed Walrus' }] };
  await parent.ok('PATCH', `pages/${page}/markdown`, { type: 'update_content', update_content: edit });
  const row = (source, properties) => parent.ok('POST', 'pages', { parent: { data_source_id: source }, properties });
  const hidden = await row(far, { title: text('Walrus') });
  const title = [{ mention: { page: { id: hidden.id } } }];
  const shown = await row(near, { title, Link: { relation: [{ id: hidden.id }] } });
  const without = async (...deny) => rig.withKey((await parent.ok('POST', 'postern/keys', { deny })).key);
  const helper = await without(closed, hidden.id);
  const expectHidden = async (client, ...read) =>
    expect.soft(JSON.stringify(await client.ok(...read)), read[1]).not.toMatch(/Walrus|"relation":\[\{/);
  const expectNone = async (...read) => {
    const { results, hits } = await helper.ok('POST', ...read);
    expect.soft(results ?? hits, JSON.stringify(read)).toEqual([]);
  };
  await expectNone('postern/search', { query: 'walrus' });
  await expectNone('search', { query: 'Walrus' });
  for (const filter of [
    { property: 'Name', title: { contains: 'Walrus' } },
    { property: 'Link', relation: { is_not_empty: true } },
  ])
    await expectNone(`data_sources/${near}/query`, { filter });
  await expectHidden(helper, 'POST', `data_sources/${near}/query`, {});
  for (const path of [`pages/${page}/markdown`, `blocks/${page}/children`, `pages/${shown.id}`])
    await expectHidden(helper, 'GET', path);
  expect(await parent.markdown(page)).toContain('Walrus');

  const added = await parent.ok('PATCH', `blocks/${top}/children`, { children: [paragraph('Walrus')] });
  const second = await without(added.results[0].id);
  for (const path of [`pages/${top}/markdown`, `blocks/${top}/children`]) await expectHidden(second, 'GET', path);
});
