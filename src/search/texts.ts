/** The filed texts and their FTS5 index, by node key. */

import { eq, sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { sameJson } from '../notion/json.ts';
import { damage } from '../store/failures.ts';
import { searchTexts } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import { bounded } from './bounds.ts';
import { NO_TEXT, type OwnText } from './own-text.ts';
import { type Sign, signsOf } from './ranking.ts';

/** Only the lists of signs that this many texts carry are worth keeping. */
const COMMON = 10_000;
const ZERO = '0'.charCodeAt(0);

type Statement<Row> = { get(values: { key: number }): Row | undefined };

export class Texts {
  revision = 0;
  private readonly common = new LRUCache<string, Int32Array>({
    maxSize: 1_000_000,
    sizeCalculation: (keys) => keys.length,
  });
  private readonly byKey: Statement<unknown>;
  private readonly titleByKey: Statement<{ title: string }>;
  private readonly upsert: { run(values: Record<string, unknown>): unknown };

  constructor(private readonly store: Store) {
    const { db } = store;
    const { key, title, cells, body } = searchTexts;
    const slot = sql.placeholder;
    this.byKey = db
      .select({ title, cells, body })
      .from(searchTexts)
      .where(eq(key, slot('key')))
      .prepare();
    this.titleByKey = db
      .select({ title })
      .from(searchTexts)
      .where(eq(key, slot('key')))
      .prepare();
    this.upsert = db
      .insert(searchTexts)
      .values({ key: slot('key'), title: slot('title'), cells: slot('cells'), body: slot('body') })
      .onConflictDoUpdate({
        target: key,
        set: { title: sql`excluded.title`, cells: sql`excluded.cells`, body: sql`excluded.body` },
      })
      .prepare();
  }

  get(key: number): OwnText {
    try {
      return (this.byKey.get({ key }) as OwnText | undefined) ?? NO_TEXT;
    } catch (error) {
      throw error instanceof SyntaxError ? damage(`The cells of text ${key} are not JSON.`) : error;
    }
  }

  title(key: number): string | undefined {
    return this.titleByKey.get({ key })?.title;
  }

  put(key: number, whole: OwnText): void {
    const [text, filed] = [bounded(whole), this.get(key)];
    if (filed !== NO_TEXT && sameJson(filed, text)) return;
    this.revision += 1;
    this.upsert.run({ key, ...text });
    const terms = signsOf(text);
    this.store.db.run(
      sql`insert or replace into search_terms (rowid, terms) values (cast(${key} as integer), ${terms})`,
    );
  }

  remove(key: number): void {
    const { db } = this.store;
    this.revision += 1;
    db.delete(searchTexts).where(eq(searchTexts.key, key)).run();
    db.run(sql`delete from search_terms where rowid = cast(${key} as integer)`);
  }

  /** The keys of the texts that carry a sign, of those that are marked in `isOpen`. */
  having({ phrase, isPrefix }: Sign, isOpen: Uint8Array): Int32Array {
    // A phrase holds only terms and spaces, so quoting it is enough to keep it from being read as FTS5 syntax.
    const match = `"${phrase}"${isPrefix ? '*' : ''}`;
    const name = `${this.revision} ${match}`;
    const all = this.common.get(name) ?? this.matching(match);
    if (all.length >= COMMON) this.common.set(name, all);
    const keys = new Int32Array(all.length);
    let found = 0;
    for (const key of all) if (isOpen[key]) keys[found++] = key;
    return keys.subarray(0, found);
  }

  /** As one value instead of a row for each key, and never an array of numbers: a common word has a hundred thousand. */
  private matching(match: string): Int32Array {
    const [[count, list] = [0, '']] = this.store.db.values<[number, string]>(
      sql`select count(*), coalesce(group_concat(rowid), '') from search_terms where search_terms match ${match}`,
    );
    const keys = new Int32Array(count);
    for (let [at, found] = [0, 0]; at < list.length; at += 1) {
      const digit = list.charCodeAt(at) - ZERO;
      if (digit < 0) found += 1;
      else keys[found] = (keys[found] as number) * 10 + digit;
    }
    return keys;
  }
}
