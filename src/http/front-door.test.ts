import { expect, test } from 'vitest';
import { invalid } from '../notion/errors.ts';
import { frontDoor } from './front-door.ts';

test("behind a proxy one address's failed sign-ins block no other, and made-up addresses are bounded", async () => {
  let calls = 0;
  const finish = async ({ code }) => (++calls && code === 'right' ? 'session' : Promise.reject(invalid('Wrong.')));
  const app = frontDoor({ signIn: { finish }, report: console.error });
  const status = async (from, code) => {
    const headers = { host: '127.0.0.1', 'x-forwarded-for': from, 'content-type': 'application/json' };
    const request = { method: 'POST', headers, body: JSON.stringify({ code }) };
    return (await app.request('http://127.0.0.1/api/sign-in', request)).status;
  };
  for (let n = 0; n < 310; n += 1) await status(`claim-${n}, 192.0.2.1`, 'wrong');
  expect([calls, await status('192.0.2.1', 'right'), await status('192.0.2.2', 'right')]).toEqual([30, 429, 200]);

  // Forty addresses that keep failing, and one network of many, shut out only each other.
  for (let n = 0; n < 600; n += 1) await status(`198.51.100.${n % 40}:${n}`, 'wrong');
  for (let n = 0; n < 400; n += 1) await status(`2001:db8:1:${n}::1`, 'wrong');
  expect(calls).toBe(1 + 300 + 3 * 42);
  expect([await status('192.0.2.3', 'wrong'), await status('192.0.2.3', 'right')]).toEqual([400, 200]);

  // A proxy may pass on addresses that its caller made up.
  expect(await status('1:2:3:4:5:6:7:8:9::', 'right')).toBe(200);
  for (let n = 0; n < 310; n += 1) await status(`claim-${n}`, 'wrong');
  expect(calls).toBe(3 + 600);
});
