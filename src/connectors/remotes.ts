/** How each service is reached. Most commands need no more, and the registry's operations load the whole gateway. */
import type { Remote } from '../changes/calls/remote.ts';
import { linearRemote } from './linear/remote.ts';
import { notionRemote } from './notion/remote.ts';

export const REMOTES: ReadonlyMap<string, Remote> = new Map(
  [notionRemote, linearRemote].map((remote) => [remote.service, remote]),
);
