import type { Agent } from '../access/agents.ts';
import { type Ref, refOf } from '../access/ancestry.ts';
import { authorize } from '../access/authorize.ts';
import { narrowsPages } from '../access/bounds.ts';
import { type About, idsIn } from '../changes/change.ts';
import { callDigest } from '../changes/rules.ts';
import { whyUnsendable } from '../changes/sendable.ts';
import { NotionError } from '../notion/errors.ts';
import { stableJson } from '../notion/json.ts';
import { marksIn } from '../notion/markdown/limits.ts';
import type { Parent } from '../notion/model.ts';
import type { Operation } from '../notion/operations.ts';
import { type Plan, planWrite, type WriteRequest } from '../notion/plan/index.ts';
import { ROUTES } from '../notion/routes.ts';
import { callerGone } from '../upstream/allowance.ts';
import type { ObjectKind } from '../upstream/source.ts';
import type { Caller } from './caller.ts';
import { requireCapabilities } from './capabilities.ts';
import { startChecks } from './checks-ahead.ts';
import { describe } from './describe.ts';
import { ground } from './grounding.ts';
import { holderOfKey, madeUnder, withinBounds } from './holder.ts';
import { lineagesOf, placeDecides } from './lineages.ts';
import { needsOf } from './needs.ts';
import { inSlices } from './pacer.ts';
import { checkInView } from './refusals.ts';
import { takeRoom } from './room.ts';
import { AgentView, type Visit } from './view/agent-view.ts';
import { askAheadForBody } from './view/body.ts';
import { repeated, replyFor, type Staged } from './write-replies.ts';

const MAX_PLANS = 5;
const LARGE_CHANGE = 1_000_000;
const LIGHT = { characters: 50_000, marks: 500 };

/** In JSON each line of Markdown ends with a backslash, which counts as a mark. */
function isHeavy({ body }: WriteRequest): boolean {
  const text = JSON.stringify(body);
  return text.length > LIGHT.characters || marksIn(text, LIGHT.marks) > LIGHT.marks;
}

/** What the path names, or else the parent that the body names. */
function subjectOf({ route, id, body }: WriteRequest): Ref | undefined {
  const { kind } = ROUTES[route];
  if (kind) return { kind: kind as ObjectKind, id };
  const { parent, database_id } = body as { parent?: Parent; database_id?: string };
  return refOf(parent ?? { type: 'database_id', database_id });
}

/** A write to an object under `--read` is refused as such, whatever else is wrong with it. */
async function checkedPlan(request: WriteRequest, subject: Ref | undefined, view: AgentView): Promise<Plan> {
  const { scope } = view.lens;
  // Asked for now, since the review needs the whole path whatever the grant.
  if (subject) scope.lineage(subject).catch(() => undefined);
  const plan = planWrite(request, view);
  plan.catch(() => undefined);
  if (subject && request.id && (await scope.sees(subject))) await scope.requirePropose(subject);
  return plan;
}

/** Whether something that the plan builds on was decided, or landed, while it was being made. */
function isOvertaken(operations: readonly Operation[], needs: readonly string[], { lens, visit }: AgentView): boolean {
  const { ledger, aliases } = visit.services;
  const { overlay } = lens;
  if (ledger.overlay(visit.agent.name) === overlay) return false;
  if (needs.length === 0 && !operations.some(({ page }) => page && overlay.hasPlaceholders(page))) return false;
  const hasLanded = (id: string): boolean => overlay.object(id) !== undefined && aliases.realId(id) !== undefined;
  return (
    needs.some((id) => ledger.findOpen(id)?.state !== 'pending') ||
    operations.some((operation) => operation.locators || [...idsIn(operation)].some(hasLanded))
  );
}

