/** The page that a live check works in, and its requests: in the budget, on record, and never from the cache. */
import type { AuditEvent } from '../../audit/audit.ts';
import type { Services } from '../../gateway/services.ts';
import { hasStatus, NotionError, unlessMissing } from '../../notion/errors.ts';
import { idsInText } from '../../notion/json.ts';
import { collect } from '../../notion/lists.ts';
import { type Block, contentOf, type Fields, type List, type Page } from '../../notion/model.ts';
import { sleep } from '../../runtime.ts';
import { readSetting, writeSetting } from '../../store/store.ts';
import type { Requester } from '../../upstream/budget.ts';
import { type Call, NOTION_TIME_LIMIT } from '../../upstream/client.ts';
import { UpstreamError } from '../../upstream/errors.ts';
import type { LiveReport } from './point.ts';

const CHECKING: Requester = { lane: 'apply', name: 'doctor' };
/** A person is waiting for it. */
const CLEANING: Requester = { lane: 'agent', name: 'doctor' };
const BUSY_PAUSE = 1000;

/** Stored before the page is asked for, so that a later run finds the page if this one dies. */
interface Note {
  parent: string;
  title: string;
}

export interface Terms {
  parent: string;
  account: string;
  actor: string;
  stop: AbortSignal;
}

export const text = (content: string): Fields[] => [{ text: { content } }];

/** Letters that no title holds yet, so that a search for them finds nothing of the user's. */
export function freshWord(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => 'bcdfghjkmnpqrtvw'[byte % 16]).join('');
}

export class Scratch {
  readonly word = freshWord();
  requests = 0;
  id = '';
  private mayStillArrive = false;
  private readonly made = new Map<unknown, Promise<unknown>>();
  private readonly stopped: Promise<never>;

  constructor(
    readonly services: Services,
    private readonly terms: Terms,
  ) {
    const { stop } = terms;
    this.stopped = new Promise((_resolve, reject) => stop.addEventListener('abort', () => reject(stop.reason)));
    this.stopped.catch(() => undefined);
  }

  read<Reply>(path: string, body?: Fields): Promise<Reply> {
    this.terms.stop.throwIfAborted();
    return Promise.race([
      this.repeatable<Reply>({ method: body ? 'POST' : 'GET', path, body }, CHECKING),
      this.stopped,
    ]);
  }

  /** One that has left is waited for even after a stop, since what it makes has to be trashed. */
  async write<Reply = Page>(method: string, path: string, body: Fields): Promise<Reply> {
    const call = { method, path, body };
    for (;;) {
      this.terms.stop.throwIfAborted();
      try {
        return (await this.recorded(
          call,
          'applied',
          this.services.upstream.client.write(call, () => undefined),
        )) as Reply;
      } catch (error) {
        if (!(error instanceof UpstreamError) || error.verdict !== 'busy') throw error;
        await this.pause(Math.max(BUSY_PAUSE, this.services.upstream.client.budget.pause));
      }
    }
  }

  pause(ms: number): Promise<void> {
    return Promise.race([sleep(this.services.clock, ms), this.stopped]);
  }

  /** What several points share. If it cannot be made, each of them gets the error. */
  shared<Value>(make: (scratch: Scratch) => Promise<Value>): Promise<Value> {
    if (!this.made.has(make)) this.made.set(make, make(this));
    return this.made.get(make) as Promise<Value>;
  }

  async open(): Promise<void> {
    const { parent } = this.terms;
    await this.trashNoted();
    const title = `Postern live check ${this.word}`;
    this.note = { parent, title };
    try {
      const body = { parent: { page_id: parent }, properties: { title: { title: text(title) } } };
      this.id = (await this.write('POST', 'pages', body)).id;
    } catch (error) {
      const verdict = error instanceof UpstreamError ? error.verdict : undefined;
      this.mayStillArrive = verdict === 'unanswered' || verdict === 'failed';
      if (!this.mayStillArrive && (verdict || error === this.terms.stop.reason)) this.note = false;
      throw error;
    }
  }

  async close(): Promise<LiveReport['cleanup']> {
    if (!this.note) return 'nothing made';
    try {
      return (await this.trashNoted()) ? 'trashed' : 'nothing made';
    } catch (error) {
      if (!(error instanceof NotionError)) throw error;
      return 'left';
    }
  }

  private get note(): Note | false {
    return (readSetting(this.services.store, `live ${this.terms.account}`) as Note | undefined) ?? false;
  }

  private set note(note: Note | false) {
    writeSetting(this.services.store, `live ${this.terms.account}`, note);
  }

  private async trashNoted(): Promise<boolean> {
    const { note } = this;
    if (!note) return false;
    let id = this.id || (await this.find(note));
    if (!id && this.mayStillArrive) {
      await sleep(this.services.clock, NOTION_TIME_LIMIT);
      id = await this.find(note);
    }
    if (id) await this.trash(id);
    this.services.upstream.cache.forget({ objects: [note.parent], containers: [note.parent] });
    this.note = false;
    return Boolean(id);
  }

  /** By its title, so a page that a person has renamed or moved is theirs. */
  private async find({ parent, title }: Note): Promise<string | undefined> {
    const blocks = collect((cursor) => {
      const path = `blocks/${parent}/children${cursor ? `?start_cursor=${encodeURIComponent(cursor)}` : ''}`;
      return this.repeatable<List<Block>>({ method: 'GET', path }, CLEANING);
    });
    return (await unlessMissing(blocks))?.find((one) => one.type === 'child_page' && contentOf(one).title === title)
      ?.id;
  }

  private async trash(id: string): Promise<void> {
    const path = `pages/${id}`;
    await this.repeatable({ method: 'PATCH', path, body: { in_trash: true } }, CLEANING).catch(async (error) => {
      // Notion refuses to edit what an earlier try has trashed.
      if (!hasStatus(error, 400) || !(await this.repeatable<Page>({ method: 'GET', path }, CLEANING)).in_trash)
        throw error;
    });
  }

  private async repeatable<Reply>(call: Call, requester: Requester): Promise<Reply> {
    const reply = this.services.upstream.client.read(call, requester).then(({ value }) => value);
    return (await this.recorded(call, call.method === 'PATCH' ? 'applied' : 'read', reply)) as Reply;
  }

  private async recorded(call: Call, verdict: AuditEvent['verdict'], reply: Promise<Fields>): Promise<Fields> {
    const record = (outcome: AuditEvent['verdict'], made?: unknown): void => {
      const objects = [...idsInText(`${call.path} ${made}`)];
      const detail = `${call.method} ${call.path}`;
      this.requests += 1;
      this.services.audit.record({ actor: this.terms.actor, action: 'doctor.live', verdict: outcome, objects, detail });
    };
    const value = await reply.catch((error: unknown) => {
      if (!hasStatus(error, 429)) record(hasStatus(error, 400, 403, 404) ? 'refused' : 'error');
      throw error;
    });
    record(verdict, value.id);
    return value;
  }
}
