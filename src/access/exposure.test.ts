/** Columns that the stand-in cannot make: they lead through something that the token itself does not see. */
import { expect, test } from 'vitest';
import { startRig } from '../testing/rig.ts';
import { Source } from '../upstream/source.ts';
import { Exposures } from './exposure.ts';
import { drawsOnText } from './formula-flow.ts';
import { Scope } from './scope.ts';

const schemaOf = (columns) =>
  Object.fromEntries(
    Object.entries(columns).map(([id, settings]) => [
      id,
      { id, name: id, type: Object.keys(settings)[0], ...settings },
    ]),
  );
const relation = (data_source_id) => ({ relation: { data_source_id } });
const rollup = (relation_property_id, rollup_property_id, how = 'sum') => ({
  rollup: { relation_property_id, rollup_property_id, function: how },
});
const formula = (id) => ({ formula: { expression: `{{notion:block_property:${id}:}}` } });

test('a computed column is opaque unless all that it can reach is known to be visible', async () => {
  const { notion, services, agent } = startRig();
  const [near, closed, unread, hidden] = await Promise.all(
    [1, 2, 3, 4].map(async () => (await notion.table('Table', {})).source),
  );
  const { name } = await agent({ read: [near, closed, unread] });
  const source = new Source(services.upstream, { lane: 'agent', name });
  const scope = new Scope(services.agents.named(name).grants, services.ancestry, source);
  const schemas = new Map([[near, schemaOf({ own: { number: {} }, out: relation(hidden), far: rollup('out', 'x') })]]);
  schemas.set(closed, schemaOf({ note: { rich_text: {} }, echo: formula('note') }));
  const access = await new Exposures(scope, async (id) => schemas.get(id)).ofSchema(
    schemaOf({
      near: relation(near),
      unread: relation(unread),
      closed: relation(closed),
      counts: rollup('closed', 'echo', 'count'),
      quotes: rollup('closed', 'echo', 'show_original'),
      plain: rollup('near', 'own'),
      twoSteps: rollup('near', 'far'),
      countsFar: rollup('near', 'far', 'count'),
      throughNothing: rollup('missing', 'own'),
      ofNothing: formula('missing'),
      ofUnread: formula('unread'),
    }),
  );
  const opaque = [...access].flatMap(([id, { exposure }]) => (exposure === 'opaque' ? id : []));
  expect(opaque).toEqual(['quotes', 'twoSteps', 'countsFar', 'throughNothing', 'ofNothing', 'ofUnread']);
});

test('a formula or rollup that is not understood counts as drawing on text', async () => {
  const schema = schemaOf({
    points: { number: {} },
    tasks: relation('self'),
    unread: relation('other'),
    listed: formula('tasks'),
    titles: rollup('tasks', 'listed', 'show_original'),
    astray: rollup('missing', 'points'),
  });
  const draws = (column) => drawsOnText(column, schema, async (id) => (id === 'self' ? schema : undefined));
  const written = (expression) => draws({ type: 'formula', formula: { expression } });
  expect(await written('max(prop("points"), prop("tasks").length())')).toBe(false);
  for (const expression of [
    'if(true, prop("tasks"), 0)',
    `${'1 + '.repeat(1000)}1`,
    '1 prop("tasks")',
    'max(1 2)',
    'mystery',
    'let(unused, mystery, 1)',
    'prop("missing")',
    'prop("unread").length()',
    'prop("points").prop("points")',
    'prop("tasks").first().index',
  ])
    expect(await written(expression), expression).toBe(true);
  expect([await draws(schema.titles), await draws(schema.astray)]).toEqual([true, true]);
});
