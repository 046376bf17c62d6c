/** `postern doctor --live`: asks the real Notion about what its documentation leaves open. */
import manifest from '../../../package.json' with { type: 'json' };
import { targetId } from '../../access/grants.ts';
import type { Hub } from '../../gateway/hub.ts';
import { hasStatus, invalid, NotionError, unlessMissing } from '../../notion/errors.ts';
import { WORKSPACE } from '../../notion/ids.ts';
import type { Page } from '../../notion/model.ts';
import { LATEST_VERSION } from '../../notion/versions.ts';
import { CAPABILITIES, type Capability } from '../../upstream/capabilities.ts';
import { UpstreamError } from '../../upstream/errors.ts';
import { workspaceOf } from '../../upstream/identity.ts';
import { workspaceFor } from '../workspaces.ts';
import { MARKDOWN_POINT } from './markdown.ts';
import { type Finding, type LiveReport, NotChecked, type Point } from './point.ts';
import { QUERY_POINTS } from './queries.ts';
import { Scratch } from './scratch.ts';
import { makeTable } from './table.ts';
import { WRITE_POINTS } from './writes.ts';

/** Queries come before the writes that change a row, and search last, since it lags. */
export const POINTS: readonly Point[] = [...QUERY_POINTS, MARKDOWN_POINT, ...WRITE_POINTS];
const TIME_LIMIT = 10 * 60_000;
const NEEDED: readonly Capability[] = ['read_content', 'insert_content', 'update_content'];

class Stopped extends Error {}

function refuseIfLimited({ services }: Scratch): void {
  const lacking = services.upstream.client.login().limits.lacking(services.clock.now());
  const first = NEEDED.find((capability) => lacking.includes(capability));
  if (first) throw new NotChecked(`The token lacks the "${CAPABILITIES[first]}" capability.`);
}

/** Nothing is made unless it can be trashed again. */
async function prepare(scratch: Scratch): Promise<void> {
  if (scratch.services.upstream.client.isGateway)
    throw new NotChecked('This gateway reaches Notion through another Postern. Run the check there.');
  refuseIfLimited(scratch);
  // No page has this id, so the answer tells only whether the token may update.
  await unlessMissing(scratch.write('PATCH', `pages/${crypto.randomUUID()}`, { in_trash: true }));
  await scratch.open();
  await scratch.shared(makeTable);
}

async function findingOn({ name, assumption, compare }: Point, scratch: Scratch): Promise<Finding> {
  try {
    const answers = await compare(scratch);
    return { name, assumption, status: answers.postern === answers.notion ? 'agrees' : 'differs', ...answers };
  } catch (error) {
    if (error instanceof NotChecked) return { name, assumption, status: 'not checked', reason: error.message };
    if (!(error instanceof UpstreamError) || error.status !== 400) throw error;
    return { name, assumption, status: 'differs', postern: 'accepted', notion: 'refused (400)' };
  }
}

/** Notion's own message is left out, since it can hold ids and names. */
function reasonFor(error: unknown, hub: Hub): string {
  if (error instanceof NotChecked || error instanceof Stopped) return error.message;
  if (hasStatus(error, 403)) return 'The token may not read, insert and update content under that page.';
  if (error instanceof UpstreamError)
    return error.verdict === 'refused' ? `Notion refused a request (${error.status}).` : 'Notion failed to answer.';
  hub.report(error);
  return 'Postern failed on a reply. Its log has the cause.';
}

async function run(scratch: Scratch, hub: Hub): Promise<LiveReport> {
  const points: Finding[] = [];
  let hasFailed = false;
  try {
    await prepare(scratch);
    for (const point of POINTS) points.push(await findingOn(point, scratch));
  } catch (error) {
    const reason = reasonFor(error, hub);
    hasFailed = !(error instanceof NotChecked || hasStatus(error, 403));
    for (const { name, assumption } of POINTS.slice(points.length))
      points.push({ name, assumption, status: 'not checked', reason });
  }
  const cleanup = await scratch.close();
  const ok = !hasFailed && cleanup !== 'left' && points.every(({ status }) => status !== 'differs');
  return { ok, version: manifest.version, apiVersion: LATEST_VERSION, requests: scratch.requests, cleanup, points };
}

/** A token that may not read is told so in the report. */
async function requirePage(scratch: Scratch, id: string): Promise<void> {
  try {
    const page = await unlessMissing(scratch.read<Page>(`pages/${id}`));
    if (page && !page.in_trash) return;
  } catch (error) {
    if (hasStatus(error, 403)) return;
    throw error;
  }
  throw invalid(`Notion shows no page ${id} outside the trash. Share a page with the integration (••• > Connections).`);
}

/** One check at a time. It does not depend on its caller, so it cleans up whatever becomes of that. */
export class LiveCheck {
  private stopper: AbortController | undefined;
  private latest: Promise<LiveReport> | undefined;

  constructor(private readonly hub: Hub) {}

  async start(page: string, actor: string): Promise<void> {
    const { hub } = this;
    const parent = hub.aliases.resolve(targetId(page));
    if (parent === WORKSPACE) throw invalid('Name a page to work under, not the workspace.');
    if (this.stopper) throw new NotionError(409, 'conflict_error', 'A live check is running. Wait for it to end.');
    const stopper = new AbortController();
    this.stopper = stopper;
    const cancel = hub.clock.after(TIME_LIMIT, () => this.stop('The check ran out of time.'));
    const end = (): void => {
      cancel();
      this.stopper = undefined;
    };
    try {
      const services = await workspaceFor(hub, { targets: [parent] });
      const account = workspaceOf(await services.identity()).id;
      const scratch = new Scratch(services, { parent, account, actor, stop: stopper.signal });
      await requirePage(scratch, parent);
      hub.audit.record({ actor, action: 'doctor.live', verdict: 'configured', objects: [parent], detail: 'started' });
      this.latest = run(scratch, hub).finally(end);
      this.latest.catch(hub.report);
    } catch (error) {
      end();
      throw error instanceof Stopped ? invalid(`${error.message} Nothing was made.`) : error;
    }
  }

  stop(why: string = 'The check was stopped.'): void {
    this.stopper?.abort(new Stopped(why));
  }

  /** Nothing if the check still runs after `ms`. */
  report(ms: number): Promise<LiveReport | undefined> {
    const { latest } = this;
    if (!latest)
      throw invalid('The gateway has restarted. Run the check again, which also trashes what this one left.');
    return new Promise((resolve, reject) => {
      latest.then(resolve, reject).finally(this.hub.clock.after(ms, () => resolve(undefined)));
    });
  }
}