/** Nothing if the agent's grants, rules or pending changes moved under the plan, which then has to be made again. */
async function planAndStore(
  request: WriteRequest,
  call: string,
  holder: Agent,
  visit: Visit,
  caller: Caller,
): Promise<Staged | undefined> {
  const { ledger, rules, served, clock, connection } = visit.services;
  const { pause } = visit;
  const before = new AgentView(visit);
  const subject = subjectOf(request);
  const finishChecks = startChecks(before, request.route, subject?.id ?? '');
  // An insertion at either end is planned without the body, but its reply shows it.
  if (request.route === 'pages.edit' && !caller.brief) askAheadForBody(before.lens, request.id);
  const { operations: planned, outcome, notes } = await checkedPlan(request, subject, before);
  await pause?.();
  const operations = await ground(request, planned, before);
  if (operations.length === 0) return { reply: await replyFor(request, outcome, before, caller), notes };
  const texts = await inSlices(operations, pause, (operation) => JSON.stringify(operation));
  const bounds = holder.bounds.some(narrowsPages) ? holder.bounds.filter(narrowsPages) : undefined;
  const bytes = texts.reduce((sum, { length }) => sum + length, bounds ? JSON.stringify(bounds).length : 0);
  // Most of the work is yet to come.
  if (bytes > LARGE_CHANGE) takeRoom(visit.services, holder.name, bytes, operations);
  // `idsIn` and `whyUnsendable` remember their answers, for the stages that cannot pause.
  await inSlices(operations, pause, idsIn);
  // What is kept is a copy, since a few words that were cut from a request keep all of its text in memory.
  const copies = await inSlices(texts, pause, (text): Operation => JSON.parse(text));
  await inSlices(copies, pause, (copy) => whyUnsendable([copy]));

  const after = new AgentView(visit, operations);
  await pause?.();
  const [lineages] = await Promise.all([
    lineagesOf(operations, before.lens, after.lens),
    authorize(operations, before.lens.scope),
    checkInView(operations, before.lens),
  ]);
  requireCapabilities(operations, visit.services);
  await pause?.();
  // The reply is made before anything is stored, so that a write is never staged and then reported as an error.
  const [reply, description] = await Promise.all([
    replyFor(request, outcome, after, caller),
    describe(operations, lineages.moved[0] ?? [], before, after),
  ]);
  finishChecks();
  await pause?.();

  // From here on nothing waits, so what is checked still holds when the change is stored.
  const needs = needsOf(operations, lineages, before.lens.overlay);
  const agent = holder.name;
  const isRegranted = stableJson(holderOfKey(visit.services, caller)) !== stableJson(holder);
  const isNewlyRuled = !lineages.isExact && placeDecides(after.lens);
  if (isRegranted || isOvertaken(operations, needs, before) || isNewlyRuled) return undefined;
  // A caller that gave up will send the write again.
  if (caller.signal?.aborted) throw callerGone();
  takeRoom(visit.services, agent, bytes, operations);
  const about: About = JSON.parse(
    JSON.stringify({
      ...description,
      ...madeUnder(holder),
      bounds,
      route: request.route,
      needs,
      notes,
      bytes,
      call,
      reply: outcome,
    }),
  );
  const change = ledger.commit(() => {
    const { idempotencyKey, via } = caller;
    const staged = ledger.stage({ agent, connection, about, operations: copies, idempotencyKey, via });
    // The reply shows the agent this discussion, so it may go on replying once the comment has landed.
    if (reply.discussion_id) served.merge(agent, String(reply.discussion_id), { discussionOn: reply.parent });
    const mayApprove = needs.every((id) => ledger.findOpen(id)?.state === 'approved');
    const places = [...lineages.moved, ...lineages.unmoved].map((lineage) => lineage.map(({ id }) => id));
    const approver = mayApprove && rules.claim({ agent, call, operations, lineages: places });
    if (approver) ledger.setState(staged, 'approved', approver, { decidedBy: approver, decidedAt: clock.now() });
    return staged;
  });
  return { reply, change, notes };
}

/** Checks a write, stores it durably as a change, and answers as Notion would have. Nothing is sent. */
export async function stage(asked: WriteRequest, visit: Visit, caller: Caller): Promise<Staged> {
  const { ledger, aliases } = visit.services;
  const earlier =
    caller.idempotencyKey && ledger.byIdempotencyKey(visit.agent.name, caller.idempotencyKey, visit.agent.helpers);
  if (earlier) return repeated(asked, earlier, visit, caller);
  if (isHeavy(asked)) await visit.beforeHeavyWork?.();
  await visit.pause?.();
  const call = callDigest(asked);
  await visit.pause?.();
  for (let attempt = 0; attempt < MAX_PLANS; attempt += 1) {
    const holder = holderOfKey(visit.services, caller);
    const agent = await withinBounds(holder, visit.services, visit.source);
    const staged = await planAndStore(aliases.resolve(asked), call, holder, { ...visit, agent }, caller);
    if (staged) return staged;
  }
  throw new NotionError(
    409,
    'conflict_error',
    'Earlier changes to the same content were being decided. Nothing was staged; try again.',
  );
}
