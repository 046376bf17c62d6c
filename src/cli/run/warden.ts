/**
 * The process that holds sandbox-runtime and its proxy. It is apart from `postern run`, in a session of its own,
 * because the library takes the sandbox down at the first SIGINT, and Ctrl-C would also end its helpers.
 */
import { rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import { SandboxManager } from '@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-manager.js';
import { shellWord } from '../../box/attach/protocol.ts';
import { WARDEN_FD } from '../../box/launch/protocol.ts';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import { safe } from '../terminal.ts';
import { clearUp, type Leftovers } from './leftovers.ts';
import { isPublic } from './network.ts';
import { oversee } from './overseer.ts';
import { isAlive } from './placeholders.ts';

const FIRST_MOUNT = ' --ro-bind / / ';
const AFTER_MOUNTS = ' --dev /dev --unshare-pid ';
/** The launcher keeps the right to mount, which it does not pass on. */
const AS_ROOT = ['unshare', '--map-root-user', '--mount', '--propagation', 'shared'];
/** Long enough for the kernel to have ended a sandbox whose parent was killed. */
const GRACE = 300;

export interface Commission {
  config: SandboxRuntimeConfig;
  /** For what the library has no setting for: arguments that go before and after its mounts. */
  bwrap: { before: string[]; after: string[] };
  leftovers: Leftovers;
}

export type Errand = (Commission & { folder: string }) | 'cleared';
/** The sandbox that was started: its outermost process, and the paths that its launcher keeps mounted. */
export interface Charge {
  pid: number;
  covered: string[];
}
export type Wrapped = { command: string } | { problem: string };

function quoted(words: readonly string[]): string {
  return words.map(shellWord).join(' ');
}

function withArguments(command: string, { before, after }: Commission['bwrap']): string {
  const [start, end] = [command.indexOf(FIRST_MOUNT), command.lastIndexOf(AFTER_MOUNTS)];
  if (start < 0 || end < 0) throw new Error('sandbox-runtime is not 0.0.78. Install Postern again.');
  const sockets = [SandboxManager.getLinuxHttpSocketPath(), SandboxManager.getLinuxSocksSocketPath()];
  const bridges = [...new Set(sockets)].flatMap((socket) => (socket ? ['--ro-bind', socket, socket] : []));
  const cut = start + FIRST_MOUNT.length;
  const [head, mounts, tail] = [command.slice(0, cut), command.slice(cut, end), command.slice(end)];
  return [head, quoted([...before, ...bridges]), mounts, quoted(after), tail].join(' ');
}

async function wrap({ config, bwrap }: Commission): Promise<Wrapped> {
  await SandboxManager.initialize(config, async ({ host, port = 443 }) => isPublic(config.network, host, port));
  const onLinux = process.platform === 'linux';
  const launcher = quoted([...(onLinux ? AS_ROOT : []), process.execPath, join(PACKAGE_ROOT, 'dist/box/launch.js')]);
  // Not bash, which reads ~/.bashrc when stdin is a socket.
  const command = await SandboxManager.wrapWithSandbox(`exec ${launcher}`, 'sh');
  return { command: onLinux ? withArguments(command, bwrap) : command };
}

function takeCharge({ pid, covered }: Charge): void {
  oversee(covered, new Socket({ fd: WARDEN_FD }), (path) => {
    const problem = `${path} changed outside the sandbox and was not guarded again in time, so the run was ended. Check that file, and start a new run.`;
    process.send?.({ problem } satisfies Wrapped, () => undefined);
    // bubblewrap takes the whole sandbox with it.
    if (isAlive({ pid })) process.kill(pid, 'SIGKILL');
  });
}

let errand: Errand = 'cleared';
process.on('message', async (message: Errand | Charge) => {
  if (message !== 'cleared' && 'pid' in message) return takeCharge(message);
  errand = message;
  if (message === 'cleared') return;
  const wrapped = await wrap(message).catch((error: Error) => ({ problem: error.message }));
  process.send?.(wrapped, () => undefined);
});
process.once('disconnect', async () => {
  try {
    await SandboxManager.reset();
    if (errand === 'cleared') return;
    await sleep(GRACE);
    const notes = clearUp(errand.leftovers);
    rmSync(errand.folder, { recursive: true, force: true });
    for (const line of notes) console.error(`postern: ${safe(line)}`);
  } finally {
    process.exit();
  }
});
