import { and, eq, sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { mayBeCut } from '../notion/cells.ts';
import { fieldsOf, isCell, stillHolds } from '../notion/fields.ts';
import { eachObject, omit } from '../notion/json.ts';
import type { Fields, NotionObject, User } from '../notion/model.ts';
import { heldUploadId } from '../notion/write-shape.ts';
import { served } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import { commonRecord, type Reader, recordsReadBy, recordsWrittenBy } from './readers.ts';

/** A field of a page's base: when it was last edited, and by whom. */
export const EDITED = 'edited';

export interface Edited {
  time: string;
  by: string | undefined;
}

export function editedOf(object: NotionObject): Edited {
  return { time: object.last_edited_time, by: (object.last_edited_by as User | undefined)?.id };
}

export function servedFields(object: NotionObject): Fields {
  return { ...fieldsOf(object), [EDITED]: editedOf(object) };
}

/** Where Notion keeps each file in a value. Every upload has a path of its own, whatever its name. */
function filePaths(value: unknown): (string | undefined)[] {
  const paths: (string | undefined)[] = [];
  eachObject(value, ({ url, expiry_time }) => {
    if (typeof expiry_time === 'string') paths.push(heldUploadId(url) ? undefined : URL.parse(String(url))?.pathname);
  });
  return paths;
}

/** Whether a field still holds what was seen. An upload that was still held then is known only by its name. */
export function isAsSeen(seen: unknown, now: unknown): boolean {
  if (!stillHolds(seen, now)) return false;
  const paths = filePaths(now);
  return filePaths(seen).every((path, index) => path === undefined || path === paths[index]);
}

/** For two readings of a field, either of which may have been cut short. */
export function agree(one: unknown, other: unknown): boolean {
  return isAsSeen(one, other) || isAsSeen(other, one);
}

type Statement<Row> = { get(values: Record<string, unknown>): Row | undefined };

/** What Notion held when an object was last read, however long ago, in records that `readers.ts` names. */
export class Served {
  /** Which cached value each record was last made from, so that serving it again writes nothing. */
  private readonly sources: LRUCache<string, { source: WeakRef<object>; without: string }>;
  /** Changes with every write. */
  revision = 0;
  private readonly select: Statement<{ fields: unknown }>;
  private readonly upsert: { run(values: Record<string, unknown>): unknown };

  /** `share` scales what it holds in memory. */
  constructor({ db }: Store, share: number = 1) {
    this.sources = new LRUCache({ maxSize: Math.ceil(100_000 * share), sizeCalculation: () => 1 });
    const [agent, object, fields] = [sql.placeholder('agent'), sql.placeholder('object'), sql.placeholder('fields')];
    this.select = db
      .select()
      .from(served)
      .where(and(eq(served.agent, agent), eq(served.object, object)))
      .prepare();
    this.upsert = db
      .insert(served)
      .values({ agent, object, fields })
      .onConflictDoUpdate({ target: [served.agent, served.object], set: { fields: sql`excluded.fields` } })
      .prepare();
  }

  of(agent: string, object: string): Fields | undefined {
    return this.select.get({ agent, object })?.fields as Fields | undefined;
  }

  by(reader: Reader): Seen {
    return new Seen(this, reader);
  }

  /** After an import, or a commit that failed. */
  reload(): void {
    this.sources.clear();
    this.revision += 1;
  }

  /** Adds to the record. A list that was cut short does not replace the whole one that it starts. */
  merge(agent: string, object: string, fields: Fields): void {
    const known = this.of(agent, object) ?? {};
    const news = Object.entries(fields).filter(
      ([key, value]) => !(isCell(value) && mayBeCut(value) && stillHolds(value, known[key])),
    );
    this.upsert.run({ agent, object, fields: { ...known, ...Object.fromEntries(news) } });
    this.revision += 1;
    this.sources.delete(`${agent} ${object}`);
  }

  /** `source` identifies the reply that the fields come from. Those in `without` were not shown. */
  record(
    agent: string,
    object: string,
    source: object | undefined,
    fields: () => Fields,
    without: readonly string[] = [],
  ): void {
    const key = `${agent} ${object}`;
    const last = this.sources.get(key);
    if (source && last?.source.deref() === source && last.without === without.join()) return;
    this.merge(agent, object, omit(fields(), without));
    if (!source) return;
    this.sources.set(key, { source: new WeakRef(source), without: without.join() });
    // A reply that has left the cache is never served again.
    while (!this.sources.rvalues().next().value?.source.deref()) this.sources.pop();
  }
}

/** What the holder of one key has read. Its writes are judged against that. */
export class Seen {
  constructor(
    private readonly served: Served,
    private readonly reader: Reader,
  ) {}

  of(object: string): Fields | undefined {
    const found = recordsReadBy(this.reader).flatMap((record) => this.served.of(record, object) ?? []);
    return found.length > 0 ? Object.assign({}, ...found) : undefined;
  }

  /** Whether it has a base that its own helpers' reads cannot move. A session goes on from the one before. */
  has(object: string): boolean {
    const { reader, served } = this;
    const records = recordsReadBy(reader).filter((record) => reader.session || record !== commonRecord(reader.name));
    return records.some((record) => served.of(record, object) !== undefined);
  }

  /** The marks of a page's blocks, if its body was read whole. */
  body(page: string): string[] | undefined {
    return this.of(bodyKey(page))?.marks as string[] | undefined;
  }

  merge(object: string, fields: Fields): void {
    for (const record of recordsWrittenBy(this.reader)) this.served.merge(record, object, fields);
  }

  record(object: string, source: object | undefined, fields: () => Fields, without?: readonly string[]): void {
    for (const record of recordsWrittenBy(this.reader)) this.served.record(record, object, source, fields, without);
  }
}

export function bodyKey(page: string): string {
  return `body ${page}`;
}
