/** What the ledger keeps about a change besides its operations: where it is, a summary, and labels for what it names. */
import { isTitled, maskedText, type Place, refOf } from '../access/ancestry.ts';
import { type About, idsIn, pointsAt } from '../changes/change.ts';
import { movesTo, quoted, summaryFor } from '../changes/summary.ts';
import { unlessMissing } from '../notion/errors.ts';
import type { Operation } from '../notion/operations.ts';
import { plainText } from '../notion/rich-text.ts';
import type { AgentView } from './view/agent-view.ts';

const MAX_TITLES = 300;

type Label = Pick<Place, 'title' | 'masked'>;

/** A reviewer gets the title of a page that exists from Notion, or not at all. */
function labelFor(place: Place, { lens }: AgentView): Label {
  return isTitled(place) && !lens.overlay.object(place.id) ? { title: place.title, masked: '' } : place;
}

function labelsOf(operations: readonly Operation[], before: AgentView, after: AgentView): Map<string, Label> {
  const labels = new Map<string, Label>();
  const pointedAt = new Set(operations.flatMap(pointsAt));
  const bodies = [...before.bodies.values()];
  const labelOf = (id: string): Label | undefined => {
    const content = bodies.map(({ unredacted }) => unredacted.get(id)).find(Boolean)?.content;
    if (content?.title !== undefined) return { title: content.title, masked: '' };
    if (content)
      return { title: plainText(content.rich_text).slice(0, 80), masked: maskedText(content.rich_text)?.slice(0, 80) };
    const isNewBlock = after.lens.overlay.object(id)?.object === 'block' && !before.lens.overlay.object(id);
    const place = isNewBlock && !pointedAt.has(id) ? undefined : after.lens.scope.lastKnown(id);
    return place && labelFor(place, after);
  };
  for (const id of new Set(operations.flatMap((operation) => [...idsIn(operation)]))) {
    const label = labelOf(id);
    if (label) labels.set(id, label);
    if (labels.size >= MAX_TITLES) break;
  }
  return labels;
}

/** The agent reads summaries too, so this is the title that it sees. */
async function nameOf(place: Place | null | undefined, { lens }: AgentView): Promise<string> {
  const isSeen = place && (await lens.scope.sees(place));
  return quoted(isSeen ? await unlessMissing(lens.redactor.title(place, place.title)) : undefined);
}

async function destinationOf(operations: readonly Operation[], view: AgentView): Promise<string | undefined> {
  const parent = movesTo(operations);
  const ref = parent && refOf(parent);
  return ref && nameOf(await view.lens.scope.place(ref), view);
}

export async function describe(
  operations: readonly Operation[],
  lineage: readonly Place[],
  before: AgentView,
  after: AgentView,
): Promise<Pick<About, 'summary' | 'subject' | 'path' | 'titles' | 'masked'>> {
  const places = lineage.filter(isTitled);
  const [subject, ...above] = places;
  const isNew = !subject || before.lens.overlay.object(subject.id) !== after.lens.overlay.object(subject.id);
  const [name, destination] = await Promise.all([
    nameOf(subject, isNew ? after : before),
    destinationOf(operations, before),
  ]);
  const labels = [...labelsOf(operations, before, after)];
  const all = [...labels, ...places.map((place): [string, Label] => [place.id, place])];
  return {
    summary: summaryFor(operations, name, destination),
    subject: { id: subject?.id ?? '', title: subject?.title ?? '' },
    path: above.map(({ id, title }) => ({ id, title })).reverse(),
    titles: Object.fromEntries(labels.map(([id, { title }]) => [id, title])),
    masked: Object.fromEntries(all.flatMap(([id, { masked }]) => (masked === undefined ? [] : [[id, masked]]))),
  };
}
