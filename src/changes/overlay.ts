import { type Place, placeOf, type Ref, refOf } from '../access/ancestry.ts';
import type { PendingPlaces } from '../access/scope.ts';
import { titleRuns } from '../notion/cells.ts';
import { PROPERTY } from '../notion/fields.ts';
import { parentId } from '../notion/ids.ts';
import { idsInText } from '../notion/json.ts';
import type { FileUpload, NotionObject, Parent, PropertyValue, RichText } from '../notion/model.ts';
import type { Operation } from '../notion/operations.ts';
import { isPlaceholder } from '../notion/placeholders.ts';
import {
  type Edit,
  isEdit,
  listKey,
  objectsCreatedBy,
  type Placement,
  placementsOf,
  replay,
} from '../notion/replay.ts';
import { pointsAt } from './change.ts';
import { Index, type Span } from './overlay-index.ts';

export type Placed = Exclude<NotionObject, FileUpload>;

const MAX_REMEMBERED = 32;

/**
 * One agent's pending operations, indexed for replay. It only grows: when something lands or is rejected the ledger
 * takes a new one, so a read that is under way keeps a consistent picture.
 */
export class Overlay implements PendingPlaces {
  readonly edits: Index<Edit>;
  readonly placements: Index<Placement>;
  /** Pages that are new or changed, by the data source that holds them. Under `search`: those and data sources. */
  readonly touched: Index<string>;
  /** The changes that make an id, that write `ID FIELD`, or that alter the `LIST entries` of a database or block. */
  readonly writers: Index<string>;
  /** The operations on each page's body. */
  readonly bodyEdits: Index<{ change: string; operation: Operation }>;
  private readonly objects: Index<Placed>;
  /** The page of each placeholder that new blocks go under. Notion cannot be asked where a placeholder is. */
  private readonly pagesOfHolders: Index<string>;
  private readonly flags: Index<true>;
  private readonly generation: number;
  /** Every operation that this or an earlier generation was given. */
  private readonly spans: Map<Operation, Span>;
  /** The same object each time, so that what is remembered about it holds. */
  private readonly replays = new WeakMap<NotionObject, { edits: number; result: NotionObject }>();
  private readonly results = new Map<string, unknown>();

  /** With `below`, it shows what that one would after further operations, without changing it. `earlier` is for `without`. */
  constructor(below?: Overlay, earlier?: Overlay) {
    this.generation = earlier ? earlier.generation + 1 : 0;
    this.spans = earlier?.spans ?? new Map();
    this.edits = earlier?.edits.next() ?? new Index(below?.edits);
    this.placements = earlier?.placements.next() ?? new Index(below?.placements);
    this.touched = earlier?.touched.next() ?? new Index(below?.touched);
    this.writers = earlier?.writers.next() ?? new Index(below?.writers);
    this.bodyEdits = earlier?.bodyEdits.next() ?? new Index(below?.bodyEdits);
    this.objects = earlier?.objects.next() ?? new Index(below?.objects);
    this.pagesOfHolders = earlier?.pagesOfHolders.next() ?? new Index(below?.pagesOfHolders);
    this.flags = earlier?.flags.next() ?? new Index(below?.flags);
  }

  add(change: string, operation: Operation): void {
    const span = { from: this.generation, to: Number.POSITIVE_INFINITY };
    this.spans.set(operation, span);
    this.results.clear();
    for (const object of objectsCreatedBy(operation) as Placed[]) {
      this.objects.add(object.id, object, span);
      this.writers.add(object.id, change, span);
      this.touch(object.object, object.id, object.parent, span);
      if (object.object === 'view') this.touched.add(`views ${object.data_source_id}`, object.id, span);
      if (object.object === 'comment' && operation.kind === 'create' && !operation.settings?.reply) {
        this.objects.add(object.discussion_id, object, span);
        this.writers.add(object.discussion_id, change, span);
      }
    }
    for (const placement of placementsOf(operation)) {
      this.placements.add(placement.list, placement, span);
      if (placement.list.startsWith(listKey('sources', '')))
        this.writers.add(`${placement.list} entries`, change, span);
    }
    if (isEdit(operation)) this.addEdit(change, operation, span);
    if (operation.page) this.bodyEdits.add(operation.page, { change, operation }, span);
    const holder = operation.kind === 'append' ? parentId(operation.parent) : '';
    if (operation.page && isPlaceholder(holder)) this.pagesOfHolders.add(holder, operation.page, span);
    for (const flag of this.flagsOf(operation)) this.flags.add(flag, true, span);
  }

  /**
   * The next generation, which lacks an operation that has landed. This one stays as it is. Nothing once most of the
   * shared entries are spent, since building anew is then the cheaper way.
   */
  without(operation: Operation): Overlay | undefined {
    const span = this.spans.get(operation);
    if (!span || this.generation + 1 >= this.spans.size / 2) return undefined;
    span.to = this.generation + 1;
    return new Overlay(undefined, this);
  }

