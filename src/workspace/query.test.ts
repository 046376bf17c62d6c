import { expect, test } from 'vitest';
import { PERSON } from '../testing/kit.ts';
import { rowsIn, startMcp } from '../testing/mcp.ts';

async function start() {
  const scene = await startMcp();
  const { notion, root, call } = scene;
  const projects = await notion.table('Projects', { Stage: { select: {} }, Cost: { number: {} } }, root);
  const early = await notion.row(projects.source, { Name: 'Early', Stage: 'Plan', Cost: 1 });
  const late = await notion.row(projects.source, { Name: 'Late', Stage: 'Ship', Cost: 10 });
  const rollup = (rollup_property_name, how) => ({
    rollup: { relation_property_name: 'Project', rollup_property_name, function: how },
  });
  const formula = (name) => ({ formula: { expression: `prop("${name}")` } });
  const plain = { Kind: 'select', Tags: 'multi_select', N: 'number', Due: 'date', Done: 'checkbox', Who: 'people' };
  const types = Object.entries({ ...plain, Note: 'rich_text', Files: 'files', Key: 'unique_id' });
  const columns = {
    ...Object.fromEntries(types.map(([name, type]) => [name, { [type]: {} }])),
    Project: { relation: { data_source_id: projects.source, single_property: {} } },
    ...{ FN: formula('N'), FDue: formula('Due'), FDone: formula('Done'), FNote: formula('Note') },
    ...{ Stages: rollup('Stage', 'show_original'), Names: rollup('Name', 'show_original'), Max: rollup('Cost', 'max') },
  };
  const { source: database } = await notion.table('Tasks', columns, root);
  const a = { Kind: 'Bug', Tags: ['x', 'y'], N: 1, Due: '2020-01-01', Done: true, Who: [PERSON.id], Note: 'one *two*' };
  const b = { Kind: 'Idea', Tags: ['y'], N: 5, Due: '2020-06-01', Note: '2020-01-01' };
  await notion.row(database, { Name: 'A', ...a, Project: [early], Files: ['https://example.com/a'] });
  await notion.row(database, { Name: 'B', ...b, Project: [early, late] });
  await notion.row(database, { Name: 'C' });
  return { ...scene, database, query: (input, isError) => call('query', { database, ...input }, isError) };
}

const namesIn = (reply) =>
  rowsIn(reply)
    .map(({ Name }) => Name)
    .join('');

test('where', async () => {
  const { query } = await start();
  const cases = [
    [{ kind: 'bug' }, 'A'],
    [{ Kind: ['Bug', 'Idea'] }, 'AB'],
    [{ Kind: { '!=': ['Bug', 'Idea'] } }, 'C'],
    [{ Kind: null }, 'C'],
    [{ Tags: 'y', N: { '>': 1 } }, 'B'],
    [{ Tags: { '!contains': 'x' } }, 'BC'],
    [{ N: { '>=': 1, '<': '5' } }, 'A'],
    [{ N: { $lte: 5, ne: 1 } }, 'B'],
    [{ Due: { '>': '2020-01-01' } }, 'B'],
    [{ Due: { '<=': '2020-01-01' } }, 'A'],
    [{ Due: { is_not_empty: true } }, 'AB'],
    [{ created_time: 'past_week', Done: 'false' }, 'BC'],
    [{ Who: 'Editor' }, 'A'],
    [{ Project: 'Late' }, 'B'],
    [{ Files: { '!=': null } }, 'A'],
    [{ Key: { '>': 'T-1' } }, 'BC'],
    [{ Note: { starts_with: 'one' } }, 'A'],
    [{ Note: { ends_with: '01' } }, 'B'],
    [{ Note: 'one \\*two\\*' }, 'A'],
    [{ FN: { '>': 1 } }, 'B'],
    [{ FN: '5' }, 'B'],
    [{ FN: null }, 'C'],
    [{ FDone: 'true' }, 'A'],
    [{ FDue: { '<': '2020-02-01' } }, 'A'],
    [{ FNote: { contains: '2020-01-01' } }, 'B'],
    [{ Max: 10 }, 'B'],
    [{ Max: null }, 'C'],
    [{ Stages: 'Ship' }, 'B'],
    [{ Stages: { '!=': 'Ship' } }, 'AC'],
    [{ Stages: null }, 'C'],
    [{ Names: { contains: 'Ear' } }, 'AB'],
    [{ or: [{ Kind: 'Bug' }, { Kind: null }] }, 'AC'],
    [{ Tags: 'y', or: [{ Done: true, Kind: ['Bug', 'Idea'] }, { N: 9 }] }, 'A'],
    [{ property: 'N', number: { equals: 5 } }, 'B'],
  ];
  for (const [where, names] of cases)
    expect.soft(await query({ where, sort: 'Name' }).then(namesIn, String), JSON.stringify(where)).toBe(names);
  for (const [where, advice] of [
    [{ Kinds: 'Bug' }, 'Did you mean "Kind"?'],
    [{ Kind: 'Bugs' }, 'Did you mean "Bug"?'],
    [{ Kind: { '>': 'Bug' } }, 'Use = != or null'],
    [{ N: 'many' }, '"many" is not a number'],
    [{ Due: 'soon' }, '"soon" is not a date'],
    [{ Kind: {} }, 'no condition'],
    [{ or: [] }, 'a list of objects'],
  ])
    expect.soft(await query({ where }, true).catch(String)).toContain(advice);
});

test('sorts, groups and sums', async () => {
  const { query } = await start();
  expect(namesIn(await query({ sort: [{ property: 'N', direction: 'descending' }] }))).toBe('BAC');
  expect(await query({ group_by: 'Tags', sum: ['N', 'Done'], sort: ['-N', 'Tags'] })).toBe(
    [
      '3 rows, sum of "N" 6, sum of "Done" 1',
      'A row with several values counts in each of their groups.',
      '|Tags|count|sum N|sum Done|\n|-|-|-|-|\n|y|2|6|1|\n|x|1|1|1|\n|(empty)|1|0|0|',
    ].join('\n'),
  );
  expect(await query({ group_by: 'Project', limit: 1 })).toMatch(/The first 1 of 3 groups:\n.*\n.*\n\|Early\|2\|$/);
  expect(await query({ sum: 'Kind' }, true)).toContain('has no sum');
});

test('a query says when computed values lag behind pending changes', async () => {
  const { call, query, database } = await start();
  await call('create', { parent: database, title: 'D', properties: { N: 7 } });
  const note = 'Notion computes "FN"';
  expect(await query({ where: { FN: { '>': 1 } } })).toContain(note);
  expect(await query({ where: { FN: { '>': 1 } }, sum: 'N' })).toContain(note);
  const body = { filter: { property: 'FN', formula: { number: { greater_than: 1 } } } };
  const reply = JSON.parse(await call('api', { method: 'POST', path: `data_sources/${database}/query`, body }));
  expect(reply).toMatchObject({ results: [{ properties: { N: { number: 5 } } }], postern: { notes: { length: 1 } } });
});
