import { NotionError } from '../notion/errors.ts';
import { Semaphore } from '../semaphore.ts';

/** As many as one list holds, so that checking a page of results is still one round trip. */
const AT_ONCE = 100;
const IN_ALL = 2000;

export function callerGone(): NotionError {
  return new NotionError(408, 'request_timeout', 'The caller hung up before it was answered. Nothing was staged.');
}

/** Bounds what one call from an agent asks of Notion. Neither refusal is a 400 or 404, which would read as "missing". */
export class Allowance {
  private asked = 0;
  private readonly running = new Semaphore(AT_ONCE);

  constructor(private readonly isAbandoned: () => boolean) {}

  async spend<Reply>(request: () => Reply | Promise<Reply>): Promise<Reply> {
    this.asked += 1;
    this.check();
    const share = await this.running.take(1);
    try {
      this.check();
      return await request();
    } finally {
      share.resize(0);
    }
  }

  private check(): void {
    if (this.isAbandoned()) throw callerGone();
    if (this.asked <= IN_ALL) return;
    const message = `This call needs more than ${IN_ALL} requests to Notion. Read or write a smaller part, such as a block's children.`;
    throw new NotionError(413, 'validation_error', message);
  }
}
