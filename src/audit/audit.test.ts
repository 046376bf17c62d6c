import { expect, test } from 'vitest';
import { systemClock } from '../hosts/node/clock.ts';
import { openStore } from '../hosts/node/sqlite.ts';
import { AuditLog } from './audit.ts';

test("a flood of reads pushes out only the flooder's oldest, and no decision", () => {
  const log = new AuditLog(openStore(':memory:'), systemClock);
  log.record({ agent: 'busy', actor: 'owner', action: 'change.approved', verdict: 'approved', change: 'a' });
  for (const [agent, reads] of [
    ['quiet', 10],
    [null, 50],
    ['busy', 500],
  ])
    for (let n = 0; n < reads; n += 1) log.record({ agent, action: 'pages.get', verdict: 'read', detail: String(n) });
  log.prune(0, 100);
  const kept = (agent) => log.find({ limit: 1000 }).filter((entry) => entry.agent === agent);
  expect(['quiet', null, 'busy'].map((agent) => kept(agent).length)).toEqual([10, 45, 46]);
  expect(kept('busy').slice(0, 2)).toMatchObject([{ verdict: 'approved' }, { detail: '455' }]);
});
