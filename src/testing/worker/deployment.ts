/** The Worker as it would be deployed, with nothing around it, and people who sign in to it with Notion. */
import { readdirSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { systemClock } from '../../hosts/node/clock.ts';
import { listen } from '../../hosts/node/listen.ts';
import { BOT, StandIn } from '../../standin/standin.ts';
import { editorOf } from '../editor.ts';
import { expectNoToken, PERSON, restClient, temporaryFolder } from '../kit.ts';
import { freePort, heapOf, startWorkerd } from './workerd.ts';

/** One address for many stand-ins. Each request goes to the one that issued its code or token. A browser meets the newest. */
async function startNotions() {
  const byCode = new Map();
  const all = [];
  const consent = async (standIn, request) => {
    const response = await standIn.fetch(request);
    byCode.set(new URL(response.headers.get('location')).searchParams.get('code'), standIn);
    return response;
  };
  const { url, close } = await listen(async (request) => {
    if (request.url.includes('/authorize')) return consent(all.at(-1), request);
    const token = /^Bearer (.*)/.exec(request.headers.get('authorization'))?.[1];
    const standIn = token
      ? all.find(({ oauth }) => oauth.issued.includes(token))
      : byCode.get((await request.clone().json()).code);
    return standIn.fetch(request);
  }, 0);
  onTestFinished(close);
  return { url, all, consent };
}

export async function deploy(more = {}) {
  const notions = await startNotions();
  const { clientId, clientSecret } = new StandIn(systemClock).oauth;
  const variables = {
    NOTION_API_BASE_URL: notions.url,
    NOTION_OAUTH_CLIENT_ID: clientId,
    NOTION_OAUTH_CLIENT_SECRET: clientSecret,
    POSTERN_WORKSPACES: BOT.bot.workspace_id,
    POSTERN_OWNERS: '*',
    ...more,
  };
  const options = { folder: temporaryFolder(), port: await freePort(), variables };
  let workerd = await startWorkerd(options);
  const { url } = workerd;
  onTestFinished(async () => {
    await workerd.miniflare.dispose();
    expectNoToken(workerd.output.join(''));
  });

  const api = async (bearer, method, path, body = undefined, more = {}) => {
    const headers = bearer ? { authorization: `Bearer ${bearer}` } : more;
    const response = await fetch(`${url}/api/${path}`, { method, headers, body: JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  };

  const ids = new Map();
  /** What the inbox's page does, for a person who sees `standIn`. */
  const signIn = async (name, standIn, team = undefined) => {
    const id = ids.get(name) ?? ids.set(name, crypto.randomUUID()).get(name);
    standIn.oauth.person = { ...PERSON, id, name, person: { email: `${name}@example.com` } };
    const { authorizeUrl } = (await api(undefined, 'GET', 'sign-in')).body;
    const back = (await notions.consent(standIn, new Request(authorizeUrl))).headers.get('location');
    const code = new URL(back).searchParams.get('code');
    // Cloudflare adds this header, by which sign-ins are limited. Each person has an address of their own.
    const address = `127.0.1.${[...ids.keys()].indexOf(name)}`;
    return api(undefined, 'POST', 'sign-in', { code, team }, { 'cf-connecting-ip': address });
  };

  const newNotion = () => {
    const standIn = new StandIn(systemClock);
    standIn.connect('person', { me: PERSON });
    notions.all.push(standIn);
    const writes = () => standIn.log.filter(({ isWrite }) => isWrite);
    return { standIn, writes, ...editorOf((...request) => standIn.call('person', ...request)) };
  };

  /** Someone with a Notion of their own, one page in it, and an agent that may propose anywhere. */
  const owner = async (name) => {
    const notion = newNotion();
    const page = await notion.page(`Page of ${name}.`, `Text of ${name}.`);
    const entry = await signIn(name, notion.standIn);
    expect(entry).toMatchObject({ status: 200 });
    const { session } = entry.body;
    const ok = async (...request) => {
      const reply = await api(session, ...request);
      expect(reply).toMatchObject({ status: 200 });
      return reply.body;
    };
    const { key } = await ok('POST', 'agents', { name: 'writer', propose: ['workspace'] });
    return { name, notion, page, session, ok, agent: restClient(() => url, key) };
  };

  return {
    url,
    notionUrl: notions.url,
    folder: options.folder,
    api,
    signIn,
    newNotion,
    owner,
    objects: () =>
      readdirSync(options.folder, { recursive: true }).filter((name) => /OwnerObject.[0-9a-f]{64}\.sqlite$/.test(name)),
    output: () => workerd.output.join(''),
    heap: () => heapOf(workerd.miniflare),
    bucket: () => workerd.miniflare.getR2Bucket('UPLOADS'),
    /** Ends workerd at once, and starts another on the same storage. */
    restart: async (changed = {}) => {
      await workerd.miniflare.dispose();
      workerd = await startWorkerd({ ...options, variables: { ...variables, ...changed } });
    },
  };
}
