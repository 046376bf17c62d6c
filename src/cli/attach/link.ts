/** One run of the command that gives a pipe to the box, from its start until the pipe is cut. */
import { type ChildProcess, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { constants, type IncomingHttpHeaders, performServerHandshake, type ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import { basename, join } from 'node:path';
import {
  closeWhenSilent,
  decodeHead,
  EXCHANGE_PATH,
  GOODBYE,
  GREETING,
  HEAD,
  MAX_EXCHANGES,
  NUMBER,
  PING_INTERVAL,
  READY_PATH,
  type Ready,
  SETUP_PATH,
  type Setup,
  shellWord,
  WINDOW,
} from '../../box/attach/protocol.ts';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';
import { safeLines } from '../terminal.ts';
import type { Exchanges } from './exchanges.ts';

const SHELLS = ['sh', 'bash', 'dash', 'ash', 'zsh'];
/** Long enough for a person to type a password. */
const LONGEST_START = 120_000;
/**
 * Ctrl-C reaches the whole foreground job, and the pipe has to last until the box has been told. Input and output are
 * one socket, because HTTP/2 over any other stream crashes Node when it is cut during a write.
 */
const WRAPPER = 'trap "" INT; exec "$@" <&3 >&3 3>&-';

export interface LinkOptions {
  command: readonly string[];
  env: NodeJS.ProcessEnv;
  /** In the box, relative to its home. */
  folder: string;
  setup: Setup;
  exchanges: Exchanges;
  onReady(ready: Ready): void;
  signal: AbortSignal;
}

/**
 * `ssh` hands its arguments to a shell and `docker exec` does not, so no quoting suits both. One plain word does: the
 * box runs `sh`, and the program arrives on its input.
 */
function start({ command, env, folder }: LinkOptions): { child: ChildProcess; pipe: Socket } {
  const words = SHELLS.includes(basename(command.at(-1) ?? '')) ? command : [...command, 'sh'];
  const args = ['-c', WRAPPER, 'postern attach', ...words];
  const child = spawn('sh', args, { env, stdio: ['ignore', 'ignore', 'pipe', 'pipe'] });
  const pipe = child.stdio[3] as Socket;
  const code = readFileSync(join(PACKAGE_ROOT, 'dist/box/attach.js'), 'utf8');
  pipe.on('error', () => undefined).write(`exec node -e ${shellWord(code)} link ${shellWord(folder)}\n`);
  // Not line by line, since the box decides how long a line is.
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    process.stderr.write(safeLines(text.replaceAll('\r\n', '\n')).join('\n'));
  });
  return { child, pipe };
}

function afterGreeting(output: Socket, then: () => void): void {
  let seen = Buffer.alloc(0);
  const look = (chunk: Buffer): void => {
    seen = Buffer.concat([seen.subarray(-GREETING.length), chunk]);
    const at = seen.indexOf(GREETING);
    if (at < 0) return;
    output
      .off('data', look)
      .pause()
      .unshift(seen.subarray(at + GREETING.length));
    then();
  };
  output.on('data', look);
}

async function answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, options: LinkOptions): Promise<void> {
  const { setup, exchanges, onReady } = options;
  const asked = `${headers[':method']} ${headers[':path']}`;
  if (asked === `POST ${EXCHANGE_PATH}`) return exchanges.answer(stream, headers);
  if (asked === `DELETE ${EXCHANGE_PATH}`) exchanges.release(String(headers[NUMBER]));
  if (asked === `POST ${READY_PATH}`) onReady(decodeHead(headers[HEAD]));
  stream.respond();
  stream.end(JSON.stringify(asked === `GET ${SETUP_PATH}` ? setup : {}));
}

/** Resolves when the pipe is gone. */
export function runLink(options: LinkOptions): Promise<void> {
  const { child, pipe } = start(options);
  const cut = (): void => {
    child.kill();
    pipe.destroy();
  };
  const watchdog = setTimeout(cut, LONGEST_START);
  let leave = cut;
  const onAbort = (): void => leave();
  options.signal.addEventListener('abort', onAbort);

  afterGreeting(pipe, () => {
    const settings = { maxConcurrentStreams: 2 * MAX_EXCHANGES, initialWindowSize: WINDOW };
    const session = performServerHandshake(pipe, { settings, maxSessionMemory: 512 });
    session.on('error', cut).on('close', cut);
    session.on('connect', () => session.setLocalWindowSize(WINDOW));
    // Only the first counts, or a box could fill the owner's terminal.
    let first: Ready | undefined;
    const onReady = (ready: Ready): void => {
      if (!first) options.onReady(ready);
      first = ready;
    };
    session.on('stream', (stream, headers) => {
      stream.on('error', () => undefined);
      answer(stream, headers, { ...options, onReady }).catch(() => stream.destroy());
    });
    clearTimeout(watchdog);
    closeWhenSilent(pipe, session);
    const pings = setInterval(() => session.destroyed || session.ping(() => undefined), PING_INTERVAL);
    child.once('exit', () => {
      clearInterval(pings);
      session.destroy();
    });
    leave = (): void => {
      if (!session.destroyed) session.goaway(constants.NGHTTP2_NO_ERROR, 0, Buffer.from(GOODBYE));
      setTimeout(cut, 1000).unref();
    };
  });

  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(watchdog);
      options.signal.removeEventListener('abort', onAbort);
      resolve();
    };
    child.once('error', finish).once('exit', () => setTimeout(finish, 20));
  });
}
