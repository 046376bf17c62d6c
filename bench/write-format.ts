/** `node scripts/bench.mjs write-format N`, after a build: writes src/store/formats/N.tar.gz, with a row in every table. */
import { execFile } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PACKAGE_ROOT } from '../src/hosts/node/package.ts';
import { storeConnection } from '../src/owner/connections.ts';
import { Tokens } from '../src/teams/clients/tokens.ts';
import { Members } from '../src/teams/members.ts';
import { headersFor, POSTERN, Rig, rest } from './speed/rig.ts';

const COMMANDS = ['changes --all', 'agent list', 'rule list', 'audit --limit 1000'];
/** Nothing answers there. */
const NOWHERE = 'http://127.0.0.1:9';
const SEALED_TOKEN = 'lin_api_sealed_in_the_fixture';

const [number = ''] = process.argv.slice(2);
const archive = join(PACKAGE_ROOT, `src/store/formats/${number}.tar.gz`);
if (!/^\d+$/.test(number) || existsSync(archive)) {
  console.error('Give the next free number in src/store/formats. A released format is never rewritten.');
  process.exit(2);
}
// The whole key has to be in the folder.
process.env.POSTERN_KEYRING = '0';
delete process.env.DBUS_SESSION_BUS_ADDRESS;

/** An applied change, a rejected one, and pending ones that build on each other and hold a file. Returns the key. */
async function work(rig: Rig, page: string): Promise<string> {
  const { owner, url } = rig.server;
  const key = await rig.key('assistant', page);
  const agent = rest(url, key);
  const stage = async (...call: Parameters<typeof agent>): Promise<string[]> => [
    ((await agent(...call)).postern as { change: string }).change,
  ];
  const subpage = (title: string): object => ({ parent: { page_id: page }, properties: { title } });
  await agent('GET', `pages/${page}/markdown`);
  const ids = await stage('POST', 'pages', subpage('Applied'));
  owner.approve({ ids });
  await owner.wait({ ids, seconds: 60 });
  owner.reject({ ids: await stage('POST', 'pages', subpage('Rejected')), reason: 'Not now.' });
  const pending = await agent('POST', 'pages', subpage('Pending'));
  const { id } = await agent('POST', 'file_uploads', { filename: 'notes.txt' });
  const body = new FormData();
  body.set('file', new File(['Held bytes.'], 'notes.txt', { type: 'text/plain' }));
  await fetch(`${url}/v1/file_uploads/${id}/send`, { method: 'POST', headers: headersFor(key), body });
  await stage('PATCH', `blocks/${pending.id}/children`, { children: [{ file: { file_upload: { id } } }] });
  await rig.indexed(agent);
  return key;
}

async function configure({ server: { owner } }: Rig, page: string): Promise<void> {
  const { hub } = owner;
  await owner.addRule({ agent: 'assistant', within: page, kinds: ['comment'], perHour: 5 });
  owner.allowOnce({ agent: 'assistant', method: 'DELETE', path: `blocks/${page}`, seconds: 60 });
  const credential = { token: SEALED_TOKEN, baseUrl: NOWHERE, source: 'token' };
  await storeConnection(hub, 'linear', { id: 'acme', name: 'Acme' }, credential, 'owner');
  await owner.addRule({ service: 'linear', kinds: ['comment'], perHour: 5 });
  const [who, now] = ['ada@example.com', hub.clock.now()];
  new Members(hub).save({ who, role: 'reviewer', person: null, credential: null, addedAt: now, signedInAt: null });
  owner.sessions.start({ member: who, endsAt: now + 60_000 });
  await owner.addAgent({ name: 'hosted', read: [page], keyless: true });
  const tokens = new Tokens(hub, NOWHERE);
  tokens.trade(tokens.issueCode('hosted', { clientId: 'client', redirectUri: NOWHERE, challenge: 'challenge' }));
}

await Rig.with(100_000, async (rig) => {
  const { home } = rig;
  const run = async (program: string, args: string[]): Promise<string> =>
    (await promisify(execFile)(program, args, { env: { PATH: process.env.PATH, POSTERN_HOME: home } })).stdout;
  const other = await rig.page('Support', '');
  const page = await rig.page('Release process', `Watch for two hours, and tell <mention url="${other}"/>.`);
  const key = await work(rig, page);
  await configure(rig, page);
  const answers: Record<string, unknown> = {};
  for (const command of COMMANDS)
    answers[command] = JSON.parse(await run(process.execPath, [POSTERN, ...command.split(' '), '--json']));
  await rig.server.close();
  const workspace = rig.standIn.workspace.snapshot();
  writeFileSync(join(home, 'answers.json'), JSON.stringify(answers));
  writeFileSync(join(home, 'scene.json'), JSON.stringify({ key, sealedToken: SEALED_TOKEN, workspace }));
  await run('tar', ['-czf', archive, '-C', home, 'postern.db', 'vault.json', 'answers.json', 'scene.json']);
});
