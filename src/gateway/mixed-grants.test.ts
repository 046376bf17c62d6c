/** Grants on single blocks and rows, inside what is granted otherwise. */
import { expect, test } from 'vitest';
import { text } from '../testing/kit.ts';
import { allPages, posting, startRig } from '../testing/rig.ts';

test('a block that may only be read cannot be edited as Markdown', async () => {
  const rig = startRig();
  const page = await rig.notion.page('Plan', 'Open\n\nFixed');
  const [, fixed] = (await rig.notion.edit('GET', `blocks/${page}/children`)).results;
  const agent = await rig.agent({ propose: [page], read: [fixed.id] });
  const update_content = { content_updates: [{ old_str: 'Fixed', new_str: 'Moved' }] };
  const { status } = await agent.call('PATCH', `pages/${page}/markdown`, { type: 'update_content', update_content });
  expect([status, rig.pending()]).toEqual([403, []]);
});

test('the number of denied rows does not show in where a row that mentions one is sorted', async () => {
  const firstWith = async (count) => {
    const { notion, agent } = startRig();
    const { database, source } = await notion.table('Tasks', {});
    const deny = [];
    while (deny.length < count) deny.push(await notion.row(source, { Name: 'Denied' }));
    await notion.row(source, { Name: [...text('row '), { mention: { page: { id: deny[0] } } }] });
    await notion.row(source, { Name: 'zebra' });
    const query = posting(`data_sources/${source}/query`, { sorts: [{ property: 'Name', direction: 'ascending' }] });
    const { body } = await allPages(await agent({ read: [database], deny }), query, 50);
    return body[0].results[0].properties.Name.title.at(-1).plain_text;
  };
  expect([await firstWith(1), await firstWith(100)]).toEqual(['Untitled', 'Untitled']);
});
