import type { Finding, LiveReport } from '../../owner/live/point.ts';
import { type Client, connect, refuseInSandbox, ServerError } from '../client.ts';
import { confirm, isInteractive, type Output, paint, print, safe, table } from '../terminal.ts';

const PLAN = `This makes one page, "Postern live check …", under the page that you named. In it go a database of six rows
and a page of sample blocks. It takes about 50 requests, with no review, and then moves its page to Notion's trash.
If an earlier check left its page behind, that is trashed too.`;
const BADGES: Record<Finding['status'], string> = {
  agrees: paint('green', '[ ok ]'),
  differs: paint('red', '[DIFF]'),
  'not checked': paint('dim', '[ -- ]'),
};
const CLEANUP: Record<LiveReport['cleanup'], string> = {
  'nothing made': 'Nothing was made.',
  trashed: "The check's page is in Notion's trash.",
  left: 'The page "Postern live check …" may still be under yours. Delete it, or run this again.',
};

function linesOf({ version, apiVersion, requests, cleanup, points }: LiveReport): string[] {
  const cells = points.map(({ name, assumption, status, reason, postern, notion }) => {
    const answers = status === 'differs' ? `. Postern: ${postern}. Notion: ${notion}.` : '';
    return [name, reason ? `not checked: ${reason}` : assumption + answers].map(safe);
  });
  const count = (wanted: Finding['status']): number => points.filter(({ status }) => status === wanted).length;
  return [
    safe(`Postern ${version} against Notion's API ${apiVersion}, in ${requests} requests:`),
    ...table(cells).map((line, at) => `  ${BADGES[(points[at] as Finding).status]} ${line}`),
    `Agree: ${count('agrees')}. Differ: ${count('differs')}. Not checked: ${count('not checked')}. ${CLEANUP[cleanup]}`,
  ];
}

/** After a second Ctrl-C the gateway cleans up with nobody watching. */
async function reportFrom(client: Client, page: string): Promise<LiveReport> {
  const started = client.call('POST', 'live', { page });
  const stop = (): void => {
    console.error('Stopping, and cleaning up.');
    started.then(() => client.call('POST', 'live/stop')).catch(() => undefined);
  };
  process.once('SIGINT', stop);
  await started;
  for (;;) {
    const { report } = await client.get<{ report?: LiveReport }>('live').catch((error: Error) => {
      throw new Error(
        `${error instanceof ServerError ? error.message : 'The gateway stopped answering.'} ${CLEANUP.left}`,
      );
    });
    if (report) return report;
  }
}

export async function doctorLive(page: string, options: Output & { yes?: boolean }): Promise<void> {
  refuseInSandbox();
  console.error(PLAN);
  if (!options.yes && !isInteractive()) throw new Error('Nothing was made. To agree without a terminal, add --yes.');
  if (!options.yes && !(await confirm('Go ahead?'))) throw new Error('Cancelled. Nothing was made.');
  const report = await reportFrom(await connect(), page);
  print(options, report, () => linesOf(report));
  if (!report.ok) process.exitCode = 1;
}
