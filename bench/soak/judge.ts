/** Prints what the soak found, and returns the checks that failed. What Notion saved is the only evidence of a landing. */
import { count, median, tableOf } from '../speed/report.ts';
import type { Findings } from './run.ts';

/** Memory may grow this much between the last two quarters of the stretch without restarts. */
const FLAT = { heap: 1.05, rss: 1.02 };

function tally(items: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const item of [...items].sort()) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].map(([item, times]) => `${item}: ${count(times)}`).join('; ') || 'none';
}

function causeOf(failure: string): string {
  if (/fetch failed|terminated|No answer from/.test(failure)) return 'during a restart';
  return /Notion (failed to answer|could not be reached)/.test(failure) ? 'Notion was failing' : failure.slice(0, 300);
}

function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(1);
}

function judgeChanges({ changes, acknowledged, decided, notion }: Findings): string[] {
  const byId = new Map(changes.map((change) => [change.id, change]));
  const violations = [...notion.saved].flatMap(([word, times]) => (times > 1 ? `${word} landed ${times} times.` : []));
  for (const [word, id] of acknowledged) {
    const state = byId.get(id)?.state ?? 'lost';
    if ((state === 'applied') !== notion.saved.has(word) || state === 'lost')
      violations.push(`${id} is ${state}, and ${word} landed ${notion.saved.get(word) ?? 0} times.`);
  }
  for (const [id, verb] of decided)
    if (byId.get(id)?.state !== (verb === 'approve' ? 'applied' : 'rejected'))
      violations.push(`After "${verb}", ${id} is ${byId.get(id)?.state}: ${byId.get(id)?.problem}`);
  if (acknowledged.size === 0) violations.push('No write was acknowledged.');
  return violations;
}

function judgeMemory({ usage }: Findings): string[] {
  const rows = usage.map((one) => [one.minute.toFixed(1), one.calls, ...[one.heap, one.code, one.rss].map(megabytes)]);
  console.log(tableOf(['Minute', 'Calls so far', 'Heap, MB', 'Code in it, MB', 'Resident, MB'], rows));
  const quarter = Math.floor(usage.length / 4);
  console.log(`The gateway used ${(100 * (usage.at(-1)?.load ?? 0)).toFixed(1)}% of a core.`);
  return (['heap', 'rss'] as const).flatMap((measure) => {
    const sizes = usage.map((one) => one[measure]);
    const [earlier, last] = [median(sizes.slice(-2 * quarter, -quarter)), median(sizes.slice(-quarter))];
    const growth = `The median ${measure} went from ${megabytes(earlier)} to ${megabytes(last)} MB.`;
    console.log(growth);
    return last <= earlier * FLAT[measure] ? [] : growth;
  });
}

export function judge(findings: Findings): string[] {
  const { calls, restarts, notion, outages, changes, acknowledged, gateway } = findings;
  const failures = calls.flatMap(({ failure }) => (failure ? causeOf(failure) : []));
  console.log(`Calls answered: ${tally(calls.flatMap(({ door, failure }) => (failure ? [] : door)))}`);
  console.log(`Calls that failed: ${tally(failures)}`);
  console.log(`Restarts: ${tally(restarts)}`);
  console.log(`Notion's faults: ${tally(notion.faults)}; outages: ${outages}`);
  console.log(`Writes acknowledged: ${count(acknowledged.size)}. Changes: ${tally(changes.map(({ state }) => state))}`);
  console.log(`The gateway's log: ${tally(gateway.complaints)}`);
  return [...findings.violations, ...judgeChanges(findings), ...judgeMemory(findings)];
}
