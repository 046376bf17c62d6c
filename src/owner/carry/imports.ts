import { type SQL, sql } from 'drizzle-orm';
import type { Hub } from '../../gateway/hub.ts';
import { invalid, NotionError } from '../../notion/errors.ts';
import { Scratch } from '../../store/scratch.ts';
import { forImport, merged } from './credentials.ts';
import type { Manifest } from './format.ts';
import { checkManifest, checkWhole, damaged } from './intake.ts';
import { type Swapped, swap } from './swap.ts';

export interface ImportTerms {
  manifest: Manifest;
  /** The passphrase's. Without it, no credential is taken. */
  key?: string;
  replace?: boolean;
  keyRoute?: string;
}

export interface Imported extends Swapped {
  agents: number;
  pending: number;
  rules: number;
  /** Agents that had connected by OAuth. */
  assistants: string[];
  /** Agents that had a key, and need a new one here. */
  needKeys: string[];
  unconnected: { service: string; name: string }[];
  reviewers: number;
}

/** Signing in and connecting are not data: an owner has to do them to get this far. */
function hasData({ agents, ledger, rules }: Hub): boolean {
  return agents.list().length + ledger.recent(undefined, 1).length + rules.list().length > 0;
}

function checkRoom(hub: Hub, { replace }: ImportTerms, rows: Manifest['connections']): void {
  if (!hasData(hub)) return;
  if (!replace)
    throw invalid(
      'This gateway already has agents, changes or rules. Nothing was changed. Export it first, then add --replace.',
    );
  if (hub.ledger.open().some((change) => !hub.decisions.isAtRest(change)))
    throw invalid('Approved changes are being sent. Nothing was changed. Import again when they have landed.');
  // Its text index is filed by these numbers.
  const displaced = hub.connections
    .list()
    .find(({ id, account }) => account && (rows.find((row) => row.id === id)?.account ?? account) !== account);
  if (displaced)
    throw invalid(
      `This export has another account in the place of "${displaced.name}". Nothing was changed. Import it into a gateway with no agents.`,
    );
}

/** Refuses now whatever can be refused before the rows are sent. */
export async function beginImport(hub: Hub, terms: ImportTerms): Promise<{ id: string }> {
  const { manifest, key } = terms;
  checkManifest(manifest);
  const theirs = await forImport(hub, manifest.connections, key);
  checkRoom(hub, terms, merged(hub, theirs));
  const scratch = Scratch.begin(hub.store, hub.clock.now());
  hub.store.commit(() => {
    for (const { name, columns } of manifest.tables) scratch.copy(name, columns, '0');
  });
  return { id: scratch.id };
}

export async function finishImport(hub: Hub, id: string, actor: string, terms: ImportTerms): Promise<Imported> {
  const { manifest, key, keyRoute } = terms;
  const { store, audit, agents, ledger } = hub;
  checkManifest(manifest);
  const theirs = await forImport(hub, manifest.connections, key);
  // Nothing waits from here on, so no request sees a part of it.
  const scratch = Scratch.resume(store, id);
  const connections = merged(hub, theirs);
  checkWhole(scratch, manifest);
  checkRoom(hub, terms, connections);
  const replaces = hasData(hub);
  const keepsKeys = keyRoute === undefined || keyRoute === manifest.keyRoute;
  const agentsIn = (rows: SQL): string[] => store.db.values<[string]>(sql`select distinct agent from ${rows}`).flat();
  const hadKeys = agentsIn(sql`${scratch.table('keys')} where parent is null`);
  const hadTokens = agentsIn(sql`${scratch.table('audit')} where action = 'oauth.token'`);
  const reviewers = replaces ? 0 : scratch.count('members');
  const detail = `exported at ${manifest.exportedAt}${key ? ', with credentials' : ''}${replaces ? ', replacing' : ''}`;
  let swapped: Swapped;
  try {
    swapped = store.commit(() => {
      const done = swap(hub, { scratch, tables: manifest.tables, connections, replaces, keepsKeys });
      audit.record({ actor, action: 'import', verdict: 'configured', detail });
      return done;
    });
  } catch (error) {
    const cause = error instanceof NotionError ? undefined : String((error as Error).cause ?? error);
    throw cause?.includes('constraint failed') ? damaged('its rows contradict each other') : error;
  }
  hub.reload();
  ledger.noteCarried();
  const connected = hub.connections.connected();
  const keyless = agents
    .list()
    .flatMap(({ name, revoked }) => (revoked || agents.keys.of(name).length > 0 ? [] : name));
  return {
    ...swapped,
    agents: agents.list().length,
    pending: ledger.open().filter(({ state }) => state === 'pending').length,
    rules: hub.rules.list().length,
    needKeys: keyless.filter((name) => hadKeys.includes(name)),
    assistants: keyless.filter((name) => hadTokens.includes(name) && !hadKeys.includes(name)),
    unconnected: hub.connections
      .list()
      .flatMap((row) => (row.account && !connected.includes(row) ? { service: row.service, name: row.name } : [])),
    reviewers,
  };
}
