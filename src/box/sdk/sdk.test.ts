import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import { boxScene } from '../../testing/box.ts';
import { run } from '../../testing/command.ts';
import { PERSON, temporaryFolder } from '../../testing/kit.ts';

test('the SDK filters its pending rows, with groups deeper than Notion takes', async () => {
  const { sdk, database } = await boxScene();
  const tasks = await sdk.getDatabase(database);
  const row = await tasks.createPage({ title: 'Task 3', properties: { Points: { type: 'number', number: 3 } } });
  await row.setTitle('Third');
  const filter = { and: [{ or: [{ and: [{ property: 'Points', condition: 'greater_than', value: 1 }] }] }] };
  const titles = [];
  const sorts = [{ property: 'Points', direction: 'ascending' }];
  for await (const { title } of await tasks.query({ filter, sorts, pageSize: 1 })) titles.push(title);
  expect(titles).toEqual(['Task 2', 'Third']);
  await expect(row.setProperties({ Nope: { type: 'number', number: 1 } })).rejects.toMatchObject({ status: 400 });
});

test("a database's further data sources can be found and worked on", async () => {
  const { kit, sdk, database } = await boxScene();
  const title = [{ text: { content: 'Archive' } }];
  const properties = { Name: { title: {} } };
  const second = await kit.notion.edit('POST', 'data_sources', {
    parent: { database_id: database },
    title,
    properties,
  });
  await kit.notion.row(second.id, { Name: 'Old task' });
  kit.skip(31_000);
  const { dataSources } = await (await sdk.getDatabase(database)).getMetadata();
  expect(dataSources.map(({ name }) => name)).toEqual(['Tasks', 'Archive']);
  const rows = await (await sdk.getDatabase(dataSources[1].id)).query();
  expect(await rows.next()).toMatchObject([{ title: 'Old task' }]);
});

test('each property type is read back as it was written, before and after approval', async () => {
  const { kit, page, sdk } = await boxScene();
  const values = {
    title: { text: 'A *title*' },
    rich_text: { text: 'x'.repeat(2500) },
    number: { number: 0 },
    status: { status: 'Done' },
    url: { url: 'https://example.com/' },
    email: { email: 'a@example.com' },
    select: { option: 'One' },
    multi_select: { options: ['One', 'Two'] },
    date: { start: '2027-05-01', end: '2027-05-03' },
    checkbox: { checked: true },
    phone_number: { phoneNumber: '555' },
    files: { files: [{ name: 'a', url: 'https://example.com/a.pdf' }] },
  };
  const far = await kit.notion.table('Far', {}, page);
  const pageIds = [];
  for (let n = 0; n < 26; n += 1) pageIds.push(await kit.notion.row(far.source, { Name: `far_${n}` }));
  const simple = [...Object.keys(values).slice(1), 'people', 'created_time', 'created_by'];
  const { database, source } = await kit.notion.table(
    'All',
    {
      ...Object.fromEntries(simple.map((type) => [type, { [type]: {} }])),
      relation: { relation: { data_source_id: far.source, single_property: {} } },
      unique_id: { unique_id: { prefix: 'ID' } },
      formula: { formula: { expression: '1 + 1' } },
    },
    page,
  );
  const rollup = { relation_property_name: 'relation', rollup_property_name: 'Name', function: 'show_original' };
  await kit.notion.edit('PATCH', `data_sources/${source}`, { properties: { rollup: { rollup } } });
  const properties = Object.fromEntries(
    Object.entries({ ...values, relation: { pageIds } }).map(([type, value]) => [
      type === 'title' ? 'Name' : type,
      { type, ...value },
    ]),
  );
  const table = await sdk.getDatabase(database);
  const row = await table.createPage({
    properties: { ...properties, people: { type: 'people', userIds: [PERSON.id] } },
  });
  expect(await row.getProperties()).toMatchObject(properties);
  expect(await kit.approve()).toMatchObject([{ state: 'applied' }]);
  const read = await row.getProperties();
  expect(read).toMatchObject({
    ...properties,
    people: { people: [{ id: PERSON.id, name: 'Editor', type: 'person' }] },
    created_time: { time: expect.any(Date) },
    created_by: { user: { id: expect.any(String) } },
    unique_id: { value: 'ID-1' },
    formula: { type: 'formula' },
    rollup: { summary: expect.stringMatching(/^far_0, far_1, .*far_25$/) },
  });
  expect((await table.getSchema()).properties.multi_select).toMatchObject({ options: ['One', 'Two'] });

  const { created_time: _time, created_by: _by, unique_id: _id, formula, rollup: _rollup, ...writable } = read;
  await row.setProperties(writable);
  await expect(row.setProperties({ formula })).rejects.toThrow(/only Notion sets/);
  expect(await sdk.listChanges()).toHaveLength(1);
  const cleared = {
    select: { type: 'select', option: null },
    date: { type: 'date', start: null },
    number: { type: 'number', number: null },
    relation: { type: 'relation', pageIds: [] },
  };
  await row.setProperties(cleared);
  expect(await row.getProperties()).toMatchObject(cleared);

  for (const [property, condition, value] of [
    ['Name', 'starts_with', 'A'],
    ['status', 'equals', 'Done'],
    ['checkbox', 'equals', true],
    ['multi_select', 'contains', 'Two'],
    ['people', 'contains', PERSON.id],
    ['unique_id', 'less_than_or_equal_to', 1],
    ['created_time', 'past_week'],
    ['created_by', 'is_not_empty'],
    ['files', 'is_not_empty'],
    ['date', 'is_empty'],
  ])
    expect(await (await table.query({ filter: { property, condition, value } })).next(), property).toHaveLength(1);
});

