/** What a service has to describe to be reachable through the relay and the shims. */
import type { Output, Remote } from '../changes/calls/remote.ts';
import type { Caller, Gateway } from '../gateway/gateway.ts';
import { NotionError } from '../notion/errors.ts';

export type { Output };

export const EXIT = { denied: 10, malformed: 64, refused: 65, needsInput: 66, timedOut: 124 } as const;

/** The bytes that a command reads in its sandbox. */
export interface Need {
  /** `-` is stdin, waited for. With no file it is stdin too, but a silent pipe must not hold the command up. */
  file?: string;
  /** The command also works without them. */
  optional?: boolean;
}

export interface Invocation {
  args: readonly string[];
  /** Throws `NeedsInput` unless the bytes came with the call. The client then reads them and calls again. */
  input(need: Need): Uint8Array<ArrayBuffer>;
}

export type Action = (gateway: Gateway, caller: Caller, connector: Connector) => Promise<Partial<Output>>;

export interface Operation {
  /** The words that select it in a shim. The first spelling is the one that help shows. */
  commands: readonly string[];
  usage: string;
  /** `either` where the arguments decide. */
  class: 'read' | 'write' | 'either';
  /** Checks the arguments and does nothing else, so it may run twice for one command. */
  parse(invocation: Invocation): Action;
}

export interface Connector extends Remote {
  /** The names of its shims. */
  programs: readonly string[];
  /** Ends its shims' help. */
  notes: string;
  /** What the service's own command exits with, which its shims imitate. */
  exits: { usage: number; unauthorized: number };
  operations: ReadonlyMap<string, Operation>;
  /** A failed call, as the service's own command reports it. By default, the message and exit code 1. */
  failure?(error: NotionError): Pick<Output, 'exitCode' | 'stderr'>;
}

/** A call that is turned down before it reaches the service. */
export class Refusal extends NotionError {
  constructor(
    readonly exitCode: number,
    message: string,
  ) {
    super(400, 'validation_error', message);
  }
}

export class UsageError extends Refusal {
  constructor(message: string) {
    super(EXIT.refused, message);
  }
}

export class WantsHelp extends Error {}

export function nameOf({ file = '-' }: Need): string {
  return file === '-' ? 'stdin' : file;
}

export class NeedsInput extends Error {
  constructor(readonly need: Need) {
    super(`This command reads ${nameOf(need)}. Run it with a shim from "postern kit", or give the content inline.`);
  }
}
