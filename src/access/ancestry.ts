import { LRUCache } from 'lru-cache';
import { titleOf, titleRuns } from '../notion/cells.ts';
import { unlessMissing } from '../notion/errors.ts';
import { parentId, WORKSPACE } from '../notion/ids.ts';
import { contentOf, type Fields, type NotionObject, type Parent, type RichText } from '../notion/model.ts';
import { plainText, UNTITLED } from '../notion/rich-text.ts';
import type { Cache, Entry, Moment } from '../upstream/cache.ts';
import { ANCESTRY_LIFETIME, type ObjectKind, type Source } from '../upstream/source.ts';

const MAX_PLACES = 300_000;

export interface Ref {
  kind: ObjectKind;
  id: string;
}

/** Where an object is. */
export interface Place extends Ref {
  /** Absent at the top of the workspace. */
  parent: Ref | undefined;
  /** For a block, its first words. */
  title: string;
  /** Whether the title mentions anything. Unknown for what was only seen as a block, whose title is plain text. */
  titleMentions?: boolean;
  /** The title without those of the pages that it mentions, if it mentions any. */
  masked?: string;
  /** For a synced copy, the original block whose children it shows. */
  original?: string;
  /** For a database, the data source that was last seen in it. */
  source?: string;
}

/** What the text index holds, which outlives a restart and may be of any age. */
export interface Filed {
  placeOf(id: string): Pick<Place, 'kind' | 'id' | 'parent'> | undefined;
  /** The words of its title that are its own, without those of any mention. */
  ownTitleOf(id: string): string | undefined;
}

export function refOf(parent: Parent): Ref | undefined {
  const id = parentId(parent);
  if (id === WORKSPACE) return undefined;
  const kind = (['data_source', 'database', 'page'] as const).find((one) => parent[`${one}_id`]);
  return { id, kind: kind ?? 'block' };
}

/** The kind of object that a block of this type stands for, if it is not a block of its own. */
export function childKind(type: string): 'page' | 'database' | undefined {
  return (['page', 'database'] as const).find((kind) => type === `child_${kind}`);
}

export function isTitled({ kind }: Ref): boolean {
  return kind === 'page' || kind === 'database' || kind === 'data_source';
}

function namesPage({ mention }: RichText): boolean {
  return Boolean(mention?.page ?? mention?.database ?? mention?.data_source);
}

/** As Notion gives it to someone who reaches none of the pages that it mentions. Nothing if there are none. */
export function maskedText(runs: readonly RichText[] = []): string | undefined {
  return runs.some(namesPage) ? runs.map((run) => (namesPage(run) ? UNTITLED : run.plain_text)).join('') : undefined;
}

export function placeOf(object: Exclude<NotionObject, { object: 'file_upload' }>): Place {
  const place = { kind: object.object, id: object.id, parent: refOf(object.parent), title: titleOf(object) };
  const runs = titleRuns(object);
  if (object.object !== 'block')
    return { ...place, titleMentions: runs.some((run) => run.mention), masked: maskedText(runs) };
  const kind = childKind(object.type) ?? 'block';
  const { rich_text, synced_from } = contentOf(object);
  const title = place.title || plainText(rich_text).slice(0, 80);
  return { ...place, kind, title, masked: maskedText(rich_text)?.slice(0, 80), original: synced_from?.block_id };
}

const PLACED = new Set(['page', 'block', 'database', 'data_source', 'comment', 'view']);

/** Each object's parent, learned from every reply. Notion has no call for ancestry, so the rest is asked for step by step. */
export class Ancestry {
  private readonly places: LRUCache<string, { place: Place; moment: Moment }>;
  /** By kind as well as id: asking for a page as if it were a view must not hide where the page is. */
  private readonly missing = new LRUCache<string, Moment>({ maxSize: 10_000, sizeCalculation: () => 1 });

  /** `share` scales its bound. */
  constructor(
    private readonly cache: Cache,
    readonly filed: Filed,
    share: number = 1,
  ) {
    this.places = new LRUCache({ maxSize: Math.ceil(MAX_PLACES * share), sizeCalculation: () => 1 });
  }

  learn(reply: Fields, moment: Moment): void {
    for (const fields of Array.isArray(reply.results) ? (reply.results as Fields[]) : [reply]) {
      if (!PLACED.has(String(fields.object)) || !fields.parent) continue;
      const object = fields as Parameters<typeof placeOf>[0];
      this.put(placeOf(object), moment);
      // A data source also says where its database is.
      const database = object.object === 'data_source' && object.database_parent && refOf(object.parent);
      if (database && database.kind === 'database') {
        const title = this.lastKnown(database.id)?.title ?? titleOf(object);
        this.put({ ...database, parent: refOf(object.database_parent), title, source: object.id }, moment);
      }
    }
  }

  /** However old. Good for a guess or a label, never for a decision. */
  lastKnown(id: string): Place | undefined {
    return this.places.get(id)?.place;
  }

  /** Likewise, from the text index. */
  lastFiled(id: string): Place | undefined {
    const [place, title] = [this.filed.placeOf(id), this.filed.ownTitleOf(id)];
    return place && title ? { ...place, title } : undefined;
  }

  /** Tells what to ask Notion for ahead of time. No reply may depend on it. */
  likely(id: string): Pick<Place, 'kind' | 'id' | 'parent'> | undefined {
    return this.lastKnown(id) ?? this.filed.placeOf(id);
  }

  /** The place if it is known and fresh, null if Notion lately said that there is none. */
  peek({ kind, id }: Ref, source: Source): Place | null | undefined {
    const known = this.places.get(id);
    if (known && source.accepts(known.moment, ANCESTRY_LIFETIME)) return known.place;
    const missed = this.missing.get(`${kind}/${id}`);
    return missed && source.accepts(missed, ANCESTRY_LIFETIME) ? null : undefined;
  }

  async locate(ref: Ref, source: Source): Promise<Place | null> {
    const known = this.peek(ref, source);
    if (known !== undefined) return known;
    const moment = this.cache.moment();
    const read = (kind: ObjectKind): Promise<Entry | undefined> =>
      unlessMissing(source.entry(kind, ref.id, ANCESTRY_LIFETIME));
    // Notion refuses to return some linked databases, but does return their block.
    const entry = (await read(ref.kind)) ?? (ref.kind === 'database' ? await read('block') : undefined);
    if (!entry?.value.parent) {
      this.missing.set(`${ref.kind}/${ref.id}`, moment);
      return null;
    }
    this.learn(entry.value, entry.moment);
    return this.lastKnown(ref.id) ?? null;
  }

  /** It may have moved, come or gone, so the next decision asks Notion. */
  doubt({ kind, id }: Ref): void {
    const known = this.places.peek(id);
    if (known) known.moment = { ...known.moment, time: Number.NEGATIVE_INFINITY };
    for (const as of [kind, 'block']) this.missing.delete(`${as}/${id}`);
    this.cache.revision += 1;
  }

  private put(place: Place, moment: Moment): void {
    const known = this.places.peek(place.id);
    if (known && known.moment.tick > moment.tick) return;
    if (known?.place.title === place.title) place.titleMentions ??= known.place.titleMentions;
    place.source ??= known?.place.source;
    this.places.set(place.id, { place, moment });
  }
}
