/** Tells the owner, in batches, that something awaits them. */
import { type Change, STALLED } from '../changes/change.ts';
import { plural } from '../changes/display-text.ts';
import type { Services } from '../gateway/services.ts';

/** Long enough for a burst of writes to become one notice. */
const GATHER = 10_000;
const QUIET = 5 * 60_000;

function awaitsOwner({ state }: Change): boolean {
  return state === 'pending' || STALLED.includes(state);
}

/** Only counts and agents' names, which the owner chose. No word from an agent or from Notion reaches a chat. */
function wording(changes: readonly Change[]): string {
  const counts = new Map<string, number>();
  for (const { agent, state } of changes) if (state === 'pending') counts.set(agent, (counts.get(agent) ?? 0) + 1);
  const stalled = changes.filter(({ state }) => state !== 'pending').length;
  return [
    ...[...counts].map(([agent, count]) => `${agent} proposed ${plural(count, 'change')}.`),
    ...(stalled > 0 ? [`${plural(stalled, 'approved change')} could not be applied.`] : []),
  ].join(' ');
}

/** Returns a function that stops it. What is decided before its notice is due is not announced. */
export function watchForNotices(
  { ledger, clock }: Pick<Services, 'ledger' | 'clock'>,
  send: (text: string) => void,
): () => void {
  const news = new Set<Change>();
  const announced = new WeakMap<Change, string>();
  let quietUntil = 0;
  let cancel: (() => void) | undefined;
  const flush = (): void => {
    const waiting = [...news].filter(awaitsOwner);
    news.clear();
    cancel = undefined;
    if (waiting.length === 0) return;
    quietUntil = clock.now() + QUIET;
    send(wording(waiting));
  };
  const unwatch = ledger.watch((change) => {
    if (announced.get(change) === change.state) return;
    announced.set(change, change.state);
    // A decided change may be large, so it is not held until the next notice.
    if (!awaitsOwner(change)) return void news.delete(change);
    news.add(change);
    cancel ??= clock.after(Math.max(GATHER, Math.min(QUIET, quietUntil - clock.now())), flush);
  });
  return () => {
    unwatch();
    cancel?.();
  };
}
