import type { Remote } from '../../changes/calls/remote.ts';
import { notionRemote } from '../../connectors/notion/remote.ts';
import { REMOTES } from '../../connectors/remotes.ts';
import { type Credential, cleanToken } from '../../upstream/credential.ts';

/** The credentials that a host hands to its gateway. */
export interface Given {
  /** Notion's. */
  connection?: Credential;
  /** The other services'. */
  given?: ReadonlyMap<string, Credential>;
  /** By service: why what its variables hold is no credential. */
  flaws?: ReadonlyMap<string, string>;
}

export function pointsAt(baseUrl: string, ownUrl: string): boolean {
  return new URL(baseUrl).origin.replace('//localhost:', '//127.0.0.1:') === ownUrl;
}

/** Empty for a service that is reached through a CLI. */
export function baseUrlOf({ api }: Remote, env: NodeJS.ProcessEnv = process.env): string {
  if (!api) return '';
  const baseUrl = env[api.urlVariable]?.trim() || api.url;
  if (/^https?:\/\//.test(baseUrl) && URL.canParse(baseUrl)) return baseUrl;
  throw new Error(`${api.urlVariable} is not a URL. Unset it, or give one such as ${api.url}.`);
}

export function tokenVariableOf({ tokenVariables }: Remote, env: NodeJS.ProcessEnv = process.env): string | undefined {
  return tokenVariables.find((name) => env[name]?.trim());
}

/** It does not throw, since a variable that is not needed must not stop the gateway. */
export function credentialsFromEnvironment(env: NodeJS.ProcessEnv = process.env): Given {
  const [given, flaws] = [new Map<string, Credential>(), new Map<string, string>()];
  for (const remote of REMOTES.values()) {
    const source = tokenVariableOf(remote, env);
    if (!source) continue;
    try {
      given.set(remote.service, {
        token: cleanToken(env[source] ?? '', source),
        baseUrl: baseUrlOf(remote, env),
        source,
      });
    } catch (error) {
      flaws.set(remote.service, (error as Error).message);
    }
  }
  const connection = given.get(notionRemote.service);
  given.delete(notionRemote.service);
  return { connection, given, flaws };
}
