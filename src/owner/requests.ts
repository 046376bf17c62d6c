/** What the owner's interfaces may ask for. */
import { z } from 'zod';
import { targetId } from '../access/grants.ts';
import { VERDICTS } from '../audit/audit.ts';
import { KINDS } from '../changes/kinds.ts';

const targets = z.array(z.string()).optional();
const ids = z.array(z.string()).min(1);
const count = z.coerce.number().int().min(0).optional();

export const grantsRequest = z.strictObject({
  read: targets,
  propose: targets,
  deny: targets,
  /** Levels in other services. Those that are not named stay as they are. */
  services: z.record(z.string(), z.enum(['read', 'propose', 'none'])).optional(),
  ask: z.boolean().optional(),
});
export const agentRequest = grantsRequest.extend({
  name: z.string(),
  workspace: z.string().optional(),
  /** It gets no key now, and holds leased ones only. */
  keyless: z.boolean().optional(),
});
const boundIds = z
  .array(z.string())
  .max(1000)
  .transform((all) => all.map(targetId))
  .optional();
const bound = z.strictObject({
  read: boundIds,
  propose: boundIds,
  deny: boundIds,
  ask: z.boolean().optional(),
  off: targets,
});
/** `bounds` is what a project's files say, where the gateway cannot read them itself. */
export const renewalRequest = z.strictObject({ bounds: z.array(bound).max(50).optional() });
export const leaseRequest = renewalRequest.extend({ project: z.string().max(4096).optional() });
export const idsRequest = z.strictObject({ ids });
export const inboxQuery = z.strictObject({ after: count });
export const pagesQuery = z.strictObject({
  query: z.string().max(200).optional(),
  as: z.string().optional(),
  /** Looks in this agent's workspace, and not only at what it sees. */
  agent: z.string().optional(),
  workspace: z.string().optional(),
});
export const approveRequest = z.strictObject({
  ids,
  force: z.boolean().optional(),
  /** The `conflict` of the review that was on the screen. */
  seen: z.string().optional(),
  withNeeded: z.boolean().optional(),
});
export const rejectRequest = z.strictObject({ ids, reason: z.string().max(2000).optional() });
export const waitRequest = z.strictObject({ ids, seconds: z.number().min(0).max(60) });
export const undoRequest = z.strictObject({ force: z.boolean().optional() });
export const settleRequest = z.strictObject({ saved: z.boolean(), as: z.array(z.string()).optional() });
export const changesQuery = z.strictObject({
  all: z.stringbool().optional(),
  agent: z.string().optional(),
  limit: count,
});

export const ruleRequest = z.strictObject({
  service: z.string().optional(),
  agent: z.string().optional(),
  within: z.string().optional(),
  kinds: z
    .array(z.enum(KINDS, `a kind is one of ${KINDS.join(', ')}`))
    .min(1)
    .optional(),
  properties: z.array(z.string()).min(1).optional(),
  perHour: z.int('a rule allows from 1 to 100,000 changes an hour').min(1).max(100_000).default(100),
});

export const passRequest = z.strictObject({
  agent: z.string(),
  method: z.string(),
  path: z.string(),
  body: z.unknown().optional(),
  seconds: z.number('a pass lasts from a second to an hour').min(1).max(3600).default(120),
});

export const auditQuery = z.strictObject({
  agent: z.string().optional(),
  page: z.string().optional(),
  verdict: z.enum(VERDICTS).optional(),
  change: z.string().optional(),
  since: count,
  until: count,
  after: count,
  limit: z.coerce.number().int().min(1).max(10_000).default(100),
});
