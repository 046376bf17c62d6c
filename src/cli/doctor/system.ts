/** The checks of this machine. None of them makes or changes anything. */
import { accessSync, constants, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { Config, ConfigError, orProblem } from '../../hosts/node/config/config.ts';
import { findProjectFiles } from '../../hosts/node/config/files.ts';
import { findCredentials } from '../../hosts/node/credentials.ts';
import { inStateFolder, refuseEmptied } from '../../hosts/node/damage.ts';
import { databaseFile } from '../../hosts/node/home.ts';
import { refuseNewer } from '../../hosts/node/migrations.ts';
import { PACKAGE_ROOT, VERSION } from '../../hosts/node/package.ts';
import { FolderVault } from '../../hosts/node/vault.ts';
import { findServer } from '../client.ts';
import { sandboxProblem } from '../run/check.ts';
import { plural } from '../terminal.ts';
import { type Finding, failed, type Row, TIME_LIMIT } from './row.ts';

export function node(version: string): Finding {
  const oldest = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')).engines.node.replace('>=', '');
  return version.localeCompare(oldest, 'en', { numeric: true }) >= 0
    ? { status: 'ok', detail: version }
    : { status: 'fail', detail: `${version} is too old`, fix: `Install Node ${oldest} or later.` };
}

function stateFolder(home: string): Finding {
  const unusable = (why: string): Finding => ({
    status: 'fail',
    detail: `${home} ${why}`,
    fix: 'Set POSTERN_HOME to a folder of your own.',
  });
  try {
    let nearest = home;
    while (!statSync(nearest, { throwIfNoEntry: false })) nearest = dirname(nearest);
    const stats = statSync(nearest);
    if (!stats.isDirectory()) return unusable('is not a folder');
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK);
    if (nearest !== home) return { status: 'info', detail: `${home} is not made yet`, fix: 'Run: postern init' };
    if (process.platform === 'win32' || (stats.mode & 0o077) === 0) return { status: 'ok', detail: home };
    return { status: 'warn', detail: `others can open ${home}`, fix: `Run: chmod 700 ${JSON.stringify(home)}` };
  } catch (error) {
    return unusable(`cannot be used (${(error as NodeJS.ErrnoException).code})`);
  }
}

/** Has a row only if no gateway would start on it. */
function database(home: string): Finding[] {
  try {
    new Sqlite(':memory:').close();
    refuseEmptied(databaseFile(home));
    refuseNewer(databaseFile(home));
    return [];
  } catch (error) {
    throw inStateFolder(error, home);
  }
}

function broken({ place, reason }: ConfigError): Finding {
  return place
    ? { status: 'fail', detail: `${place}: ${reason}`, fix: 'Mend the file. Its agents are refused until then.' }
    : { status: 'fail', detail: reason, fix: 'Mend or unset the variable. No gateway starts until then.' };
}

function userConfig(home: string): Finding[] {
  const variables = orProblem(() => new Config({ home }));
  const config = new Config({ home, env: {} });
  const layer = orProblem(() => config.userLayer());
  const problems = [variables, layer].filter((one) => one instanceof ConfigError);
  if (layer instanceof ConfigError || problems.length > 0) return problems.map(broken);
  return [{ status: 'ok', detail: `${plural(layer.settings.size, 'setting')} in ${config.userFile}` }];
}

function projectConfig(home: string, folder: string): Finding[] {
  const layers = orProblem(() => new Config({ home, env: {} }).projectLayers(folder));
  if (layers instanceof ConfigError) return [broken(layers)];
  const files = findProjectFiles(folder);
  return layers.flatMap(({ settings, ignored }, at): Finding[] => [
    { status: 'ok', detail: `${plural(settings.size, 'setting')} in ${files[at]?.file}` },
    ...ignored.map(({ message }): Finding => ({ status: 'warn', detail: message, fix: 'Remove the line.' })),
  ]);
}

async function gateway(): Promise<Finding> {
  const client = await findServer();
  if (!client) return { status: 'info', detail: 'not running; it starts when a command or an agent needs it' };
  const { version } = await client.call<{ version: string }>('GET', 'server', undefined, TIME_LIMIT);
  const detail = `version ${version} at ${client.server.url}`;
  if (version === VERSION) return { status: 'ok', detail };
  const fix = client.isRemote ? 'Update the older of the two.' : 'Run: postern stop';
  return { status: 'warn', detail: `${detail}, but this command is version ${VERSION}`, fix };
}

async function keychain(home: string): Promise<Finding> {
  const { place, file } = new FolderVault(home);
  const locked = (await findCredentials(home, {})).found.find(({ problem }) => problem);
  if (locked?.problem) return { status: 'warn', detail: locked.problem };
  if (!place) return { status: 'info', detail: 'no credential is stored' };
  if (place === 'keychain')
    return { status: 'ok', detail: "credentials are sealed with a key in the system's keychain" };
  return { status: 'info', detail: `not used; credentials are sealed with the key in ${file}` };
}

async function sandbox(): Promise<Finding> {
  const found = await sandboxProblem();
  return found ? { status: 'warn', detail: found.problem, fix: found.fix } : { status: 'ok', detail: 'can start' };
}

export async function systemRows(home: string, folder: string): Promise<Row[]> {
  const checks: Record<string, () => Finding | Finding[] | Promise<Finding>> = {
    node: () => node(process.versions.node),
    state: () => stateFolder(home),
    database: () => database(home),
    config: () => userConfig(home),
    project: () => projectConfig(home, folder),
    gateway,
    keychain: () => keychain(home),
    sandbox,
  };
  const rows = Object.entries(checks).map(async ([name, check]): Promise<Row[]> => {
    try {
      return [await check()].flat().map((finding) => ({ name, ...finding }));
    } catch (error) {
      return failed(name, error);
    }
  });
  return (await Promise.all(rows)).flat();
}
