/** Who is calling, and how they want to be answered. */
import type { AuditEvent } from '../audit/audit.ts';
import type { NotionError } from '../notion/errors.ts';
import type { Shown } from './reading.ts';

export interface Caller {
  key: string | undefined;
  /** Names the interface in the audit log. */
  via: string;
  /** The origin that the caller reached. */
  origin: string;
  /** The API version to answer in, if not the latest. */
  version?: string;
  /** Use nothing from the cache. */
  fresh?: boolean;
  /** The reply is not shown to the agent's model, so it does not become the base of later writes. */
  peek?: boolean;
  /** Answer a write with the object's id only, which saves reading it back. */
  brief?: boolean;
  idempotencyKey?: string;
  signal?: AbortSignal;
  /** Takes the call's line in place of the log. Whoever sets it stores the lines before it replies. */
  collect?(trace: Trace, error?: NotionError): void;
}

/** The line that a call will leave in the audit log, filled in as it goes. */
export type Trace = Omit<AuditEvent, 'agent' | 'actor' | 'via'> & {
  /** Further writes that must commit with that line. */
  alongside?: (shown?: Shown) => void;
  /** Set when the ledger has already recorded the call. */
  isRecorded?: boolean;
};
