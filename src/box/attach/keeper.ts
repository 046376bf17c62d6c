/** Holds the box's end of the tunnel, in the folder that it was started in. */
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { type ClientHttp2Session, connect } from 'node:http2';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { Carrier } from './carrier.ts';
import {
  closeWhenSilent,
  encodeHead,
  GOODBYE,
  HEAD,
  READY_PATH,
  type Ready,
  SETUP_PATH,
  type Setup,
  shellWord,
  URL_SLOT,
  WINDOW,
} from './protocol.ts';

/** With no host for this long, the keeper ends. A host that comes back later starts another. */
const LONGEST_ALONE = 10 * 60_000;
const ENV_FILE = 'env';

function writeFiles({ variables, programs }: Setup, url: string): void {
  mkdirSync('bin', { recursive: true });
  for (const [name, code] of Object.entries(programs)) writeFileSync(`bin/${name}`, code, { mode: 0o755 });
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${shellWord(value.replace(URL_SLOT, url))}`);
  const exports = [...lines, `PATH=${shellWord(resolve('bin'))}:"$PATH"`].map((line) => `export ${line}\n`);
  writeFileSync(ENV_FILE, exports.join(''), { mode: 0o600 });
}

export function keep(socketPath: string, onListening: () => void): void {
  const carrier = new Carrier();
  const door = createHttpServer({ keepAliveTimeout: 75_000 }, (request, response) => carrier.carry(request, response));
  const end = (): never => {
    for (const file of [ENV_FILE, socketPath]) rmSync(file, { force: true });
    process.exit();
  };
  const alone = setTimeout(() => (carrier.isLinked ? alone.refresh() : end()), LONGEST_ALONE);

  const open = async (setup: Setup): Promise<Ready> => {
    if (await carrier.isHeldByAnother(setup.run))
      return { problem: 'Another "postern attach" serves this box. End it, or choose another --port.' };
    if (!door.listening) await once(door.listen(setup.port, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(door.address() as AddressInfo).port}`;
    writeFiles(setup, url);
    return { url, envFile: resolve(ENV_FILE) };
  };

  const greet = async (session: ClientHttp2Session): Promise<void> => {
    const setup = (await json(session.request({ ':path': SETUP_PATH }))) as Setup;
    session.setLocalWindowSize(WINDOW);
    const ready = await open(setup).catch(({ code, message }: NodeJS.ErrnoException) => ({
      problem: code === 'EADDRINUSE' ? `Port ${setup.port} is in use in the box. Choose another with --port.` : message,
    }));
    if ('url' in ready) {
      carrier.link(session, setup.run);
      session.on('goaway', (_code, _stream, words) => words?.toString() === GOODBYE && end());
      session.on('close', () => alone.refresh());
    }
    await json(session.request({ ':method': 'POST', ':path': READY_PATH, [HEAD]: encodeHead(ready) }).end());
  };

  const accept = (socket: Socket): void => {
    const session = connect('http://host', { createConnection: () => socket, settings: { initialWindowSize: WINDOW } });
    session.on('error', () => undefined).on('close', () => door.listening || end());
    closeWhenSilent(socket, session);
    greet(session).catch(() => session.destroy());
  };
  createServer(accept).listen(socketPath, onListening);
}
