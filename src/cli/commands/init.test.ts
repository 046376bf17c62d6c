import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { POSTERN, run } from '../../testing/command.ts';
import { BETA_TOKEN, startWorkspace } from '../../testing/connect.ts';
import { TOKEN } from '../../testing/kit.ts';
import { HAS_PTY, inTerminal } from '../../testing/pty.ts';
import { newUser } from '../../testing/user.ts';

const ENTER = '\r';
const CLEAR_LINE = '\u0015';

test.skipIf(!HAS_PTY)(
  'four answers lead from an empty home to a first read over MCP',
  async () => {
    const { notion, home, env, postern, json, session } = await newUser();
    mkdirSync(join(home, '.claude'));
    // Too old to be in the first list, so only a search of Notion finds it.
    const page = await notion.page('Roadmap', 'Ship it.');
    const other = await notion.page('Pay', 'Secret.');
    for (let n = 0; n < 120; n += 1) await notion.page(`Note ${n}`, '');
    const terminal = inTerminal('postern init', env);
    await terminal.on('Paste your Notion token', ` ${TOKEN} ${ENTER}`);
    await terminal.on(/Which pages.*to search/s, 'roadm');
    await terminal.on('Roadmap', `\t${ENTER}`);
    await terminal.on('What may they do', ENTER);
    await terminal.on('Which clients', ENTER);
    await terminal.on('Start a new session of Claude Code');
    expect(await terminal.code).toBe(0);
    expect(await json('agent', 'list')).toMatchObject([{ name: 'claude', grants: [{ id: page, level: 'propose' }] }]);

    await postern('stop');
    const call = await session('claude');
    expect(await call('read', { id: 'Roadmap' })).toContain('Ship it.');
    expect(await call('read', { id: other })).not.toContain('Secret.');

    const again = inTerminal('postern init', env);
    await again.on('Which pages', '\u0003');
    expect(await again.code).toBe(130);
    expect(await json('agent', 'list')).toMatchObject([{ grants: [{ id: page }] }]);
  },
  120_000,
);

test.skipIf(!HAS_PTY)(
  'a pasted link to a page that is not shared is refused at once, and the other picks stay',
  async () => {
    const { notion, home, env, withToken, json } = await newUser();
    mkdirSync(join(home, '.claude'));
    const [page, unshared] = [await notion.page('Roadmap'), await notion.page('Pay')];
    notion.standIn.connect(TOKEN, { sharing: { [page]: true } });
    await withToken('connect', 'notion');
    const linkTo = (id) => `https://www.notion.so/Page-${id.replaceAll('-', '')}?pvs=4`;
    const terminal = inTerminal('postern init', env);
    await terminal.on('Which pages', linkTo(page));
    await terminal.on(`◻ ${linkTo(page)}`, `\t${CLEAR_LINE}${linkTo(unshared)}`);
    await terminal.on(`◻ ${linkTo(unshared)}`, `\t${ENTER}`);
    await terminal.on(/share the page with the integration.*Which pages.*◼ Roadmap/s, ENTER);
    await terminal.on('What may they do', ENTER);
    await terminal.on('Which clients', ENTER);
    expect(await terminal.code).toBe(0);
    expect(await json('agent', 'list')).toMatchObject([{ grants: [{ id: page }] }]);
  },
  120_000,
);

test('without a terminal it names the commands, and does nothing', async () => {
  const { home, state, postern } = await newUser();
  mkdirSync(join(home, '.codex'));
  const { code, stderr } = await postern('init');
  expect(code).toBe(1);
  expect(stderr).toMatch(/postern connect notion.*postern install codex --propose/s);
  expect(existsSync(join(state, 'postern.db'))).toBe(false);
});

test.skipIf(!HAS_PTY)(
  'with two workspaces it asks which, and an agent is never granted the one that was not named',
  async () => {
    const { home, env, postern, json } = await newUser();
    mkdirSync(join(home, '.claude'));
    const [alpha, beta] = [await startWorkspace(1, 'Alpha', TOKEN), await startWorkspace(2, 'Beta', BETA_TOKEN)];
    for (const [{ url }, token] of [
      [alpha, TOKEN],
      [beta, BETA_TOKEN],
    ])
      await run(process.execPath, [POSTERN, 'connect', 'notion'], { ...env, NOTION_API_BASE_URL: url }, token);
    const [elsewhere, page] = [await alpha.page('Plan', ''), await beta.page('Roadmap', '')];
    const terminal = inTerminal('postern init', env);
    await terminal.on(/Which workspace.*Beta/s, `\u001b[B${ENTER}`);
    await terminal.on(/Which pages.*to search/s, 'roadm');
    await terminal.on('Roadmap', `\t${ENTER}`);
    await terminal.on('What may they do', ENTER);
    await terminal.on('Which clients', ENTER);
    expect(await terminal.code).toBe(0);
    expect((await postern('agent', 'list')).stdout).toContain('propose "Roadmap" (Beta)');

    for (const grant of [['workspace', '--workspace', 'Alpha'], [elsewhere]])
      expect((await postern('install', 'claude', '--read', ...grant)).stderr).toContain(
        'stays in the workspace "Beta"',
      );
    const attach = ['attach', '--agent', 'claude', '--read', 'workspace', '--workspace', 'Alpha', '--', 'false'];
    expect((await postern(...attach)).stderr).toContain('stays in the workspace "Beta"');
    expect(await json('agent', 'list')).toMatchObject([{ grants: [{ id: page }] }]);
    expect((await postern('install', 'claude', '--read', 'workspace', '--workspace', 'beta')).stdout).toContain(
      'these are gone: propose "Roadmap"',
    );
  },
  120_000,
);

test('a mistake gets the hint that fits it', async () => {
  const { state, postern } = await newUser();
  expect((await postern('install', 'claud')).stderr).not.toContain('own flag');
  expect((await postern('agent', 'add', 'a', '--read', 'x', 'y')).stderr).toContain('own flag');
  expect((await postern('approve')).stderr).toContain('changes" lists them');
  writeFileSync(join(state, 'config.yaml'), 'budget: lots\n');
  expect((await postern('status')).stdout).toMatch(/Agents are refused.*line 1/);
}, 60_000);
