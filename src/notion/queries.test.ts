/** Every filter operator and sort, on rows that are pending and again once they have landed. */
import { expect, it } from 'vitest';
import { BOT } from '../standin/standin.ts';
import { PERSON } from '../testing/kit.ts';
import { plain, startScene } from './scene.test-helper.ts';

const day = (offset) => new Date(Date.now() + offset * 86_400_000).toISOString().slice(0, 10);
const on = (property, type, cases) => cases.map(([test, rows]) => [{ property, [type]: test }, rows]);
const emptiness = [
  [{ is_empty: true }, 'c'],
  [{ is_not_empty: true }, 'ab'],
];
const choice = (first, second) => [
  [{ equals: first }, 'a'],
  [{ equals: [first, second] }, 'ab'],
  [{ does_not_equal: first }, 'bc'],
];
const holding = (value) => [[{ contains: value }, 'a'], [{ does_not_contain: value }, 'bc'], ...emptiness];
const TEXT = [
  [{ equals: 'alpha one' }, 'a'],
  [{ does_not_equal: 'alpha one' }, 'bc'],
  [{ starts_with: 'be' }, 'b'],
  [{ ends_with: 'one' }, 'a'],
  ...holding('PHA'),
];
const NUMBER = [
  [{ equals: 0 }, 'a'],
  [{ does_not_equal: 0 }, 'bc'],
  [{ greater_than: 0 }, 'b'],
  [{ less_than: 5 }, 'a'],
  [{ greater_than_or_equal_to: 0 }, 'ab'],
  [{ less_than_or_equal_to: 5 }, 'ab'],
  ...emptiness,
];
const DATE = [
  [{ equals: day(-20) }, 'a'],
  [{ before: day(20) }, 'a'],
  [{ after: day(-20) }, 'b'],
  [{ on_or_before: day(20) }, 'ab'],
  [{ on_or_after: day(-20) }, 'ab'],
  [{ before: 'today' }, 'a'],
  [{ after: 'one_week_from_now' }, 'b'],
  [{ after: 'one_month_ago' }, 'ab'],
  [{ this_week: {} }, ''],
  [{ past_week: {} }, ''],
  [{ next_week: {} }, ''],
  [{ past_month: {} }, 'a'],
  [{ next_month: {} }, 'b'],
  [{ past_year: {} }, 'a'],
  [{ next_year: {} }, 'b'],
  ...emptiness,
];
const TEXT_TYPES = ['rich_text', 'url', 'email', 'phone_number'];
const [done, low] = [
  { property: 'checkbox', checkbox: { equals: true } },
  { property: 'number', number: { equals: 0 } },
];

const filters = (target) => [
  ...on('Name', 'title', [[{ equals: 'b' }, 'b']]),
  ...TEXT_TYPES.flatMap((type) => on(type, type, TEXT)),
  ...on('number', 'number', NUMBER),
  ...on('date', 'date', DATE),
  ...on('checkbox', 'checkbox', [
    [{ equals: true }, 'b'],
    [{ does_not_equal: true }, 'ac'],
  ]),
  ...on('select', 'select', [...choice('Zed', 'Abe'), ...emptiness]),
  ...on('status', 'status', choice('Done', 'In progress')),
  ...on('multi_select', 'multi_select', [...holding('x'), [{ contains: ['x', 'y'] }, 'ab']]),
  ...on('people', 'people', [...holding(PERSON.id), [{ contains: 'me' }, 'b']]),
  ...on('relation', 'relation', holding(target)),
  ...on('files', 'files', emptiness),
  ...on('verification', 'verification', [
    [{ status: 'verified' }, 'a'],
    [{ status: 'none' }, 'bc'],
  ]),
  ...on('created_by', 'created_by', [
    [{ contains: 'me' }, 'abc'],
    [{ contains: PERSON.id }, ''],
  ]),
  [{ timestamp: 'created_time', created_time: { past_week: {} } }, 'abc'],
  [{ timestamp: 'last_edited_time', last_edited_time: { before: 'yesterday' } }, ''],
  [{ or: [done, low] }, 'ab'],
  [{ and: [{ or: [done, low] }, low] }, 'a'],
];
/** Only Notion can work these out, so they are asked once the rows have landed. */
const COMPUTED = [
  ...on('formula', 'formula', [[{ number: { greater_than: 1 } }, 'b']]),
  ...on('rollup', 'rollup', [
    [{ any: { rich_text: { equals: 'one' } } }, 'a'],
    [{ none: { rich_text: { equals: 'one' } } }, 'bc'],
    [{ every: { rich_text: { contains: 'o' } } }, 'ab'],
  ]),
  ...on('unique_id', 'unique_id', [[{ greater_than: 1 }, 'bc']]),
];
const by = (property, direction) => ({ property, direction });
const SORTS = [
  ...['number', 'date', 'rich_text', 'select'].flatMap((name) => [
    [[by(name, 'ascending')], 'abc'],
    [[by(name, 'descending')], 'bac'],
  ]),
  [[by('checkbox', 'ascending'), by('Name', 'descending')], 'cab'],
];

it('filters and sorts pending rows as it does real ones', async () => {
  const { agent, notion, page, approve } = await startScene();
  const targets = (await notion.table('Targets', {}, page)).source;
  const [one, two] = [await notion.row(targets, { Name: 'one' }), await notion.row(targets, { Name: 'two' })];
  const simple = [
    ...TEXT_TYPES,
    ...'number date checkbox select status multi_select people files verification created_by unique_id'.split(' '),
  ];
  const columns = {
    ...Object.fromEntries(simple.map((type) => [type, { [type]: {} }])),
    relation: { relation: { data_source_id: targets, single_property: {} } },
    formula: { formula: { expression: 'prop("number")' } },
    rollup: { rollup: { function: 'show_original', relation_property_name: 'relation', rollup_property_name: 'Name' } },
  };
  const { source } = await notion.table('All', columns, page);
  const texts = (words) => ({
    ...Object.fromEntries(TEXT_TYPES.map((type) => [type, words])),
    files: ['https://example.com/a.png'],
  });
  const rows = [
    {
      Name: 'a',
      ...texts('alpha one'),
      number: 0,
      date: day(-20),
      select: 'Zed',
      status: 'Done',
      multi_select: ['x'],
      people: [PERSON.id],
      relation: [one],
      verification: { state: 'verified' },
    },
    {
      Name: 'b',
      ...texts('beta two'),
      number: 5,
      date: day(20),
      select: 'Abe',
      status: 'In progress',
      multi_select: ['y'],
      people: [BOT.id],
      relation: [two],
      checkbox: true,
    },
    { Name: 'c' },
  ];
  for (const properties of rows) await agent.ok('POST', 'pages', { parent: { data_source_id: source }, properties });
  const names = async (body) =>
    (await agent.ok('POST', `data_sources/${source}/query`, body)).results.map((row) =>
      plain(row.properties.Name.title),
    );
  const check = async (cases) => {
    for (const [filter, wanted] of cases)
      expect.soft((await names({ filter })).sort().join(''), JSON.stringify(filter)).toBe(wanted);
    for (const [sorts, wanted] of SORTS)
      expect.soft((await names({ sorts })).join(''), JSON.stringify(sorts)).toBe(wanted);
  };
  await check(filters(one));
  const [pending] = (await agent.ok('POST', `data_sources/${source}/query`, { filter: done })).results;
  expect(pending.properties).toMatchObject({
    unique_id: { unique_id: { number: null } },
    rollup: { rollup: { array: [{ title: [{ plain_text: 'two' }] }] } },
  });
  await approve();
  await check([...filters(one), ...COMPUTED]);
});
