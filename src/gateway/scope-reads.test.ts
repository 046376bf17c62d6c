/** Promise 2 for reads: the gateway with a grant answers as Notion would with only that much shared. */
import { describe, expect, test } from 'vitest';
import { ROUTES } from '../notion/routes.ts';
import { PERSON } from '../testing/kit.ts';
import { allPages, getting, posting, startRig } from '../testing/rig.ts';
import { grantShapes, SECRET, seedTangle, sharingOf } from '../testing/tangled-workspace.ts';

const NOWHERE = '00000000-0000-4000-8000-000000000001';
const COMPUTED = ['Count', 'Total', 'Notes', 'Clients', 'Payer', 'Echoes', 'Echo'];

const get = (path) => [path, (client) => client.call('GET', path)];
const list = (path) => [path, (client) => allPages(client, getting(path), 2)];
const post = (path, body, size) => [
  `${path} ${JSON.stringify(body)}`,
  (client) => allPages(client, posting(path, body), size),
];
const viewQuery = (id, method) => [
  `${method} a query of view ${id}`,
  async (client) => {
    const first = await client.call('POST', `views/${id}/queries`, { page_size: 2 });
    const reply = method === 'POST' ? first : await client.call(method, `views/${id}/queries/${first.body.id}`);
    return { ...reply, body: { ...reply.body, id: undefined } };
  },
];
/** Every id of the kinds that a route takes, one of each other kind, and one that names nothing. */
const idsFor = ({ ids }, ...kinds) => [
  ...Object.entries(ids).flatMap(([kind, all]) => (kinds.includes(kind) ? all : all.slice(0, 2))),
  NOWHERE,
];
const sortBy = (property, direction = 'ascending') => ({ sorts: [{ property, direction }] });
const where = (property, type, condition) => ({ filter: { property, [type]: condition } });

const taskQueries = (w) => [
  where('Name', 'title', { contains: SECRET }),
  where('Name', 'title', { equals: 'see Untitled' }),
  where('Note', 'rich_text', { contains: 'untitled' }),
  where('Note', 'rich_text', { starts_with: 'see plan' }),
  where('Note', 'rich_text', { does_not_contain: SECRET }),
  where('Points', 'number', { greater_than: 24 }),
  where('Project', 'relation', { contains: w.smallProject }),
  where('Nothing', 'number', { equals: 1 }),
  sortBy('Note'),
  sortBy('Points', 'descending'),
];
const projectQueries = (w) => [
  where('Tasks', 'relation', { contains: w.secretTask }),
  where('Tasks', 'relation', { does_not_contain: w.secretTask }),
  where('Client', 'relation', { is_empty: true }),
  where('Clients', 'rollup', { any: { rich_text: { contains: SECRET } } }),
  sortBy('Tasks'),
];

const CASES = {
  'users.me': () => [get('users/me')],
  'users.get': (w) => [PERSON.id, w.secretPage].map((id) => get(`users/${id}`)),
  'users.list': () => [list('users')],
  'custom_emojis.list': () => [list('custom_emojis')],
  search: () => [
    post('search', {}, 20),
    post('search', { query: SECRET }, 1),
    // Without a sort Notion promises no order, and titles that mention something hidden come last.
    post('search', { query: 'see', sort: { timestamp: 'last_edited_time', direction: 'descending' } }, 1),
    post('search', { query: `Notes ${SECRET}` }, 1),
    post('search', { filter: { property: 'object', value: 'data_source' } }, 1),
  ],
  'pages.get': (w) => idsFor(w, 'page').map((id) => get(`pages/${id}`)),
  'pages.property': (w) => [
    ...['Tasks', 'Client', 'Nothing'].map((name) => get(`pages/${w.project}/properties/${name}`)),
    ...idsFor(w, 'page').map((id) => get(`pages/${id}/properties/title`)),
  ],
  'pages.markdown': (w) =>
    idsFor(w, 'page', 'block').flatMap((id) =>
      ['v1', 'v2'].map((v) => get(`pages/${id}/markdown?markdown_version=${v}`)),
    ),
  'async_tasks.get': (w) =>
    [w.notes, w.secretPage].flatMap((id) =>
      ['page', 'v2'].map((as) => get(`async_tasks/task_${id.replaceAll('-', '')}_${as}`)),
    ),
  'blocks.get': (w) => idsFor(w, 'page', 'block', 'database').map((id) => get(`blocks/${id}`)),
  'blocks.children': (w) => [
    ...idsFor(w, 'page', 'block').map((id) => list(`blocks/${id}/children`)),
    ...[w.diary, w.toggle, NOWHERE].map((id) => get(`blocks/${w.notes}/children?start_cursor=${id}`)),
  ],
  'blocks.meeting_notes': () =>
    [
      {},
      { limit: 1 },
      {
        filter: {
          operator: 'and',
          filters: [
            { property: 'title', filter: { operator: 'string_contains', value: { type: 'exact', value: SECRET } } },
          ],
        },
      },
    ].map((body) => [
      `meeting notes ${JSON.stringify(body)}`,
      (client) => client.call('POST', 'blocks/meeting_notes/query', body),
    ]),
  'databases.get': (w) => idsFor(w, 'database').map((id) => get(`databases/${id}`)),
  'databases.query': (w) => idsFor(w, 'database').map((id) => post(`databases/${id}/query`, {}, 29)),
  'data_sources.get': (w) => idsFor(w, 'data_source').map((id) => get(`data_sources/${id}`)),
  'data_sources.templates': (w) => idsFor(w, 'data_source').map((id) => get(`data_sources/${id}/templates`)),
  'data_sources.query': (w) => [
    ...idsFor(w, 'data_source').map((id) => post(`data_sources/${id}/query`, {}, 14)),
    ...taskQueries(w).map((body) => post(`data_sources/${w.tasks.source}/query`, body, 14)),
    ...projectQueries(w).map((body) => post(`data_sources/${w.projects.source}/query`, body, 1)),
  ],
  'comments.list': (w) => idsFor(w, 'page').map((id) => list(`comments?block_id=${id}`)),
  'comments.get': (w) => idsFor(w, 'comment').map((id) => get(`comments/${id}`)),
  'views.list': (w) =>
    ['database', 'data_source'].flatMap((kind) => idsFor(w, kind).map((id) => list(`views?${kind}_id=${id}`))),
  'views.get': (w) => idsFor(w, 'view').map((id) => get(`views/${id}`)),
  'views.query': (w) => w.ids.view.map((id) => viewQuery(id, 'POST')),
  'views.results': (w) => w.ids.view.map((id) => viewQuery(id, 'GET')),
  'views.forget': (w) => w.ids.view.map((id) => viewQuery(id, 'DELETE')),
};

