/** `postern run`: a command in a sandbox from which the gateway is the only way to the connected services. */
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { Config } from '../../hosts/node/config/config.ts';
import { findProjectFiles, narrowingFolder } from '../../hosts/node/config/files.ts';
import { homeFolder } from '../../hosts/node/home.ts';
import type { AgentSummary } from '../../owner/owner.ts';
import { type Client, connect, findServer } from '../client.ts';
import { leaseKey } from '../lease.ts';
import { ensureAgent } from '../run/agent.ts';
import { sandboxProblem } from '../run/check.ts';
import { withoutTokens } from '../run/environment.ts';
import { type FileWishes, filePolicy } from '../run/files.ts';
import { deniedHosts } from '../run/hosts.ts';
import { clearUpLostRuns } from '../run/leftovers.ts';
import { loopbackPorts, networkPolicy } from '../run/network.ts';
import { nodeProxyEnvironment } from '../run/node-proxy.ts';
import { isWithin, pathFolders, programsNamed, real } from '../run/paths.ts';
import { agentNameFor, findProject } from '../run/project.ts';
import { NotStarted, Sandbox, type Site } from '../run/sandbox.ts';
import { Setting } from '../run/setting.ts';
import { privateTmp } from '../run/tmp.ts';
import { jsonLine, PROGRAM, plural, safe } from '../terminal.ts';
import { agentEnvironment, describeGrants, type GrantOptions } from './agents.ts';
import { SANDBOX_HEADER, writeKit } from './kit.ts';

/** As in a shell. */
const NOT_FOUND = 127;

interface RunOptions extends GrantOptions {
  agent?: string;
}

/** Stdout is the command's alone. */
function say({ json }: RunOptions, value: object, line: string): void {
  console.error(json ? jsonLine(value) : `postern: ${safe(line)}`);
}

/** `npx` puts the project's own programs first on the PATH, and a sandbox can write those. */
function trustedPath(writable: readonly string[]): string[] {
  const outside = (folder: string): boolean =>
    !writable.some((root) => isWithin(real(folder), root) || isWithin(folder, root));
  return pathFolders().filter((folder) => outside(folder) && !folder.endsWith('/node_modules/.bin'));
}

function makeSite(project: string, tools: readonly string[]): Site {
  const folder = real(mkdtempSync(join(tmpdir(), 'postern-')));
  const temporary = join(folder, 'tmp');
  mkdirSync(temporary);
  return { project, folder, temporary, tools: tools.join(delimiter) };
}

function environment(site: Site, { server }: Client, key: string): Record<string, string> {
  const kit = join(site.folder, 'bin');
  writeKit(kit, SANDBOX_HEADER);
  const inherited = withoutTokens(process.env);
  return {
    ...inherited,
    ...nodeProxyEnvironment(site.folder, inherited.NODE_OPTIONS),
    ...agentEnvironment(server.url, key),
    POSTERN_SANDBOX: '1',
    CLAUDE_CODE_TMPDIR: site.temporary,
    // The shims need a Node, should the PATH have none.
    PATH: [kit, process.env.PATH || [], dirname(process.execPath)].flat().join(delimiter),
  };
}

async function sayWhatWaits(agent: string, options: RunOptions): Promise<void> {
  const agents = await (await findServer())?.get<AgentSummary[]>('agents').catch(() => undefined);
  const pending = agents?.find(({ name }) => name === agent)?.pending;
  const review = `Review with "${PROGRAM} review".`;
  if (pending === undefined)
    say(options, { agent }, `The gateway has stopped. What ${agent} proposed is kept. ${review}`);
  else if (pending === 0) say(options, { agent, pending }, `Nothing from ${agent} awaits review.`);
  else
    say(
      options,
      { agent, pending },
      `${plural(pending, 'change')} from ${agent} await${pending === 1 ? 's' : ''} review. ${review}`,
    );
}

export async function run(command: string[], options: RunOptions): Promise<void> {
  const note = (line: string): void => say(options, { note: line }, line);
  const [cwd, userHome, stateFolder] = [process.cwd(), real(homedir()), homeFolder()];
  const project = findProject(cwd, userHome);
  const narrowing = narrowingFolder(cwd);
  const config = new Config({ home: stateFolder });
  // A mistake in the project's file stops the run here, where the owner sees it. That file has no say in the sandbox.
  config.values(narrowing);
  const values = config.values();
  const wishes: FileWishes = { project, cwd, userHome, stateFolder, ...values.sandbox };
  for (const line of clearUpLostRuns(stateFolder, project)) note(line);
  const policy = filePolicy(wishes);
  const tools = trustedPath(policy.writable);
  const trouble = await sandboxProblem(tools);
  if (trouble) throw new NotStarted(`${trouble.problem} ${trouble.fix}`);

  const agent = options.agent ?? agentNameFor(project.folder);
  const site = makeSite(project.folder, tools);
  const sandbox = new Sandbox(site);
  const cleanups: (() => unknown)[] = [
    () => rmSync(site.folder, { recursive: true, force: true }),
    () => sandbox.close(),
  ];
  try {
    const client = await connect();
    const access = await ensureAgent(client, agent, options);
    const lease = await leaseKey(client, agent, { project: narrowing });
    cleanups.push(lease.end);
    const hint = describeGrants(access) === 'nothing' ? ' Give it pages with --read or --propose.' : '';
    const narrowed = findProjectFiles(narrowing).map(({ file }) => ` ${file} applies too.`);
    note(`Running as ${agent}, with the grants: ${describeGrants(access)}.${narrowed.join('')}${hint}`);

    const setting = new Setting(wishes, policy, site, note);
    cleanups.push(() => setting.clear());
    const { filesystem, bwrapArguments, covers, env } = setting.prepare(agent);
    const network = networkPolicy({
      ...client.server,
      allowHosts: values.sandbox.allowHosts,
      denyHosts: deniedHosts(values),
    });
    const launch = { command, cwd, env: { ...environment(site, client, lease.key), ...env } };
    const [program = ''] = command;
    if (!program.includes('/') && programsNamed(program, launch.env.PATH?.split(delimiter) ?? []).length === 0) {
      process.exitCode = NOT_FOUND;
      return note(`"${program}" is not on your PATH. Check the name after --, or install it first.`);
    }
    const named = [userHome, ...policy.writable, ...policy.code, ...command, ...Object.values(launch.env)];
    const linux = process.platform === 'linux';
    const bwrap = { before: linux ? privateTmp(named) : [], after: bwrapArguments };
    const renew = (): Promise<unknown> => findServer().then((current) => current && lease.renew(current));
    process.exitCode = await sandbox.run(
      { config: { filesystem, network, allowPty: true }, bwrap, leftovers: setting.leftovers },
      { ...launch, ports: linux ? loopbackPorts(network) : [], covers },
      renew,
    );
  } finally {
    for (const cleanup of cleanups.reverse()) {
      await Promise.resolve()
        .then(cleanup)
        .catch((error: Error) => note(`Could not clear up: ${error.message}`));
    }
  }
  await sayWhatWaits(agent, options);
}
