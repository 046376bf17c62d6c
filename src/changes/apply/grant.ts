import { OWNER } from '../../access/agents.ts';
import { authorize } from '../../access/authorize.ts';
import { Scope } from '../../access/scope.ts';
import { hasStatus } from '../../notion/errors.ts';
import { UpstreamError } from '../../upstream/errors.ts';
import { Source } from '../../upstream/source.ts';
import { boundedGrants } from '../bounded.ts';
import { type Change, type Step, withEffects } from '../change.ts';
import { APPLY, type ApplyContext, Stall } from './context.ts';

/** The grant may have been narrowed, or the target moved out of it or of its key's bounds, since the change was staged. */
export async function checkGrant(change: Change, step: Step, context: ApplyContext): Promise<void> {
  if (change.agent === OWNER) return;
  const { agents, ancestry, upstream } = context;
  const [agent, { bounds }, source] = [agents.named(change.agent), change.about, new Source(upstream, APPLY)];
  const grants = bounds ? await boundedGrants({ ...agent, bounds }, context, source) : agent.grants;
  const scope = new Scope(grants, ancestry, source);
  const operations = withEffects(change, step).map(({ operation }) => operation);
  await authorize(operations, scope).catch((error: unknown) => {
    if (error instanceof UpstreamError || !hasStatus(error, 403)) throw error;
    throw new Stall('failed', { problem: `The agent's grant no longer covers this change: ${error.message}` });
  });
}
