/** All that `install` and `uninstall` do to a client's files. It is worked out first, so a broken file stops it whole. */
import { existsSync, realpathSync } from 'node:fs';
import { homeFolder } from '../../hosts/node/home.ts';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import type { AgentClient } from './clients.ts';
import { denyRules } from './deny-rules.ts';
import { addEntry, removeEntry } from './entry.ts';
import { agentOf, type McpServer, mcpServersOf, SERVER_NAME } from './servers.ts';
import { planEdits, type Step } from './settings-file.ts';
import { addSkill, removeSkill } from './skill.ts';

/** The entry that an earlier `install` wrote. */
export function installedEntry(client: AgentClient): McpServer | undefined {
  return mcpServersOf(client).servers.find(
    (server) => server.file === client.mcpFile && server.name === SERVER_NAME && agentOf(server),
  );
}

/** Homebrew and snap delete the folder of a version when they upgrade it, and keep a link to the current one. */
export function lastingPath(program: string): string {
  const link = program
    .replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/')
    .replace(/\/snap\/([^/]+)\/\d+\//, '/snap/$1/current/');
  return existsSync(link) ? link : program;
}

export function planInstall(client: AgentClient, agent: string): Step[] {
  const home = homeFolder();
  const launch = { node: lastingPath(process.execPath), script: realpathSync(process.argv[1] ?? ''), agent, home };
  return [
    ...planEdits([addEntry(client, launch), ...denyRules(client, home, 'add')]),
    ...addSkill(client, PACKAGE_ROOT),
  ];
}

export function planUninstall(client: AgentClient): Step[] {
  const home = installedEntry(client)?.env.POSTERN_HOME ?? homeFolder();
  return [
    ...planEdits([removeEntry(client), ...denyRules(client, home, 'remove')]),
    ...removeSkill(client, PACKAGE_ROOT),
  ];
}
