import { describe, expect, test } from 'vitest';
import { paragraph, text } from '../../testing/kit.ts';
import { MINUTE, startSearchRig } from '../../testing/search-rig.ts';
import { grantShapes, SECRET, seedTangle } from '../../testing/tangled-workspace.ts';

async function withPages(pages) {
  const rig = startSearchRig();
  const ids = {};
  for (const [title, body] of Object.entries(pages)) ids[title] = await rig.notion.page(title, body);
  const agent = await rig.agent();
  await agent.indexed();
  return { ...rig, rig, agent, ids };
}

describe('matching', () => {
  test('finds bodies, properties and database titles, with snippets and paths', async () => {
    const rig = startSearchRig();
    const wiki = await rig.notion.page('Wiki');
    const body = `${'Filler words. '.repeat(50)}The door code is 4711. ${'More filler. '.repeat(50)}`;
    const office = await rig.notion.page('Office', body, wiki);
    const { source, database } = await rig.notion.table(
      'Bugs',
      { Note: { rich_text: {} }, Area: { select: {} } },
      office,
    );
    await rig.notion.row(source, { Name: 'Crash', Note: 'on startup', Area: { select: { name: 'Billing' } } });
    await rig.notion.edit('POST', 'data_sources', {
      parent: { database_id: database },
      title: text('Archive'),
      properties: { Name: { title: {} } },
    });
    const agent = await rig.agent({ read: [wiki] });
    await agent.indexed();
    const { hits, index } = await agent.search('door code');
    expect(hits).toMatchObject([{ id: office, object: 'page', title: 'Office', path: ['Wiki'] }]);
    expect(hits[0].snippet).toMatch(/^….{10,60}The door code is 4711\..{10,130}…$/);
    expect(index.complete).toBe(true);
    expect(index.ageSeconds).toBeLessThan(65);
    expect((await agent.search('billing')).hits).toMatchObject([
      { title: 'Crash', path: ['Wiki', 'Office', 'Bugs'], snippet: 'on startup · Billing' },
    ]);
    expect((await agent.search('bugs')).hits).toMatchObject([{ id: source, object: 'data_source' }]);
  });

  test('ignores case, accents and endings, and finds words in scripts without spaces', async () => {
    const { agent } = await withPages({
      French: 'Un CAFÉ à Łódź, Straße',
      Chinese: '我们的季度预算已经批准了。猫很可爱',
      Japanese: '東京のデータベース会議はReactで',
      Near: '预先计算 京都 東 テータ',
      Roadmap: 'We are deploying releases',
      'On-call': 'Up to 50,000 euros',
    });
    const cases = {
      French: ['cafe', 'cafe\u0301', 'LODZ', 'strasse'],
      Chinese: ['预算', '猫', '季度预算是什么'],
      Japanese: ['東京', 'データ', 'ﾃﾞｰﾀﾍﾞｰｽ', '会議', 'react'],
      Roadmap: ['deployed release', 'roadm'],
      'On-call': ['oncall', 'on-call', '50000', '50,000'],
    };
    for (const [title, queries] of Object.entries(cases))
      for (const query of queries) expect(await agent.titles(query), query).toEqual([title]);
  });

  test('ranks titles first, and answers a question by its rare words', async () => {
    const notes = Array.from({ length: 8 }, (_, n) => [`Notes ${n}`, 'What is the project status? It is the usual.']);
    const { agent } = await withPages({
      Budget: 'Figures.',
      'Budget review': 'Dates.',
      Diary: 'budget budget budget budget',
      Launch: 'Zephyr will cost 40,000 euros.',
      ...Object.fromEntries(notes),
    });
    expect(await agent.titles('budget')).toEqual(['Budget', 'Budget review', 'Diary']);
    expect(await agent.titles('What is the total cost of project Zephyr?')).toEqual(['Launch']);
  });

  test('takes no query as syntax', async () => {
    const { agent } = await withPages({ One: 'alpha', Two: 'constructor' });
    for (const query of [
      '"alpha',
      'alpha*',
      'NOT alpha',
      'terms:alpha',
      'NEAR(alpha',
      '-alpha\0',
      '_alpha',
      "alpha'; --",
    ])
      expect(await agent.titles(query), query).toEqual(['One']);
    expect(await agent.titles('constructor')).toEqual(['Two']);
    await expect(agent.search('* "')).rejects.toThrow(/no letters or digits/);
  });

  test('pages through every hit once, and keeps a cursor to its agent and query', async () => {
    const pages = Array.from({ length: 7 }, (_, n) => [`Page ${n}`, 'common']);
    const { agent, rig } = await withPages(Object.fromEntries(pages));
    const first = await agent.search('common', { limit: 4 });
    const cursor = first.next_cursor;
    await agent.call('PATCH', `pages/${first.hits[0].id}`, { in_trash: true });
    const second = await agent.search('common', { limit: 3, cursor });
    expect([...first.hits, ...second.hits].map(({ title }) => title).sort()).toEqual(pages.map(([title]) => title));
    expect(second.next_cursor).toBeNull();
    await expect(agent.search('page', { cursor })).rejects.toThrow(/another query/);
    await expect((await rig.agent()).search('common', { cursor })).rejects.toThrow(/expired/);
  });
});

