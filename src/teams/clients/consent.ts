/** An owner's answer to a client. Nothing is stored until they give one. */
import { OWNER } from '../../access/agents.ts';
import { invalid } from '../../notion/errors.ts';
import type { Owner, Request } from '../../owner/owner.ts';
import { type Authorization, readAuthorization } from './authorization.ts';
import type { Client, Clients } from './clients.ts';
import { isLocal } from './redirects.ts';
import { Tokens } from './tokens.ts';

/** What the consent screen shows. */
export interface Asking extends Omit<Client, 'redirectUris'> {
  redirectUri: string;
  isLocal: boolean;
  suggestedName: string;
  /** Why it can only be refused. */
  problem?: string;
}

export interface Answer {
  /** Where the browser goes next. */
  url: string;
}

function described({ client, redirectUri }: Authorization): string {
  const { protocol, host } = new URL(redirectUri);
  return `${JSON.stringify(client.name)} from ${client.publisher ?? 'an unknown publisher'}, at ${protocol}//${host}`;
}

/** In each method, `search` is the query that the client sent the browser with. */
export class Consent {
  constructor(
    private readonly owner: Owner,
    private readonly clients: Clients,
    private readonly publicUrl: string,
  ) {}

  async describe(search: string): Promise<Asking> {
    const { client, redirectUri, fault } = await this.read(search);
    const { name, publisher } = client;
    const [suggestedName, problem] = [this.unusedName(name), fault?.error_description];
    return { name, publisher, redirectUri, isLocal: isLocal(redirectUri), suggestedName, problem };
  }

  async allow(search: string, agent: Omit<Request<'agentRequest'>, 'keyless'>, actor: string): Promise<Answer> {
    const { hub } = this.owner;
    const asked = await this.read(search);
    if (asked.fault) throw invalid(asked.fault.error_description);
    if (hub.agents.list().some(({ name, revoked }) => name === agent.name && !revoked))
      throw invalid(`There is already an agent named "${agent.name}". Choose another name, or revoke that one first.`);
    const { name } = await this.owner.addAgent({ ...agent, keyless: true }, actor);
    return hub.store.commit(() => {
      hub.audit.record({ agent: name, actor, action: 'oauth.allow', verdict: 'configured', detail: described(asked) });
      return { url: asked.answer({ code: new Tokens(hub, this.publicUrl).issueCode(name, asked) }) };
    });
  }

  async refuse(search: string, actor: string): Promise<Answer> {
    const { store, audit } = this.owner.hub;
    const asked = await this.read(search);
    store.commit(() => audit.record({ actor, action: 'oauth.refuse', verdict: 'refused', detail: described(asked) }));
    return { url: asked.answer(asked.fault ?? { error: 'access_denied', error_description: 'The owner refused.' }) };
  }

  private read(search: string): Promise<Authorization> {
    return readAuthorization(search, this.clients, this.publicUrl);
  }

  /** Not even a revoked agent's: a client must not come into its changes and rules by what it calls itself. */
  private unusedName(clientName: string): string {
    const words = clientName.toLowerCase().match(/[a-z0-9]+/g) ?? ['assistant'];
    const stem = words.slice(0, 3).join('-').slice(0, 40);
    const taken = new Set([OWNER, ...this.owner.hub.agents.list().map(({ name }) => name)]);
    let name = stem;
    for (let number = 2; taken.has(name); number += 1) name = `${stem}-${number}`;
    return name;
  }
}
