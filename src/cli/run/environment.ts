/** Keeps the services' tokens out of a sandbox's environment. */
import { REMOTES } from '../../connectors/remotes.ts';

/** Notion's and Linear's tokens, and the keys of other agents. */
const SHAPES = /\b(ntn_\w{40,}|secret_\w{43}\b|lin_(api|oauth)_\w{40,}|ps[to]_\w{40,})/g;
const SHORTEST = 8;
const REMOVED = 'removed-by-postern';

function isTokenVariable(name: string): boolean {
  return [...REMOTES.values()].some(
    ({ service, tokenVariables }) =>
      tokenVariables.includes(name) || new RegExp(`^(${service}|postern)_.*(token|key|secret)$`, 'i').test(name),
  );
}

/** Gives a text without the tokens that `env` holds, or anything shaped like one. */
export function redactor(env: NodeJS.ProcessEnv): (text: string) => string {
  const tokens = Object.entries(env)
    .flatMap(([name, value = '']) => (isTokenVariable(name) ? value.trim() : []))
    .filter((token) => token.length >= SHORTEST);
  return (text) => tokens.reduce((rest, token) => rest.replaceAll(token, REMOVED), text).replace(SHAPES, REMOVED);
}

export function withoutTokens(env: NodeJS.ProcessEnv): Record<string, string> {
  const redact = redactor(env);
  const addresses = [...REMOTES.values()].map(({ api }) => api?.urlVariable);
  const owners = (name: string): boolean =>
    name.startsWith('POSTERN_') || addresses.includes(name) || isTokenVariable(name);
  const entries = Object.entries(env as Record<string, string>);
  return Object.fromEntries(entries.filter(([name, value]) => !owners(name) && redact(value) === value));
}
