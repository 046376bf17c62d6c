import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../testing/kit.ts';
import { clientRows } from './clients.ts';

const SECRET = 'ntn_someone_elses_secret';
const OFFICIAL = { command: 'npx', args: ['-y', '@notionhq/notion-mcp-server'] };

function rowsWith(text) {
  const [home, project] = [temporaryFolder(), temporaryFolder()];
  mkdirSync(join(home, '.claude'));
  writeFileSync(join(project, '.mcp.json'), text);
  const rows = clientRows({ HOME: home }, project);
  expect(JSON.stringify(rows)).not.toContain(SECRET);
  return rows.map(({ status, detail }) => `${status} ${detail.replace(project, '')}`).join('\n');
}

test.each([
  [{ ...OFFICIAL, env: { NOTION_TOKEN: SECRET } }, /warn "docs" in \/.mcp.json holds a Notion token/],
  [{ command: 'tool', args: [`--token=${SECRET}`] }, /holds a Notion token/],
  [{ url: 'http://127.0.0.1:1', headers: { Authorization: `Bearer ${SECRET}` } }, /holds a Notion token/],
  [{ command: 'tool', env: { NOTION_API_KEY: '$MINE' } }, /holds a Notion token/],
  [{ url: 'https://mcp.notion.com/mcp' }, /warn "docs" in \/.mcp.json is another Notion server/],
  [{ ...OFFICIAL, env: { NOTION_TOKEN: 'pst_key' } }, /^ok uses Postern$/],
  [{ command: 'files', args: ['/home/me/notion-export'] }, /^info does not use Postern$/],
  [{ command: 'postern', args: ['mcp', '--agent', 'claude'] }, /^ok uses Postern as "claude"$/],
  [{ command: '/gone/node', args: ['postern.js', 'mcp', '--agent', 'claude'] }, /^warn its entry starts \/gone\/node/],
])('%j', (docs, expected) => {
  expect(rowsWith(JSON.stringify({ mcpServers: { docs } }))).toMatch(expected);
});

test('a file that cannot be checked is named, and not quoted', () => {
  expect(rowsWith(`{\n"token": ${SECRET}}`)).toMatch(/warn \/.mcp.json: line 2/);
});

test.each([
  [`export NOTION_TOKEN=${SECRET}`, 1],
  [`# export NOTION_TOKEN=${SECRET}`, 1],
  ['export NOTION_API_KEY=$(pass notion)', 1],
  ['# export NOTION_TOKEN=', 0],
  ['unset NOTION_TOKEN', 0],
  ['export NOTION_API_TOKEN=$POSTERN_KEY', 0],
])('a shell profile with %s', (line, count) => {
  const HOME = temporaryFolder();
  writeFileSync(join(HOME, '.zshrc'), `alias ll='ls -l'\n${line}\n`);
  const rows = clientRows({ HOME }, HOME).filter(({ name }) => name === 'shell');
  expect(rows).toMatchObject(Array(count).fill({ status: 'warn', detail: expect.stringMatching(/^line 2 .*zshrc/) }));
  expect(JSON.stringify(rows)).not.toContain(SECRET);
});
