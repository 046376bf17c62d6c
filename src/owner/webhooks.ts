/**
 * Notion's webhooks. Each has an address that nobody can guess, and takes the first verification token that comes to it
 * soon after the owner made it. From then on it hears only what that token signed.
 */
import { equalBytes } from '@noble/ciphers/utils';
import { hmac } from '@noble/hashes/hmac';
import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils';
import { z } from 'zod';
import { eventSchema, Hints } from '../gateway/hints.ts';
import type { Hub } from '../gateway/hub.ts';
import { NotionError } from '../notion/errors.ts';
import { digest, jsonIn } from '../notion/json.ts';
import { readSetting, writeSetting } from '../store/store.ts';
import { NOTION } from '../upstream/connections.ts';
import { workspaceOf } from '../upstream/identity.ts';
import { explainVault } from './connections.ts';
import { workspaceFor } from './workspaces.ts';

const SETTING = 'webhooks';
const SET_UP_TIME = 30 * 60_000;
const verification = z.object({ verification_token: z.string().regex(/^[!-~]{16,200}$/) });

interface Webhook {
  account: string;
  workspace: string;
  /** Of the secret in its address. */
  hash: string;
  setUpBy: number;
  /** The verification token. */
  sealed?: string;
  hasHeard?: boolean;
}

export interface WebhookSummary {
  workspace: string;
  state: 'waiting' | 'expired' | 'verifying' | 'active';
  /** To paste into Notion. It is shown only during set-up. */
  token?: string;
}

function refused(): NotionError {
  return new NotionError(401, 'unauthorized', 'This is not the address of a webhook, or the signature is wrong.');
}

function isSigned(body: Uint8Array, signature: string, token: string): boolean {
  return equalBytes(utf8ToBytes(signature), utf8ToBytes(`sha256=${bytesToHex(hmac(sha256, token, body))}`));
}

export class Webhooks {
  private readonly hints: Hints;

  constructor(private readonly hub: Hub) {
    this.hints = new Hints(hub);
  }

  /** Takes the place of the workspace's earlier one. */
  async add(wanted: string | undefined, actor: string): Promise<{ workspace: string; secret: string }> {
    const services = await workspaceFor(this.hub, { workspace: wanted });
    const { id: account, name: workspace } = workspaceOf(await services.identity());
    const secret = this.hub.newSecret('psw_');
    const hook = { account, workspace, hash: digest(secret), setUpBy: this.hub.clock.now() + SET_UP_TIME };
    // A gateway that could not store the token says so now, and not to Notion.
    await this.hub.connections.seal('').catch(explainVault);
    this.save(hook, [hook], { actor, action: 'webhook.add' });
    return { workspace, secret };
  }

  async remove(wanted: string | undefined, actor: string): Promise<{ workspace: string }> {
    const { connection } = await workspaceFor(this.hub, { workspace: wanted });
    const hook = this.all().find(({ account }) => account === this.hub.connections.get(connection)?.account);
    if (!hook) throw new NotionError(404, 'object_not_found', 'That workspace has no webhook.');
    this.save(hook, [], { actor, action: 'webhook.remove' });
    return { workspace: hook.workspace };
  }

  list(): Promise<WebhookSummary[]> {
    const summaryOf = async ({ workspace, sealed, hasHeard, setUpBy }: Webhook): Promise<WebhookSummary> => {
      const isInTime = this.hub.clock.now() < setUpBy;
      if (hasHeard) return { workspace, state: 'active' };
      if (!sealed) return { workspace, state: isInTime ? 'waiting' : 'expired' };
      const token = isInTime ? await this.hub.connections.open(sealed).catch(explainVault) : undefined;
      return { workspace, state: 'verifying', token };
    };
    return Promise.all(this.all().map(summaryOf));
  }

  /** Refuses any other address, before its body is read. */
  at(secret: string): Webhook {
    const hash = digest(secret);
    const hook = this.all().find((one) => one.hash === hash);
    if (!hook) throw refused();
    return hook;
  }

  async receive(secret: string, body: Uint8Array, signature: string): Promise<void> {
    const { connections } = this.hub;
    const { sealed } = this.at(secret);
    const offered = verification.safeParse(jsonIn(new TextDecoder().decode(body))).data?.verification_token;
    if (!sealed) return this.takeToken(secret, offered);
    const token = await connections.open(sealed).catch(() => {
      throw new NotionError(503, 'service_unavailable', 'The signature cannot be checked just now.');
    });
    // Notion sends the token again when its owner asks.
    if (offered && digest(offered) === digest(token)) return;
    if (!isSigned(body, signature, token)) throw refused();
    const hook = this.at(secret);
    if (!hook.hasHeard) this.save(hook, [{ ...hook, hasHeard: true }], { actor: NOTION, action: 'webhook.active' });
    // A public integration's subscription also tells of other workspaces, and Notion adds kinds of events.
    const event = eventSchema.safeParse(jsonIn(new TextDecoder().decode(body))).data;
    const connection = connections.connected(NOTION).find(({ account }) => account === hook.account);
    if (connection && event?.workspace_id === hook.account) this.hints.take(connection.id, event);
  }

  private async takeToken(secret: string, token: string | undefined): Promise<void> {
    if (!token || this.hub.clock.now() >= this.at(secret).setUpBy) throw refused();
    const sealed = await this.hub.connections.seal(token);
    const hook = this.at(secret);
    if (hook.sealed) throw refused();
    this.save(hook, [{ ...hook, sealed }], { actor: NOTION, action: 'webhook.token' });
  }

  private all(): Webhook[] {
    return (readSetting(this.hub.store, SETTING) ?? []) as Webhook[];
  }

  private save({ account, workspace }: Webhook, next: Webhook[], event: { actor: string; action: string }): void {
    const { store, audit } = this.hub;
    store.commit(() => {
      writeSetting(store, SETTING, [...this.all().filter((hook) => hook.account !== account), ...next]);
      audit.record({ ...event, verdict: 'configured', detail: workspace });
    });
  }
}
