/** The audit log as a reviewer gets it. */
import { targetId } from '../access/grants.ts';
import type { AuditEntry } from '../audit/audit.ts';
import type { Hub } from '../gateway/hub.ts';
import { parseId } from '../notion/ids.ts';
import type { LogLine, Request } from '../owner/owner.ts';
import { sleep } from '../runtime.ts';
import type { Patience } from './patience.ts';
import type { Sight } from './sight.ts';

const PORTION = 200;

/** An agent's call that named pages. What an owner did, and what named no page, is not a reviewer's business. */
function namesPages({ agent, actor, change, objects }: AuditEntry): boolean {
  return Boolean(agent) && !actor && !change && objects.length > 0;
}

async function visibleAmong(entries: AuditEntry[], hub: Hub, sight: Sight, patience: Patience): Promise<LogLine[]> {
  const realId = (id: string): string => hub.aliases.realId(id) ?? id;
  const ids = new Set(entries.flatMap(({ change }) => change ?? []));
  const changes = [...ids].flatMap((id) => hub.ledger.find(id) ?? []);
  const seen = await sight.of(changes, patience);
  const visible = new Map(changes.filter((change) => seen.has(change)).map((change) => [change.id, change]));
  const named = entries.filter(namesPages).flatMap(({ objects }) => objects.flatMap((id) => parseId(realId(id)) ?? []));
  const reached = await sight.reach.among(
    named.map((id) => ({ id })),
    patience,
  );
  return entries.flatMap((entry): LogLine | [] => {
    const first = realId(entry.objects[0] ?? '');
    const change = visible.get(entry.change ?? '');
    if (change) {
      const detail = entry.detail === change.about.summary ? seen.trimmed(change).about.summary : entry.detail;
      return { ...entry, detail, title: seen.titleOf(first) };
    }
    if (!namesPages(entry) || !entry.objects.every((id) => reached.has(realId(id)))) return [];
    // The detail is left out, since a query or an error can quote anything that the agent knows.
    return { ...entry, detail: null, title: sight.reach.titleOf(first) };
  });
}

/** Oldest first, like the owner's. */
export async function activityOf(
  hub: Hub,
  sight: Sight,
  request: Request<'auditQuery'>,
  patience: Patience,
): Promise<LogLine[]> {
  const { page, limit, ...filters } = request;
  const objects = page === undefined ? undefined : hub.aliases.allNamesOf(targetId(page));
  const isForward = filters.after !== undefined;
  const found: LogLine[] = [];
  let bounds = {};
  while (found.length < limit && !patience.ranOut) {
    const portion = hub.audit.find({ ...filters, ...bounds, objects, limit: PORTION });
    if (!isForward) portion.reverse();
    found.push(...(await visibleAmong(portion, hub, sight, patience)));
    if (portion.length < PORTION) break;
    bounds = { [isForward ? 'after' : 'before']: portion.at(-1)?.seq };
    // A long log must not hold up the agents.
    await patience.each([0], (ms) => sleep(hub.clock, ms));
  }
  return found.slice(0, limit).sort((a, b) => a.seq - b.seq);
}
