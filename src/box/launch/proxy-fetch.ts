/** Loaded into every Node in the sandbox, so that `fetch` uses the proxy, which is the only way to a public host. */
import type { Socket } from 'node:net';

const DISPATCHER = Symbol.for('undici.globalDispatcher.1');

interface Target {
  protocol: string;
  hostname: string;
  port: string;
}

type Connected = (error: Error | null, socket?: Socket) => void;
type Agent = new (options: { connect(target: Target, done: Connected): void }) => object;

async function dial({ protocol, hostname, port }: Target): Promise<Socket> {
  // Bundled, but not run until now, which keeps Node's start short.
  const { proxyFor, tunnel } = await import('../transport.ts');
  const { connect, isIP } = process.getBuiltinModule('node:net');
  const { once } = process.getBuiltinModule('node:events');
  const secure = protocol === 'https:';
  const [host, number] = [hostname.replace(/^\[|\]$/g, ''), Number(port) || (secure ? 443 : 80)];
  const address = `${isIP(host) === 6 ? `[${host}]` : host}:${number}`;
  const proxy = proxyFor(new URL(`${protocol}//${address}`));
  const socket = proxy ? await tunnel(proxy, address) : connect({ host, port: number, noDelay: true });
  if (!proxy) await once(socket, 'connect');
  if (!secure) return socket;
  const tls = process.getBuiltinModule('node:tls').connect({ socket, host, servername: isIP(host) ? undefined : host });
  await once(tls, 'secureConnect');
  return tls;
}

/** Node does not export its HTTP client, but the dispatcher that loading `Response` makes is one. */
function dispatchByProxy(): void {
  void Response;
  const Stock: Agent = Reflect.get(globalThis, DISPATCHER).constructor;
  // Any other is the program's own choice.
  if (Stock.name !== 'Agent') return;
  const connect = (target: Target, done: Connected): void =>
    void dial(target).then((socket) => done(null, socket), done);
  Reflect.set(globalThis, DISPATCHER, new Stock({ connect }));
}

if (process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) {
  // Node 22 warns at every start that this is experimental. With `--disable-warning`, an older Node would not start.
  const { emit } = process;
  process.emit = function (this: unknown, ...args: [string, { code?: string }?]): boolean {
    return args[0] === 'warning' && args[1]?.code === 'UNDICI-EHPA' ? false : Reflect.apply(emit, this, args);
  } as typeof emit;
} else if (globalThis.fetch && 'getBuiltinModule' in process) {
  const plain = globalThis.fetch;
  let ready = false;
  globalThis.fetch = function fetch(input, init): Promise<Response> {
    if (!ready) dispatchByProxy();
    ready = true;
    return plain(input, init);
  };
}
