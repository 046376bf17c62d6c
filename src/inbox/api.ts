/** The owner's API. The session is kept in local storage, which, unlike a cookie, no other port of this host can read. */
import type { Post } from './sheet.ts';

const SESSION = 'postern.session';
const NO_ANSWER = `Postern is not answering. Nothing is lost${location.protocol === 'https:' ? '.' : ': start it again with "postern review".'}`;
export const SIGNED_OUT = 'postern:signed-out';

export class ApiError extends Error {
  constructor(
    message: string,
    /** The earlier changes that must be approved first, if that is the cause. */
    readonly needs: string[] = [],
  ) {
    super(message);
  }
}

export async function request(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem(SESSION)}` };
  const response = await fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new ApiError(NO_ANSWER);
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  const { message, additional_data } = await response.json().catch(() => ({ message: NO_ANSWER }));
  throw new ApiError(message.replace(/^(body|query) failed validation: \1\./, ''), additional_data?.needs);
}

type Query = Record<string, string | number | undefined>;

export function ask(path: string, query: Query, signal?: AbortSignal): Promise<Response> {
  const given = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === '' ? [] : [[key, String(value)]],
  );
  return request('GET', `${path}?${new URLSearchParams(given)}`, undefined, signal);
}

export async function get<Reply>(path: string, query: Query = {}, signal?: AbortSignal): Promise<Reply> {
  return (await ask(path, query, signal)).json();
}

export const post: Post = async (path, body) => (await request('POST', path, body)).json();

export function keepSession(session: string): void {
  localStorage.setItem(SESSION, session);
}

export async function signOut(): Promise<void> {
  await request('DELETE', 'session');
  localStorage.removeItem(SESSION);
  dispatchEvent(new Event(SIGNED_OUT));
}
