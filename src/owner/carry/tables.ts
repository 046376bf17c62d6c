/** What an export does with each table. A test fails if a migration makes one that is in neither list. */
import { getTableColumns, getTableName } from 'drizzle-orm';
import type { SQLiteColumn, SQLiteTable } from 'drizzle-orm/sqlite-core';
import { NEEDED_WITHOUT_KEY } from '../../access/keys.ts';
import * as schema from '../../store/schema.ts';
import { members } from '../../store/schema-teams.ts';

export interface Carried {
  columns: ReadonlyMap<string, SQLiteColumn>;
  /** Which rows travel. */
  where: string;
}

function carried(table: SQLiteTable, where: string = '1', without: readonly string[] = []): [string, Carried] {
  const columns = Object.values(getTableColumns(table)).filter(({ name }) => !without.includes(name));
  return [getTableName(table), { columns: new Map(columns.map((column) => [column.name, column])), where }];
}

/** `connections` travels too, in the manifest. */
export const CARRIED: ReadonlyMap<string, Carried> = new Map([
  carried(schema.uploads),
  // Early, since the bytes are read as they are now, and an upload that lands meanwhile takes them along.
  carried(schema.uploadChunks),
  carried(schema.agents),
  // Leased and helpers' keys belong to processes that talk to the old gateway.
  carried(schema.keys, 'expires_at is null and parent is null'),
  carried(schema.changes),
  carried(schema.steps),
  carried(schema.aliases),
  // The record of such a key stays behind with it, unless an open change needs it.
  carried(schema.served, NEEDED_WITHOUT_KEY),
  carried(schema.rules),
  // A reviewer's authorisation is theirs, not the owner's. Who owns a gateway is for its deployer to say.
  carried(members, "role = 'reviewer'", ['credential', 'signed_in_at']),
  carried(schema.audit),
]);

/** The tables that do not travel, and why. */
export const STAYING: ReadonlyMap<string, string> = new Map([
  ['search_nodes', 'rebuilt from Notion'],
  ['search_texts', 'rebuilt from Notion'],
  ['search_terms', 'rebuilt from Notion'],
  ['search_links', 'rebuilt from Notion'],
  [
    'settings',
    "the index's progress, what an export held or a move revoked, and secrets that are part of this gateway's address",
  ],
  ['sessions', 'good for one gateway only'],
  ['oauth_tokens', "issued for this gateway's address"],
  ['passes', 'each allows one call, and a copy would allow a second'],
]);

/** Those of them whose rows speak of agents, and so must not outlive an import. */
export const EMPTIED: readonly string[] = ['passes', 'oauth_tokens'];
