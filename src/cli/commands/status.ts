import { homeFolder } from '../../hosts/node/home.ts';
import { VERSION } from '../../hosts/node/package.ts';
import type { Status } from '../../owner/owner.ts';
import { stopServer } from '../background.ts';
import { findServer, refuseInSandbox } from '../client.ts';
import { type Output, PROGRAM, print, safe, table } from '../terminal.ts';

export async function status(options: Output): Promise<void> {
  const client = await findServer();
  const found = await client?.get<
    Status & { url: string; reviewUrl: string; version: string; pid?: number; home?: string; demo?: true }
  >('status');
  if (!found) {
    refuseInSandbox();
    process.exitCode = 1;
    return print(options, { running: false }, () => [
      `Postern is not running on ${homeFolder()}. It starts when a client or a command needs it, or with "${PROGRAM} serve".`,
    ]);
  }
  client?.warnIfPartial();
  const notion = found.problem ?? (found.demo ? 'the demo' : found.workspace);
  const changes = Object.entries(found.changes).map(([state, count]) => `${count} ${state}`);
  // Loading the config's parser takes longer than all the rest.
  const off = found.isOff && !client?.isRemote ? (await import('../enabled.ts')).whyOff('notion') : [];
  print(options, { running: true, ...found }, () =>
    table([
      ...(notion ? [['Notion', safe(notion)]] : []),
      ...off.map((line) => ['Config', line]),
      ['Agents', `${found.agents}, at ${found.url}`],
      ['Changes', changes.join(', ') || 'none open'],
      ['Review', found.reviewUrl],
      ['Version', safe(found.version + (found.version === VERSION ? '' : ` (this command is ${VERSION})`))],
      ...(found.home ? [['State', safe(`${found.home} (process ${found.pid})`)]] : []),
    ]),
  );
}

export async function stop(options: Output): Promise<void> {
  const client = await findServer();
  if (client) await stopServer(client);
  print(options, { stopped: client !== undefined }, () => [client ? 'Stopped.' : 'Postern was not running.']);
}
