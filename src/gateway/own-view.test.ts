/** Promise 4 where Notion does more with a write than it was asked to. */
import { expect, test } from 'vitest';
import { text } from '../testing/kit.ts';
import { startRig } from '../testing/rig.ts';

async function scene() {
  const rig = startRig();
  const root = await rig.notion.page('Root');
  return { rig, notion: rig.notion, root, agent: await rig.agent({ propose: [root] }) };
}

const idsOf = ({ results }) => results.map(({ id }) => id);

test("comments on a page share its discussion, and do not need each other's approval", async () => {
  const { rig, notion, root, agent } = await scene();
  const comment = (markdown) => agent.ok('POST', 'comments', { parent: { page_id: root }, markdown });
  const [first, second] = [await comment('First'), await comment('Second')];
  expect(second.discussion_id).toBe(first.discussion_id);
  rig.owner.reject({ ids: [first.postern.change] });
  await rig.approve();
  const { results } = await notion.edit('GET', `comments?block_id=${root}`);
  expect(results.map(({ rich_text }) => rich_text[0].plain_text)).toEqual(['Second']);
  expect((await comment('Third')).discussion_id).toBe(results[0].discussion_id);
});

test('a new database has a table view, which can be changed before it lands', async () => {
  const { rig, notion, root, agent } = await scene();
  const { id } = await agent.ok('POST', 'databases', { parent: { page_id: root }, title: text('Tasks') });
  const [view] = idsOf(await agent.ok('GET', `views?database_id=${id}`));
  expect((await agent.ok('PATCH', `views/${view}`, { name: 'All' })).type).toBe('table');
  expect((await rig.approve()).map(({ state }) => state)).toEqual(['applied', 'applied']);
  const saved = idsOf(await notion.edit('GET', `views?database_id=${rig.services.aliases.realId(id)}`));
  expect(saved).toHaveLength(1);
  expect((await notion.edit('GET', `views/${saved[0]}`)).name).toBe('All');
});

test('a new row has its rollups, from related rows with their pending edits, and is found by them', async () => {
  const { rig, notion, root, agent } = await scene();
  const tasks = await notion.table('Tasks', { Points: { number: {} } }, root);
  const Tasks = { relation: { data_source_id: tasks.source, single_property: {} } };
  const { source } = await notion.table('Projects', { Tasks }, root);
  const Total = { rollup: { relation_property_name: 'Tasks', rollup_property_name: 'Points', function: 'sum' } };
  await notion.edit('PATCH', `data_sources/${source}`, { properties: { Total } });
  const rows = [await notion.row(tasks.source, { Points: 2 }), await notion.row(tasks.source, { Points: 3 })];
  await agent.ok('PATCH', `pages/${rows[0]}`, { properties: { Points: 4 } });
  await agent.ok('POST', 'pages', { parent: { data_source_id: source }, properties: { Tasks: rows } });
  const totals = async () => {
    const filter = { property: 'Total', rollup: { number: { greater_than: 6 } } };
    const { results } = await agent.ok('POST', `data_sources/${source}/query`, { filter });
    return results.map(({ properties }) => properties.Total.rollup.number);
  };
  expect(await totals()).toEqual([7]);
  await rig.approve();
  expect(await totals()).toEqual([7]);
});

test('a row is found by the pending title of a page that it mentions', async () => {
  const { notion, root, agent } = await scene();
  const page = await notion.page('Apollo', '', root);
  const { source } = await notion.table('Tasks', {}, root);
  const row = await notion.row(source, { Name: [...text('Plan '), { mention: { page: { id: page } } }] });
  await agent.ok('PATCH', `pages/${page}`, { properties: { title: 'Gemini' } });
  const containing = async (contains) =>
    idsOf(
      await agent.ok('POST', `data_sources/${source}/query`, { filter: { property: 'Name', title: { contains } } }),
    );
  expect([await containing('Gemini'), await containing('Apollo')]).toEqual([[row], []]);
  expect(idsOf(await agent.ok('POST', 'search', { query: 'Gemini' }))).toEqual([page, row]);
});

test("a template's day is filled in for the writer's time zone, and a file that cannot be copied is named", async () => {
  const { rig, notion, root, agent } = await scene();
  const { source } = await notion.table('Log', {}, root);
  const mention = (template_mention_date) => ({ mention: { template_mention: { template_mention_date } } });
  const id = await notion.row(source, { Name: [mention('today')] });
  await notion.edit('PATCH', `blocks/${id}/children`, { children: [{ paragraph: { rich_text: [mention('now')] } }] });
  const file = { url: 'https://files.standin.invalid/cover.png', expiry_time: '2027-01-04T10:00:00.000Z' };
  notion.standIn.workspace.objects.get(id).cover = { type: 'file', file };
  const template = { type: 'template_id', template_id: id, timezone: 'Pacific/Honolulu' };
  const row = await agent.ok('POST', 'pages', { parent: { data_source_id: source }, template });
  expect(row.postern.notes).toEqual([expect.stringContaining('"cover"')]);
  await rig.approve();
  const { properties } = await agent.ok('GET', `pages/${row.id}`);
  const [{ paragraph }] = (await agent.ok('GET', `blocks/${row.id}/children`)).results;
  const days = [properties.Name.title, paragraph.rich_text].map(([run]) => run.mention.date.start);
  expect(days).toEqual(['2027-01-03', '2027-01-03T23:00:00.000-10:00']);
});

test("a template's mention of a hidden page becomes a link, with a note", async () => {
  const { rig, notion, root, agent } = await scene();
  const secret = await notion.page('Secret');
  const { source } = await notion.table('Log', {}, root);
  const template_id = await notion.row(source, { Name: [secret, root].map((id) => ({ mention: { page: { id } } })) });
  const template = { type: 'template_id', template_id };
  const row = await agent.ok('POST', 'pages', { parent: { data_source_id: source }, template });
  expect(row.postern.notes).toEqual([expect.stringContaining('link')]);
  await rig.approve();
  const [link, mention] = (await agent.ok('GET', `pages/${row.id}`)).properties.Name.title;
  expect([link.text.content, mention.mention.page.id]).toEqual(['Untitled', root]);
  expect(link.href).toContain(secret.replaceAll('-', ''));
});

test('deleting a block builds on the deletion of its child', async () => {
  const { rig, notion, root, agent } = await scene();
  const page = await notion.page('List', '- Outer\n  - Inner', root);
  const [outer] = idsOf(await agent.ok('GET', `blocks/${page}/children`));
  const [inner] = idsOf(await agent.ok('GET', `blocks/${outer}/children`));
  const { postern } = await agent.ok('DELETE', `blocks/${inner}`);
  await agent.ok('DELETE', `blocks/${outer}`);
  rig.owner.reject({ ids: [postern.change] });
  expect(rig.pending()).toEqual([]);
  expect(await agent.markdown(page)).toContain('Inner');
});
