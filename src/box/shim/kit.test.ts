import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { CONNECTORS } from '../../connectors/registry.ts';
import { boxScene } from '../../testing/box.ts';
import { POSTERN, run } from '../../testing/command.ts';
import { temporaryFolder } from '../../testing/kit.ts';
import { put, sandboxTest, started } from '../../testing/sandbox.ts';

const WHOAMI = ['integration', 'notion', 'whoami'];

async function forwarding(kit, address) {
  const env = { PATH: process.env.PATH, POSTERN_HOME: kit.home };
  const forward = started(process.execPath, [POSTERN, 'forward', address, '--json'], { env });
  await forward.prints('\n');
  return { ...forward, ...JSON.parse(forward.output.stdout) };
}

/** An image with only Node and a shell: no home, no Postern, and the kit at /kit. */
function container(folder, flags, script, env) {
  const system = ['/usr', '/bin', '/lib', '/lib64'].flatMap((path) => ['--ro-bind-try', path, path]);
  // Some builds of Node keep their libraries beside `bin`.
  const node = ['--ro-bind', join(process.execPath, '../..'), '/node'];
  const own = [...node, '--ro-bind', folder, '/kit', '--dev', '/dev', '--proc', '/proc', '--tmpfs', '/tmp'];
  const args = [
    '--unshare-all',
    '--die-with-parent',
    '--setenv',
    'PATH',
    '/kit:/node/bin:/usr/bin:/bin',
    ...system,
    ...own,
  ];
  return run('bwrap', [...args, ...flags, 'sh', '-c', script], env);
}

test('the kit has every program of the registry, and postern-ctl exits as the relay client does', async () => {
  const { kit, key, folder, env } = await boxScene();
  const programs = [...CONNECTORS.values()].flatMap((connector) => connector.programs);
  expect(readdirSync(folder).sort()).toEqual([...programs, 'postern-ctl'].sort());

  let polls = 0;
  const parking = createServer(({ method, url }, reply) => {
    const done = { status: 'done', result: { exitCode: 10, stdout: '', stderr: 'denied by user' } };
    if (method === 'POST') reply.writeHead(202).end('{"promptId":"p1"}');
    else reply.end(JSON.stringify(url === '/rpc/status/p1' && polls++ > 0 ? done : { status: 'pending' }));
  });
  const closed = createServer();
  const [parked, nobody] = await Promise.all(
    [parking, closed].map((server) =>
      once(server.listen(0, '127.0.0.1'), 'listening').then(() => `http://127.0.0.1:${server.address().port}`),
    ),
  );
  closed.close();
  onTestFinished(() => void parking.close());
  const relay = { AGENTBOX_RELAY_URL: kit.server.url, AGENTBOX_RELAY_TOKEN: key };
  for (const [code, args, variables] of [
    [0, [...WHOAMI, '--cwd', '/work', '--'], relay],
    [65, WHOAMI, { ...relay, POSTERN_URL: nobody }],
    [126, WHOAMI, { ...env, POSTERN_URL: nobody }],
    [1, WHOAMI, { ...env, POSTERN_KEY: 'pst_wrong' }],
    [10, WHOAMI, { ...env, POSTERN_URL: parked }],
    [64, ['integration', 'nothing', 'whoami'], env],
    [65, ['integration', 'notion', 'constructor'], env],
    [2, ['integration'], env],
    [126, ['forward', join(folder, 'no.sock')], {}],
  ]) {
    expect((await run(join(folder, 'postern-ctl'), args, variables)).code, `${code} ${args}`).toBe(code);
  }
  const listed = await run(join(folder, 'postern-ctl'), ['mcp'], env, '{"jsonrpc":"2.0","id":1,"method":"tools/list"}');
  expect(JSON.parse(listed.stdout).result.tools).toHaveLength(9);
});

sandboxTest('a container with no network reaches the gateway by socket, and not the review port', async () => {
  const { kit, page, key, folder } = await boxScene();
  const gate = temporaryFolder();
  const killed = await forwarding(kit, join(gate, 'postern.sock'));
  killed.child.kill('SIGKILL');
  await killed.ended;
  const { socket, child, ended } = await forwarding(kit, join(gate, 'postern.sock'));
  const second = await run(process.execPath, [POSTERN, 'forward', socket], { POSTERN_HOME: kit.home });
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('is in use') });

  const script = `read POSTERN_URL < <(postern-ctl forward /gate/postern.sock); export POSTERN_URL
    ntn comment add ${page} Hello >/dev/null
    curl -s -o /dev/null -w '%{http_code} ' -H "Authorization: Bearer $POSTERN_KEY" $POSTERN_URL/api/changes
    curl -s ${kit.server.reviewUrl}; echo $?`;
  const inside = await container(folder, ['--ro-bind', gate, '/gate'], 'bash -c "$SCRIPT"', {
    POSTERN_KEY: key,
    SCRIPT: script,
  });
  expect(inside.stdout, inside.stderr).toMatch(/^40[04] 7\n$/);
  expect(kit.changes()).toMatchObject([{ state: 'pending' }]);
  child.kill();
  await ended;
  expect(existsSync(socket)).toBe(false);
});

sandboxTest('a container reaches a forwarded port, also when only a relay.env names it', async () => {
  const { kit, key, folder } = await boxScene();
  const { url } = await forwarding(kit, '127.0.0.1:0');
  const settings = put(temporaryFolder(), { 'relay.env': `AGENTBOX_RELAY_URL=${url}\nAGENTBOX_RELAY_TOKEN=${key}\n` });
  const inside = await container(folder, ['--share-net', '--ro-bind', settings, '/run/agentbox'], 'ntn whoami');
  expect(inside.stdout, inside.stderr).toContain('Workspace\t');
  expect((await container(folder, [], 'ntn whoami')).code).toBe(65);
});
