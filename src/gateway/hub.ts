/** One owner's state and machinery, shared by the agents' door and the owner's. */
import { type Agent, Agents, newSecret } from '../access/agents.ts';
import { AuditLog } from '../audit/audit.ts';
import { Aliases } from '../changes/aliases.ts';
import { isCall } from '../changes/calls/staged.ts';
import { Decisions } from '../changes/decisions.ts';
import { type Bucket, HeldUploads } from '../changes/held-uploads.ts';
import { Ledger } from '../changes/ledger.ts';
import { Rules } from '../changes/rules.ts';
import { Served } from '../changes/served.ts';
import { NotionError } from '../notion/errors.ts';
import type { Clock } from '../runtime.ts';
import { GroupCommit, type Store } from '../store/store.ts';
import { Connections, type ConnectionsHost, NOTION } from '../upstream/connections.ts';
import { Remotes, type RemotesHost } from './remotes.ts';
import { createServices, type Services, type ServicesHost } from './services.ts';
import { DEFAULT_SETTINGS, type ReadSettings, type Settings } from './settings.ts';
import { startPruning, startWorkspace } from './upkeep.ts';

export const SERVICE_OFF = 'service_disabled';

export interface Host extends ConnectionsHost, RemotesHost, ServicesHost {
  /** Where held uploads go, if they are not to stay in the database. */
  bucket?: Bucket;
  settings: ReadSettings;
  /** The bytes of heap that open changes may take, if the host knows how many it has. */
  ledgerMemory?: number;
  /** Whether the platform keeps the clock right. If not, nothing is destroyed on its word alone. */
  isClockSure?: boolean;
  /** Makes every key, ticket and session. A host with many owners puts in each the way back to its owner. */
  newSecret?(prefix: string): string;
  /** Logs a fault of Postern's own. */
  report(error: unknown): void;
}

export class Hub {
  readonly store: Store;
  readonly clock: Clock;
  readonly settings: ReadSettings;
  readonly newSecret: (prefix: string) => string;
  readonly report: (error: unknown) => void;
  readonly audit: AuditLog;
  readonly groupCommit: GroupCommit;
  readonly connections: Connections;
  readonly agents: Agents;
  readonly ledger: Ledger;
  readonly ledgerMemory: number;
  readonly aliases: Aliases;
  readonly served: Served;
  readonly uploads: HeldUploads;
  readonly rules: Rules;
  readonly decisions: Decisions;
  readonly remotes: Remotes;
  private readonly workspaces = new Map<number, Services>();
  /** What stops each workspace's background work. Set while that runs. */
  private stops: Map<number, () => void> | undefined;
  private lastBudget = DEFAULT_SETTINGS.budget;

  constructor(private readonly host: Host) {
    const { store, clock } = host;
    this.store = store;
    this.clock = clock;
    this.settings = host.settings;
    this.newSecret = host.newSecret ?? newSecret;
    this.report = host.report;
    this.audit = new AuditLog(store, clock);
    this.groupCommit = new GroupCommit(store, clock, () => this.served.reload());
    this.connections = new Connections(host);
    this.agents = new Agents(store, this.audit, clock, this.newSecret);
    this.ledger = new Ledger(store, this.audit, clock);
    this.ledgerMemory = host.ledgerMemory ?? Number.POSITIVE_INFINITY;
    this.aliases = new Aliases(store);
    this.served = new Served(store, host.memoryShare);
    this.uploads = new HeldUploads(store, clock, host.bucket);
    this.rules = new Rules(store, this.audit, clock);
    this.remotes = new Remotes(this, host);
    this.decisions = new Decisions(this, {
      applierOf: (change) =>
        isCall(change) ? this.remotes.senderOf(change.connection) : this.servicesOf(change.connection).applier,
      senderOf: (change) => this.remotes.senderOf(change.connection),
      contextOf: (change) => this.servicesOf(change.connection),
    });
  }

  /** What serves one Notion workspace. */
  servicesOf(connection: number): Services {
    let services = this.workspaces.get(connection);
    if (services) return services;
    if (this.connections.get(connection)?.service !== NOTION)
      throw new Error(`Connection ${connection} is not a Notion workspace.`);
    services = createServices(this, connection, this.connections.openNotion(connection, this.budget), this.host);
    this.workspaces.set(connection, services);
    this.stops?.set(connection, startWorkspace(services, this.report));
    return services;
  }

  /** Refuses an agent's call to a service that is off, for the owner or for the agent's project. */
  requireEnabled(service: string, { project, bounds }: Agent, settings: Settings = this.settings(project)): void {
    const refuse = (why: string): never => {
      throw new NotionError(403, SERVICE_OFF, `The ${service} integration is off${why}`);
    };
    const turnOn = `postern config set integrations.${service}.enabled true`;
    const isOffIn = ({ enabled }: Settings): boolean => enabled.get(service) === false;
    // A project's settings hold the owner's too, and can only turn more off.
    if (isOffIn(settings) && this.isOff(service)) refuse(`. Its owner can turn it on with "${turnOn}".`);
    if (isOffIn(settings) || bounds.some(({ off }) => off?.includes(service)))
      refuse(` in this project. Its owner can turn it on there with "${turnOn} --project".`);
    if (!this.connections.isConnected(service)) refuse(`. Its owner can turn it on with "postern connect ${service}".`);
  }

  /** For every agent. A config that cannot be read turns everything off. */
  isOff(service: string): boolean {
    const settings = this.settingsIfReadable();
    return !settings || settings.enabled.get(service) === false;
  }

  /** Resumes apply and indexing, and keeps the log and unused uploads bounded. Returns a function that stops it all. */
  start(): () => void {
    const all = this.connections.list(NOTION).map(({ id }) => this.servicesOf(id));
    const shared = [startPruning(this, this.host.isClockSure), this.remotes.start()];
    const stops = new Map(all.map((services) => [services.connection, startWorkspace(services, this.report)]));
    this.stops = stops;
    return () => {
      this.stops = undefined;
      for (const stop of [...shared, ...stops.values()]) stop();
    };
  }

  /** Makes memory follow the database again, after an import. */
  reload(): void {
    const before = this.connections.list(NOTION);
    this.connections.reload();
    for (const { id, account } of before) {
      const now = this.connections.get(id);
      if (now?.service === NOTION && now.account === (account ?? now.account)) continue;
      this.stops?.get(id)?.();
      this.workspaces.delete(id);
    }
    for (const part of [this.agents, this.served, this.uploads, this.ledger]) part.reload();
    void this.connections.openAll();
  }

  /** What is approved goes on landing while the config is unreadable. */
  readonly budget = (): number => {
    this.lastBudget = this.settingsIfReadable()?.budget ?? this.lastBudget;
    return this.lastBudget;
  };

  private settingsIfReadable(): Settings | undefined {
    try {
      return this.settings();
    } catch (error) {
      if (error instanceof NotionError) return undefined;
      throw error;
    }
  }
}