  /** Keeps a result that depends only on `key` and on the operations, until there are more of them. */
  remembered<Result>(key: string, work: () => Result): Result {
    if (this.results.has(key)) return this.results.get(key) as Result;
    if (this.results.size >= MAX_REMEMBERED) this.results.clear();
    const result = work();
    this.results.set(key, result);
    return result;
  }

  /** How many operations it has been given. With its identity, this tells one state from another. */
  get size(): number {
    return this.spans.size;
  }

  get isEmpty(): boolean {
    return !this.flags.has('any');
  }

  /** Whether something that may have descendants is trashed or restored. */
  get trashes(): boolean {
    return this.flags.has('trash');
  }

  /** The same, for one direction. */
  setsTrash(inTrash: boolean): boolean {
    return this.flags.has(`trash ${inTrash}`);
  }

  get moves(): boolean {
    return this.flags.has('move');
  }

  /** Whether some operation, on this page or any, names blocks by placeholder. */
  hasPlaceholders(page?: string): boolean {
    return this.flags.has(page ? `unpinned ${page}` : 'unpinned');
  }

  /** Whether some operation on this page names blocks by real id, and so cannot be replayed on its Markdown. */
  namesBlocks(page: string): boolean {
    return this.flags.has(`blocks ${page}`);
  }

  /** A new object as it was made. A new discussion's id gives its first comment. */
  object(id: string): Placed | undefined {
    return this.objects.last(id);
  }

  replayed<Object extends NotionObject>(object: Object): Object {
    const edits = this.edits.get(object.id);
    if (edits.length === 0) return object;
    const known = this.replays.get(object);
    if (known?.edits === edits.length) return known.result as Object;
    const result = edits.reduce(replay, object);
    this.replays.set(object, { edits: edits.length, result });
    return result;
  }

  /** Whether it has edits of its own, beyond the links and options that other writes bring about. */
  isUpdated(id: string): boolean {
    return this.flags.has(`updated ${id}`);
  }

  /** The last value that an update gave to a field. */
  latest(id: string, field: string): unknown {
    const update = this.edits.get(id).findLast((edit) => edit.kind === 'update' && field in edit.fields);
    return update?.kind === 'update' ? update.fields[field] : undefined;
  }

  title(id: string): RichText[] | undefined {
    const created = this.object(id);
    const cell = this.latest(id, `${PROPERTY}title`) as PropertyValue | undefined;
    const written = Array.isArray(cell?.title) ? cell.title : (this.latest(id, 'title') as RichText[] | undefined);
    return written ?? (created && titleRuns(created));
  }

  created(id: string): Place | undefined {
    const object = this.object(id);
    if (object?.id === id) return placeOf(this.replayed(object));
    const page = this.pagesOfHolders.last(id);
    return page ? { kind: 'block', id, title: '', parent: { kind: 'page', id: page } } : undefined;
  }

  movedTo(id: string): { parent: Ref | undefined } | undefined {
    const parent = this.latest(id, 'parent') as Parent | undefined;
    return parent && { parent: refOf(parent) };
  }

  private addEdit(change: string, edit: Edit, span: Span): void {
    this.edits.add(edit.id, edit, span);
    if (edit.kind !== 'update') {
      this.writers.add(`${edit.id} ${edit.kind === 'link' ? PROPERTY : 'option '}${edit.property}`, change, span);
      if (edit.kind === 'link') this.touch('page', edit.id, edit.parent, span);
      return;
    }
    if (edit.target === 'block' && edit.parent.block_id)
      this.writers.add(`${listKey('children', edit.parent.block_id)} entries`, change, span);
    for (const field of Object.keys(edit.fields)) {
      this.writers.add(`${edit.id} ${field}`, change, span);
      // New columns have ids of Postern's making, which later writes refer to.
      const isNewColumn = edit.target === 'data_source' && edit.base[field] === null;
      if (isNewColumn) for (const id of idsInText(field)) this.writers.add(id, change, span);
    }
    for (const parent of [edit.parent, edit.fields.parent as Parent | undefined])
      if (parent) this.touch(edit.target, edit.id, parent, span);
  }

  private touch(kind: string, id: string, parent: Parent, span: Span): void {
    if (kind === 'page' && parent.data_source_id) this.touched.add(parentId(parent), id, span);
    if (kind === 'page' || kind === 'data_source') this.touched.add('search', id, span);
  }

  private flagsOf(operation: Operation): string[] {
    const { page, locators = [] } = operation;
    const flags = operation.kind === 'update' ? ['any', `updated ${operation.id}`] : ['any'];
    const isTrashing = operation.kind === 'update' && 'in_trash' in operation.fields;
    if (isTrashing && operation.target !== 'comment' && operation.target !== 'view')
      flags.push('trash', `trash ${operation.fields.in_trash}`);
    if (operation.kind === 'update' && operation.fields.parent) flags.push('move');
    if (!page) return flags;
    if (locators.length > 0) flags.push('unpinned', `unpinned ${page}`);
    const isRealBlock = (id: string): boolean => id !== page && !isPlaceholder(id) && !this.object(id);
    return pointsAt(operation).some(isRealBlock) ? [...flags, `blocks ${page}`] : flags;
  }
}
