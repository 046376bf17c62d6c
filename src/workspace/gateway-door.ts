import type { Caller, Gateway } from '../gateway/gateway.ts';
import { searchText } from '../gateway/text-search/search.ts';
import { parseRequest } from '../notion/parse-request.ts';
import type { CallOptions, Door } from './door.ts';

/** The door of a gateway in this process. */
export function gatewayDoor(gateway: Gateway, caller: Caller): Door {
  return {
    call: <Reply>(method: string, path: string, body?: unknown, options?: CallOptions) =>
      gateway.call(options ? { ...caller, ...options } : caller, () =>
        parseRequest({ method, path, body }),
      ) as Promise<Reply>,
    changes: (request = {}) => gateway.changes(caller, () => request),
    search: (request) => searchText(gateway, caller, request),
    likelyKind: (id) => {
      const agent = gateway.hub.agents.authenticate(caller.key);
      return agent && gateway.hub.servicesOf(agent.connection).ancestry.likely(id)?.kind;
    },
  };
}
