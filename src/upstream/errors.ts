/** What Notion's failures mean, for agents and for whoever may send the request again. */
import { NotionError } from '../notion/errors.ts';
import { pick } from '../notion/json.ts';
import { type Fields, isFields } from '../notion/model.ts';
import { NoCredential } from './login.ts';

/**
 * What a failure says about the request:
 * - `refused`: Notion, or something on the way, said no. Sending it again will not help.
 * - `credential`: the token was refused.
 * - `busy`: it was not carried out, and may be sent again.
 * - `failed`: Notion answered with an error of its own, and may have saved it first.
 * - `unanswered`: it may have been saved, or may still be on its way.
 */
export type Verdict = 'refused' | 'credential' | 'busy' | 'failed' | 'unanswered';

export class UpstreamError extends NotionError {
  constructor(
    readonly verdict: Verdict,
    ...details: ConstructorParameters<typeof NotionError>
  ) {
    super(...details);
  }
}

export function errorOf(status: number, body: Fields | undefined): UpstreamError {
  const fromNotion = body?.object === 'error';
  const data = isFields(body?.additional_data) ? body.additional_data : {};
  if (status === 429 || status === 529) {
    const verdict = data.rate_limit_reason === 'public_api_request_blocked' ? 'refused' : 'busy';
    return new UpstreamError(verdict, 429, 'rate_limited', 'Notion is limiting requests. Try again in a minute.');
  }
  if (status >= 500 || status < 300) {
    // A proxy that gave up says nothing about whether Notion is still at work.
    const verdict = fromNotion && status !== 504 ? 'failed' : 'unanswered';
    return new UpstreamError(
      verdict,
      502,
      'bad_gateway',
      `Notion failed to answer (HTTP ${status}). Try again shortly.`,
    );
  }
  if (!fromNotion) {
    return new UpstreamError(
      'refused',
      502,
      'bad_gateway',
      `The request was blocked on the way to Notion (HTTP ${status}), probably by a firewall or proxy.`,
    );
  }
  if (status === 401) {
    return new UpstreamError(
      'credential',
      503,
      'service_unavailable',
      `Notion refused the gateway's own credential. Its owner has to renew it, with "postern connect notion".`,
    );
  }
  const kept = pick(data, ['error_type', 'child_data_source_ids']);
  const verdict = body.code === 'conflict_error' ? 'busy' : 'refused';
  return new UpstreamError(
    verdict,
    status,
    String(body.code),
    String(body.message),
    Object.keys(kept).length > 0 ? kept : undefined,
  );
}

export function asUpstream(error: unknown): never {
  throw error instanceof NoCredential
    ? new UpstreamError('credential', error.status, error.code, error.message)
    : error;
}

export function isRefusedToken(error: unknown): boolean {
  return error instanceof UpstreamError && error.verdict === 'credential';
}
