/** The work that goes on in the background. Each function returns one that stops it. */

import { idsIn, type Step } from '../changes/change.ts';
import { provenTime, proveTime } from '../store/proven-time.ts';
import { dropAbandonedScratch } from '../store/scratch.ts';
import { NOTION } from '../upstream/connections.ts';
import type { Hub } from './hub.ts';
import type { Services } from './services.ts';

const INTERVAL = 3_600_000;
/** By then Notion has usually said what time it is. */
const FIRST_INTERVAL = 60_000;
const DAY = 86_400_000;

/** Tells the index of each step as it lands. */
function indexLandings({ ledger, indexer, connection }: Services): () => void {
  const told = new WeakSet<Step>();
  return ledger.watch((change) => {
    if (change.state !== 'approved' || change.connection !== connection) return;
    for (const step of change.steps) {
      if (step.state !== 'done' || told.has(step)) continue;
      told.add(step);
      indexer.landed(step.operation);
    }
  });
}

export function startWorkspace(services: Services, report: (error: unknown) => void): () => void {
  const { applier, indexer } = services;
  indexer.start(report);
  const stopWatching = indexLandings(services);
  applier.wake();
  return () => {
    applier.stop();
    stopWatching();
    indexer.stop();
  };
}

export function startPruning(hub: Hub, isClockSure: boolean = false): () => void {
  const { store, audit, uploads, ledger, agents, connections, settings, clock, report } = hub;
  let cancel: () => void;
  let lastDate = 0;
  const prove = (waited: number): number => {
    const date = Math.max(0, ...connections.list(NOTION).map(({ id }) => hub.servicesOf(id).upstream.client.lastDate));
    const time = date === lastDate ? (provenTime(store) ?? audit.newestTime() ?? clock.now()) + waited : date;
    lastDate = date;
    proveTime(store, time);
    return time;
  };
  const isInUse = (id: string): boolean =>
    ledger.open().some(({ steps }) => steps.some(({ operation }) => idsIn(operation).has(id)));
  const prune = (waited: number): void => {
    const wait = waited > 0 ? INTERVAL : FIRST_INTERVAL;
    cancel = clock.after(wait, () => prune(wait));
    try {
      const now = isClockSure ? clock.now() : Math.min(clock.now(), prove(waited));
      agents.keys.prune(now);
      agents.keys.pruneRecords();
      dropAbandonedScratch(store, now);
      uploads.prune(now, isInUse);
      audit.prune(now - settings().limits.auditDays * DAY);
    } catch (error) {
      report(error);
    }
  };
  prune(0);
  return () => cancel();
}
