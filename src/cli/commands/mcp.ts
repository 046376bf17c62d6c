import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { relayAlong, relayMcp } from '../../box/mcp-relay.ts';

const DEFAULT_URL = 'http://127.0.0.1:7341';

/** This runs as the agent, so it reads neither the state folder nor a Notion token. */
async function withKey(key: string | undefined, address: string = DEFAULT_URL): Promise<void> {
  if (!key || !/^pst_[\w-]+$/.test(key))
    throw new Error(
      `POSTERN_KEY is ${key ? 'not a Postern key' : 'not set'}. In this MCP server's environment, set it to the agent's key, which starts with "pst_".`,
    );
  if (!/^https?:\/\//.test(address) || !URL.canParse(address))
    throw new Error(`POSTERN_URL is not an address. Set it to the gateway's, such as ${DEFAULT_URL}.`);
  await relayMcp(new URL(`${address.replace(/(\/mcp)?\/*$/, '')}/mcp`), key, process.stdin, process.stdout);
}

/** A key or an address in the environment always wins, so that a sandbox's grant is never widened. */
export async function mcp({ agent, project = '.' }: { agent?: string; project?: string }): Promise<void> {
  const [key, address] = [process.env.POSTERN_KEY?.trim(), process.env.POSTERN_URL?.trim() || undefined];
  if (agent === undefined || key || address) return withKey(key, address);
  // A client with no folder open leaves its placeholder as it is.
  const folder = resolve(/^\$\{\w+\}$/.test(project) ? '.' : project);
  if (!existsSync(folder)) throw new Error(`There is no folder ${folder}. Give --project the project's folder.`);
  const { refreshSkills, Session } = await import('../install/session.ts');
  refreshSkills();
  // Through a link, the folders above it would be others, without the project's file.
  const session = new Session(agent, realpathSync(folder));
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => session.end().finally(() => process.exit(0)));
  await relayAlong(() => session.route(), process.stdin, process.stdout);
  await session.end();
}
