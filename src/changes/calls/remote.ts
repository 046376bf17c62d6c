/** The part of a connector's descriptor that says how its service is reached. */
import { NotionError } from '../../notion/errors.ts';
import type { Clock, Fetch } from '../../runtime.ts';
import type { Call, Snapshot } from './call.ts';

export interface Output {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface Account {
  /** The workspace or organisation. A connection is bound to it. */
  id: string;
  name: string;
}

/** All that a descriptor gets of the host and the credential. Neither way out returns the token. */
export interface Link {
  /** Empty for a CLI that keeps its own login. */
  token: string;
  /** Requests the service's address with `path` appended. */
  request(path: string, init: RequestInit): Promise<{ status: number; text: string }>;
  /** Runs the descriptor's CLI on the host, with no shell. */
  run(args: readonly string[], input?: string): Promise<Output>;
}

export interface Writer {
  /** The service creates under the call's id and refuses a second use of it, so a creation can be sent again at once. */
  takesIds?: boolean;
  /** Throws a `RemoteError`. Any other error counts as no answer. */
  send(call: Call, link: Link): Promise<Snapshot>;
  /**
   * The call's object as it is now, or null if it does not exist. Without this an update cannot be checked against
   * a person's edit, so it is not staged, and a lost reply makes a change `uncertain`.
   */
  read?(call: Call, link: Link): Promise<Snapshot | null>;
}

export interface Remote {
  /** Lowercase letters and digits. */
  service: string;
  title: string;
  /** Otherwise it is off until it is connected. */
  enabledByDefault?: boolean;
  /** Where the owner's token is looked for. The first is the one that a CLI is given. */
  tokenVariables: readonly string[];
  /** For a service that is called directly. */
  api?: { url: string; urlVariable: string };
  /** For a service that is called through a program on the host. `--version` is its install probe. */
  cli?: { program: string; installHint: string; env?: Readonly<Record<string, string>> };
  /** The part of the configured budget, which is sized for Notion, that it gets. By default, as much as Notion. */
  budgetShare?: number;
  /** With their subdomains. A sandbox reaches them only through the gateway. */
  domains: readonly string[];
  /** Where to get a token, or how to log the CLI in. */
  loginHint: string;
  /** The login probe. Throws unless the credential works. */
  login(link: Link): Promise<Account>;
  /** Lands the calls that its operations stage. Notion has an applier of its own. */
  writer?: Writer;
  /** What a rule for it may name. Without this no rule approves its calls. */
  rules?: {
    /** The labels of an update's fields. */
    properties: readonly string[];
    /** Finds one of its calls' `places` by what people call it. */
    place(reference: string, link: Link): Promise<{ id: string; title: string }>;
  };
}

/** One connection, as one requester reaches it. */
export interface Destination {
  remote: Remote;
  link: Link;
  /** For a write that has just been checked for conflicts. It goes at once, or a `busy` error is thrown. */
  atOnce<Reply>(write: (link: Link) => Promise<Reply>): Promise<Reply>;
}

export interface ProgramCall {
  program: string;
  args: readonly string[];
  input?: string;
  /** Of the host's own variables, it gets those that start with this, and the few that any program needs. */
  prefix: string;
  env: Readonly<Record<string, string>>;
  timeLimit: number;
}

/** Exits 127 for a program that is not there, and 124 for one that had to be stopped. */
export type Programs = (call: ProgramCall) => Promise<Output>;

export interface Machine {
  clock: Clock;
  fetch: Fetch;
  /** Absent on a host that cannot run any. */
  programs?: Programs;
  /** Takes the host's other secrets out of what a service says. */
  redact?(text: string): string;
}

/**
 * `refused` is final. `credential` and `busy` may pass. With these three nothing was saved;
 * with `unanswered` it may have been.
 */
export type Verdict = 'refused' | 'credential' | 'busy' | 'unanswered';

export class RemoteError extends NotionError {
  constructor(
    readonly verdict: Verdict,
    message: string,
    readonly exitCode: number = 1,
  ) {
    super(
      verdict === 'refused' ? 400 : 503,
      verdict === 'refused' ? 'validation_error' : 'service_unavailable',
      message,
    );
  }
}
