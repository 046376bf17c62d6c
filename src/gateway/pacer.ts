/** One thread serves every agent and the owner. This spreads an agent's work out, so that the rest get between. */
import { type Clock, sleep } from '../runtime.ts';
import { Semaphore } from '../semaphore.ts';
import { Turns } from './turns.ts';

/** What one agent may start in one turn of the event loop. A read costs 1. */
const COST_A_TURN = 32;
/** Whatever holds a shared turn for longer without a pause is waiting, not working, and the next one goes ahead. */
export const LONGEST_TURN = 10_000;
/** A light call is accepted, read, and logged in a turn of the event loop each. */
const TURNS_OF_A_CALL = 3;
/** How many blocks or operations a heavy call works on between pauses. On Cloudflare, work takes no time by the clock. */
const SLICE = 100;

/** Lets other calls be served, if this one is heavy: at the end of a stage, or once `items` add up to a slice. */
export type Pause = (items?: number) => Promise<void> | undefined;

/** Maps a list that may be long, with pauses on the way. */
export async function inSlices<Item, Result>(
  items: readonly Item[],
  pause: Pause | undefined,
  work: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    results.push(work(item));
    await pause?.(1);
  }
  return results;
}

/** One call's claim to run alone among the heavy ones. */
export interface HeavyTurn {
  /** May be called any number of times. */
  begin(): Promise<void>;
  pause: Pause;
  end(): void;
}

export class Pacer {
  private readonly started = new Map<string, number>();
  private nextTurn: Promise<void> | undefined;
  private readonly heavy = new Semaphore(1);
  private readonly heavyOfAgent = new Turns();

  constructor(private readonly clock: Clock) {}

  /** Nothing if the work may start now. */
  start(agent: string, cost: number): Promise<void> | undefined {
    this.nextTurn ??= sleep(this.clock, 0).then(() => {
      this.nextTurn = undefined;
      this.started.clear();
    });
    const spent = this.started.get(agent) ?? 0;
    if (spent >= COST_A_TURN) return this.nextTurn.then(() => this.start(agent, cost));
    this.started.set(agent, spent + cost);
    return undefined;
  }

  /** Work on a large page takes tens of megabytes, so one call does it at a time, and agents take turns. */
  heavyTurn(agent: string): HeavyTurn {
    const { clock } = this;
    let begun: Promise<void> | undefined;
    let isOver = false;
    let sincePause = 0;
    let release: (() => void) | undefined;
    let cancelRelease: (() => void) | undefined;
    // One that is still working keeps its turn, however slow the machine is.
    const renew = (): void => {
      sincePause = 0;
      cancelRelease?.();
      if (release) cancelRelease = clock.after(isOver ? 0 : LONGEST_TURN, release);
    };
    return {
      begin: () => {
        begun ??= isOver
          ? Promise.resolve()
          : this.queue(agent).then((given) => {
              release = given;
              renew();
            });
        return begun;
      },
      pause: (items = SLICE) => {
        sincePause += items;
        return release && sincePause >= SLICE ? this.letOthersIn().then(renew) : undefined;
      },
      end: () => {
        isOver = true;
        if (release) renew();
      },
    };
  }

  /** Resolves when it is this call's turn, with what ends that. */
  private queue(agent: string): Promise<() => void> {
    return new Promise((granted) => {
      void this.heavyOfAgent.take([agent], async () => {
        const share = await this.heavy.take(1);
        await new Promise<void>(granted);
        await this.letOthersIn();
        share.resize(0);
      });
    });
  }

  private async letOthersIn(): Promise<void> {
    for (let turn = 0; turn < TURNS_OF_A_CALL; turn += 1) await sleep(this.clock, 0);
  }
}
