/** The agent clients on this machine: whether each uses Postern, and whether it has a way around it. */
import { existsSync, readFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { type AgentClient, foundClients } from '../install/clients.ts';
import { agentOf, type McpServer, mcpServersOf } from '../install/servers.ts';
import type { Row } from './row.ts';

const NOTION_TOKEN = /\b(ntn_\w{8,}|secret_[A-Za-z\d]{30,})/;
const TOKEN_VARIABLE = /NOTION\w*_(TOKEN|KEY|SECRET)\b/i;
const POSTERN_KEY = /\bpst_|\$\{?POSTERN_KEY\b/;
const PROFILES = '.profile .bash_profile .bashrc .zshenv .zprofile .zshrc .config/fish/config.fish'.split(' ');

function textOf({ command, url, env, headers, forwards }: McpServer): string {
  return [...command, url, ...Object.entries({ ...env, ...headers }).flat(), ...forwards].join(' ');
}

/** A server that is given a key of Postern's goes through Postern, whoever made it. */
function holdsToken(text: string): boolean {
  return NOTION_TOKEN.test(text) || (TOKEN_VARIABLE.test(text) && !POSTERN_KEY.test(text));
}

function isPostern(server: McpServer): boolean {
  return agentOf(server) !== undefined || /\bpst_|\bPOSTERN_KEY\b/.test(textOf(server));
}

/** A folder that merely has "notion" in its path does not count. */
function isOtherNotion(server: McpServer): boolean {
  const programs = server.command.filter((word) => !isAbsolute(word) || /notion[^/]*mcp|mcp[^/]*notion/i.test(word));
  return server.enabled && !isPostern(server) && /notion/i.test([server.name, server.url, ...programs].join(' '));
}

function wayAround(name: string, server: McpServer): Row[] {
  const what = holdsToken(textOf(server))
    ? 'holds a Notion token'
    : isOtherNotion(server) && 'is another Notion server';
  if (!what) return [];
  const detail = `"${server.name}" in ${server.file} ${what}, which goes around Postern`;
  const fix = isPostern(server) ? 'Remove the token from that entry.' : 'Remove that entry.';
  return [{ name, status: 'warn', detail, fix }];
}

function wiring({ name }: AgentClient, servers: readonly McpServer[]): Row {
  const fix = `Run: postern install ${name}`;
  const own = servers.find((server) => server.enabled && isPostern(server));
  if (!own) return { name, status: 'info', detail: 'does not use Postern', fix };
  const agent = agentOf(own);
  const gone = own.command.slice(0, 2).find((path) => isAbsolute(path) && !existsSync(path));
  if (agent && gone) return { name, status: 'warn', detail: `its entry starts ${gone}, which is gone`, fix };
  return { name, status: 'ok', detail: agent ? `uses Postern as "${agent}"` : 'uses Postern' };
}

function linesOf(file: string): string[] {
  try {
    return readFileSync(file, 'utf8').split('\n');
  } catch {
    // What cannot be read, no shell reads either.
    return [];
  }
}

/** Every client that a shell starts gets its variables. */
function profileRows({ HOME }: NodeJS.ProcessEnv): Row[] {
  return (HOME ? PROFILES.map((name) => join(HOME, name)) : []).flatMap((file): Row[] => {
    const index = linesOf(file).findIndex((line) =>
      /^\s*(#|unset\b)/.test(line) ? NOTION_TOKEN.test(line) : holdsToken(line),
    );
    if (index < 0) return [];
    const detail = `line ${index + 1} of ${file} holds a Notion token, which an agent with a shell can use`;
    return [
      { name: 'shell', status: 'warn', detail, fix: 'Store it with "postern connect notion", and remove that line.' },
    ];
  });
}

export function clientRows(env: NodeJS.ProcessEnv, project: string): Row[] {
  const rows = foundClients(env).flatMap((client): Row[] => {
    const { name } = client;
    const { servers, problems } = mcpServersOf(client, project);
    return [
      wiring(client, servers),
      ...problems.map((detail): Row => ({ name, status: 'warn', detail, fix: 'Mend it, so that it can be checked.' })),
      ...servers.flatMap((server) => wayAround(name, server)),
    ];
  });
  if (rows.length === 0) rows.push({ name: 'clients', status: 'info', detail: 'none found on this machine' });
  return [...rows, ...profileRows(env)];
}
