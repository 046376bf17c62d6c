/** Bounds the calls to Notion that strangers can cause, without letting them use up the team's. */
import { expandIPv6 } from 'hono/utils/ipaddr';
import { LRUCache } from 'lru-cache';
import { NotionError } from '../notion/errors.ts';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const FAILURES_EACH = 30;
const FAILURES_TOGETHER = 300;
/** In an hour. Someone who is setting up is refused once or twice. */
const FIRST_TRIES = 3;
/** As many as can be let through in an hour. */
const CALLERS = 2 * FAILURES_TOGETHER * 60;

interface Count {
  since: number;
  used: number;
}

class Counts {
  private readonly counts = new LRUCache<string, Count>({ maxSize: CALLERS, sizeCalculation: () => 1 });

  constructor(private readonly period: number) {}

  of(key: string): Count {
    const [now, last] = [Date.now(), this.counts.get(key)];
    return last && Math.abs(now - last.since) < this.period ? last : { since: now, used: 0 };
  }

  /** Returns a function that takes it back. */
  add(key: string): () => void {
    const count = this.of(key);
    count.used += 1;
    this.counts.set(key, count);
    return () => {
      count.used -= 1;
    };
  }
}

/** Some proxies add the port. One IPv6 customer may have a whole /48. */
function networkOf(address: string): string {
  const bare = address.replace(/^\[(.*)\].*$/, '$1');
  const v4 = /(\d+\.){3}\d+/.exec(bare)?.[0];
  return v4 ?? (URL.canParse(`http://[${bare}]`) ? expandIPv6(bare).slice(0, 14) : bare);
}

export class Throttle {
  private readonly minutes = new Counts(MINUTE);
  private readonly hours = new Counts(HOUR);
  /** Callers who keep failing have an allowance of their own, so they can shut out only each other. */
  private readonly together = new Counts(MINUTE);

  /** An attempt counts from its start, and not once it has succeeded. */
  async attempt<Result>(address: string, work: () => Promise<Result>): Promise<Result> {
    const caller = networkOf(address);
    const group = this.hours.of(caller).used < FIRST_TRIES ? 'new' : 'failing';
    if (this.minutes.of(caller).used >= FAILURES_EACH || this.together.of(group).used >= FAILURES_TOGETHER)
      throw new NotionError(429, 'rate_limited', 'Too many sign-ins have failed. Sign in again in a minute.');
    const counted = [this.minutes.add(caller), this.hours.add(caller), this.together.add(group)];
    const result = await work();
    for (const takeBack of counted) takeBack();
    return result;
  }
}
