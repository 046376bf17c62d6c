import { resolveTarget, type Target } from '../access/grants.ts';
import type { Services } from '../gateway/services.ts';
import { ownerSource } from './source.ts';

export async function targetIn(services: Services, id: string): Promise<Target> {
  await services.identity();
  return resolveTarget(services.aliases.resolve(id), ownerSource(services.upstream, { fresh: true }));
}
