/** A damaged database: the text index is replaced, and damage to anything else stops all decisions and writes. */
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type Sqlite from 'better-sqlite3';
import type { Hub } from '../../gateway/hub.ts';
import { damage, isDamage, storageFailure } from '../../store/failures.ts';
import { NOTION } from '../../upstream/connections.ts';
import { portsFile } from './home.ts';
import { PACKAGE_ROOT } from './package.ts';

const IS_INDEX = "tbl_name glob 'search_*'";
/** A check reads the whole database. */
const BETWEEN_CHECKS = 10_000;
const CHECKPOINT_DELAY = 2000;

export const RESTORE =
  'Stop Postern and move the postern.db files out of the state folder. Then put back a copy, or "postern import" an export.';

/** Names the folder, and says what to do about an error that came from it. Other errors pass as they are. */
export function inStateFolder(error: unknown, home: string): unknown {
  if ((error as NodeJS.ErrnoException).code === 'ERR_DLOPEN_FAILED')
    return new Error(
      `SQLite does not load, as happens after a change of Node. Run "npm rebuild better-sqlite3" in ${PACKAGE_ROOT}.`,
    );
  const message = isDamage(error) ? `The database is damaged. ${RESTORE}` : storageFailure(error)?.message;
  return message ? new Error(`${home}: ${message}`) : error;
}

/** SQLite takes an empty file for a new database. That is right only after a first start that was cut short. */
export function refuseEmptied(file: string): void {
  if (existsSync(portsFile(dirname(file))) && statSync(file, { throwIfNoEntry: false })?.size === 0)
    throw damage(`${file} is empty.`);
}

/**
 * SQLite takes a damaged or missing log for one that ends early, and says nothing. So soon after each call of the
 * result, the log is moved into the database, where damage shows.
 */
export function checkpointer(sqlite: Sqlite.Database): () => void {
  let isDue = false;
  const checkpoint = (): void => {
    isDue = false;
    if (!sqlite.open) return;
    const patience = sqlite.pragma('busy_timeout', { simple: true });
    try {
      // A backup tool may be reading, and must not hold up the agents.
      sqlite.exec('pragma busy_timeout = 0; pragma wal_checkpoint(truncate)');
    } catch {
      // The log stays whole, and a full or failing disk is reported by the next write.
    } finally {
      sqlite.exec(`pragma busy_timeout = ${patience}`);
    }
  };
  return () => {
    if (!isDue) setTimeout(checkpoint, CHECKPOINT_DELAY).unref();
    isDue = true;
  };
}

function isSound(sqlite: Sqlite.Database, table: string): boolean {
  try {
    return sqlite.prepare('select * from pragma_quick_check(?)').pluck().get(table) === 'ok';
  } catch (error) {
    if (isDamage(error)) return false;
    throw error;
  }
}

/** Leaves the index's tables empty. False, with nothing changed, if another table is damaged. */
export function replaceIndex(sqlite: Sqlite.Database): boolean {
  const column = (query: string): string[] => sqlite.prepare(query).pluck().all() as string[];
  const precious = column(`select name from sqlite_master where type = 'table' and not ${IS_INDEX}`);
  if (!precious.every((table) => isSound(sqlite, table))) return false;
  // FTS5 makes the tables under its own.
  const definitions = column(`select sql from sqlite_master where ${IS_INDEX} and name not glob 'search_terms_*'`);
  sqlite.unsafeMode(true);
  try {
    sqlite.transaction(() => {
      // DROP would have to walk the damaged pages. These are left unused, until a vacuum.
      sqlite.exec(`pragma writable_schema = on; delete from sqlite_master where ${IS_INDEX}`);
      sqlite.exec(`pragma writable_schema = reset; ${definitions.join(';')}`);
      sqlite.exec("delete from settings where key glob 'search.progress *'");
    })();
  } finally {
    sqlite.unsafeMode(false);
  }
  return true;
}

/** Returns a function to tell of every fault. */
export function mender(hub: Hub, mend: () => boolean, say: (line: string) => void): (error: unknown) => void {
  let lastCheck = Number.NEGATIVE_INFINITY;
  const check = (): void => {
    try {
      if (mend()) {
        say('The text index was damaged, and is being rebuilt from Notion. Nothing else is affected.');
        for (const { id } of hub.connections.list(NOTION)) hub.servicesOf(id).indexer.rebuild();
      } else say(`The database is damaged, so no change or decision is accepted. ${RESTORE}`);
    } catch (error) {
      hub.report(error);
    }
  };
  return (error) => {
    if (!isDamage(error) || performance.now() - lastCheck < BETWEEN_CHECKS) return;
    lastCheck = performance.now();
    // Outside whatever transaction met it.
    queueMicrotask(check);
  };
}
