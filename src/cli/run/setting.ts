/** Turns the policy for files into what the sandbox is built from, and leaves the disk as it was afterwards. */
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FilesystemConfig } from '@anthropic-ai/sandbox-runtime';
import type { Cover } from '../../box/launch/protocol.ts';
import { foundClients } from '../install/clients.ts';
import { PROGRAM } from '../terminal.ts';
import type { FilePolicy, FileWishes } from './files.ts';
import { excludeFromNewRepository, excludeFromRepository } from './git.ts';
import { copyConfigs } from './git-config.ts';
import { clearUp, type Leftovers, remember } from './leftovers.ts';
import { settingsWithServer } from './mcp.ts';
import { mountArguments } from './mounts.ts';
import { isWithin, real } from './paths.ts';
import { Placeholders } from './placeholders.ts';
import { foldersUpTo } from './project.ts';
import type { Site } from './sandbox.ts';
import { redactedFiles } from './secrets.ts';
import { stateOf, watchMounts } from './watch.ts';

export interface Mounts {
  filesystem: FilesystemConfig;
  bwrapArguments: string[];
  covers: Cover[];
  env: Record<string, string>;
}

export class Setting {
  readonly leftovers: Leftovers;
  private replaced = (): string[] => [];

  constructor(
    private readonly wishes: FileWishes,
    private readonly policy: FilePolicy,
    private readonly site: Site,
    private readonly note: (line: string) => void,
  ) {
    this.leftovers = {
      run: randomUUID(),
      stateFolder: wishes.stateFolder,
      tools: site.tools,
      baseline: policy.baseline,
      watched: policy.watched.map(stateOf),
      configs: [],
    };
  }

  prepare(agent: string): Mounts {
    const { project, cwd, userHome } = this.wishes;
    const { writable, hidden, guarded, scratch } = this.policy;
    remember(this.leftovers);
    for (const folder of [...writable, ...scratch]) if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
    const redacted = redactedFiles(userHome, foldersUpTo(project, cwd), hidden);
    if (redacted.size > 0) this.note(`The sandbox does not get the tokens in ${[...redacted.keys()].join(', ')}.`);
    if (process.platform === 'linux') return this.mountsForLinux(agent, redacted);
    this.note(`On macOS, a client has the MCP server once you have run "${PROGRAM} install CLIENT".`);
    const allowWrite = [...writable, this.site.temporary];
    return {
      filesystem: { allowWrite, denyWrite: guarded, denyRead: [...hidden, ...redacted.keys()] },
      bwrapArguments: [],
      covers: [],
      env: {},
    };
  }

  clear(): void {
    for (const line of [...this.replaced(), ...clearUp(this.leftovers)]) this.note(line);
  }

  private mountsForLinux(agent: string, redacted: Map<string, Buffer>): Mounts {
    const { site, policy } = this;
    const { project, cwd, stateFolder } = this.wishes;
    const settings = this.clientSettings(agent);
    // OpenCode fails in a folder of its settings unless it can write this file, or finds it there.
    const openCode = [
      ...foldersUpTo(project, cwd)
        .map((folder) => join(folder, '.opencode'))
        .filter((folder) => policy.guarded.includes(folder)),
      ...foundClients().flatMap(({ name, folder }) => (name === 'opencode' ? folder : [])),
    ];
    const needed = [
      ...settings.keys(),
      ...openCode.map((folder) => join(folder, '.gitignore')).filter((file) => real(file) === file),
    ];
    const placeholders = new Placeholders(stateFolder, this.leftovers.run);
    const guarded = placeholders.hold(policy.guarded, needed);
    this.replaced = watchMounts(policy.guarded.filter(existsSync));

    const files = placeholders.paths();
    excludeFromRepository(project, files);
    const env = project.git ? {} : excludeFromNewRepository(project.folder, files, join(site.folder, 'exclude'));
    const copies = [...new Map([...redacted, ...settings])].map(([path, content], index) => {
      const copy = join(site.folder, `copy-${index}`);
      writeFileSync(copy, content, { mode: 0o600 });
      return { path, copy };
    });
    const forGit = join(site.folder, 'git');
    this.leftovers.configs = copyConfigs(policy.gitConfigs, site.folder, forGit);
    const bwrapArguments = [
      ...mountArguments({ ...policy, guarded }),
      ...['--ro-bind', site.folder, site.folder],
      ...[site.temporary, forGit].flatMap((folder) => ['--bind', folder, folder]),
      // A client saves to its settings as it works. That goes to the copy, and ends with the run.
      ...copies.flatMap(({ path, copy }) => [settings.has(path) ? '--bind' : '--ro-bind', copy, path]),
    ];
    const covers: Cover[] = [
      ...guarded.map((path) => ({ path })),
      ...this.leftovers.configs.map(({ path, link }) => ({ path, link })),
      ...copies,
      ...policy.hidden.map((path) => ({ path, hidden: true })),
    ];
    const strictest = new Map(covers.map((cover) => [cover.path, cover]));
    const filesystem = { allowWrite: [], denyWrite: [], denyRead: [] };
    return { filesystem, bwrapArguments, covers: [...strictest.values()], env };
  }

  private clientSettings(agent: string): Map<string, Buffer> {
    const visible = foundClients().filter(
      ({ mcpFile }) => !this.policy.hidden.some((path) => isWithin(real(mcpFile), path)),
    );
    return new Map(
      visible.flatMap((client): [string, Buffer][] => {
        try {
          return [[real(client.mcpFile), settingsWithServer(client, agent, this.wishes.project.folder)]];
        } catch (error) {
          this.note(`${client.title} has no MCP server from this run. ${client.mcpFile}: ${(error as Error).message}`);
          return [];
        }
      }),
    );
  }
}
