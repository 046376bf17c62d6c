/** The only code that sends a token to Notion's API. */
import { jsonIn } from '../notion/json.ts';
import { type Fields, isFields } from '../notion/model.ts';
import { LATEST_VERSION } from '../notion/versions.ts';
import { type Clock, type Fetch, sleep } from '../runtime.ts';
import type { Budget, Requester } from './budget.ts';
import { capabilityFor } from './capabilities.ts';
import { type Credential, notionBase } from './credential.ts';
import { asUpstream, errorOf, isRefusedToken, UpstreamError } from './errors.ts';
import type { Login } from './login.ts';

export type { Credential };

/** Notion gives up on a request after 60 seconds, so after this one has either been saved or never will be. */
export const NOTION_TIME_LIMIT = 65_000;
const READ_TIME_LIMIT = 30_000;
const READ_RETRY_DELAYS = [200, 1000, 3000];
const LONGEST_AGENT_WAIT = 60_000;
const LONGEST_PAUSE = 3_600_000;

export interface Call {
  method: string;
  /** Under `/v1/`, with its query. */
  path: string;
  body?: Fields | FormData;
}

function parseJson(text: string): Fields | undefined {
  const value = jsonIn(text);
  return isFields(value) ? value : undefined;
}

export class NotionClient {
  /** How far this machine's clock is ahead of Notion's, in milliseconds. */
  clockLead = 0;
  /** The time on Notion's last answer. */
  lastDate = 0;

  constructor(
    readonly login: () => Login,
    readonly budget: Budget,
    private readonly fetch: Fetch,
    private readonly clock: Clock,
  ) {}

  /** Whether the upstream is another Postern. Known once a call has been made. */
  get isGateway(): boolean {
    return this.login().ready?.token.startsWith('pst_') ?? false;
  }

  /** For calls that are safe to repeat. */
  async read(call: Call, requester: Requester): Promise<{ value: Fields; size: number }> {
    let mayRenew = true;
    for (let attempt = 0; ; attempt += 1) {
      if (requester.lane === 'agent' && this.budget.pause > LONGEST_AGENT_WAIT) throw errorOf(429, undefined);
      if (!this.login().ready) await this.login().current().catch(asUpstream);
      await this.budget.take(requester);
      // The wait can be long, and the owner may have replaced or removed the credential meanwhile.
      const login = this.login();
      const credential = login.ready;
      if (!credential) {
        this.budget.release();
        continue;
      }
      try {
        return await this.send(call, login, credential, READ_TIME_LIMIT);
      } catch (error) {
        if (isRefusedToken(error)) {
          await this.renew(login, credential, mayRenew);
          mayRenew = false;
          continue;
        }
        const delay = READ_RETRY_DELAYS[attempt];
        if (!(error instanceof UpstreamError) || error.verdict === 'refused' || !delay) throw error;
        await sleep(this.clock, delay);
      }
    }
  }

  /**
   * Sends once, and at once. `beforeSending` runs only if the request will really leave.
   * Waiting for a token would make the caller's checks stale, so it is then told to start over.
   */
  async write(call: Call, beforeSending: () => void): Promise<Fields> {
    const login = this.login();
    const credential = login.ready;
    if (!credential) {
      await login.current().catch(asUpstream);
      throw errorOf(429, undefined);
    }
    if (!this.budget.takeNow()) throw errorOf(429, undefined);
    try {
      beforeSending();
    } catch (error) {
      this.budget.release();
      throw error;
    }
    try {
      return (await this.send(call, login, credential, NOTION_TIME_LIMIT)).value;
    } catch (error) {
      if (!isRefusedToken(error)) throw error;
      await this.renew(login, credential, true);
      throw new UpstreamError('busy', 503, 'service_unavailable', 'The token had to be refreshed. Try again.');
    }
  }

  /** Resolves if there is another token to try. */
  private async renew(login: Login, refused: Credential, mayRenew: boolean): Promise<void> {
    if (mayRenew && (login !== this.login() || (await login.renew(refused).catch(asUpstream)))) return;
    login.refused(refused);
    throw errorOf(401, { object: 'error' });
  }

  private async send(
    { method, path, body }: Call,
    login: Login,
    credential: Credential,
    timeLimit: number,
  ): Promise<{ value: Fields; size: number }> {
    const abort = new AbortController();
    const cancelTimer = this.clock.after(timeLimit, () => abort.abort());
    const isJson = body !== undefined && !(body instanceof FormData);
    let response: Response;
    let text: string;
    try {
      response = await this.fetch(`${notionBase(credential.baseUrl)}/v1/${path}`, {
        method,
        headers: {
          authorization: `Bearer ${credential.token}`,
          'notion-version': LATEST_VERSION,
          // The upstream may be another gateway, whose cache would add its age to ours.
          'cache-control': 'no-cache',
          ...(isJson && { 'content-type': 'application/json' }),
        },
        body: isJson ? JSON.stringify(body) : body,
        redirect: 'manual',
        signal: abort.signal,
      });
      // A page may hold a token, and an error may quote it.
      text = login.secrets.redact(await response.text());
      if (response.status === 429 || response.status === 529)
        this.budget.pauseFor(Math.min(LONGEST_PAUSE, 1000 * (Number(response.headers.get('retry-after')) || 1)));
    } catch {
      // The cause is left out: it can quote the request's headers.
      throw new UpstreamError('unanswered', 504, 'gateway_timeout', 'Notion could not be reached. Try again shortly.');
    } finally {
      cancelTimer();
      this.budget.release();
    }
    const value = parseJson(text);
    const date = Date.parse(response.headers.get('date') ?? '');
    if (date) [this.lastDate, this.clockLead] = [date, Math.max(0, this.clock.now() - date)];
    if (response.status < 500 && response.status !== 401) login.accepted(credential);
    const capability = capabilityFor(method, path);
    if (response.ok && value) {
      if (capability) login.limits.worked(capability);
      return { value, size: text.length };
    }
    if (capability && value?.code === 'restricted_resource')
      value.message = login.limits.refused(capability, String(value.message), this.clock.now());
    throw errorOf(response.status, value);
  }
}
