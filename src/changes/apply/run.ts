/**
 * Carries out one approved change, step by step. A step is written to the journal before it is sent. If no clear answer
 * comes, Notion is asked whether it was saved, and it is sent again only when it certainly was not.
 */
import { swapIds } from '../../notion/json.ts';
import type { Fields, User } from '../../notion/model.ts';
import type { SentOperation } from '../../notion/operations.ts';
import { sleep } from '../../runtime.ts';
import type { Call } from '../../upstream/client.ts';
import { UpstreamError } from '../../upstream/errors.ts';
import { type Change, isInDoubt, type Journal, type Step, unsent } from '../change.ts';
import type { Placed } from '../overlay.ts';
import { pinBlocks } from '../pins.ts';
import { type ApplyContext, freshSource, Stall } from './context.ts';
import { land, type Saved } from './landing.ts';
import { Preflight } from './preflight.ts';
import { whatWasSaved } from './recovery.ts';
import { requestFor } from './requests.ts';
import { sendUploads } from './send-uploads.ts';

const MAX_ATTEMPTS = 6;
const BUSY_PAUSE = 250;

export class Run {
  private readonly preflight: Preflight;
  /** How often the present step was sent. A request that a rate limit turned away does not count. */
  private attempts = 0;

  constructor(
    private readonly change: Change,
    private readonly context: ApplyContext,
    private readonly me: User,
  ) {
    this.preflight = new Preflight(change, context, me);
  }

  async finish(): Promise<void> {
    const { change, context } = this;
    const pages = new Set(unsent(change).flatMap(({ operation }) => operation.page ?? []));
    for (const page of pages) await pinBlocks(page, context.ledger, freshSource(context));
    if (!isInDoubt(change)) await this.preflight.checkAhead();
    for (const step of change.steps) {
      this.attempts = 0;
      while (step.state !== 'done') await (step.state === 'sent' ? this.recover(step) : this.send(step));
    }
  }

  private async send(step: Step): Promise<void> {
    if (this.attempts === MAX_ATTEMPTS)
      throw new Stall('failed', { problem: 'Notion kept failing on this request, and saved none of the attempts.' });
    const operation = step.operation as SentOperation;
    const uploads = await sendUploads(operation, this.context);
    const { check, journal } = await this.preflight.clear(step);
    // Another change has landed meanwhile, and given this one new ids or a new base.
    if (step.operation !== operation) return;
    // A person did the same, which an undo must leave alone.
    if (check.satisfied) return this.land(step, journal, { objects: [check.object ?? []].flat(), isReply: false });

    const call = requestFor(operation, check.now);
    const sent = { ...journal, uploads, by: this.me.id };
    const reply = await this.write(step, sent, { ...call, body: swapIds(call.body, (id) => uploads[id]) });
    if (!reply) return;
    await this.land(step, sent, {
      objects: (reply.results ?? [reply]) as Placed[],
      isReply: true,
      previous: check.object,
    });
  }

  /** Without a reply, the step's state says whether it may have been saved all the same. */
  private async write(step: Step, journal: Journal, call: Call): Promise<Fields | undefined> {
    const { ledger, clock, upstream } = this.context;
    const save = (next: Partial<Step>): void => ledger.saveStep(this.change, step, next);
    try {
      return await upstream.client.write(call, () => save({ state: 'sent', journal }));
    } catch (error) {
      if (!(error instanceof UpstreamError)) throw error;
      if (error.status !== 429) this.attempts += 1;
      if (error.verdict === 'failed') save({ journal: { ...journal, answered: true } });
      if (error.verdict === 'failed' || error.verdict === 'unanswered') return undefined;
      if (step.state === 'sent') save({ state: 'waiting', journal: null });
      if (error.verdict !== 'busy') throw error;
      await sleep(clock, Math.max(BUSY_PAUSE, upstream.client.budget.pause));
      return undefined;
    }
  }

  private async recover(step: Step): Promise<void> {
    const { change, context, me } = this;
    const journal = step.journal ?? { sentAt: context.clock.now() };
    const objects = await whatWasSaved(step.operation as SentOperation, journal, context, me);
    if (objects) await this.land(step, journal, { objects, isReply: false });
    else context.ledger.saveStep(change, step, { state: 'waiting', journal: null });
  }

  private async land(step: Step, journal: Journal, saved: Saved): Promise<void> {
    await land(this.change, step, journal, saved, this.context);
    this.preflight.landed(step.operation);
  }
}
