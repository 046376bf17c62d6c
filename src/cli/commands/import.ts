import type { Manifest, Page } from '../../owner/carry/format.ts';
import type { Imported } from '../../owner/carry/imports.ts';
import { checkedManifest, readLines } from '../carry/file.ts';
import { keyFrom, readPassphrase } from '../carry/passphrase.ts';
import { type Client, connect, ServerError } from '../client.ts';
import { type Output, PROGRAM, plural, print, safe } from '../terminal.ts';

interface ImportOptions extends Output {
  credentials: boolean;
  replace?: boolean;
}

async function keyFor({ salt, connections }: Manifest): Promise<string | undefined> {
  if (!salt || !connections.some(({ sealed }) => sealed)) return undefined;
  const passphrase = await readPassphrase();
  if (!passphrase) throw new Error('This export holds credentials. Give its passphrase, or add --no-credentials.');
  return keyFrom(passphrase, salt);
}

async function sendRows(client: Client, id: string, file: string, { tables }: Manifest): Promise<void> {
  const lines = readLines(file);
  await lines.next();
  for await (const page of lines as AsyncIterable<Page | null>) {
    const columns = tables.find(({ name }) => name === page?.table)?.columns;
    if (!columns) throw new Error(`${file} is damaged: it has rows of no known table. Nothing was changed.`);
    await client.call('POST', `import/${id}/rows`, { ...page, columns });
  }
}

function nextSteps(imported: Imported): string[] {
  const { pending, rules, stalled, needKeys, revoked, assistants, unconnected, reviewers } = imported;
  const when = (count: number, line: string): string[] => (count > 0 ? [line] : []);
  return [
    ...unconnected.map(({ service, name }) => `"${name}" has no credential here. Run "${PROGRAM} connect ${service}".`),
    ...needKeys.map((name) => `The old key of ${name} does not work here. Run "${PROGRAM} agent rotate ${name}".`),
    ...revoked.map(
      (name) => `${name} was revoked here, and stays so. To let it back, run "${PROGRAM} agent rotate ${name}".`,
    ),
    ...assistants.map(
      (name) =>
        `${name} has lost its tokens. Run "${PROGRAM} agent revoke ${name}", and connect the assistant again under that name.`,
    ),
    ...when(rules, `It has ${plural(rules, 'rule')} for approving without review: see "${PROGRAM} rule list".`),
    ...when(
      reviewers,
      `It invites ${plural(reviewers, 'reviewer')}. On a team's gateway, "${PROGRAM} team list" shows who, and the link to sign in at.`,
    ),
    ...when(stalled.length, `These may have been sent already, and wait for you to look: ${stalled.join(', ')}.`),
    ...when(pending, 'If another gateway has approved any of the pending changes since, reject them here.'),
  ];
}

export async function importFrom(file: string, options: ImportOptions): Promise<void> {
  const manifest = await checkedManifest(file);
  const terms = { manifest, replace: options.replace, key: options.credentials ? await keyFor(manifest) : undefined };
  const client = await connect();
  const { id } = await client.call<{ id: string }>('POST', 'import', terms);
  const unconfirmed = (error: Error): never => {
    if (error instanceof ServerError && error.status < 500) throw error;
    throw new Error(
      `The gateway did not confirm the import${error instanceof ServerError ? ` (${error.message})` : ''}. Either all of it was imported or none: "${PROGRAM} audit" shows which.`,
    );
  };
  try {
    await sendRows(client, id, file, manifest);
    const imported = await client.call<Imported>('POST', `import/${id}/finish`, terms).catch(unconfirmed);
    const { agents, pending } = imported;
    const done = `Imported ${plural(agents, 'agent')} and ${plural(pending, 'pending change')}, as of ${manifest.exportedAt}.`;
    print(options, imported, () => [done, ...nextSteps(imported)].map(safe));
  } catch (error) {
    // Otherwise the gateway drops the rows after a day.
    await client.call('DELETE', `import/${id}`).catch(() => undefined);
    throw error;
  }
}
