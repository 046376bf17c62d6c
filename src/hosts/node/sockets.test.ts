import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { head, stalled, times } from '../../testing/small-heap.ts';
import { listen } from './listen.ts';
import { SOCKET_LIMITS } from './sockets.ts';

const LARGE = new Uint8Array(20_000_000);

async function start(limits) {
  const seen = [];
  const answer = async ({ url }) => {
    const { pathname } = new URL(url);
    if (pathname === '/wait') return new Promise((resolve) => seen.push(resolve));
    seen.push(pathname);
    return new Response(pathname === '/large' ? LARGE : 'ok');
  };
  const { url, close } = await listen(answer, 0, '127.0.0.1', { ...SOCKET_LIMITS, ...limits });
  onTestFinished(close);
  return { url, seen };
}

test('at the limit, the oldest stalled connections make way, and one that is being served stays', async () => {
  const { url, seen } = await start({ connections: 3 });
  const waiting = fetch(`${url}/wait`);
  await expect.poll(() => seen, { timeout: 20_000 }).toHaveLength(1);
  const closed = [];
  for (const text of ['', 'GET / HT'])
    closed.push(new Promise((resolve) => stalled(url, text).then((socket) => socket.resume().on('close', resolve))));
  await Promise.all([stalled(url), stalled(url)]);
  await Promise.all(closed);
  expect(await (await fetch(url)).text()).toBe('ok');
  seen[0](new Response('late'));
  expect(await (await waiting).text()).toBe('late');
});

test('the oldest unread reply is dropped to make room for a new one', async () => {
  const { url, seen } = await start({ unreadBytes: 30_000_000 });
  const lazy = await stalled(url, head('GET /large', '', 'Connection: close\r\n'));
  await expect.poll(() => seen, { timeout: 20_000 }).toHaveLength(1);
  expect((await (await fetch(`${url}/large`)).arrayBuffer()).byteLength).toBe(LARGE.length);
  expect((await buffer(lazy).catch(() => [])).length).toBeLessThan(LARGE.length);
});

test('a connection may send 16 requests ahead, and is closed at one more', async () => {
  const { url } = await start({});
  const ahead = times(16, () => head('GET /', '')).join('');
  const allowed = await stalled(url, ahead + head('GET /', '', 'Connection: close\r\n'));
  expect(String(await buffer(allowed)).match(/200 OK/g)).toHaveLength(17);
  const socket = await stalled(url, times(18, () => head('GET /wait', '')).join(''));
  await once(socket.resume(), 'close');
  expect(socket.bytesRead).toBe(0);
});
