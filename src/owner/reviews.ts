/** Changes as the owner sees them. */
import { type Change, type State, serviceOf } from '../changes/change.ts';
import { diffOf } from '../changes/diff.ts';
import { type ClashItem, clashesOf } from '../changes/diff-clashes.ts';
import type { DiffItem } from '../changes/diff-item.ts';
import { type Risk, risksOf } from '../changes/diff-risks.ts';
import { leftBehind, permanentParts } from '../changes/undo.ts';
import type { Services } from '../gateway/services.ts';
import { urlOf } from '../notion/ids.ts';
import { digest } from '../notion/json.ts';
import { isSent } from '../notion/operations.ts';
import type { Login } from '../upstream/login.ts';
import { labelsFor, pathOf } from './labels.ts';

export interface ChangeSummary {
  id: string;
  /** Its place in the order in which changes were made. */
  seq: number;
  state: State;
  agent: string;
  /** The title of the service that it is for. */
  service: string;
  summary: string;
  createdAt: string;
  /** The page, database or data source that it changes. There is no URL while that is itself pending. */
  page: { id: string; title: string; path: string[]; url: string | null };
  /** The earlier changes that it builds on and that have not landed. */
  needs: string[];
  /** How many of its requests have landed. */
  progress: { done: number; total: number };
  /** Why it cannot be undone. Empty if it can. */
  permanent: string[];
  decidedBy?: string;
  decidedAt?: string;
  reason?: string;
  /** Why it is stalled, or waiting although approved. */
  problem?: string;
  undoes?: string;
}

export interface ChangeReview extends ChangeSummary {
  diff: DiffItem[];
  clashes: ClashItem[];
  /** Names these clashes, so that "apply anyway" can say which it means. */
  conflict: string;
  risks: Risk[];
  notes: string[];
  /** Whether it makes or changes a row of a database, or comments on one. */
  isRow: boolean;
  /** The page or, for a row, the database under which it is reviewed. */
  place: Pick<ChangeSummary['page'], 'id' | 'title' | 'url'>;
  /** For another service than Notion: what a rule for changes like it would name. */
  ruling?: { service: string; within?: string };
}

export function waitingFor(change: Change, { applier, upstream }: Services): string | undefined {
  if (change.state !== 'approved' || applier.isRunning(change)) return undefined;
  const blocker = applier.blockerOf(change);
  if (blocker) return `It waits for ${blocker.id}, whose state is ${blocker.state}.`;
  return heldUp(applier.hold, upstream.client.login());
}

export function heldUp(hold: string | undefined, { trouble }: Login): string | undefined {
  return hold && (trouble?.problem ?? `${hold} It stays approved, and is tried again by itself.`);
}

/** What is said of a change in the same way for every service. */
export function factsOf(change: Change): Omit<ChangeSummary, 'page' | 'needs' | 'progress' | 'permanent'> {
  const { id, seq, state, agent, about, outcome } = change;
  return {
    id,
    seq,
    state,
    agent,
    service: serviceOf(change),
    summary: about.summary,
    createdAt: new Date(change.createdAt).toISOString(),
    decidedBy: outcome.decidedBy,
    decidedAt: outcome.decidedAt === undefined ? undefined : new Date(outcome.decidedAt).toISOString(),
    reason: outcome.reason,
    undoes: change.undoes ?? undefined,
  };
}

export function summaryOf(change: Change, services: Services): ChangeSummary {
  const { agent, about, outcome, steps } = change;
  const sent = steps.filter(({ operation }) => isSent(operation));
  const realId = services.aliases.realId(about.subject.id);
  const isNew =
    !realId &&
    (steps.some(({ operation }) => operation.kind === 'create' && operation.object.id === about.subject.id) ||
      services.ledger.overlay(agent).object(about.subject.id));
  return {
    ...factsOf(change),
    page: {
      id: realId ?? about.subject.id,
      title: about.subject.title || 'Untitled',
      path: pathOf(about.path),
      url: isNew ? null : urlOf(realId ?? about.subject.id),
    },
    needs: about.needs.filter((needed) => services.ledger.findOpen(needed)),
    progress: { done: sent.filter((step) => step.state === 'done').length, total: sent.length },
    permanent: permanentParts(steps.map(({ operation }) => operation)),
    problem: outcome.problem ?? waitingFor(change, services),
  };
}

/** The data source whose row a change makes, updates or comments on. Editing a row's body is editing a page. */
export function tableOf({ steps, about }: Change, { ancestry }: Services): { id: string; title: string } | undefined {
  const first = steps[0]?.operation;
  if (first?.kind !== 'create' && first?.kind !== 'update') return undefined;
  const [kind, parent] =
    first.kind === 'create' ? [first.object.object, first.object.parent] : [first.target, first.parent];
  const above = about.path.at(-1);
  if (kind === 'comment')
    return parent.page_id && ancestry.lastKnown(above?.id ?? '')?.kind === 'data_source' ? above : undefined;
  const editsBody = first.kind === 'update' && steps.some(({ operation }) => operation.page);
  return kind === 'page' && parent.data_source_id && !editsBody ? above : undefined;
}

function placeOf(change: Change, page: ChangeSummary['page'], services: Services): ChangeReview['place'] {
  const { about, agent } = change;
  const { aliases, ancestry, ledger } = services;
  const table = tableOf(change, services);
  if (!table && ancestry.lastKnown(about.subject.id)?.kind !== 'data_source') return page;
  const { id, title } = table ?? about.subject;
  // Notion has a link for the database, and none for its data source.
  const database = about.path.at(table ? -2 : -1)?.id ?? id;
  const isNew = ledger.overlay(agent).object(database) && !aliases.realId(database);
  return { id: aliases.resolve(id), title, url: isNew ? null : urlOf(aliases.resolve(database)) };
}

export function conflictOf({ outcome }: Change): string {
  return outcome.clashes ? digest(JSON.stringify(outcome.clashes)) : '';
}

export function reviewOf(change: Change, services: Services): ChangeReview {
  const labels = labelsFor(services, change.about.titles);
  const summary = summaryOf(change, services);
  return {
    ...summary,
    place: placeOf(change, summary.page, services),
    diff: diffOf(change, labels),
    clashes: clashesOf(change, labels),
    conflict: conflictOf(change),
    risks: risksOf(change, labels),
    notes: [...change.about.notes, ...leftBehind(change.steps.map(({ operation }) => operation))],
    isRow: tableOf(change, services) !== undefined,
  };
}
