/** Agents' keys. Only a key's hash is kept. */
import { and, eq, sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { digest } from '../notion/json.ts';
import { type Clock, isUnexpired } from '../runtime.ts';
import { keys, served } from '../store/schema.ts';
import { OPEN } from '../store/states.ts';
import type { Store } from '../store/store.ts';
import type { Bound } from './bounds.ts';
import { EndedKeys } from './ended-keys.ts';

/** A lease lapses while its machine sleeps, and the owner's side may take it up again for this long. */
const LAPSED_LEASE_KEPT = 7 * 24 * 3_600_000;

export interface Key {
  hash: string;
  agent: string;
  /** For a lease, when it was last renewed. */
  createdAt: number;
  expiresAt: number | null;
  /** The hash of the key that minted it. */
  parent: string | null;
  /** A helper's bound, or the list that the holder of a lease read from its project's files. */
  bound: Bound | Bound[] | null;
  /** The folder whose config narrows it. With a list of bounds it is on another machine, and only a name. */
  project: string | null;
}

/** Names a key in logs and routes. It opens nothing. */
export function keyId({ hash }: Pick<Key, 'hash'>): string {
  return hash.slice(0, 12);
}

/** Names the record of what a lease, an OAuth token or a helper's key has read. It outlives the key only for open changes. */
export function recordOfKey(agent: string, id: string): string {
  return `${agent} ${id}`;
}

const IS_OPEN = `state in (${OPEN.map((state) => `'${state}'`).join(', ')})`;

/** SQL for the rows of `served` that are needed with no key: an agent's own, and those that apply will still look at. */
export const NEEDED_WITHOUT_KEY: string = `(agent not like '% %' or agent like '% *' or agent in (
  select agent || ' ' || (about ->> 'session') from changes where ${IS_OPEN} and about ->> 'session' is not null
  union select agent || ' ' || value from changes, json_each(about, '$.helpers') where ${IS_OPEN}))`;

export class Keys {
  private byHash = new Map<string, Key>();
  /** Of keys in use, in memory only. Hashing a key takes longer than the rest of a cached read. */
  private readonly hashes = new LRUCache<string, string>({ max: 256 });
  private readonly ended: EndedKeys;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly newSecret: (prefix: string) => string,
  ) {
    this.ended = new EndedKeys(store);
    this.load();
  }

  /** The key after those that minted it. Nothing unless all of them are still valid. */
  chainOf(secret: string): Key[] | undefined {
    const chain: Key[] = [];
    const own = this.hashes.get(secret) ?? digest(secret);
    for (let hash: string | null = own; hash; hash = chain[0]?.parent ?? null) {
      const key = this.byHash.get(hash);
      if (!key || this.hasExpired(key)) return undefined;
      chain.unshift(key);
    }
    this.hashes.set(secret, own);
    return chain;
  }

  /** Whose a key was, if it is one that has expired or was revoked. */
  formerHolder(secret: string): { id: string; agent: string } | undefined {
    const hash = digest(secret);
    const id = keyId({ hash });
    const agent = this.byHash.get(hash)?.agent ?? this.ended.agentOf(id);
    return agent === undefined ? undefined : { id, agent };
  }

  of(agent: string): Key[] {
    return [...this.byHash.values()].filter((key) => key.agent === agent);
  }

  hasExpired({ createdAt, expiresAt }: Key): boolean {
    return expiresAt !== null && !isUnexpired(this.clock, expiresAt, expiresAt - createdAt);
  }

  /** One transaction, in which keys may be issued and dropped. They count only once it has committed. */
  commit<Result>(work: () => Result): Result {
    const result = this.store.commit(work);
    this.load();
    return result;
  }

  issue(
    agent: string,
    terms: Partial<Omit<Key, 'hash' | 'agent' | 'createdAt'>> = {},
    key: string = this.newSecret('pst_'),
  ): { id: string; key: string } {
    const row = { ...terms, hash: digest(key), agent, createdAt: this.clock.now() };
    this.store.db.insert(keys).values(row).run();
    return { id: keyId(row), key };
  }

  /** Takes along every key that they minted. */
  drop(dropped: readonly Key[]): void {
    const hashes = new Set(dropped.map(({ hash }) => hash));
    // Keys are held in the order they were made, so a parent is met before its children.
    for (const { hash, parent } of this.byHash.values()) if (parent && hashes.has(parent)) hashes.add(hash);
    for (const hash of hashes) this.store.db.delete(keys).where(eq(keys.hash, hash)).run();
    const ended = [...hashes].flatMap((hash) => this.byHash.get(hash) ?? []);
    for (const key of ended) this.dropRecord(recordOfKey(key.agent, keyId(key)));
    if (ended.length > 0) this.ended.add(ended.map((key) => [keyId(key), key.agent, key.parent !== null]));
  }

  extend(key: Key, expiresAt: number, bound: Key['bound'] = key.bound): void {
    const term = { createdAt: this.clock.now(), expiresAt, bound };
    this.store.commitLightly(() => this.store.db.update(keys).set(term).where(eq(keys.hash, key.hash)).run());
    Object.assign(key, term);
  }

  /** Drops helpers' keys that have expired, and leases that had long lapsed by `provenTime`. */
  prune(provenTime: number = 0): void {
    const over = [...this.byHash.values()].filter((key) =>
      key.parent ? this.hasExpired(key) : key.expiresAt !== null && key.expiresAt + LAPSED_LEASE_KEPT <= provenTime,
    );
    if (over.length > 0) this.commit(() => this.drop(over));
  }

  /** Drops the records that were kept for changes which have closed since. */
  pruneRecords(): void {
    const live = new Set([...this.byHash.values()].map((key) => recordOfKey(key.agent, keyId(key))));
    const records = this.store.db.selectDistinct({ name: served.agent }).from(served).all();
    this.store.commit(() => {
      for (const { name } of records) if (name.includes(' ') && !live.has(name)) this.dropRecord(name);
    });
  }

  private dropRecord(record: string): void {
    this.store.db
      .delete(served)
      .where(and(eq(served.agent, record), sql.raw(`not ${NEEDED_WITHOUT_KEY}`)))
      .run();
  }

  private load(): void {
    const rows = this.store.db.select().from(keys).orderBy(sql`rowid`).all() as Key[];
    this.byHash = new Map(rows.map((key) => [key.hash, key]));
  }
}
