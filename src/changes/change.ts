import type { Bound } from '../access/bounds.ts';
import { parentId } from '../notion/ids.ts';
import { idsInText } from '../notion/json.ts';
import { descendants } from '../notion/marks.ts';
import type { Fields, KnownNode } from '../notion/model.ts';
import { isSent, type Operation } from '../notion/operations.ts';
import type { Outcome } from '../notion/plan/draft.ts';
import type { State } from '../store/states.ts';
import type { Call, Delivery } from './calls/call.ts';

export { OPEN, STALLED, type State } from '../store/states.ts';

/** What apply wrote down before it sent a step, and after. */
export interface Journal {
  sentAt: number;
  /** The bot that sent it. The connection may have another's token by the time that it is looked for. */
  by?: string;
  /** Whether Notion answered at all. If not, the request may still be on its way. */
  answered?: boolean;
  /** For an update: its fields just before, and as Notion then returned them. */
  before?: Fields;
  after?: Fields;
  /** For something new: the ids that its list held just before. */
  siblings?: string[];
  /** For a deleted block: all of it, and where it stood. */
  removed?: { node: KnownNode; previous: string | null; wasLast: boolean };
  /** Notion's ids for the held uploads that the step attaches. */
  uploads?: Record<string, string>;
}

export interface Step {
  position: number;
  operation: Operation;
  /** `sent` means that it may or may not have been saved. */
  state: 'waiting' | 'sent' | 'done';
  journal?: Journal | null;
}

/** A field that someone else changed after the agent read it. */
export interface Clash {
  position: number;
  field: string;
  base: unknown;
  theirs: unknown;
  ours: unknown;
}

/** The reason given for a change that was applied to a gateway, and not to Notion itself. */
export const PASSED_ON = 'Passed on to another Postern gateway, whose owner may still have to approve it.';

export interface About {
  route: string;
  /** Made only of what the agent can see, since the agent is shown it too. */
  summary: string;
  /** The page, database or data source that is changed. */
  subject: { id: string; title: string };
  /** Its ancestors, from the top down. */
  path: { id: string; title: string }[];
  /** Labels for the other things that the operations name. */
  titles: Record<string, string>;
  /** For a reviewer: those labels that hold a page's title, without it. */
  masked?: Record<string, string>;
  /** Earlier changes that must land first. */
  needs: string[];
  notes: string[];
  bytes: number;
  /** A digest of the request, and how to answer it again. */
  call?: string;
  reply?: Outcome;
  /** These four are of the key that made it. */
  project?: string;
  session?: string;
  bounds?: readonly Bound[];
  helpers?: readonly string[];
  /** For a service other than Notion: its title, and the call. Such a change has no steps. */
  remote?: { title: string; call: Call };
}

export interface Result {
  decidedBy?: string;
  decidedAt?: number;
  /** The owner's words. */
  reason?: string;
  /** Why it stalled. For the owner only. */
  problem?: string;
  clashes?: Clash[];
  /** The last step of which the owner was told that Notion has its like already. */
  twinAt?: number;
  delivery?: Delivery;
}

export interface Change {
  seq: number;
  id: string;
  agent: string;
  connection: number;
  state: State;
  createdAt: number;
  about: About;
  outcome: Result;
  undoes: string | null;
  steps: Step[];
}

const named = new WeakMap<Operation, Set<string>>();

export function idsIn(operation: Operation): Set<string> {
  const ids = named.get(operation) ?? idsInText(JSON.stringify(operation));
  named.set(operation, ids);
  return ids;
}

/** The object that an operation makes or changes, or that it adds blocks to. */
export function targetOf(operation: Operation): string {
  if (operation.kind === 'create') return operation.object.id;
  return operation.kind === 'append' ? parentId(operation.parent) : operation.id;
}

/** The existing blocks, or other objects, that an operation points at. */
export function pointsAt(operation: Operation): string[] {
  const anchor = 'position' in operation && operation.position.type === 'after' ? [operation.position.id] : [];
  return operation.kind === 'create' ? anchor : [targetOf(operation), ...anchor];
}

export function objectsOf(change: Change): string[] {
  return [
    ...new Set([change.about.subject.id, ...change.steps.slice(0, 100).map(({ operation }) => targetOf(operation))]),
  ];
}

/** Roughly the bytes of heap that an open change takes, with its place in the agent's view. */
export function memoryOf(bytes: number, operations: readonly Operation[]): number {
  const blocks = descendants(operations.flatMap((operation) => (operation.kind === 'append' ? operation.nodes : [])));
  return 2 * bytes + 700 * blocks.length + 1000 * operations.length + 1500;
}

/** The title of the service that it is for. */
export function serviceOf({ about }: Change): string {
  return about.remote?.title ?? 'Notion';
}

export function unsent(change: Change): Step[] {
  return change.steps.filter(({ state }) => state !== 'done');
}

/** Whether one of its requests may or may not have been saved. */
export function isInDoubt(change: Change): boolean {
  return change.outcome.delivery?.sent !== undefined || change.steps.some(({ state }) => state === 'sent');
}

/** A step together with those after it that Notion carries out unasked. */
export function withEffects(change: Change, step: Step): Step[] {
  const end = change.steps.findIndex((later) => later.position > step.position && isSent(later.operation));
  return change.steps.slice(step.position, end < 0 ? undefined : end);
}
