/**
 * A change that was open in a backup can be approved twice: on two gateways, or before and after a restore. An update
 * then finds its values there already. Whatever a step would make has to be looked for.
 */
import { titleOf } from '../../notion/cells.ts';
import { collect } from '../../notion/lists.ts';
import { contentOf, type List, type User } from '../../notion/model.ts';
import { objectsCreatedBy } from '../../notion/replay.ts';
import type { Source } from '../../upstream/source.ts';
import type { Change, Step } from '../change.ts';
import type { Ledger } from '../ledger.ts';
import type { Placed } from '../overlay.ts';
import { editedOf } from '../served.ts';
import { type Likeness, likenessesOf, likenessOf, listed, type Making, NEWEST_FIRST } from './arrivals.ts';
import { type ApplyContext, Stall, unlessRefused } from './context.ts';
import { heldUploadsIn } from './send-uploads.ts';

/** Notion rounds times down to the minute. */
const ROUNDING = 60_000;

/** What has entered the operation's list since a time. Its first stretch is the one that every send reads anyway. */
async function madeSince(time: number, operation: Making, source: Source): Promise<Placed[]> {
  const isRecent = ({ created_time }: Placed): boolean => Date.parse(created_time) > time - ROUNDING;
  const row = operation.kind === 'create' && operation.object.object === 'page' ? operation.object : undefined;
  const id = row?.parent.data_source_id;
  if (!row || !id) return (await collect((cursor) => listed(operation, source, cursor))).filter(isRecent);

  const newest = await listed(operation, source);
  const goesOn = ({ has_more, results }: List<Placed>): boolean => has_more && results.every(isRecent);
  if (!goesOn(newest)) return newest.results.filter(isRecent);
  // Each row of a bulk write would otherwise page through all those before it.
  const title = titleOf(row);
  const filter = { property: 'title', title: title ? { equals: title } : { is_empty: true } };
  const namesakes = await collect<Placed>(async (cursor) => {
    const stretch = await source.query(id, { ...NEWEST_FIRST, filter }, cursor);
    return { ...stretch, has_more: goesOn(stretch) };
  });
  return [...newest.results, ...namesakes].filter(isRecent);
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

async function twinOf(
  operation: Making,
  candidates: readonly Placed[],
  source: Source,
  ledger: Ledger,
  me: User,
): Promise<Placed | undefined> {
  const [wanted, hasUploads] = [likenessesOf(operation), heldUploadsIn(operation).length > 0];
  for (const object of candidates) {
    const maker = (object.created_by as User | undefined)?.id ?? me.id;
    const found = likenessOf(object);
    // Notion gives an upload an address of its own.
    const isUpload = hasUploads && object.object === 'block' && 'file' in contentOf(object);
    const mayDiffer = isUpload || (maker === me.id && (wasEdited(object, me) || isEditedLater(operation, ledger)));
    const fits = ({ type, sign }: Likeness): boolean => type === found.type && (sign === found.sign || mayDiffer);
    if (!wanted.some(fits)) continue;
    // The other gateway may have a token of its own.
    if (maker === me.id || (await unlessRefused(source.user(maker)))?.type !== 'person') return object;
  }
  return undefined;
}

/** Leaves it to the owner, once for each step, if an integration has made the like of it since it was staged. */
export async function stopAtTwin(
  change: Change,
  step: Step,
  source: Source,
  { ledger, aliases, upstream, clock }: ApplyContext,
  me: User,
): Promise<void> {
  const { operation, position } = step;
  if (operation.kind !== 'create' && operation.kind !== 'append') return;
  if (!ledger.mayBeCopied(change) || change.outcome.twinAt === position) return;
  const made = (await unlessRefused(madeSince(change.createdAt - upstream.client.clockLead, operation, source))) ?? [];
  const unaccounted = made.filter(({ id }) => !aliases.isOurs(id));
  const twin = await twinOf(operation, unaccounted, source, ledger, me);
  if (!twin) return;
  ledger.saveStep(change, step, { state: 'sent', journal: { sentAt: clock.now() } });
  throw new Stall('uncertain', {
    twinAt: position,
    problem: `Notion has a ${twin.object} like this one already (${twin.id}), so it may have been approved on another gateway or before a restore. If it has landed, reject it here. If not, settle it as not saved.`,
  });
}
