/** What `postern run` and its launcher inside the sandbox tell each other: one JSON value a line. */
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';

/** The launcher's end of the channel. */
export const CHANNEL_FD = 3;
/** Its end of another, on which the warden asks whether the guards are in place. */
export const WARDEN_FD = 4;

/** A path that the sandbox sees read-only, or else not at all, or as a copy. */
export interface Cover {
  path: string;
  hidden?: boolean;
  copy?: string;
  /** A link to a copy that the sandbox may replace. It takes the file's place. */
  link?: string;
}

export interface Launch {
  command: string[];
  cwd: string;
  /** Sent this way so that it cannot steer the programs that build the sandbox, and no command line shows the key. */
  env: Record<string, string>;
  /** Ports on the host's loopback that appear on the sandbox's own. */
  ports: number[];
  /** The mounts to keep in place. Only Linux has any. */
  covers: Cover[];
  /** What the command starts through. */
  prefix: string[];
  /** Whether stdin is a terminal made for the sandbox. */
  terminal: boolean;
}

export type Order = { launch: Launch } | { signal: NodeJS.Signals };
export type Report = 'started' | 'stopped';

export function tell(channel: Duplex, message: Order | Report | 'check' | 'checked'): void {
  channel.write(
    `${JSON.stringify(message).replace(/[\u2028\u2029]/g, (end) => `\\u${end.charCodeAt(0).toString(16)}`)}\n`,
  );
}

export function onLine(channel: Duplex, listener: (line: string) => void): void {
  // An end that is gone shows as its process's exit.
  createInterface({ input: channel })
    .on('line', listener)
    .on('error', () => undefined);
  channel.on('error', () => undefined);
}

/** As a shell reports it. */
export function exitCode(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + process.getBuiltinModule('node:os').constants.signals[signal ?? 'SIGKILL'];
}
