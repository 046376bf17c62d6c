import type { HttpBindings } from '@hono/node-server';
import type { Wire } from '../../http/caller.ts';
import { vouched } from './sockets.ts';

export function wireOf({ outgoing }: HttpBindings): Wire {
  return {
    vouch: () => void vouched.add(outgoing),
    // A reply that waits behind another on its connection has no socket, and never closes if that is cut off.
    whenSent: (done) => (outgoing.socket && !outgoing.destroyed ? void outgoing.on('close', done) : done()),
  };
}
