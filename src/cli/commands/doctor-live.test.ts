import { expect, test } from 'vitest';
import { POSTERN, shell } from '../../testing/command.ts';
import { startNotion } from '../../testing/kit.ts';
import { HAS_PTY, inTerminal } from '../../testing/pty.ts';

async function scene() {
  const notion = await startNotion();
  const page = await notion.page('Scratch');
  const owner = shell(notion.url);
  const server = await owner.serve();
  const children = async () => (await notion.edit('GET', `blocks/${page}/children`)).results;
  return { notion, page, owner, server, children };
}

test('without a terminal it needs --yes, and then reports', async () => {
  const { notion, page, owner, children } = await scene();
  const refused = await owner.postern('doctor', '--live', page);
  expect(refused).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(/a database.*--yes/s) });
  expect(notion.writes()).toEqual([]);
  expect(await owner.json('doctor', '--live', page, '--yes')).toMatchObject({ ok: true, cleanup: 'trashed' });
  expect(await children()).toEqual([]);
});

test('a gateway that is stopped trashes the page first, and one that is killed says that it is left', async () => {
  const { notion, page, owner, server, children } = await scene();
  const endedBy = (end) => {
    notion.standIn.fault = ({ route }, proceed) => {
      if (route !== 'data_sources.query') return proceed();
      end();
      return new Promise(() => undefined);
    };
    return owner.postern('doctor', '--live', page, '--yes');
  };
  const stopped = await endedBy(() => server.kill('SIGTERM'));
  expect(stopped).toMatchObject({ code: 1, stdout: expect.stringContaining("in Notion's trash") });
  expect(await children()).toEqual([]);
  await server.errors;
  const killed = await endedBy((await owner.serve()).kill);
  expect(killed).toMatchObject({ code: 1, stderr: expect.stringContaining('may still be under yours') });
  expect(await children()).toHaveLength(1);
});

test.runIf(HAS_PTY)('on a terminal it asks, and cleans up after Ctrl-C', async () => {
  const { notion, page, owner, children } = await scene();
  const line = `exec ${process.execPath} ${POSTERN} doctor --live ${page}`;
  const start = () => inTerminal(line, { PATH: process.env.PATH, ...owner.env });
  const declined = start();
  await declined.on('Go ahead?', '\r');
  expect(await declined.code).toBe(1);
  expect(notion.writes()).toEqual([]);

  const terminal = start();
  notion.standIn.fault = async ({ route }, proceed) => {
    if (route !== 'data_sources.query') return proceed();
    await terminal.on('', '\x03');
    return new Promise(() => undefined);
  };
  await terminal.on('Go ahead?', 'y\r');
  expect(await terminal.code).toBe(1);
  expect(terminal.screen()).toMatch(/not checked: The check was stopped.*in Notion's trash/s);
  expect(await children()).toEqual([]);
});
