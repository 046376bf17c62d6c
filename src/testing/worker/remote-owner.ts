/** The test kit's second back end: an owner's Durable Object in the run's workerd, in the shape of a Node server. */
import { listen } from '../../hosts/node/listen.ts';
import { TOKEN } from '../marker.ts';
import { blockingPost } from './blocking-post.ts';

const url = process.env.POSTERN_TEST_WORKER;

// workerd closes an idle connection after five seconds, which a process that was blocked meanwhile would miss.
const { fetch: plainFetch } = globalThis;
globalThis.fetch = (input, init = {}) => {
  const headers = new Headers(init.headers ?? input.headers);
  headers.set('connection', 'close');
  return plainFetch(input, { ...init, headers });
};

const standIns = [];
const shared = await listen(async (request) => {
  const [, origin, number, path] = /^(http:..[^/]+).(\d+)(.*)/.exec(request.url);
  const { method, headers, body } = request;
  const standIn = standIns[number];
  const response = await standIn.fetch(new Request(origin + path, { method, headers, body, duplex: 'half' }));
  // Node would add the real date, but Notion's header and its edit times come from one clock.
  response.headers.set('date', new Date(standIn.clock.now()).toUTCString());
  return response;
}, 0);

/** Gives a stand-in an address at once, for callers that cannot wait for a port of its own. */
export const serve = (standIn) => `${shared.url}/${standIns.push(standIn) - 1}`;

/** Stands for what is at `place` in the object. Data is copied, and anything else gets another of these. */
function remote(endpoint, place) {
  const members = new Map();
  const read = ({ error, value, handle, isPromise }) => {
    if (error) throw Object.assign(new Error(error.message), error);
    if (handle === undefined) return value;
    if (!isPromise) return remote(endpoint, { handle, path: [] });
    const body = JSON.stringify({ handle, path: [], awaits: true });
    return fetch(endpoint, { method: 'POST', body }).then(async (reply) => read(await reply.json()));
  };
  return new Proxy(() => undefined, {
    apply: (_target, _this, args) => read(blockingPost(endpoint, { ...place, args: args.map((value) => ({ value })) })),
    get: (_target, name) => {
      if (typeof name === 'symbol' || name === 'then' || members.has(name)) return members.get(name);
      const member = { ...place, path: [...place.path, name] };
      const reply = blockingPost(endpoint, member);
      return reply.isObject ? members.set(name, remote(endpoint, member)).get(name) : read(reply);
    },
  });
}

/** `scene` has the stand-in's `baseUrl`, and may have `budget`, `limits` and `frozenAt`. */
export function openRemoteOwner(scene, logs) {
  const name = crypto.randomUUID();
  const endpoint = (action) => `${url}/harness/${action}/${name}`;
  const control = (action, value = null) => {
    const reply = blockingPost(endpoint(action), value);
    logs.push(...reply.logs);
    return reply;
  };
  control('open', { ...scene, token: TOKEN });
  const object = remote(endpoint('reach'), { path: [] });
  const { owner } = object.parts;
  let session;
  return {
    url,
    reviewUrl: url,
    object,
    owner,
    gateway: { hub: owner.hub },
    get credential() {
      session ??= owner.sessions.trade(owner.sessions.link(url).split('#ticket=')[1]);
      return session;
    },
    /** How often the object has been started. Asking does not start it. */
    starts: () => control('peek').starts,
    skip: (ms) => void control('skip', ms),
    evict: () => void control('evict'),
    close: () => void control('close'),
  };
}
