import { statSync, truncateSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { drizzle } from 'drizzle-orm/better-sqlite3';
import { isDamage, unavailable } from '../../store/failures.ts';
import type { Store } from '../../store/store.ts';
import { scrubCopies } from './copies.ts';
import { checkpointer, RESTORE, refuseEmptied, replaceIndex } from './damage.ts';
import { refuseNewer, upgrade } from './migrations.ts';

export const DISPLACED =
  "The gateway's files were deleted or replaced while it ran, so it is stopping. Start it again with any command.";

export interface SqliteStore extends Store {
  /** False once one of its files has been deleted or replaced. The next start would not find what is written now. */
  isInPlace(): boolean;
  /** After damage was met: replaces the text index. If more than that is damaged, `commit` refuses from now on. */
  mend(): boolean;
  close(): void;
}

/** `lockFile` is what keeps other gateways away from it. */
export function openStore(file: string, lockFile?: string): SqliteStore {
  refuseEmptied(file);
  refuseNewer(file);
  const sqlite = new Sqlite(file);
  try {
    sqlite.pragma('journal_mode = WAL');
    sqlite.pragma('synchronous = FULL');
    upgrade(sqlite);
    sqlite.pragma('synchronous = NORMAL');
    // The system caches the file anyway. A larger cache fills with audit lines that nobody reads again.
    sqlite.pragma('cache_size = -2000');
  } catch (error) {
    sqlite.close();
    throw error;
  }
  const files = lockFile ? [file, `${file}-wal`, lockFile] : [];
  const identity = (): string => files.map((one) => statSync(one, { throwIfNoEntry: false })?.ino).join();
  const opened = identity();
  const isInPlace = (): boolean => identity() === opened;
  let isSound = true;
  const mend = (): boolean => {
    isSound &&= replaceIndex(sqlite);
    return isSound;
  };
  const commitLightly = sqlite.transaction((work: () => unknown) => work()) as Store['commit'];
  const checkpointSoon = checkpointer(sqlite);
  const commit = <Result>(work: () => Result): Result => {
    if (sqlite.inTransaction) return commitLightly(work);
    if (!isInPlace()) throw unavailable(DISPLACED);
    if (!isSound) throw unavailable(`The gateway's database is damaged. Its owner has to restore it. ${RESTORE}`);
    sqlite.pragma('synchronous = FULL');
    try {
      return commitLightly(work);
    } finally {
      sqlite.pragma('synchronous = NORMAL');
      checkpointSoon();
    }
  };
  const scrub = (): void => {
    sqlite.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
    scrubCopies(sqlite);
  };
  return { db: drizzle(sqlite), commit, commitLightly, scrub, isInPlace, mend, close: () => void sqlite.close() };
}

/** Takes a lock that the system releases when this process ends, however it ends. Nothing if another process holds it. */
export function takeLock(file: string): (() => void) | undefined {
  const lock = new Sqlite(file, { timeout: 200 });
  try {
    lock.pragma('journal_mode = MEMORY');
    lock.exec('BEGIN EXCLUSIVE');
    return () => void lock.close();
  } catch (error) {
    lock.close();
    if (error instanceof Sqlite.SqliteError && error.code === 'SQLITE_BUSY') return undefined;
    if (!isDamage(error)) throw error;
    // It holds nothing but the lock.
    truncateSync(file);
    return takeLock(file);
  }
}