describe('scope', () => {
  test('no grant finds or shows a word that its own reads do not', async () => {
    const rig = startSearchRig();
    const world = await seedTangle(rig.notion);
    const everything = await rig.agent();
    await everything.indexed();
    expect((await everything.titles(SECRET, { limit: 50 })).length).toBeGreaterThan(5);
    for (const [name, { grants, isTight }] of Object.entries(grantShapes(world))) {
      const agent = await rig.agent(grants);
      const secrets = await agent.search(SECRET, { limit: 50 });
      const others = await agent.search('see first body welcome notes mirror big inside', { limit: 50 });
      if (isTight) expect(secrets.hits, name).toEqual([]);
      if (isTight) expect(JSON.stringify(others), name).not.toContain(SECRET);
      for (const { id, object } of secrets.hits) {
        const shown = [await agent.call('GET', `${object}s/${id}`)];
        if (object === 'page') shown.push(await agent.call('GET', `pages/${id}/markdown`));
        if (object === 'block') shown.push(await agent.call('GET', `blocks/${id}/children`));
        expect(JSON.stringify(shown), name).toContain(SECRET);
      }
    }
  });

  test('hidden pages change no rank, count, path or cursor', async () => {
    const replies = [];
    for (const hiddenWord of [undefined, 'apple', 'pear']) {
      const rig = startSearchRig();
      const top = await rig.notion.page(hiddenWord ?? 'Top');
      const team = await rig.notion.page('Team', '', top);
      for (const [title, body] of [
        ['A', 'apple'],
        ['B', 'pear pear pear'],
        ['C', 'apple pear'],
      ])
        await rig.notion.page(title, body, team);
      const denied = await rig.notion.page('Denied', '', team);
      for (let n = 0; hiddenWord && n < 20; n += 1) await rig.notion.page(hiddenWord, hiddenWord, n % 2 ? top : denied);
      await (await rig.agent()).indexed();
      const { hits, next_cursor, index } = await (await rig.agent({ read: [team], deny: [denied] })).search(
        'apple pear',
        { limit: 3 },
      );
      replies.push([hits.map(({ title, path }) => [...path, title].join('/')), next_cursor, index.complete]);
    }
    expect(replies).toEqual(Array(3).fill([['Team/C', 'Team/B', 'Team/A'], null, true]));
  });

  test('a block that is granted or denied is searched apart from its page', async () => {
    const rig = startSearchRig();
    const page = await rig.notion.page('Plan', 'outside');
    const children = [{ toggle: { rich_text: text('Pay'), children: [paragraph('inside')] } }];
    const [{ id: toggle }] = (await rig.notion.edit('PATCH', `blocks/${page}/children`, { children })).results;
    const without = await rig.agent({ read: [page], deny: [toggle] });
    const only = await rig.agent({ read: [toggle] });
    await without.indexed();
    expect(await without.titles('inside')).toEqual([]);
    expect((await without.search('outside')).hits).toMatchObject([{ id: page, snippet: 'outside' }]);
    expect(await only.titles('outside plan')).toEqual([]);
    expect((await only.search('inside')).hits).toMatchObject([{ id: toggle, object: 'block', path: [] }]);
  });

  test('a subtree that was moved out is hidden before the indexer knows, and checks run side by side', async () => {
    const rig = startSearchRig();
    const [team, vault] = [await rig.notion.page('Team'), await rig.notion.page('Vault')];
    const folder = await rig.notion.page('Folder', '', team);
    for (let n = 0; n < 5; n += 1) await rig.notion.page(`Salary ${n}`, '', folder);
    let deep = team;
    for (let n = 0; n < 5; n += 1) deep = await rig.notion.page(`Level ${n}`, n === 4 ? 'salary bands' : '', deep);
    const agent = await rig.agent({ read: [team] });
    await agent.indexed();
    const start = rig.clock.now();
    expect(await agent.titles('bands')).toEqual(['Level 4']);
    expect(rig.clock.now() - start).toBe(300);

    rig.stallListings();
    await rig.notion.edit('POST', `pages/${folder}/move`, { parent: { page_id: vault } });
    await rig.wait(MINUTE);
    const reply = await agent.search('salary', { limit: 1 });
    expect(reply).toMatchObject({ hits: [{ title: 'Level 4' }], next_cursor: null });
  });

  test('pages that were moved out unnoticed change nothing in the reply', async () => {
    const replies = [];
    for (const secret of ['nothing', 'apple', 'pear', 'plu']) {
      const rig = startSearchRig();
      const [team, vault] = [await rig.notion.page('Team'), await rig.notion.page('Vault')];
      const folder = await rig.notion.page('Folder', '', team);
      for (let n = 0; secret !== 'nothing' && n < 8; n += 1) await rig.notion.page('Secret', secret, folder);
      for (const title of ['Apple', 'Pear', 'Plum', 'Apple pie', 'Pear pie']) {
        await rig.wait(MINUTE);
        await rig.notion.page(title, '', team);
      }
      const agent = await rig.agent({ read: [team] });
      await agent.indexed();
      rig.stallListings();
      await rig.notion.edit('POST', `pages/${folder}/move`, { parent: { page_id: vault } });
      await rig.wait(MINUTE);
      const { hits, index } = await agent.search('pear apple plu', { limit: 1 });
      replies.push([hits.map(({ title }) => title), { ...index, ageSeconds: 0 }]);
    }
    expect(replies).toEqual(Array(4).fill(replies[0]));
  });

  test('text that was removed before a page was moved in is not shown', async () => {
    const { rig, notion, ids } = await withPages({ Team: '', Draft: 'public and confidential' });
    const agent = await rig.agent({ read: [ids.Team] });
    await notion.rewrite(ids.Draft, 'public');
    await notion.edit('POST', `pages/${ids.Draft}/move`, { parent: { page_id: ids.Team } });
    await agent.call('GET', `pages/${ids.Draft}`);
    expect(await agent.titles('confidential')).toEqual([]);
    expect((await agent.search('public')).hits).toMatchObject([{ snippet: 'public' }]);
  });
});

