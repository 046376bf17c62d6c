/** One owner's gateway: the same hub and the same two doors as on Node, on a Durable Object's storage and alarm. */
import { DurableObject, type ObjectState } from 'cloudflare:workers';
import manifest from '../../../package.json' with { type: 'json' };
import { CONNECTORS } from '../../connectors/registry.ts';
import { Gateway } from '../../gateway/gateway.ts';
import { type Host, Hub } from '../../gateway/hub.ts';
import type { Bookmark } from '../../gateway/view/paginate.ts';
import { agentApp } from '../../http/agent-app.ts';
import { ownerApp } from '../../http/owner-app.ts';
import { errorResponse } from '../../http/replies.ts';
import { NotionError } from '../../notion/errors.ts';
import { Owner } from '../../owner/owner.ts';
import { exchange, type TokenCall, type TokenReply } from '../../teams/clients/exchange.ts';
import type { Entry, Visitor } from '../../teams/sign-in.ts';
import { Team } from '../../teams/team.ts';
import { NOTION_TIME_LIMIT } from '../../upstream/client.ts';
import { NOTION } from '../../upstream/connections.ts';
import { vaultFrom } from '../../upstream/vault.ts';
import { folderIn } from './bucket.ts';
import { PausableClock } from './clock.ts';
import { StoredCursors } from './cursors.ts';
import { abortingWhenCutOff } from './cut-off.ts';
import { type Env, readDeployment, send } from './deployment.ts';
import { logRefusal } from './log.ts';
import { keyFor } from './secrets.ts';
import { openStore } from './sqlite.ts';
import { Vigil, type Workload } from './vigil.ts';

/** An isolate's objects share 128 MB. */
const MEMORY_SHARE = 1 / 8;
const LEDGER_MEMORY = 48_000_000;
const OWNERS_PATHS = /^\/(api|connect)\//;
const TIDY_INTERVAL = 3_600_000;

interface Parts {
  owner: Owner;
  team: Team;
  publicUrl: string;
  agentsDoor: ReturnType<typeof agentApp>;
  ownersDoor: ReturnType<typeof ownerApp>;
  tidy(): void;
}

function workloadOf(hub: Hub): Workload {
  const approved = hub.ledger.open().filter(({ state }) => state === 'approved');
  const isIndexing = hub.connections.list(NOTION).some(({ id }) => hub.servicesOf(id).indexer.isBusy);
  if (isIndexing || approved.some((change) => !hub.decisions.isAtRest(change))) return 'busy';
  return approved.length > 0 ? 'held' : 'none';
}

export class OwnerObject extends DurableObject<Env> {
  protected readonly clock = new PausableClock(() => this.now());
  protected readonly vigil = new Vigil(this.ctx.storage, this.clock);
  /** Set before the object receives its first event. */
  protected parts!: Parts;
  private nextTidy = 0;

  constructor(ctx: ObjectState, env: Env) {
    super(ctx, env);
    void ctx.blockConcurrencyWhile(async () => {
      this.parts = await this.assemble();
    });
  }

  /** The path alone picks the door, and each door accepts only its own kind of secret. */
  async fetch(request: Request): Promise<Response> {
    const { agentsDoor, ownersDoor, team } = this.parts;
    // Nobody else could revoke the keys and invitations of an owner who has left.
    if (team.isDisowned) {
      logRefusal(request, 'refused for an owner who is no longer admitted');
      return errorResponse(
        new NotionError(401, 'unauthorized', 'This gateway no longer admits the owner who gave you access.'),
      );
    }
    const door = OWNERS_PATHS.test(new URL(request.url).pathname) ? ownersDoor : agentsDoor;
    return this.vigil.attend(async () => door.fetch(abortingWhenCutOff(request)));
  }

  enter(visitor: Visitor, isOwner: boolean): Promise<Entry> {
    if (!isOwner && this.parts.team.isDisowned) return Promise.resolve({ refused: true });
    return this.parts.team.enter(visitor, isOwner).finally(this.vigil.begin());
  }

  exchange(call: TokenCall): Promise<TokenReply | undefined> {
    if (this.parts.team.isDisowned) return Promise.resolve(undefined);
    return exchange(this.parts.owner.hub, this.parts.publicUrl, call).finally(this.vigil.begin());
  }

  async alarm(): Promise<void> {
    const { hub } = this.parts.owner;
    this.vigil.onAlarm(workloadOf(hub));
    await hub.uploads.offload().catch(hub.report);
    if (this.now() < this.nextTidy) return;
    this.nextTidy = this.now() + TIDY_INTERVAL;
    this.parts.tidy();
  }

  protected now(): number {
    return Date.now();
  }

  protected hubOn(host: Host): Hub {
    return new Hub(host);
  }

  private async assemble(): Promise<Parts> {
    const { ctx, env, clock } = this;
    const { secret, secrets, signIn, publicUrl, clients, settings } = readDeployment(env);
    const id = ctx.id.toString();
    const store = await openStore(ctx.storage);
    const bookmarks = new StoredCursors<Bookmark>('bookmarks', ctx.storage.sql, clock);
    const snapshots = new StoredCursors<string[]>('snapshots', ctx.storage.sql, clock);
    const hub: Hub = this.hubOn({
      store,
      clock,
      isClockSure: true,
      settings,
      fetch: send,
      connectors: CONNECTORS,
      // There is no `notion`: a token that the deployer set would be every owner's.
      vault: vaultFrom(keyFor(`vault ${id}`, secret)),
      newSecret: (prefix) => secrets.issue(prefix, id),
      bucket: folderIn(env.UPLOADS, id),
      cursors: { bookmarks, snapshots },
      memoryShare: MEMORY_SHARE,
      ledgerMemory: LEDGER_MEMORY,
      // Past six connections a request queues unseen, so it may leave just before it is given up.
      longestQueue: NOTION_TIME_LIMIT,
      report: (error) =>
        console.error(hub.connections.secrets.redact(String(error instanceof Error ? error.stack : error))),
    });
    const owner = new Owner(hub);
    const team = new Team(owner, { signIn, publicUrl, handle: secrets.handleOf(id) });
    // It tells an import whether the keys in an archive would find their way here.
    const keyRoute = keyFor(`key route ${id}`, secret).slice(0, 16);
    const about = { url: publicUrl, reviewUrl: publicUrl, version: manifest.version, host: 'worker', keyRoute };
    void hub.connections.openAll();
    hub.start();
    return {
      owner,
      team,
      publicUrl,
      agentsDoor: agentApp(new Gateway(hub)),
      ownersDoor: ownerApp({ team, clients, about: () => about }),
      tidy: () => {
        for (const kept of [bookmarks, snapshots, store.longValues]) kept.prune();
      },
    };
  }
}
