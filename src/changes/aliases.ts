import { eq, sql } from 'drizzle-orm';
import { swapIds } from '../notion/json.ts';
import { aliases } from '../store/schema.ts';
import type { Store } from '../store/store.ts';

type Lookup<Row> = { get(values: { id: string }): Row | undefined; all(values: { id: string }): Row[] };

/** The ids that agents were given for new objects stay valid for good. */
export class Aliases {
  private readonly byGiven: Lookup<{ real: string }>;
  private readonly byReal: Lookup<{ given: string }>;

  constructor(private readonly store: Store) {
    const id = sql.placeholder('id');
    this.byGiven = store.db.select().from(aliases).where(eq(aliases.given, id)).prepare();
    this.byReal = store.db.select().from(aliases).where(eq(aliases.real, id)).prepare();
  }

  realId(id: string): string | undefined {
    return this.byGiven.get({ id })?.real;
  }

  /** Whether an applied change made this object. */
  isOurs(id: string): boolean {
    return this.byReal.get({ id }) !== undefined;
  }

  /** The real id, and those that agents knew the object by before it landed. */
  allNamesOf(id: string): string[] {
    const real = this.realId(id) ?? id;
    return [real, ...this.byReal.all({ id: real }).map(({ given }) => given)];
  }

  resolve<Value>(value: Value): Value {
    const known = new Map<string, string | undefined>();
    return swapIds(value, (id) => (known.has(id) ? known : known.set(id, this.realId(id))).get(id));
  }

  add(ids: ReadonlyMap<string, string>): void {
    const { db } = this.store;
    for (const [given, real] of ids) {
      // An undo can make a block anew, and its earlier ids follow it.
      db.update(aliases).set({ real }).where(eq(aliases.real, given)).run();
      db.insert(aliases).values({ given, real }).onConflictDoUpdate({ target: aliases.given, set: { real } }).run();
    }
  }
}