test('the first search of a small workspace, or of a new grant, finds body text', async () => {
  const rig = startSearchRig();
  for (const word of ['walrus', 'narwhal']) await rig.notion.page(word.toUpperCase().slice(0, 1), word);
  const { results } = await rig.notion.edit('POST', 'search', {});
  const found = [];
  for (const { id } of results) {
    const { hits, index } = await (await rig.agent({ read: [id] })).search('walrus narwhal');
    found.push([hits.map((hit) => hit.id), index.complete]);
  }
  expect(found).toEqual(results.map(({ id }) => [[id], true]));
});

test('an agent that sees everything costs a request a hit each minute, whatever it has pending', async () => {
  const rig = startSearchRig();
  const other = await rig.notion.page('Other');
  const folder = await rig.notion.page('Folder', '', await rig.notion.page('Top'));
  for (let n = 0; n < 3; n += 1) await rig.notion.page(`Note ${n}`, 'common words', folder);
  const agent = await rig.agent();
  await agent.indexed();
  await agent.call('PATCH', `pages/${other}`, { properties: { title: 'Renamed' } });
  rig.stallListings();
  await rig.wait(2 * MINUTE);
  const { log } = rig.notion.standIn;
  for (const requests of [3, 0]) {
    log.length = 0;
    expect((await agent.search('common words')).hits).toMatchObject(Array(3).fill({ path: ['Top', 'Folder'] }));
    expect(log.filter(({ method }) => method === 'GET')).toHaveLength(requests);
  }
});

test('an agent alone finds its pending changes, and everyone does as soon as they land', async () => {
  const rig = startSearchRig();
  const { page, table, row } = rig.notion;
  const home = await page('Home', 'The walrus sleeps.');
  const old = await page('Old', 'obsolete', home);
  await page('Older', 'obsolete', old);
  const task = await row((await table('Tasks', { Note: { rich_text: {} } }, home)).source, {
    Name: 'Task',
    Note: 'red',
  });
  const [writer, other] = [await rig.agent({ propose: [home] }), await rig.agent()];
  await writer.indexed();
  const findings = async (agent) => {
    const found = {};
    for (const word of ['walrus', 'narwhal', 'quokka', 'obsolete', 'red', 'green', 'chore', 'ledger']) {
      const { hits } = await agent.search(word);
      if (hits.length > 0) found[word] = hits.map(({ path, title }) => [...path, title].join('/'));
    }
    return found;
  };
  const before = await findings(other);
  expect(Object.keys(before)).toEqual(['walrus', 'obsolete', 'red']);

  const content_updates = [{ old_str: 'walrus', new_str: 'narwhal' }];
  await writer.call('PATCH', `pages/${home}/markdown`, { type: 'update_content', update_content: { content_updates } });
  await writer.call('POST', 'pages', {
    parent: { page_id: home },
    properties: { title: 'New' },
    markdown: 'A quokka.',
  });
  await writer.call('PATCH', `pages/${old}`, { in_trash: true });
  await writer.call('PATCH', `pages/${task}`, { properties: { Name: 'Chore', Note: 'green' } });
  await writer.call('POST', 'databases', { parent: { page_id: home }, title: text('Ledger') });
  const after = {
    narwhal: ['Home'],
    quokka: ['Home/New'],
    green: ['Home/Tasks/Chore'],
    chore: ['Home/Tasks/Chore'],
    ledger: ['Home/Ledger'],
  };
  expect(await findings(writer)).toEqual(after);
  expect(await findings(other)).toEqual(before);

  // Notion's search, which lags, has no part in it.
  rig.stallListings();
  await rig.wait(MINUTE);
  const { changes } = await rig.approveAll();
  expect(changes.map(({ state }) => state)).toEqual(Array(5).fill('applied'));
  expect(await findings(other)).toEqual(after);
  expect(await findings(writer)).toEqual(after);
});
