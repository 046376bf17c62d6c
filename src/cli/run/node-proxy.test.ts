import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { put, runScene, sandboxTest as test } from '../../testing/sandbox.ts';

test("Node's fetch uses the proxy, still reaches the gateway, and warns of nothing", async () => {
  const { kit, page, project, sh } = await runScene();
  const server = createServer((_, reply) => reply.end('reached'));
  await once(server.listen(0, '127.0.0.2'), 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address();
  put(kit.home, { 'config.yaml': `sandbox:\n  allowHosts: ["127.0.0.2:${port}"]\n` });
  put(project, {
    'try.mjs': `const { POSTERN_URL, POSTERN_KEY } = process.env;
      const headers = { authorization: 'Bearer ' + POSTERN_KEY };
      console.log((await fetch(POSTERN_URL + '/v1/postern/changes', { headers })).status, process.title, process.env.NODE_USE_ENV_PROXY);`,
    // The sandbox's own localhost does not have this address, so only the proxy leads there.
    'proxied.mjs': `console.log(await (await fetch('http://127.0.0.2:${port}')).text());`,
  });
  const script = `exec 2>&1; node try.mjs; node proxied.mjs; ntn comment add ${page} Hi > out 2>&1 && grep -ci warning out`;
  const { stdout } = await sh(script, ['--propose', page], { NODE_OPTIONS: '--title=kept' });
  expect(stdout).toBe('200 kept 1\nreached\n0\n');
});
