import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { linkTo } from '../changes/calls/link.ts';
import { RemoteError } from '../changes/calls/remote.ts';
import { integrationRows } from '../cli/doctor/integrations.ts';
import { systemClock } from '../hosts/node/clock.ts';
import { Config } from '../hosts/node/config/config.ts';
import { runProgram } from '../hosts/node/programs.ts';
import { sandbox } from '../testing/box.ts';
import { run } from '../testing/command.ts';
import { startKit, TOKEN, temporaryFolder } from '../testing/kit.ts';
import { connectTo, relayClient } from '../testing/linear.ts';
import type { Connector } from './connector.ts';
import { probe } from './probe.ts';
import { CONNECTORS } from './registry.ts';
import { operation } from './remote-operation.ts';
import { REMOTES } from './remotes.ts';

/** All that it takes to add a service. */
const trello: Connector = {
  service: 'trello',
  title: 'Trello',
  programs: ['trello'],
  notes: 'Writes wait for approval.',
  exits: { usage: 2, unauthorized: 1 },
  tokenVariables: ['TRELLO_TOKEN'],
  cli: { program: 'trello-cli', installHint: 'Install trello-cli.', env: { TRELLO_COLOR: 'no' } },
  domains: ['trello.com'],
  loginHint: 'Get a token from Trello.',
  async login(link) {
    if ((await link.run(['me'])).exitCode !== 0) throw new RemoteError('credential', 'Trello refused the token.');
    return { id: 'me', name: 'My boards' };
  },
  writer: {
    async send({ fields }, link) {
      const { exitCode, stderr } = await link.run(['card:create', `--name=${fields.name.value}`]);
      if (exitCode !== 0) throw new RemoteError('unanswered', stderr);
      return { fields };
    },
  },
  operations: new Map([
    [
      'card.get',
      operation({
        commands: ['card get'],
        usage: '<ID>',
        class: 'read',
        required: ['ID'],
        parse: ({ words }) => ({ read: ({ link }) => link.run(['card:get', `--id=${words[0]}`]) }),
      }),
    ],
    [
      'card.create',
      operation({
        commands: ['card create'],
        usage: '<NAME>',
        class: 'write',
        required: ['NAME'],
        parse: ({ words: [name] }) => ({
          write: async () => ({
            kind: 'create',
            id: crypto.randomUUID(),
            summary: `Add "${name}"`,
            subject: { id: 'board', title: 'Board' },
            fields: { name: { label: 'Name', value: name, text: name } },
          }),
        }),
      }),
    ],
  ]),
};

const WORKING = `case "$1" in
  card:get) echo "$@"; env | grep -E '^(TRELLO|NOTION)_' | sort; [ "$2" != --id=gone ] || exit 3;;
  card:create) [ "$2" != --name=Crash ];;
esac`;

/** Registers the descriptor, and puts a folder for its CLI on the path. */
function withTrello() {
  const folder = temporaryFolder();
  const [program, log] = [join(folder, 'trello-cli'), join(folder, 'calls')];
  vi.stubEnv('PATH', folder + delimiter + process.env.PATH);
  for (const list of [CONNECTORS, REMOTES]) list.set('trello', trello);
  onTestFinished(() => {
    for (const list of [CONNECTORS, REMOTES]) list.delete('trello');
    vi.unstubAllEnvs();
  });
  const install = (script) => {
    writeFileSync(program, `#!/bin/sh\necho "$*" >> '${log}'\n${script}\n`);
    chmodSync(program, 0o755);
  };
  const calls = (start) =>
    (existsSync(log) ? readFileSync(log, 'utf8').split('\n') : []).filter((line) => line.startsWith(start));
  return { install, uninstall: () => rmSync(program), calls };
}

async function trelloKit() {
  const kit = await startKit();
  await connectTo(kit, 'trello', { id: 'me', name: 'My boards' }, { token: `trello_${TOKEN}`, baseUrl: '' });
  const { key } = await kit.agent({ services: { trello: 'propose' } });
  return { kit, key, call: relayClient(() => kit.server.url, key, 'trello') };
}

