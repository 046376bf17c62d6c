/** Promise 2: two workspaces that differ only in a hidden title answer alike. */
import { expect, test } from 'vitest';
import { text } from '../testing/kit.ts';
import { allPages, posting, startRig } from '../testing/rig.ts';

async function scene(hiddenTitle) {
  const rig = startRig();
  const { notion } = rig;
  const [team, secret] = [await notion.page('Team'), await notion.page(hiddenTitle)];
  const quoting = [...text('row '), { mention: { page: { id: secret } } }];
  return { notion, team, quoting, agent: await rig.agent({ read: [team] }) };
}

async function titlesInOrder(hiddenTitle, count, request) {
  const { notion, team, quoting, agent } = await scene(hiddenTitle);
  const { source } = await notion.table('Tasks', {}, team);
  await notion.row(source, { Name: quoting });
  for (let row = 0; row < count; row += 1) await notion.row(source, { Name: `row m${row}` });
  const { body } = await allPages(agent, request(source), 50);
  return body.map(({ results }) => results.map(({ properties }) => properties.Name.title.at(-1).plain_text));
}

const sorted = (source) =>
  posting(`data_sources/${source}/query`, { sorts: [{ property: 'Name', direction: 'descending' }] });
const searched = () => posting('search', { query: 'row zebra' });

test.each([
  ['sort', 98, sorted],
  ['sort', 100, sorted],
  ['sort', 210, sorted],
  ['search', 210, searched],
])('a %s of %i more rows places one that mentions it alike', async (_what, count, request) => {
  const pages = await titlesInOrder('aardvark', count, request);
  expect(pages.flat()).toHaveLength(count + 1);
  expect(await titlesInOrder('zebra', count, request)).toEqual(pages);
});

test('a number is withheld, and cannot be filtered by, if it can be computed from the text of related rows', async () => {
  const { notion, team, quoting, agent } = await scene('Secret');
  const formula = (expression) => ({ formula: { expression } });
  const own = {
    Points: { number: {} },
    Due: { date: {} },
    Done: { checkbox: {} },
    Letters: formula('length(prop("Name"))'),
    Twice: formula('prop("Points") * 2'),
  };
  const tasks = await notion.table('Tasks', own, team);
  const Tasks = { relation: { data_source_id: tasks.source, single_property: {} } };
  const { source } = await notion.table('Projects', { Tasks }, team);
  const sum = (name, how = 'sum') => ({
    rollup: { relation_property_name: 'Tasks', rollup_property_name: name, function: how },
  });
  const shown = {
    Doubled: sum('Twice'),
    Share: formula('round(prop("Doubled") + 1)'),
    Big: formula('prop("Tasks").filter(current.prop("Points") > 3).length()'),
    Plus: formula('prop("Tasks").map(current.prop("Points")).sum() + prop("Tasks").length()'),
    Rate: formula('prop("Tasks").first().prop("Twice") * 1.5 /* a "comment" */'),
    Days: formula('dateBetween(prop("Tasks").map(current.prop("Due")).sort().last(), now(), "days")'),
    Latest: formula('at(sort(prop("Tasks"), current.prop("Due")), -1).prop("Points")'),
    Percent: formula('lets(all, prop("Tasks"), n, all.length(), empty(all) ? 0 : all.count(current.prop("Done")) / n)'),
    Named: formula('if(or(prop("Name") == "", not true), 0, prop("Doubled"))'),
  };
  const withheld = {
    Summed: sum('Letters'),
    Through: formula('prop("Summed") * 2'),
    Mapped: formula('prop("Tasks").map(current.prop("Name").length()).sum()'),
    Formatted: formula('length(format(prop("Tasks")))'),
    Joined: formula('length(prop("Tasks") + "")'),
    First: formula('prop("Tasks").first().length()'),
    Sorted: formula('prop("Tasks").sort().first().prop("Points")'),
    Picked: formula('prop("Tasks").filter(current.prop("Name") > "m").length()'),
    Compared: formula('prop("Tasks").filter(current > "m").length()'),
    Bound: formula('let(e, prop("Tasks").first(), length(e + ""))'),
    Listed: formula('[prop("Tasks")].join("").length()'),
    Nested: formula('prop("Tasks").map(current.prop("Letters")).max()'),
    Unknown: formula('prop("Tasks").map(current.Name.length()).sum()'),
  };
  await notion.edit('PATCH', `data_sources/${source}`, { properties: { ...shown, ...withheld } });
  const task = await notion.row(tasks.source, { Name: quoting });
  const project = await notion.row(source, { Tasks: [task] });
  // The stand-in does not work out such formulas.
  for (const id of [task, project])
    for (const cell of Object.values(notion.standIn.workspace.objects.get(id).properties))
      if (cell.formula) cell.formula = { type: 'number', number: 10 };

  const { properties } = await agent.ok('GET', `pages/${project}`);
  for (const property of Object.keys({ ...shown, ...withheld })) {
    const { formula: result, rollup } = properties[property];
    const sorts = [{ property, direction: 'ascending' }];
    const { status } = await agent.call('POST', `data_sources/${source}/query`, { sorts });
    expect.soft([(result ?? rollup).number, status], property).toEqual(property in shown ? [10, 200] : [null, 400]);
  }
});

test('text that a formula makes from other rows is withheld, even where it seems only to count them', async () => {
  const { notion, team, agent } = await scene('Secret');
  const Tasks = { relation: { data_source_id: (await notion.table('Tasks', {}, team)).source, single_property: {} } };
  const Size = { formula: { expression: 'format(prop("Tasks").length())' } };
  const project = await notion.row((await notion.table('Projects', { Tasks, Size }, team)).source, {});
  const cells = Object.values(notion.standIn.workspace.objects.get(project).properties);
  cells.find(({ formula }) => formula).formula = { type: 'string', string: '0' };
  expect((await agent.ok('GET', `pages/${project}`)).properties.Size.formula.string).toBeNull();
});
