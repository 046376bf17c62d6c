/** What keeps an installed client's session going: a gateway that runs, and a key that it takes. */
import { hostname } from 'node:os';
import type { Bound } from '../../access/bounds.ts';
import type { Route } from '../../box/mcp-relay.ts';
import { narrowingFolder, PROJECT_FILE } from '../../hosts/node/config/files.ts';
import { homeFolder } from '../../hosts/node/home.ts';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import { type Client, connect, ServerError } from '../client.ts';
import { type Lease, leaseKey, type Narrowing } from '../lease.ts';
import { agentClients } from './clients.ts';
import { refreshSkill } from './skill.ts';

/** A proxy of the user's cannot reach this machine's loopback, and must not see the key. */
function bypassProxy({ hostname }: URL): void {
  const exempt = (process.env.no_proxy || process.env.NO_PROXY || '').split(',').filter(Boolean);
  process.env.no_proxy = [...new Set([...exempt, hostname])].join(',');
}

/** A remote gateway cannot read the project's files, so they are read here. The agent is told none of their text. */
async function readHere(folder: string): Promise<Narrowing> {
  const { Config, ConfigError, orProblem } = await import('../../hosts/node/config/config.ts');
  const config = new Config({ home: homeFolder(), env: {} });
  const bounds = (): Bound[] => {
    const read = orProblem(() => config.narrowing(folder));
    if (!(read instanceof ConfigError)) return read;
    throw new Error(
      `This project's ${PROJECT_FILE} cannot be read, so nothing is served until it is mended. Its owner can see why with "postern doctor".`,
    );
  };
  return { project: `${hostname()}:${folder}`, bounds };
}

/** A skill that cannot be written must not cost a client its session. */
export function refreshSkills(): void {
  for (const client of agentClients()) {
    try {
      refreshSkill(client, PACKAGE_ROOT);
    } catch (error) {
      console.error(`postern: The skill in ${client.skillsFolder} was not updated: ${(error as Error).message}`);
    }
  }
}

export class Session {
  private held: { client: Client; lease: Lease } | undefined;
  private checking: Promise<Route> | undefined;

  constructor(
    private readonly agent: string,
    private readonly project: string,
  ) {}

  /** Checked before a message and not after it fails, so that no write is ever sent twice. */
  route(): Promise<Route> {
    this.checking ??= this.check().finally(() => {
      this.checking = undefined;
    });
    return this.checking;
  }

  async end(): Promise<void> {
    await this.held?.lease.end();
    this.held = undefined;
  }

  private async check(): Promise<Route> {
    const { held } = this;
    const renewed = await held?.lease.renew(held.client).then(
      () => held,
      () => undefined,
    );
    const { client, lease } = renewed ?? (await this.begin());
    const url = new URL(`${client.server.url}/mcp`);
    if (!client.isRemote) bypassProxy(url);
    return { url, key: lease.key };
  }

  private async begin(): Promise<{ client: Client; lease: Lease }> {
    const client = await connect();
    await this.end();
    const narrowing = client.isRemote ? await readHere(this.project) : { project: narrowingFolder(this.project) };
    const lease = await leaseKey(client, this.agent, narrowing).catch((error: unknown) => {
      // The owner's wording lists the other agents.
      if (!(error instanceof ServerError && error.status === 404)) throw error;
      throw new Error(`The gateway has no agent named "${this.agent}". Ask its owner to set this client up again.`);
    });
    this.held = { client, lease };
    return this.held;
  }
}