/**
 * The gateway withholds more in two places. It cannot run Notion's rollups and formulas again, so it may leave one empty.
 * And a page's URL does not spell out the hidden page that its title mentions.
 */
function expectSameOrWithheld(actual, expected, label) {
  const computed = [[], []];
  const [got, wanted] = [actual, expected].map((reply, side) =>
    JSON.parse(JSON.stringify(reply), (key, value) => {
      if (key === 'url') return value?.replace(/see-.*-/, '');
      if (!COMPUTED.includes(key) || value.name) return value;
      computed[side].push(value[value.type]);
      return value.type;
    }),
  );
  expect.soft(got, label).toEqual(wanted);
  for (const [index, value] of computed[0].entries()) {
    const isWithheld =
      [null, undefined].includes(value[value.type]) || value.array?.length === 0 || value.type === 'incomplete';
    if (!isWithheld) expect.soft(value, label).toEqual(computed[1][index]);
  }
}

async function scene(shape) {
  const rig = startRig();
  const w = await seedTangle(rig.notion);
  const { grants, isTight } = grantShapes(w)[shape];
  return { rig, w, isTight, agent: await rig.agent(grants), notion: rig.direct(sharingOf(grants)) };
}

test('every read route has cases', () => {
  const reads = Object.keys(ROUTES).filter((name) => ROUTES[name].class === 'read');
  expect(Object.keys(CASES).sort()).toEqual(reads.sort());
});

test.each(Object.keys(grantShapes({ projects: {}, tasks: {} })))(
  'a grant of %s reads as that share would',
  async (shape) => {
    const { w, agent, notion, isTight } = await scene(shape);
    for (const [label, read] of Object.values(CASES).flatMap((cases) => cases(w))) {
      const reply = await read(agent);
      const names = Object.entries(w).filter(([, id]) => label.includes(id));
      expectSameOrWithheld(reply, await read(notion), `${label} (${names.map(([name]) => name)})`);
      if (isTight) expect.soft(JSON.stringify(reply), label).not.toContain(SECRET);
    }
  },
);

describe('rollups and formulas', () => {
  test('are withheld where a hidden row goes into them, and otherwise shown', async () => {
    const { w, agent } = await scene('a page with denials');
    const [big, small] = await Promise.all([w.project, w.smallProject].map((id) => agent.ok('GET', `pages/${id}`)));
    expect(big.properties).toMatchObject({ Count: { rollup: { number: 28 } }, Total: { rollup: { number: null } } });
    expect(small.properties).toMatchObject({ Count: { rollup: { number: 1 } }, Total: { rollup: { number: 0 } } });
    expect((await agent.ok('GET', `pages/${w.plainTask}`)).properties.Echo.formula.string).toBe('see v1');
    for (const name of COMPUTED.slice(0, -1))
      expect(JSON.stringify(await agent.ok('GET', `pages/${w.project}/properties/${name}`))).not.toMatch(/zebra|:1352/);
  });

  test('cannot be filtered or sorted by while they draw on hidden rows', async () => {
    const { w, agent } = await scene('a page with denials');
    for (const body of [where('Total', 'rollup', { number: { greater_than: 999 } }), sortBy('Payer')]) {
      const { status, body: error } = await agent.call('POST', `data_sources/${w.projects.source}/query`, body);
      expect([status, error.message]).toEqual([400, expect.stringContaining("outside this key's grant")]);
    }
  });

  test('match by the text that the agent sees', async () => {
    const { w, agent } = await scene('a page with denials');
    const body = where('Echo', 'formula', { string: { contains: SECRET } });
    expect((await agent.ok('POST', `data_sources/${w.tasks.source}/query`, body)).results).toEqual([]);
  });
});

describe('what a person moves out of the grant', () => {
  const readsOf = (w) => [`pages/${w.titled}`, `pages/${w.titled}/markdown`, `blocks/${w.mentioning}`];
  const statuses = (agent, w, headers) =>
    Promise.all(readsOf(w).map(async (path) => (await agent.call('GET', path, undefined, headers)).status));

  test.each([
    ['within 60 s', 60_000, {}],
    ['at once with no-cache', 0, { 'cache-control': 'no-cache' }],
  ])('is gone %s, with all that it holds', async (_name, wait, headers) => {
    const { rig, w, agent } = await scene('a page');
    expect(await statuses(agent, w)).toEqual([200, 200, 200]);
    for (const id of [w.notes, w.mirror])
      await rig.notion.edit('POST', `pages/${id}/move`, { parent: { page_id: w.vault } });
    rig.skip(wait);
    expect(await statuses(agent, w, headers)).toEqual([404, 404, 404]);
    expect((await agent.ok('POST', 'search', { query: 'Notes' }, headers)).results).toEqual([]);
  });
});
