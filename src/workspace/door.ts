/** All that the workspace layer may ask of a gateway. Every failure is thrown as a `NotionError`. */
import type { ChangesRequest, OwnChange } from '../gateway/own-changes.ts';
import type { Fields } from '../notion/model.ts';

export type { ChangesRequest, OwnChange };

export interface CallOptions {
  /** Answer a write with the object's id only, which saves reading it back. */
  brief?: boolean;
  /** Use nothing from the cache. */
  fresh?: boolean;
  idempotencyKey?: string;
  /** The agent will not be shown this reply, so it must not become the base that its writes are checked against. */
  peek?: boolean;
}

export const PEEK: CallOptions = { peek: true };

/** What the gateway adds to the reply to a write, under `postern`. */
export interface Receipt {
  /** Null if the write would change nothing. */
  change: string | null;
  state: OwnChange['state'] | 'unchanged';
  notes?: string[];
}

export interface SearchRequest {
  query: string;
  limit?: number;
  cursor?: string;
}

export interface SearchHit {
  id: string;
  object: string;
  title: string;
  path: string[];
  snippet: string;
}

export interface SearchReply {
  hits: SearchHit[];
  next_cursor: string | null;
  index: { complete: boolean; ageSeconds: number; partial?: string[] };
}

export interface Door {
  /** A call in version 2026-03-11. `path` comes with or without `/v1/`, and with any query string. */
  call<Reply = Fields>(method: string, path: string, body?: unknown, options?: CallOptions): Promise<Reply>;
  changes(request?: ChangesRequest): Promise<OwnChange[]>;
  search(request: SearchRequest): Promise<SearchReply>;
  /** For a client that cuts long replies: how many tokens a part may hold. */
  partTokens?: number;
  /** A guess that only orders look-ups. It knows of hidden objects too, so no reply may depend on it. */
  likelyKind?(id: string): string | undefined;
}
