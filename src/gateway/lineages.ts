/** Where a write's targets are: for its review, for the owner's rules, and for the changes that it needs. */
import { type Place, placeOf, type Ref, refOf } from '../access/ancestry.ts';
import { Scope } from '../access/scope.ts';
import { targetOf } from '../changes/change.ts';
import type { Operation } from '../notion/operations.ts';
import { isPlaceholder } from '../notion/placeholders.ts';
import type { Lens } from './view/lens.ts';

export interface Lineages {
  /** In the agent's view: for what the write moves, before it, and for all its targets, after it. */
  moved: Place[][];
  /** For its targets, if every pending move is rejected. Empty if there is none. */
  unmoved: Place[][];
  /** Otherwise the ancestors above the grant are as they were last known, which is good for a label only. */
  isExact: boolean;
}

/** What an operation is about. A block that is known only from Markdown cannot be located, so its page stands for it. */
function refFor(operation: Operation): Ref | undefined {
  if (operation.kind === 'create') return { kind: operation.object.object, id: operation.object.id };
  if (operation.page && isPlaceholder(targetOf(operation))) return { kind: 'page', id: operation.page };
  if (operation.kind === 'append') return refOf(operation.parent);
  if (operation.kind === 'update') return { kind: operation.target, id: operation.id };
  return { kind: operation.kind === 'link' ? 'page' : 'data_source', id: operation.id };
}

/** Whether a rule or a pending change makes something depend on the ancestors above the grant. */
export function placeDecides({ overlay, services, agent }: Lens): boolean {
  const isRuled = services.rules
    .list()
    .some((rule) => rule.within && !rule.service && (rule.agent ?? agent.name) === agent.name);
  return isRuled || overlay.trashes || overlay.moves;
}

function scopeWithoutMoves({ agent, services, source, overlay }: Lens): Scope {
  const created = (id: string): Place | undefined => {
    const object = overlay.object(id);
    return object && placeOf(object);
  };
  return new Scope(agent.grants, services.ancestry, source, { created, movedTo: () => undefined });
}

export async function lineagesOf(operations: readonly Operation[], before: Lens, after: Lens): Promise<Lineages> {
  const isExact = placeDecides(after);
  const targets = [...new Map(operations.map(refFor).map((ref) => [ref?.id, ref])).values()];
  const leaving = operations.filter((operation) => operation.kind === 'update' && operation.fields.parent).map(refFor);
  const inScope = (scope: Scope, refs: (Ref | undefined)[]): Promise<Place[][]> =>
    Promise.all(refs.map((ref) => (ref && (isExact ? scope.lineage(ref) : scope.path(ref))) ?? []));
  const [from, to, unmoved] = await Promise.all([
    inScope(before.scope, leaving),
    inScope(after.scope, targets),
    before.overlay.moves ? inScope(scopeWithoutMoves(after), targets) : [],
  ]);
  return { moved: [...from, ...to], unmoved, isExact };
}
