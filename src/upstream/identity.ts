import type { User } from '../notion/model.ts';
import type { NotionClient } from './client.ts';
import { UpstreamError } from './errors.ts';
import type { Login } from './login.ts';

export const OTHER_WORKSPACE = 'other_workspace';

export function workspaceOf(me: User): { id: string; name: string } {
  const bot = (me.bot ?? {}) as { workspace_id?: string; workspace_name?: string };
  return { id: bot.workspace_id ?? me.id, name: bot.workspace_name ?? 'Notion' };
}

export async function whoIs(client: NotionClient): Promise<User> {
  const { value } = await client.read({ method: 'GET', path: 'users/me' }, { lane: 'agent', name: '' });
  const { request_id: _requestId, ...me } = value as User;
  return me;
}

/** Asks Notion whose token this is, once for each login. `bind` returns the workspace that the connection is bound to for good. */
export function boundIdentity(client: NotionClient, bind: (id: string, name: string) => string): () => Promise<User> {
  const known = new WeakMap<Login, Promise<User>>();
  const ask = async (): Promise<User> => {
    const me = await whoIs(client);
    const { id, name } = workspaceOf(me);
    if (bind(id, name) === id) return me;
    throw new UpstreamError(
      'credential',
      503,
      'service_unavailable',
      "The gateway's credential is for another Notion workspace than its state.",
      { error_type: OTHER_WORKSPACE },
    );
  };
  return (): Promise<User> => {
    const login = client.login();
    const me =
      known.get(login) ??
      ask().catch((error: unknown) => {
        known.delete(login);
        throw error;
      });
    known.set(login, me);
    return me;
  };
}
