import { setFlagsFromString } from 'node:v8';
import { Config, type Ports } from '../../hosts/node/config/config.ts';
import { readSettings } from '../../hosts/node/config/settings.ts';
import { inStateFolder } from '../../hosts/node/damage.ts';
import { BUSY_AGENT, DEMO_AGENT, Demo } from '../../hosts/node/demo.ts';
import { credentialsFromEnvironment } from '../../hosts/node/environment.ts';
import { databaseFile, homeFolder, portsFile, readNote, writePrivateFile } from '../../hosts/node/home.ts';
import { Log, type LogFormat } from '../../hosts/node/logs.ts';
import { refuseNewer } from '../../hosts/node/migrations.ts';
import { configuredChannel } from '../../hosts/node/notify.ts';
import { type Server, startServer, type Upstream } from '../../hosts/node/server.ts';
import { publicUrlFrom, signInFrom } from '../../teams/sign-in.ts';
import { openBrowser } from '../inbox/browser.ts';
import { writeLog } from '../log-file.ts';
import { noteTeam } from '../team-folder.ts';
import { type Output, PROGRAM, paint, print, table } from '../terminal.ts';

/** Less than the ten seconds that container runtimes, and `postern stop`, wait. */
const GRACE = 8000;
const DEMO_BUDGET = 60_000;

export interface ServeOptions extends Output {
  port?: number;
  reviewPort?: number;
  host?: string;
  publicUrl?: string;
  logFormat?: LogFormat;
  demo?: boolean;
  reset?: boolean;
  open?: boolean;
  /** Started by another command, which waits to hear how it went. */
  background?: boolean;
}

function demoLines(demo: Demo, { owner, url }: Server, link: string): string[] {
  const [first] = owner.changes({}).filter(({ state }) => state === 'pending');
  const command = process.env.POSTERN_HOME ? `POSTERN_HOME=${JSON.stringify(homeFolder())} ${PROGRAM}` : PROGRAM;
  const story =
    demo.story.length > 0
      ? [
          `An agent named "${DEMO_AGENT}" has just been at work in a stand-in for Notion. It`,
          ...demo.story.map((line) => `  ${line}`),
          'It sees all of its changes. The workspace has none of them yet.',
          `Another, "${BUSY_AGENT}", has had a busy day: ${owner.changes({}).length} changes await you in all.`,
        ]
      : ['This is the demo as you left it. Add --reset to start over.'];
  const next = first && [
    [`  ${command} show ${first.id}`, '# the diff'],
    [`  ${command} approve ${first.id}`, '# send it'],
    [`  ${command} peek ${first.page.id}`, '# the page, as the workspace has it'],
  ];
  return [
    '',
    ...story,
    '',
    `${paint('bold', 'Review them in the inbox:')} ${link}`,
    `The link works once. For another: ${command} review`,
    ...(next ? ['', paint('bold', 'Or try these in another terminal:'), ...table(next)] : []),
    '',
    `To act as ${DEMO_AGENT}: POSTERN_URL=${url} POSTERN_KEY=${demo.key}`,
  ];
}

async function start(options: ServeOptions, demo: Demo | undefined): Promise<Server> {
  const home = homeFolder();
  if (!demo) refuseNewer(databaseFile(home));
  const config = new Config({ home, flags: options });
  const read = readSettings(config);
  // Agents keep the address that they were given, so a server that starts by itself goes back to it.
  const last = options.background
    ? readNote<Ports>(portsFile(home), { port: 'number', reviewPort: 'number' })
    : undefined;
  const publicUrl = options.publicUrl ?? (demo ? undefined : publicUrlFrom(process.env));
  const logFormat = options.logFormat ?? (publicUrl ? 'json' : 'text');
  const log = options.background ? writeLog : console.error;
  const warn = (line: string): void => new Log(logFormat, log).say('error', line);
  const server = await startServer({
    home,
    ...config.ports(last),
    host: options.host,
    publicUrl,
    signIn: demo ? undefined : signInFrom({ ...process.env, POSTERN_PUBLIC_URL: publicUrl }, fetch),
    // The demo's Notion has no rate limit.
    settings: demo && !process.env.POSTERN_BUDGET ? (project) => ({ ...read(project), budget: DEMO_BUDGET }) : read,
    channels: [configuredChannel(config, warn)],
    log,
    logFormat,
    stop: () => process.kill(process.pid, 'SIGTERM'),
    connect: async () => {
      const upstream: Upstream = (await demo?.connect()) ?? credentialsFromEnvironment();
      return { ...upstream, about: { ...upstream.about, overrides: config.overrides() } };
    },
    prepare: demo && ((ready): Promise<void> => demo.prepare(ready)),
  });
  const portOf = (url: string): number => Number(new URL(url).port);
  if (!demo)
    writePrivateFile(
      portsFile(home),
      JSON.stringify({ port: portOf(server.local.url), reviewPort: portOf(server.reviewUrl) }),
    );
  if (!demo && !options.background) noteTeam(home, publicUrl);
  return server;
}

export async function serve(options: ServeOptions): Promise<void> {
  // By default V8 lets the heap grow to four times what is live.
  setFlagsFromString('--heap-growing-percent=30');
  if (options.reset && !options.demo) throw new Error('--reset only restarts the demo. Add --demo.');
  const demo = options.demo ? new Demo(homeFolder(), options.reset ?? false) : undefined;
  const server = await start(options, demo).catch(async (thrown: unknown) => {
    const error = inStateFolder(thrown, homeFolder()) as Error;
    if (options.background) await new Promise((resolve) => process.send?.({ problem: error.message }, resolve));
    throw error;
  });
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => server.drain(GRACE).finally(() => process.exit(0)));
  // One agent's request must not end the process for all.
  process.on('unhandledRejection', server.report);
  if (options.background) process.send?.({});
  const [url, reviewUrl] = [server.url, server.team.publicUrl ?? server.reviewUrl];
  const link = demo && !options.json ? server.owner.sessions.link(reviewUrl) : undefined;
  const isConnected = server.owner.hub.connections.isConnected('notion');
  const next = [
    '',
    ...table([
      ...(isConnected ? [] : [[`  ${PROGRAM} connect notion`, '# connect a workspace']]),
      [`  ${PROGRAM} agent add NAME --propose PAGE_URL`, '# give an agent a key'],
      [`  ${PROGRAM} review`, '# open the inbox'],
    ]),
  ];
  print(options, { url, reviewUrl }, () => [
    `Postern is serving agents at ${url} and you at ${reviewUrl}.`,
    ...(demo && link ? demoLines(demo, server, link) : next),
  ]);
  if (link && options.open !== false) openBrowser(link);
}