test('one new descriptor appears in the relay, the shims, config and doctor, and its writes are staged', async () => {
  const { install, calls } = withTrello();
  install(WORKING);
  vi.stubEnv('NOTION_API_TOKEN', TOKEN).stubEnv('TRELLO_BOARD', 'b');
  const { kit, key, call } = await trelloKit();
  const { folder, env } = sandbox(kit.server.url, key);
  const shim = (...args) => run(join(folder, 'trello'), args, env);

  expect((await shim('--help')).stdout).toContain('trello card create <NAME>');
  expect((await shim('card', 'get', '$(id); x')).stdout).toBe(
    'card:get --id=$(id); x\nTRELLO_BOARD=b\nTRELLO_COLOR=no\nTRELLO_TOKEN=[redacted]\n',
  );
  expect((await call('card.get', ['gone'])).exitCode).toBe(3);
  expect((await call('card.get', ['x', '--config', 'y'])).exitCode).toBe(65);

  for (const name of ['Ship', 'Crash']) await shim('card', 'create', name);
  expect(calls('card:create')).toEqual([]);
  expect((await kit.approve()).map(({ state, service }) => `${service} ${state}`)).toEqual([
    'Trello applied',
    'Trello uncertain',
  ]);
  expect(calls('card:create')).toEqual(['card:create --name=Ship', 'card:create --name=Crash']);

  const home = temporaryFolder();
  expect(new Config({ home, env: {} }).list().map((row) => row.key)).toContain('integrations.trello.enabled');
  expect(await integrationRows(home, { TRELLO_TOKEN: 'a-token-of-trello' })).toContainEqual(
    expect.objectContaining({ name: 'trello', status: 'ok', state: 'ready' }),
  );
});

test('config, doctor and the sandbox know every service that the relay does', () => {
  expect([...CONNECTORS.values()]).toMatchObject([...REMOTES.values()]);
});

test('readiness is checked once a minute, a failure too', async () => {
  const { install, uninstall, calls } = withTrello();
  const { kit, call } = await trelloKit();
  const exitCodeAfter = async (seconds) => {
    kit.skip(seconds * 1000);
    return (await call('card.get', ['1'])).exitCode;
  };
  install('exit 9');
  expect(await exitCodeAfter(61)).toBe(9);
  install(WORKING);
  expect([await exitCodeAfter(30), await exitCodeAfter(31), await exitCodeAfter(1)]).toEqual([9, 0, 0]);
  expect(calls('--version')).toHaveLength(2);
  uninstall();
  expect(await exitCodeAfter(61)).toBe(127);
});

test('the probes give each of doctor’s states', async () => {
  const { install } = withTrello();
  const stateOf = async (enabled = true) => {
    // A runner of its own has no readiness on record, and this one is less patient with the login.
    const programs = (call) => runProgram(call.args[0] === 'me' ? { ...call, timeLimit: 1500 } : call);
    return (await probe(trello, { enabled, credential: {} }, { clock: systemClock, fetch, programs })).state;
  };
  expect([await stateOf(false), await stateOf()]).toEqual(['disabled', 'not installed']);
  for (const [script, state] of [
    ['exit 1', 'version probe failed'],
    ['[ "$1" != me ] || exec sleep 30', 'auth timeout'],
    ['[ "$1" != me ]', 'not logged in'],
    [WORKING, 'ready'],
  ]) {
    install(script);
    expect(await stateOf()).toBe(state);
  }
});

test('a CLI is not run with another’s variable, or on a host without programs', async () => {
  const { install, calls } = withTrello();
  install(WORKING);
  const machine = { clock: systemClock, fetch };
  const greedy = { ...trello, cli: { ...trello.cli, env: { NODE_OPTIONS: '--inspect' } } };
  await expect(linkTo(greedy, {}, { ...machine, programs: runProgram }).run(['me'])).rejects.toMatchObject({
    exitCode: 78,
  });
  await expect(linkTo(trello, {}, machine).run(['me'])).rejects.toMatchObject({
    exitCode: 127,
    message: expect.stringContaining('runs no programs'),
  });
  expect(calls('')).toEqual([]);
});

test('the table of commands in the docs is the registry’s', async () => {
  const code = (text) => `\`${text.trim().replaceAll('|', '\\|')}\``;
  const sections = [...CONNECTORS.values()].map(({ service, title, programs, operations }) => {
    const rows = [...operations].map(
      ([name, { commands, usage, class: kind }]) =>
        `| ${code(`${programs[0]} ${commands[0]} ${usage}`)} | ${code(name)} | ${kind} |\n`,
    );
    return `\n## ${title}\n\nThe methods are \`integration.${service}.OPERATION\`.\n\n| Command | Operation | Class |\n|-|-|-|\n${rows.join('')}`;
  });
  const head =
    '# Commands of the shims\n\nThis page is written from the registry by `npx vitest run src/connectors/registry --update`. Where the class is `either`, the arguments decide.\n';
  await expect(head + sections.join('')).toMatchFileSnapshot('../../docs/commands.md');
});
