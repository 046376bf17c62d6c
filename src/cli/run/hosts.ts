import { REMOTES } from '../../connectors/remotes.ts';
import type { Values } from '../../hosts/node/config/schema.ts';

/** A service may be connected during the run, so its hosts are refused unless the owner has turned it off. */
export function deniedHosts({ integrations, sandbox }: Values): string[] {
  const guarded = [...REMOTES.values()].filter(
    ({ service, enabledByDefault }) => enabledByDefault || integrations[service]?.enabled !== false,
  );
  return [...guarded.flatMap(({ domains }) => domains), ...sandbox.denyHosts];
}
