/** The first program inside the sandbox of `postern run`. It brings the gateway to loopback and minds the command. */
import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { forward } from '../forward.ts';
import { tunnel } from '../transport.ts';
import { keepCovered } from './covers.ts';
import { type Job, startOnPipes, startOnTerminal } from './job.ts';
import { CHANNEL_FD, exitCode, type Launch, type Order, onLine, tell, WARDEN_FD } from './protocol.ts';

/** The library also exempts private addresses, which would cut off those that the owner allowed. */
const NO_PROXY = 'localhost,127.0.0.1,::1,0.0.0.0';
const PROXY_TRIES = 500;

const channel = new Socket({ fd: CHANNEL_FD });

function dial(port: number): Promise<Socket> {
  const proxy = new URL(process.env.HTTP_PROXY ?? '');
  return tunnel(proxy, `127.0.0.1:${port}`);
}

/** The library starts its proxy alongside this program, so it may not listen yet. */
async function awaitProxy(port: number): Promise<void> {
  for (let tries = 1; ; tries += 1) {
    try {
      return void (await dial(port)).destroy();
    } catch (error) {
      if (tries === PROXY_TRIES || (error as NodeJS.ErrnoException).code !== 'ECONNREFUSED') throw error;
      await sleep(10);
    }
  }
}

function fail(message: string): never {
  console.error(`postern: ${message}`);
  process.exit(1);
}

function answerWarden(check: () => void): void {
  const warden = new Socket({ fd: WARDEN_FD });
  onLine(warden, () => {
    check();
    tell(warden, 'checked');
  });
  tell(warden, 'checked');
}

async function start(wanted: Launch): Promise<Job> {
  await Promise.all(wanted.ports.map((port) => forward({ host: '127.0.0.1', port }, () => dial(port))));
  if (wanted.ports[0]) await awaitProxy(wanted.ports[0]);

  const { PATH: tools = '', PWD: _here, SHLVL: _level, ...fromLibrary } = process.env;
  const env = { ...wanted.env, ...fromLibrary, NO_PROXY, no_proxy: NO_PROXY };
  const launch = { ...wanted, command: [...wanted.prefix, ...wanted.command], env };
  if (wanted.covers.length > 0) answerWarden(keepCovered(wanted.covers, fail));
  const onStop = (): void => tell(channel, 'stopped');
  // First, since the command could stop this process at once.
  tell(channel, 'started');
  const job = launch.terminal ? startOnTerminal(launch, tools, onStop) : startOnPipes(launch, onStop);
  job.child.on('exit', (code, signal) => process.exit(exitCode(code, signal)));
  job.child.on('error', ({ code }: NodeJS.ErrnoException) => {
    console.error(`postern: ${launch.command[0]}: ${code === 'ENOENT' ? 'not found' : `cannot be run (${code})`}`);
    process.exit(code === 'ENOENT' ? 127 : 126);
  });
  return job;
}

// Node would open its debugger to the command, and with it the right to mount.
process.on('SIGUSR1', () => undefined);

let job: Promise<Job> | undefined;
onLine(channel, (line) => {
  const order: Order = JSON.parse(line);
  if ('signal' in order) return void job?.then(({ signal }) => signal(order.signal));
  job = start(order.launch).catch(({ message }: Error) => fail(message));
});
// Without `postern run` the command has no proxy, no key and nobody to stop it.
channel.on('close', () => void job?.then(({ signal }) => signal('SIGKILL')));
