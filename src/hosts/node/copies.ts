/** The copies of the database that are kept beside it, for going back after an upgrade. */
import { copyFileSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { isDamage } from '../../store/failures.ts';

const COPIES_KEPT = 2;
const MAY_HAVE_LANDED =
  'It was open when this copy was made, and a later version may have sent it. Look whether it is there: if so, reject it, and if not, approve it.';
/** `search_terms` keeps deleted words until it is merged, unless all go at once. */
const EMPTY_INDEX = new Map([
  ['search_nodes', 'delete from search_nodes'],
  ['search_texts', 'delete from search_texts'],
  ['search_links', 'delete from search_links'],
  ['search_terms', "insert into search_terms (search_terms) values ('delete-all')"],
  ['settings', "delete from settings where key glob 'search.progress*'"],
]);

/** Oldest first. */
function copiesOf({ name }: Sqlite.Database): string[] {
  const names = readdirSync(dirname(name)).filter((one) => one.startsWith(`${basename(name)}.backup-`));
  return names.flatMap((one) => (/-\d+$/.test(one) ? join(dirname(name), one) : [])).sort();
}

/** Writes `file` through a draft, so that a crash leaves it whole. A copy has an earlier format, which may lack some tables. */
function writeCopy(
  file: string,
  fill: (draft: string) => void,
  statements: ReadonlyMap<string, string>,
  values: Record<string, string>,
): void {
  const draft = file.replace(/backup-\d+$/, 'draft');
  let copy: Sqlite.Database | undefined;
  rmSync(draft, { force: true });
  try {
    fill(draft);
    copy = new Sqlite(draft);
    // A journal that a crash left would be played into the next draft.
    copy.pragma('journal_mode = MEMORY');
    const tables = copy.prepare('select name from sqlite_master').pluck().all();
    for (const [table, statement] of statements) if (tables.includes(table)) copy.prepare(statement).run(values);
    copy.exec('vacuum').close();
    renameSync(draft, file);
  } finally {
    copy?.close();
    rmSync(draft, { force: true });
  }
}

/** Named after the number of migrations that it has had, so that a second try replaces the first one's copy. */
export function keepCopy(sqlite: Sqlite.Database): void {
  const count = sqlite.prepare('select count(*) from __drizzle_migrations').pluck().get();
  // The version that goes back to it will not know what was sent meanwhile.
  const stall = `
    update changes set outcome = json_set(outcome, '$.problem', :problem), state = iif(
      outcome ->> '$.delivery.sent' is not null or id in (select change from steps where state = 'sent'),
      'uncertain', 'failed'
    ) where state in ('pending', 'approved', 'conflict', 'failed')`;
  const name = `${sqlite.name}.backup-${String(count).padStart(4, '0')}`;
  const fill = (draft: string): void => void sqlite.prepare('vacuum into ?').run(draft);
  writeCopy(name, fill, new Map([['changes', stall]]), { problem: MAY_HAVE_LANDED });
  for (const file of copiesOf(sqlite).slice(0, -COPIES_KEPT)) rmSync(file);
}

/** Takes out of each copy its text index, and the credentials that the database itself no longer has. */
export function scrubCopies(sqlite: Sqlite.Database): void {
  const list = (query: string): string => JSON.stringify(sqlite.prepare(query).pluck().all());
  const kept = {
    accounts: list('select account from connections where sealed is not null and account is not null'),
    reviewers: list('select who from members where credential is not null'),
  };
  const statements = new Map([
    ...EMPTY_INDEX,
    [
      'connections',
      'update connections set sealed = null where account not in (select value from json_each(:accounts))',
    ],
    [
      'members',
      'delete from members where credential is not null and who not in (select value from json_each(:reviewers))',
    ],
  ]);
  for (const file of copiesOf(sqlite))
    try {
      writeCopy(file, (draft) => copyFileSync(file, draft), statements, kept);
    } catch (error) {
      if (!isDamage(error)) throw error;
      // Nobody could go back to it.
      rmSync(file);
    }
}
