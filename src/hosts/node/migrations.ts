/** Brings a database up to this version's format, after making a copy of it. One of a newer format is left alone. */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { drizzle } from 'drizzle-orm/better-sqlite3';
import { migrate } from 'drizzle-orm/better-sqlite3/migrator';
import { isDamage, storageFailure } from '../../store/failures.ts';
import { formatOf, type Journal } from '../../store/format.ts';
import { keepCopy } from './copies.ts';
import { PACKAGE_ROOT, VERSION } from './package.ts';

const MIGRATIONS = join(PACKAGE_ROOT, 'migrations');

function journalIn(folder: string): Journal {
  return JSON.parse(readFileSync(join(folder, 'meta/_journal.json'), 'utf8'));
}

/** Reads a database without changing its files. Nothing if there is none. */
export function inspect<Found>(file: string, read: (sqlite: Sqlite.Database) => Found): Found | undefined {
  // Opening an empty one would delete its log.
  if (!existsSync(file) || statSync(file).size === 0) return undefined;
  // On closing, a writer folds a log that it found into the database, and a reader leaves behind one that it made.
  const sqlite = new Sqlite(file, { readonly: existsSync(`${file}-wal`) });
  try {
    return read(sqlite);
  } finally {
    sqlite.close();
  }
}

export function refuseNewer(file: string): void {
  if (inspect(file, (sqlite) => formatOf(drizzle(sqlite), journalIn(MIGRATIONS))) === 'newer')
    throw new Error(
      `${file} was written by a newer Postern than this one, ${VERSION}, and is left as it is. Update Postern, or set POSTERN_HOME to another folder.`,
    );
}

/** All migrations share one transaction. */
export function upgrade(sqlite: Sqlite.Database): void {
  const db = drizzle(sqlite);
  const format = formatOf(db, journalIn(MIGRATIONS));
  if (format === 'current') return;
  try {
    if (format === 'older') keepCopy(sqlite);
    migrate(db, { migrationsFolder: MIGRATIONS });
  } catch (error) {
    if (format === 'empty' || isDamage(error)) throw error;
    const { message, cause } = error as Error;
    const why = storageFailure(error)?.message ?? `Please report this: ${(cause as Error)?.message ?? message}`;
    throw new Error(
      `${sqlite.name} could not be upgraded to Postern ${VERSION}. It is as it was, and the version that wrote it still opens it. ${why}`,
    );
  }
}