test('a hosted file that is written back stays hosted', async () => {
  const { kit, page, sdk, ntn } = await boxScene();
  const { source } = await kit.notion.table('Docs', { Files: { files: {} } }, page);
  const id = await kit.notion.row(source, { Name: 'Row' });
  const upload = JSON.parse((await ntn(['files', 'create', '--filename', 'a.txt', '--json'], 'hi')).stdout);
  const properties = { Files: { files: [{ file_upload: { id: upload.id } }] } };
  await ntn(['api', `v1/pages/${id}`, '-XPATCH', '-d', JSON.stringify({ properties })]);
  await kit.approve();
  const row = await sdk.getPage(id);
  const { files } = (await row.getProperties()).Files;
  kit.skip(60_000);
  await row.setProperties({ Files: { type: 'files', files: [...files, { name: 'b', url: 'https://example.com/b' }] } });
  await kit.approve();
  expect((await kit.notion.edit('GET', `pages/${id}`)).properties.Files.files).toMatchObject([
    { type: 'file' },
    { type: 'external' },
  ]);
});

test('the sessions read and change pages', async () => {
  const { kit, page, database, sdk } = await boxScene();
  expect(await (await sdk.search({ filter: 'database' })).next()).toMatchObject([{ id: database, kind: 'database' }]);
  expect((await sdk.searchText('three')).hits).toMatchObject([{ id: page }]);
  expect(await (await sdk.listUsers()).next()).toContainEqual(expect.objectContaining({ id: PERSON.id }));
  const tasks = await sdk.getDatabase(`https://www.notion.so/${database.replaceAll('-', '')}?v=${'1'.repeat(32)}`);
  expect(await tasks.getMetadata()).toMatchObject({ id: database, title: 'Tasks', createdAt: expect.any(Date) });
  const rows = await tasks.query({ pageSize: 1 });
  const batches = [await rows.next(), await rows.next(), await rows.next()];
  expect(batches.map((batch) => batch?.length)).toEqual([1, 1, undefined]);
  const row = await tasks.getPage(batches[0][0].id);
  expect((await row.getMetadata()).parent).toEqual({ type: 'database', databaseId: database });
  await expect(tasks.getPage(page)).rejects.toMatchObject({ status: 404 });

  const child = await row.createSubPage({ title: 'Child', content: '# One' });
  await child.appendContent('- [ ] Two');
  expect(await child.getContent()).toMatch(/^# One\s+- \[ \] Two\s*$/);
  await child.setIcon({ imageUrl: 'https://example.com/i.png' });
  await child.archive();
  expect(await child.getMetadata()).toMatchObject({ icon: 'https://example.com/i.png', archived: true, locked: false });
  await child.restore();
  await child.setIcon(null);
  expect(await child.getMetadata()).toEqual(expect.not.objectContaining({ icon: expect.anything() }));
  await sdk.withdrawChange((await sdk.listChanges()).at(-1).id);
  await expect(child.getMetadata()).rejects.toMatchObject({ status: 404, code: 'object_not_found' });
  expect(kit.changes()).toEqual([]);
});

test('a wrong argument throws, and stages nothing', async () => {
  const { kit, page: id, database, sdk } = await boxScene();
  const [page, tasks] = [await sdk.getPage(id), await sdk.getDatabase(database)];
  for (const [call, message] of [
    [() => tasks.query({ filtr: {} }), '"filtr" is not one of'],
    [() => tasks.query({ filter: { Points: 1 } }), 'A filter is { property'],
    [() => tasks.query({ filter: { property: 'Points', condition: 'gt', value: 1 } }), 'greater_than'],
    [() => sdk.search('plan'), 'should be an object'],
    [() => sdk.getPage(), 'should be a string'],
    [() => sdk.listUsers({ pageSize: 101 }), '1 to 100'],
    [() => page.createSubPage('Hi'), 'should be an object'],
    [() => page.addComment(''), 'empty'],
    [() => page.setIcon('🙂'), 'An icon is'],
    [() => page.setProperties({ Points: { type: 'number' } }), "that type's field"],
  ])
    await expect(call(), message).rejects.toMatchObject({ status: 400, message: expect.stringContaining(message) });
  expect(kit.changes()).toEqual([]);
});

test('the packed package imports without dependencies, and its types check a consumer', async () => {
  const { env } = await boxScene();
  const folder = temporaryFolder();
  const installed = join(folder, 'node_modules/postern');
  mkdirSync(installed, { recursive: true });
  // npm 10 runs "prepare" even with --ignore-scripts, which would rebuild dist/ under the other tests.
  const source = temporaryFolder();
  const { scripts: _scripts, ...manifest } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
  writeFileSync(join(source, 'package.json'), JSON.stringify(manifest));
  cpSync(join(PACKAGE_ROOT, 'dist/box'), join(source, 'dist/box'), { recursive: true });
  const pack = ['pack', source, '--offline', '--no-update-notifier', '--pack-destination', folder];
  const { stdout: tarball } = await run('npm', pack, { HOME: folder });
  await run('tar', ['-xzf', join(folder, tarball.trim()), '-C', installed, '--strip-components=1']);
  const consumer = `import { connect, type Filter } from 'postern/sdk';
    import extension from 'postern/pi';
    // @ts-expect-error
    export const wrong: Filter = { property: 'Points', condition: 'gt' };
    extension({ registerTool: (tool: { name: string }) => console.log(tool.name) });
    for await (const { title } of await connect().search({ query: 'Plan' })) console.log(title);`;
  writeFileSync(join(folder, 'use.mts'), consumer);
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2022', types: [] };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['use.mts'] }));
  expect(await run(join(PACKAGE_ROOT, 'node_modules/.bin/tsc'), ['-p', folder])).toMatchObject({ code: 0, stdout: '' });
  expect(await run(process.execPath, [join(folder, 'use.mjs')], env)).toMatchObject({
    stdout: 'notion\nPlan\n',
    stderr: '',
  });
  expect(readFileSync(join(installed, 'dist/box/sdk.js'), 'utf8')).not.toContain('node_modules/');
});
