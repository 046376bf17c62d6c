import type { Env } from 'markdown-it';
import type { Dialect } from './dialect.ts';
import type { Quota } from './limits.ts';

const MAX_NOTES = 20;
const OBJECT_TAG = /<(?:mention|page|database|synced|unknown|folder)/i;

/** What one parse gathers along the way. */
export class Reading {
  exact = true;
  /** Link reference definitions, in the form that markdown-it keeps them. */
  readonly env: Env = {};
  private readonly found = new Set<string>();

  /** With a `quota`, the text is an agent's. Notion's own is read however much there is. */
  constructor(
    readonly dialect: Dialect,
    readonly quota?: Quota,
  ) {}

  /** Tells the writer of something that Notion cannot hold as written. */
  note(sentence: string): void {
    this.found.add(sentence);
    this.doubt();
  }

  /** The same for what Notion's own Markdown shows too, where it casts no doubt on the blocks. */
  noteUnwritable(what: string): void {
    this.found.add(`Notion's API cannot set ${what}; it is ignored.`);
  }

  /** Records that the blocks may differ from those the text was made from. */
  doubt(): void {
    this.exact = false;
  }

  /** A tag that names an object but was taken as text has a title that nobody would know to redact. */
  takeAsText(text: string): void {
    if (OBJECT_TAG.test(text)) this.doubt();
  }

  get notes(): string[] {
    const notes = [...this.found];
    const extra = notes.length - MAX_NOTES;
    return extra > 0 ? [...notes.slice(0, MAX_NOTES), `${extra} more notes are left out.`] : notes;
  }
}

export function quoted(text: string, limit: number = 60): string {
  return JSON.stringify(text.length > limit ? `${text.slice(0, limit)}…` : text);
}
