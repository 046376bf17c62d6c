import { bytesToHex } from '@noble/hashes/utils';
import { eq } from 'drizzle-orm';
import type { AuditLog } from '../audit/audit.ts';
import { invalid, NotionError } from '../notion/errors.ts';
import type { Clock } from '../runtime.ts';
import { agents } from '../store/schema.ts';
import { oauthTokens } from '../store/schema-oauth.ts';
import type { Store } from '../store/store.ts';
import type { Bound, ServiceGrants } from './bounds.ts';
import type { Grant } from './grants.ts';
import { type Key, Keys, keyId } from './keys.ts';

/** The name under which the owner's own changes, such as an undo, are recorded. No agent can take it. */
export const OWNER = 'owner';
/** How long a leased key outlives a holder that was killed. */
const LEASE = 30_000;

export interface Access {
  grants: Grant[];
  services: ServiceGrants;
  /** Whether its writes wait for the owner's decision before they are answered. */
  ask: boolean;
}

export interface StoredAgent extends Access {
  name: string;
  /** Its Notion workspace. */
  connection: number;
  revoked: boolean;
  createdAt: number;
}

/** An agent as the holder of one key. */
export interface Agent extends StoredAgent {
  bounds: readonly Bound[];
  /** The folder whose config narrows it. */
  project?: string;
  /** Names a project on another machine, whose narrowing is among the bounds. */
  remoteProject?: string;
  /** The id of its topmost key, if that is a lease or an OAuth token. */
  session?: string;
  /** For a helper: the id of each minted key on the way down to its own. */
  helpers: readonly string[];
}

export function newSecret(prefix: string): string {
  return prefix + bytesToHex(crypto.getRandomValues(new Uint8Array(24)));
}

export class Agents {
  readonly keys: Keys;
  private byName = new Map<string, Agent>();

  constructor(
    private readonly store: Store,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
    makeSecret: (prefix: string) => string,
  ) {
    this.keys = new Keys(store, clock, makeSecret);
    this.load();
  }

  authenticate(key: string | undefined): Agent | undefined {
    const [root, ...minted] = (key && this.keys.chainOf(key)) || [];
    const agent = root && this.byName.get(root.agent);
    if (!agent || (!root.project && root.expiresAt === null && minted.length === 0)) return agent;
    const bounds = [root, ...minted].flatMap(({ bound }) => bound ?? []);
    const project = root.project ?? undefined;
    const ids = { session: root.expiresAt === null ? undefined : keyId(root), helpers: minted.map(keyId) };
    return { ...agent, bounds, ...(root.bound ? { remoteProject: project } : { project }), ...ids };
  }

  named(name: string): Agent {
    const agent = this.byName.get(name);
    if (agent) return agent;
    const known =
      this.byName.size > 0 ? `The agents are ${[...this.byName.keys()].join(', ')}.` : 'There are no agents yet.';
    throw new NotionError(404, 'object_not_found', `There is no agent named "${name}". ${known}`);
  }

  list(): StoredAgent[] {
    return [...this.byName.values()].map(({ bounds: _bounds, helpers: _helpers, ...agent }) => agent);
  }

  /** Returns its key, or '' if it is to hold leased ones only. A revoked agent may be added again, and keeps its changes. */
  add(name: string, connection: number, access: Access, { keyless = false, actor = OWNER } = {}): string {
    if (!/^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u.test(name) || name.toLowerCase() === OWNER) {
      throw invalid(
        `"${name}" cannot name an agent. Use up to 64 letters, digits, dots, dashes and underscores, other than "${OWNER}".`,
      );
    }
    const earlier = this.byName.get(name);
    if (earlier && !earlier.revoked) {
      throw invalid(
        `There is already an agent named "${name}". Change its grants with "postern agent set", or replace its key with "postern agent rotate".`,
      );
    }
    if (earlier && earlier.connection !== connection)
      throw invalid(`"${name}" was an agent of another workspace, where its changes stay. Choose another name.`);
    return this.change(name, 'agent.add', actor, access, () => {
      const set = { ...access, revoked: false };
      const row = { ...set, name, connection, createdAt: this.clock.now() };
      this.store.db.insert(agents).values(row).onConflictDoUpdate({ target: agents.name, set }).run();
      return keyless ? '' : this.keys.issue(name).key;
    });
  }

  set(name: string, access: Access, actor: string = OWNER): void {
    this.change(this.named(name).name, 'agent.set', actor, access, () => this.update(name, access));
  }

  revoke(name: string, actor: string = OWNER): void {
    this.change(this.named(name).name, 'agent.revoke', actor, {}, () => {
      this.dropSecrets(name);
      this.update(name, { revoked: true });
    });
  }

  rotate(name: string, actor: string = OWNER): string {
    return this.change(this.named(name).name, 'agent.rotate', actor, {}, () => {
      this.dropSecrets(name);
      this.update(name, { revoked: false });
      return this.keys.issue(name).key;
    });
  }

  /** A key that lasts only while the owner's side keeps renewing it. */
  lease(
    name: string,
    project: string | undefined,
    actor: string = OWNER,
    bounds?: Bound[],
  ): { id: string; key: string } {
    if (this.named(name).revoked) throw invalid(`${name} was revoked. Add it again to give it a key.`);
    if (bounds && !project) throw invalid('Give "project" with "bounds", to name where they come from.');
    const terms = { project, bound: bounds, expiresAt: this.clock.now() + LEASE };
    return this.change(name, 'key.lease', actor, {}, () => this.keys.issue(name, terms));
  }

  renewLease(name: string, id: string, bounds?: Bound[]): void {
    const key = this.leased(name, id);
    if (bounds && !key.bound) throw invalid('This key was leased without "bounds". Lease a new one with them.');
    this.keys.extend(key, this.clock.now() + LEASE, bounds);
  }

  endLease(name: string, id: string, actor: string = OWNER): void {
    const key = this.leased(name, id);
    this.change(name, 'key.end', actor, {}, () => this.keys.drop([key]));
  }

  /** After an import. */
  reload(): void {
    this.keys.commit(() => this.load());
  }

  private leased(name: string, id: string): Key {
    const key = this.keys.of(name).find((one) => keyId(one) === id && one.expiresAt !== null && !one.parent);
    if (key) return key;
    throw new NotionError(404, 'object_not_found', `That key of ${name} was revoked or replaced.`);
  }

  private dropSecrets(name: string): void {
    this.keys.drop(this.keys.of(name));
    this.store.db.delete(oauthTokens).where(eq(oauthTokens.agent, name)).run();
  }

  private update(name: string, fields: Partial<StoredAgent>): void {
    this.store.db.update(agents).set(fields).where(eq(agents.name, name)).run();
  }

  private change<Result>(
    agent: string,
    action: string,
    actor: string,
    access: Partial<Access>,
    work: () => Result,
  ): Result {
    const { grants = [], services = {} } = access;
    const detail = [
      ...grants.map(({ level, id }) => `${level} ${id}`),
      ...Object.entries(services).map(([service, level]) => `${level} ${service}`),
    ].join(', ');
    const objects = grants.map(({ id }) => id);
    const result = this.keys.commit(() => {
      this.audit.record({ agent, actor, action, verdict: 'configured', objects, detail });
      return work();
    });
    this.load();
    return result;
  }

  private load(): void {
    const rows = this.store.db.select().from(agents).all() as StoredAgent[];
    this.byName = new Map(rows.map((agent) => [agent.name, { ...agent, bounds: [], helpers: [] }]));
  }
}
