/** An agent's grants within the bounds of one key, for its requests and again when its changes are applied. */
import type { Agent } from '../access/agents.ts';
import type { Ref } from '../access/ancestry.ts';
import { grantsWithin } from '../access/bounds.ts';
import { type Grant, TARGET_KINDS, type Target, WHOLE_WORKSPACE } from '../access/grants.ts';
import { type PendingPlaces, Scope } from '../access/scope.ts';
import { WORKSPACE } from '../notion/ids.ts';
import type { Source } from '../upstream/source.ts';
import type { ApplyContext } from './apply/context.ts';

type Places = Pick<ApplyContext, 'ancestry' | 'aliases' | 'ledger'>;

/** What an id in a bound names. One that Notion does not show still counts, since what is inside it may be shown. */
export async function refOfTarget(given: string, agent: string, places: Places, source: Source): Promise<Ref> {
  const { ancestry, aliases, ledger } = places;
  const id = aliases.resolve(given);
  const known = ledger.overlay(agent).created(id) ?? ancestry.lastKnown(id);
  if (known) return { id, kind: known.kind };
  // Ancestry remembers a miss, so a mistyped id in a project's config is not looked up again on every call.
  for (const kind of TARGET_KINDS) {
    const place = await ancestry.locate({ kind, id }, source);
    if (place) return { id, kind: place.kind };
  }
  return { id, kind: 'page' };
}

export function boundedGrants(
  { name, grants, bounds }: Pick<Agent, 'name' | 'grants' | 'bounds'>,
  places: Places,
  source: Source,
  pending?: PendingPlaces,
): Promise<Grant[]> {
  const scopeOf = (list: readonly Grant[]): Scope => new Scope(list, places.ancestry, source, pending);
  const targetOf = async (id: string): Promise<Target> =>
    id === WORKSPACE ? WHOLE_WORKSPACE : { ...(await refOfTarget(id, name, places, source)), title: '' };
  return grantsWithin(grants, bounds, scopeOf, targetOf);
}
