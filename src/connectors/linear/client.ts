/** Linear's GraphQL endpoint. */
import { type Account, type Link, RemoteError, type Verdict } from '../../changes/calls/remote.ts';
import { jsonIn } from '../../notion/json.ts';
import { isFields } from '../../notion/model.ts';

interface Problem {
  message?: string;
  extensions?: { type?: string; code?: string; userPresentableMessage?: string };
}

export interface Reply<Data = Record<string, unknown>> {
  data?: Data | null;
  errors?: Problem[];
}

export interface Viewer {
  id: string;
  name: string;
  displayName: string;
  email: string;
  organization: Account & { urlKey: string };
}

function verdictOf(status: number, errors: readonly Problem[]): Verdict {
  const kinds = errors.map(({ extensions }) => `${extensions?.type} ${extensions?.code}`).join();
  if (status === 401 || /authentication/i.test(kinds)) return 'credential';
  // Linear reports its rate limit with status 400.
  if (status === 429 || /ratelimited/i.test(kinds)) return 'busy';
  return status >= 500 || /internal|network|lock.timeout/i.test(kinds) ? 'unanswered' : 'refused';
}

function wordsOf(errors: readonly Problem[]): string {
  return errors.map(({ message, extensions }) => extensions?.userPresentableMessage ?? message).join(' ');
}

function decoded<Data>(text: string): Reply<Data> | undefined {
  const reply = jsonIn(text);
  return isFields(reply) && (reply.data || Array.isArray(reply.errors)) ? reply : undefined;
}

/** Linear's reply, with the errors that are about the document. Any other failure is thrown. */
export async function post<Data>(link: Link, query: string, variables: object = {}): Promise<Reply<Data>> {
  // A personal key goes bare, an OAuth token as a bearer.
  const authorization = link.token.startsWith('lin_oauth_') ? `Bearer ${link.token}` : link.token;
  const headers = { authorization, 'content-type': 'application/json' };
  const { status, text } = await link.request('', {
    method: 'POST',
    headers,
    body: JSON.stringify({ query, variables }),
  });
  const reply = decoded<Data>(text);
  const verdict = verdictOf(status, reply?.errors ?? []);
  if (verdict === 'credential') throw new RemoteError(verdict, "Linear refused the gateway's token.");
  if (verdict === 'busy') throw new RemoteError(verdict, "Linear's rate limit is used up. Try again later.");
  if (reply && verdict === 'refused') return reply;
  if (verdict === 'refused' && status >= 300)
    throw new RemoteError(verdict, `The request was blocked on the way to Linear (HTTP ${status}).`);
  throw new RemoteError('unanswered', `Linear failed (HTTP ${status}). ${wordsOf(reply?.errors ?? [])}`.trim());
}

export async function ask<Data>(link: Link, query: string, variables?: object): Promise<Data> {
  const { data, errors = [] } = await post<Data>(link, query, variables);
  if (data && errors.length === 0) return data;
  throw new RemoteError('refused', `Linear refused it: ${wordsOf(errors)}`);
}

export async function viewerOf(link: Link): Promise<Viewer> {
  const query = '{ viewer { id name displayName email organization { id name urlKey } } }';
  return (await ask<{ viewer: Viewer }>(link, query)).viewer;
}
