/** Runs the soak and records what happened. Restarts fill its first three minutes in twenty; one process then serves the rest. */
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../../src/hosts/node/listen.ts';
import type { ChangeSummary } from '../../src/owner/reviews.ts';
import { Dice } from '../simulation/dice.ts';
import { sum } from '../speed/report.ts';
import { DOORS, type Door } from './doors.ts';
import { GatewayProcess, type Usage } from './gateway.ts';
import { FlakyNotion } from './notion.ts';

const MINUTE = 60_000;
const MEAN_PAUSE = 3000;
const SHARES = { writes: 0.1, rejections: 0.1, faults: 0.06, withRestarts: 0.15 };
const RESTARTS = ['kill -9 during a write', 'clean stop', 'kill -9'] as const;
const CHANGE_ID = /"change": ?"(\w+)"|\(change (\w+)\)/;

export class Findings {
  readonly calls: { door: string; failure?: string }[] = [];
  /** The change that the gateway named for each word. */
  readonly acknowledged = new Map<string, string>();
  /** The decisions that it confirmed, by change. */
  readonly decided = new Map<string, string>();
  /** Since the last restart. */
  readonly usage: (Usage & { minute: number; calls: number })[] = [];
  readonly restarts: string[] = [];
  readonly violations: string[] = [];
  outages = 0;
  changes: ChangeSummary[] = [];

  constructor(
    readonly notion: FlakyNotion,
    readonly gateway: GatewayProcess,
  ) {}
}

class Soak {
  private readonly start = performance.now();
  private words = 0;

  constructor(
    private readonly record: Findings,
    private readonly dice: Dice,
    private readonly minutes: number,
  ) {}

  get minute(): number {
    return (performance.now() - this.start) / MINUTE;
  }

  /** Waits, and says whether the soak is still on. */
  async pause(ms: number, until: number = this.minutes): Promise<boolean> {
    await sleep(Math.min(ms, Math.max(0, until - this.minute) * MINUTE + 10));
    return this.minute < until;
  }

  async work(name: string, door: Door): Promise<void> {
    const { dice, record } = this;
    while (await this.pause(dice.below(2 * MEAN_PAUSE))) {
      const word = dice.chance(SHARES.writes) ? `w${++this.words}w` : undefined;
      try {
        const answer = await (word ? dice.pick(door.writes)(word) : dice.pick(door.reads)());
        const [, inJson, inText] = CHANGE_ID.exec(answer) ?? [];
        if (word) record.acknowledged.set(word, inJson ?? inText ?? `(none in ${answer})`);
        record.calls.push({ door: name });
      } catch (error) {
        record.calls.push({ door: name, failure: (error as Error).message });
      }
    }
  }

  /** Decides on what is pending, and tries again what failed. Returns whether anything is still on its way. */
  async review(): Promise<boolean> {
    const { gateway, decided, violations } = this.record;
    const decide = async (verb: string, ids: string[]): Promise<void> => {
      const changes = ids.length > 0 ? await gateway.owner.call<ChangeSummary[]>('POST', verb, { ids }) : [];
      for (const { id } of changes) decided.set(id, verb);
    };
    const open = await gateway.owner.get<ChangeSummary[]>('changes');
    const idsIn = (wanted: string): string[] => open.flatMap(({ id, state }) => (state === wanted ? id : []));
    for (const id of idsIn('pending')) if (decided.has(id)) violations.push(`The decision on ${id} was lost.`);
    const unwanted = idsIn('pending').filter(() => this.dice.chance(SHARES.rejections));
    await decide('reject', unwanted);
    const wanted = [...idsIn('pending'), ...idsIn('failed')].filter((id) => decided.get(id) !== 'reject');
    await decide('approve', wanted);
    return wanted.length + idsIn('approved').length > 0;
  }

  async keepReviewing(): Promise<void> {
    while (await this.pause(10_000)) await this.review().catch(() => 'The gateway is restarting.');
  }

  async takeNotionDown(): Promise<void> {
    const { record } = this;
    while (await this.pause((this.minutes * MINUTE) / 4.5)) {
      record.outages += 1;
      record.notion.isDown = true;
      await sleep(20_000);
      record.notion.isDown = false;
    }
  }

  async restartThenMeasure(): Promise<void> {
    const { gateway, notion, restarts, usage, calls } = this.record;
    while (await this.pause(5000 + this.dice.below(10_000), this.minutes * SHARES.withRestarts)) {
      const kind = RESTARTS[restarts.length % RESTARTS.length] ?? 'clean stop';
      restarts.push(kind);
      if (kind !== 'kill -9 during a write') await gateway.stop(kind === 'clean stop' ? 'SIGTERM' : 'SIGKILL');
      else
        await new Promise<void>((resolve) => {
          notion.afterSaving = (): Promise<void> => {
            notion.afterSaving = undefined;
            return gateway.stop('SIGKILL').then(resolve);
          };
        });
      await gateway.start();
    }
    do {
      usage.push({ ...(await gateway.usage()), minute: this.minute, calls: calls.length });
      console.error(JSON.stringify(usage.at(-1)));
    } while (await this.pause((this.minutes * MINUTE) / 40));
  }
}

export async function soak(minutes: number, seed: number): Promise<Findings> {
  const dice = new Dice(seed);
  const notion = new FlakyNotion(dice);
  const { root, desks } = await notion.seed(sum(DOORS.map(([, agents]) => agents)));
  const gateway = new GatewayProcess((await listen(notion.fetch, 0)).url);
  const record = new Findings(notion, gateway);
  try {
    await gateway.start();
    const doors: [string, Door][] = [];
    for (const [name, agents, open] of DOORS)
      for (const desk of desks.splice(0, agents)) {
        const agent = { name: `agent${doors.length}`, propose: [root] };
        const { key } = await gateway.owner.call<{ key: string }>('POST', 'agents', agent);
        doors.push([name, open(gateway, key, desk)]);
      }
    const run = new Soak(record, dice, minutes);
    notion.faultRate = SHARES.faults;
    const agents = doors.map(([name, door]) => run.work(name, door));
    await Promise.all([...agents, run.keepReviewing(), run.takeNotionDown(), run.restartThenMeasure()]);
    notion.faultRate = 0;
    // A late request may take a minute to show that it was a duplicate.
    await sleep(MINUTE);
    while ((await run.review()) && run.minute < minutes + 5) await sleep(2000);
    record.changes = await gateway.owner.get('changes', { all: true, limit: 1e6 });
    return record;
  } finally {
    await gateway.remove();
  }
}
