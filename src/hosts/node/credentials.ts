/** Where this host's credentials come from: the state folder first, then the environment. */
import { setTimeout as sleep } from 'node:timers/promises';
import { drizzle } from 'drizzle-orm/better-sqlite3';
import type { Held } from '../../connectors/health.ts';
import type { Hub } from '../../gateway/hub.ts';
import { connections as table } from '../../store/schema.ts';
import { Connections, FIRST_CONNECTION } from '../../upstream/connections.ts';
import type { Credential } from '../../upstream/credential.ts';
import { UpstreamError } from '../../upstream/errors.ts';
import { OTHER_WORKSPACE } from '../../upstream/identity.ts';
import { systemClock } from './clock.ts';
import { credentialsFromEnvironment, type Given, pointsAt } from './environment.ts';
import { databaseFile } from './home.ts';
import { inspect } from './migrations.ts';
import { openStore } from './sqlite.ts';
import { FolderVault } from './vault.ts';

/** A Notion that hangs would otherwise hold the start up for two minutes. */
const PATIENCE = 5000;

/** Why the host's own Notion token cannot be used. Notion being away is no reason: what is pending can still be reviewed. */
async function flawOf(
  hub: Hub,
  given: Credential,
  ownUrl: string,
  log: (line: string) => void,
): Promise<string | undefined> {
  const name = given.source ?? 'NOTION_API_TOKEN';
  if (pointsAt(given.baseUrl, ownUrl))
    return "NOTION_API_BASE_URL points at this gateway, so this shell has an agent's variables. Unset it and NOTION_API_TOKEN.";
  try {
    const answer = hub.servicesOf(FIRST_CONNECTION).identity();
    if (!(await Promise.race([answer, sleep(PATIENCE, undefined, { ref: false })])))
      log('Warning: Notion has not answered yet. What is pending can be reviewed meanwhile.');
  } catch (error) {
    if (!(error instanceof UpstreamError)) throw error;
    if (error.additionalData?.error_type === OTHER_WORKSPACE)
      return `${name} is for another Notion workspace than this state folder. Use that workspace's token, or add this one with "postern connect notion".`;
    if (error.verdict === 'credential')
      return `Notion refused the token in ${name}. Copy a current one from https://www.notion.so/profile/integrations.`;
    log(`Warning: ${error.message}`);
  }
  return undefined;
}

/** At the start. A token in the environment that cannot be used stops it, unless there are stored credentials to serve. */
export async function checkCredentials(
  hub: Hub,
  { connection, flaws = new Map() }: Given,
  ownUrl: string,
  log: (line: string) => void,
): Promise<void> {
  const { connections } = hub;
  void connections.openAll();
  for (const [service, flaw] of flaws) if (service !== 'notion') log(`Warning: ${flaw}`);
  const first = connections.get(FIRST_CONNECTION);
  if (!first || first.isStored) return;
  const flaw = connection ? await flawOf(hub, connection, ownUrl, log) : flaws.get('notion');
  if (!flaw) return;
  if (!connections.list().some(({ isStored }) => isStored)) throw new Error(flaw);
  connections.forget(first, () => log(`Warning: ${flaw} Until then it is ignored.`));
}

function storedRows(file: string): (typeof table.$inferSelect)[] {
  const rows = inspect(file, (sqlite) => {
    const hasTable = sqlite.prepare("select 1 from sqlite_master where name = 'connections'").get();
    return hasTable ? drizzle(sqlite).select().from(table).all() : [];
  });
  return rows ?? [];
}

/**
 * What a gateway that started now, with this environment, would use. It runs the gateway's own code on a copy of the
 * table, so it creates nothing, sends nothing and needs no gateway.
 */
export async function findCredentials(
  home: string,
  env: NodeJS.ProcessEnv = process.env,
): Promise<{ found: Held[]; flaws: ReadonlyMap<string, string> }> {
  const { connection: notion, given, flaws = new Map() } = credentialsFromEnvironment(env);
  const store = openStore(':memory:');
  for (const row of storedRows(databaseFile(home)))
    store.db.insert(table).values(row).onConflictDoUpdate({ target: table.id, set: row }).run();
  const connections = new Connections({
    store,
    clock: systemClock,
    fetch,
    notion,
    given,
    vault: new FolderVault(home),
  });
  store.close();
  await connections.openAll();
  const found = connections.connected().map((row) => {
    const { ready, trouble } = connections.loginOf(row.id);
    return { ...row, credential: ready, problem: trouble?.problem };
  });
  const isInUse = (service: string): boolean => !connections.list(service)[0]?.isStored;
  return { found, flaws: new Map([...flaws].filter(([service]) => isInUse(service))) };
}
