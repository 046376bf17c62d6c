import type { ConnectionSummary, Disconnection } from '../../owner/connections.ts';
import { connect } from '../client.ts';
import { type Output, PROGRAM, plural, print, safe, table } from '../terminal.ts';

const SOURCES = new Map([
  ['token', 'stored token'],
  ['ntn', "stored copy of ntn's login"],
  ['oauth', 'stored OAuth tokens'],
]);

export async function list(options: Output): Promise<void> {
  const all = await (await connect()).get<ConnectionSummary[]>('connections');
  const rows = all.map(({ service, name, account, source = '', state, agents }) =>
    [service, name, account ?? '', SOURCES.get(source) ?? source, state, agents.join(', ')].map(safe),
  );
  const notes = all.flatMap(({ name, problem, lacks }) => [
    ...(problem ? [safe(`${name}: ${problem}`)] : []),
    ...(lacks.length > 0 ? [safe(`${name} lacks: ${lacks.join(', ')}.`)] : []),
  ]);
  print(options, all, () =>
    all.length === 0
      ? [`Nothing is connected. Run "${PROGRAM} connect notion".`]
      : [...table([['SERVICE', 'NAME', 'ID', 'CREDENTIAL', 'STATE', 'AGENTS'], ...rows]), ...notes],
  );
}

function fateOf({ revoked, source }: Disconnection): string {
  if (revoked) return 'Its token is revoked.';
  if (source === 'ntn') return 'Postern\'s copy of the token is deleted. ntn stays logged in until "ntn logout".';
  if (source && !SOURCES.has(source)) return `Unset ${source}, or the next gateway to start will use it again.`;
  return "Postern's copy of the token is deleted. The token itself works until you revoke it where you made it.";
}

export async function disconnect(
  service: string,
  { json, workspace, force }: Output & { workspace?: string; force?: boolean },
): Promise<void> {
  const request = { service: service.toLowerCase(), workspace, force };
  const gone = await (await connect()).call<Disconnection>('POST', 'connections/disconnect', request);
  const { REMOTES } = await import('../../connectors/remotes.ts');
  const variable = REMOTES.get(gone.service)?.tokenVariables.find((name) => process.env[name]?.trim());
  const comesBack = variable && SOURCES.has(gone.source ?? '');
  print({ json }, gone, () => [
    safe(`Disconnected from ${gone.name}. ${fateOf(gone)}`),
    ...(gone.service === 'notion' ? ['Its text is erased from the search index.'] : []),
    ...(comesBack ? [`This shell has ${variable}. Unset it, or the next gateway to start will use that.`] : []),
    ...(gone.waiting > 0 ? [`Kept for when it is connected again: ${plural(gone.waiting, 'change')}.`] : []),
  ]);
}
