/** The sandbox can stop the launcher that mounts a lost guard again. So the warden, which it cannot reach, checks. */
import type { Duplex } from 'node:stream';
import { onLine, tell } from '../../box/launch/protocol.ts';
import { identityOf } from './watch.ts';

const INTERVAL = 200;
/** Counted in intervals, so that a machine that slept is not late. */
const PATIENCE = 10;

/** Asks the `launcher` after each change to one of the `paths`. Its first line says that it has started. */
export function oversee(paths: readonly string[], launcher: Duplex, onLate: (path: string) => void): void {
  let seen = paths.map(identityOf);
  let asked: { path: string; waited: number } | undefined;
  let started = false;
  onLine(launcher, () => {
    started = true;
    asked = undefined;
  });
  setInterval(() => {
    if (!started) return;
    if (asked) {
      asked.waited += 1;
      if (asked.waited === PATIENCE) onLate(asked.path);
      return;
    }
    const now = paths.map(identityOf);
    const path = paths.find((_, index) => now[index] && now[index] !== seen[index]);
    seen = now;
    if (!path) return;
    asked = { path, waited: 0 };
    tell(launcher, 'check');
  }, INTERVAL).unref();
}
