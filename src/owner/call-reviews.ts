/** Changes to a service other than Notion, as the owner sees them. */
import { callClashes, callDiff, callRisks } from '../changes/calls/review.ts';
import { type CallChange, whyNoUndo } from '../changes/calls/staged.ts';
import type { Hub } from '../gateway/hub.ts';
import { type ChangeReview, type ChangeSummary, conflictOf, factsOf, heldUp } from './reviews.ts';

export function callWaitingFor(change: CallChange, { remotes, connections }: Hub): string | undefined {
  const sender = remotes.senderOf(change.connection);
  return change.state === 'approved' && !sender.isRunning(change)
    ? heldUp(sender.holdOn(change), connections.loginOf(change.connection))
    : undefined;
}

export function callSummary(change: CallChange, hub: Hub): ChangeSummary {
  const { state, about, outcome } = change;
  const { title: service, call } = about.remote;
  const url = outcome.delivery?.saved?.url ?? call.subject.url;
  return {
    ...factsOf(change),
    page: { ...about.subject, path: [service], url: url?.startsWith('https://') ? url : null },
    needs: [],
    progress: { done: state === 'applied' || state === 'undone' ? 1 : 0, total: 1 },
    permanent: whyNoUndo(change),
    problem: outcome.problem ?? callWaitingFor(change, hub),
  };
}

export function callReview(change: CallChange, hub: Hub): ChangeReview {
  const summary = callSummary(change, hub);
  return {
    ...summary,
    place: summary.page,
    ruling: { service: change.about.path[0]?.id ?? '', within: change.about.remote.call.places?.[0]?.title },
    diff: callDiff(change),
    clashes: callClashes(change),
    conflict: conflictOf(change),
    risks: callRisks(change),
    notes: summary.permanent.map((why) => `This cannot be undone here: ${why}.`),
    isRow: false,
  };
}
