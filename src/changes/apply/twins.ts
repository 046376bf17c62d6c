/**
 * A change that was open in a backup can be approved twice: on two gateways, or before and after a restore. An update
 * then finds its values there already. Whatever a step would make has to be looked for.
 */
import { LRUCache } from 'lru-cache';
import { titleOf } from '../../notion/cells.ts';
import { collect } from '../../notion/lists.ts';
import { contentOf, type List, type User } from '../../notion/model.ts';
import { objectsCreatedBy, placementsOf } from '../../notion/replay.ts';
import { CONTENT_LIFETIME, type Source, type Upstream } from '../../upstream/source.ts';
import { type Change, type Step, targetOf } from '../change.ts';
import type { Ledger } from '../ledger.ts';
import type { Placed } from '../overlay.ts';
import { editedOf } from '../served.ts';
import { type Likeness, likenessesOf, likenessOf, listed, type Making, NEWEST_FIRST } from './arrivals.ts';
import { type ApplyContext, Stall, unlessRefused } from './context.ts';
import { heldUploadsIn } from './send-uploads.ts';

/** Notion rounds times down to the minute. */
const ROUNDING = 60_000;
const LOOKS_KEPT = 20;

interface Look {
  since: number;
  at: number;
  made: Placed[];
}

const looks = new WeakMap<Upstream, LRUCache<string, Look>>();

function isSince(time: number): (object: Placed) => boolean {
  return ({ created_time }) => Date.parse(created_time) > time - ROUNDING;
}

/** Notion lists a page only from its start, so a backlog of additions to a long one shares a look through it. */
async function lookThrough(time: number, operation: Making, source: Source, context: ApplyContext): Promise<Placed[]> {
  const { upstream, clock } = context;
  const kept = looks.get(upstream) ?? new LRUCache<string, Look>({ max: LOOKS_KEPT });
  looks.set(upstream, kept);
  const isSearched = operation.kind === 'create' && operation.object.parent.workspace;
  const list = (!isSearched && placementsOf(operation)[0]?.list) || targetOf(operation);
  const last = kept.get(list);
  if (last && last.since <= time && Math.abs(clock.now() - last.at) < CONTENT_LIFETIME) return last.made;
  // The estimate of Notion's clock wavers from one change to the next.
  const since = time - ROUNDING;
  const made = (await collect((cursor) => listed(operation, source, cursor))).filter(isSince(since));
  kept.set(list, { since, at: clock.now(), made });
  return made;
}

/** What has entered the operation's list since a time. Its first stretch is the one that every send reads anyway. */
async function madeSince(time: number, operation: Making, source: Source, context: ApplyContext): Promise<Placed[]> {
  const isRecent = isSince(time);
  const first = await listed(operation, source);
  const withFirst = (more: Placed[]): Placed[] => [...first.results, ...more].filter(isRecent);
  const row = operation.kind === 'create' && operation.object.object === 'page' ? operation.object : undefined;
  const id = row?.parent.data_source_id;
  if (!row || !id) return withFirst(first.has_more ? await lookThrough(time, operation, source, context) : []);

  const goesOn = ({ has_more, results }: List<Placed>): boolean => has_more && results.every(isRecent);
  if (!goesOn(first)) return withFirst([]);
  // Each row of a bulk write would otherwise page through all those before it.
  const title = titleOf(row);
  const filter = { property: 'title', title: title ? { equals: title } : { is_empty: true } };
  const namesakes = await collect<Placed>(async (cursor) => {
    const stretch = await source.query(id, { ...NEWEST_FIRST, filter }, cursor);
    return { ...stretch, has_more: goesOn(stretch) };
  });
  return withFirst(namesakes);
}

function makerOf(object: Placed, me: User): string {
  return (object.created_by as User | undefined)?.id ?? me.id;
}

/** Whether what the integration made may no longer say what it said then. A personal token makes all that its owner does. */
function wasEdited(object: Placed, me: User): boolean {
  const { by, time } = editedOf(object);
  return me.type !== 'person' && (by !== me.id || time !== object.created_time);
}

/** Whether a later step edits what this one makes. That may have landed too, within the same minute. */
function isEditedLater(operation: Making, ledger: Ledger): boolean {
  const made = objectsCreatedBy(operation).map(({ id }) => id);
  const later = [...ledger.stepsNaming(made).keys()];
  return later.some(({ operation: next }) => next.kind === 'update' && made.includes(next.id));
}

/** The other gateway may have a token of its own. */
async function byIntegrations(objects: readonly Placed[], source: Source, me: User): Promise<Placed[]> {
  const people = new Set<string>();
  for (const id of new Set(objects.map((object) => makerOf(object, me))))
    if (id !== me.id && (await unlessRefused(source.user(id)))?.type === 'person') people.add(id);
  return objects.filter((object) => !people.has(makerOf(object, me)));
}

/** After an export, any part that could be the operation's counts. A mere restart is so common that it takes them all. */
async function twinOf(
  change: Change,
  operation: Making,
  candidates: readonly Placed[],
  source: Source,
  ledger: Ledger,
  me: User,
): Promise<Placed | undefined> {
  const [wanted, hasUploads] = [likenessesOf(operation), heldUploadsIn(operation).length > 0];
  const found = new Map(candidates.map((object) => [object, likenessOf(object)]));
  const isEdited = candidates.length > 0 && isEditedLater(operation, ledger);
  // Notion gives an upload an address of its own.
  const isUpload = (object: Placed): boolean => hasUploads && object.object === 'block' && 'file' in contentOf(object);
  const isSame = (object: Placed, { type, sign }: Likeness): boolean =>
    found.get(object)?.type === type && (found.get(object)?.sign === sign || isUpload(object));
  const couldBe = (object: Placed, part: Likeness): boolean =>
    isSame(object, part) ||
    (found.get(object)?.type === part.type && makerOf(object, me) === me.id && (isEdited || wasEdited(object, me)));
  const fitting = candidates.filter((object) => wanted.some((part) => couldBe(object, part)));
  const likes = await byIntegrations(fitting, source, me);
  if (ledger.wasCarried(change)) return likes[0];
  const isWhole = wanted.every((part) => likes.some((object) => couldBe(object, part)));
  return isWhole ? likes.find((object) => wanted.some((part) => isSame(object, part))) : undefined;
}

/** Leaves it to the owner, once for each step, if an integration has made the like of it since it was staged. */
export async function stopAtTwin(
  change: Change,
  step: Step,
  source: Source,
  context: ApplyContext,
  me: User,
): Promise<void> {
  const { ledger, aliases, upstream, clock } = context;
  const { operation, position } = step;
  if (operation.kind !== 'create' && operation.kind !== 'append') return;
  if (!ledger.mayBeCopied(change) || change.outcome.twinAt === position) return;
  const stagedAt = change.createdAt - upstream.client.clockLead;
  const made = (await unlessRefused(madeSince(stagedAt, operation, source, context))) ?? [];
  const unaccounted = made.filter(({ id }) => !aliases.isOurs(id));
  const twin = await twinOf(change, operation, unaccounted, source, ledger, me);
  if (!twin) return;
  ledger.saveStep(change, step, { state: 'sent', journal: { sentAt: clock.now() } });
  throw new Stall('uncertain', {
    twinAt: position,
    problem: `Notion has a ${twin.object} like this one already (${twin.id}), so it may have been approved on another gateway or before a restore. If it has landed, reject it here. If not, settle it as not saved.`,
  });
}
