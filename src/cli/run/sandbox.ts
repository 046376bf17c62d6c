/** Starts the sandbox, and passes the terminal, signals and exit code through. */
import { type ChildProcess, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Duplex } from 'node:stream';
import { isatty } from 'node:tty';
import { CHANNEL_FD, exitCode, type Launch, onLine, type Report, tell, WARDEN_FD } from '../../box/launch/protocol.ts';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import { keyringFilter } from './keyring.ts';
import { programsNamed } from './paths.ts';
import { openPty, type Pty } from './pty.ts';
import type { Charge, Commission, Errand, Wrapped } from './warden.ts';

const ENDING = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
const PASSED = [...ENDING, 'SIGUSR1', 'SIGUSR2', 'SIGTSTP', 'SIGWINCH'] as const;

export interface Site {
  project: string;
  /** This run's own folder, which the sandbox can only read. */
  folder: string;
  temporary: string;
  /** A PATH that no sandbox can write to, for the programs that run outside. */
  tools: string;
}

/** Runs after Ctrl-Z and `fg`, before the command goes on. */
type Resume = () => Promise<unknown>;

export class NotStarted extends Error {
  constructor(cause: string) {
    super(`The sandbox did not start, so nothing was run. ${cause}`);
  }
}

export class Sandbox {
  private readonly warden: ChildProcess;
  private readonly ended: Promise<unknown>;

  /** The library loads while the caller prepares the rest. */
  constructor(private readonly site: Site) {
    const inherited = Object.entries(process.env).filter(([name]) => /^(HOME|(https?|no)_proxy)$/i.test(name));
    this.warden = fork(join(PACKAGE_ROOT, 'dist/warden.js'), {
      // The library guards names of its own choice here, which on Linux would take placeholders.
      cwd: process.platform === 'linux' ? site.folder : site.project,
      env: { ...Object.fromEntries(inherited), PATH: site.tools, CLAUDE_CODE_TMPDIR: site.temporary },
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc', 'pipe'],
      detached: true,
    });
    this.ended = once(this.warden, 'exit');
  }

  /** Resolves to the command's exit code. */
  async run(commission: Commission, launch: Omit<Launch, 'terminal' | 'prefix'>, onResume: Resume): Promise<number> {
    // These stay to the end, so that no signal keeps the caller from clearing up.
    let early: NodeJS.Signals | undefined;
    for (const signal of ENDING) process.on(signal, () => (early = signal));
    const onLinux = process.platform === 'linux';
    const { before, after } = commission.bwrap;
    const fromFiles = ['--args', String(WARDEN_FD + 1), '--seccomp', String(WARDEN_FD + 2)];
    const command = await this.wrap({ ...commission, bwrap: { before, after: fromFiles } });
    const env = { PATH: this.site.tools };
    const terminal = onLinux && isatty(0) && isatty(1);
    const pty = terminal ? await openPty(this.site.folder, env) : undefined;
    try {
      if (early) return exitCode(null, early);
      const stdio = [0, 1, 2].map((fd) => (pty && isatty(fd) ? pty.fd : fd));
      const mounts = after.map((word) => `${word}\0`).join('');
      const files = onLinux ? [this.asFile('mounts', mounts), this.asFile('seccomp', keyringFilter())] : [];
      const toWarden = this.warden.stdio[WARDEN_FD] as Duplex;
      const child = spawn('/bin/sh', ['-c', `exec ${command}`], {
        env,
        stdio: [...stdio, 'pipe', toWarden, ...files],
        detached: true,
      });
      const covered = launch.covers.map(({ path }) => path);
      if (child.pid) this.warden.send({ pid: child.pid, covered } satisfies Charge, () => undefined);
      let ended: string | undefined;
      this.warden.once('message', ({ problem }: { problem: string }) => (ended = problem));
      const prefix = onLinux ? this.asOwner() : [];
      const code = await supervise(child, { ...launch, terminal, prefix }, pty, onResume);
      if (ended) throw new Error(ended);
      return code;
    } finally {
      await pty?.close();
    }
  }

  async close(): Promise<void> {
    this.warden.send('cleared' satisfies Errand, () => this.warden.connected && this.warden.disconnect());
    await this.ended;
  }

  /** The launcher is root of the sandbox's mounts. In a user namespace of its own, the command cannot undo them. */
  private asOwner(): string[] {
    const [unshare = 'unshare'] = programsNamed('unshare', this.site.tools.split(delimiter));
    return [unshare, `--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`, '--'];
  }

  private asFile(name: string, content: string | Buffer): number {
    const file = join(this.site.folder, name);
    writeFileSync(file, content);
    return openSync(file, 'r');
  }

  private async wrap(commission: Commission): Promise<string> {
    this.warden.send({ ...commission, folder: this.site.folder } satisfies Errand, () => undefined);
    const failed = this.ended.then(() => [{ problem: 'sandbox-runtime failed to load. Install Postern again.' }]);
    const [wrapped] = (await Promise.race([once(this.warden, 'message'), failed])) as [Wrapped];
    if ('problem' in wrapped) throw new NotStarted(wrapped.problem);
    return wrapped.command;
  }
}

async function supervise(child: ChildProcess, launch: Launch, pty: Pty | undefined, onResume: Resume): Promise<number> {
  const channel = child.stdio[CHANNEL_FD] as Duplex;
  const pass = (signal: NodeJS.Signals): void => tell(channel, { signal });
  const passed = PASSED.filter((signal) => !(pty && signal === 'SIGWINCH'));
  let started = false;

  /** Stops as the command did, so that the user's shell takes over, and goes on after `fg`. */
  function suspend(): void {
    pty?.release();
    process.off('SIGTSTP', pass);
    // With a terminal the key reached only the sandbox, so a wrapper such as npx has yet to stop.
    process.kill(pty ? 0 : process.pid, 'SIGTSTP');
    process.on('SIGTSTP', pass);
    pty?.grab();
    const goOn = (): void => pass('SIGCONT');
    onResume().then(goOn, goOn);
  }

  onLine(channel, (line) => {
    if (line === JSON.stringify('started' satisfies Report)) started = true;
    // Late enough for what the command printed as it stopped.
    if (line === JSON.stringify('stopped' satisfies Report)) setTimeout(suspend, 50).unref();
  });
  tell(channel, { launch });
  for (const signal of passed) process.on(signal, pass);
  pty?.grab();
  const [code, signal] = await once(child, 'close');
  for (const name of passed) process.off(name, pass);
  if (!started) throw new NotStarted('The line above has the cause, and "postern doctor" checks this machine.');
  return exitCode(code, signal);
}
