/** Linear gives every list a page at a time. */
import { RemoteError } from '../../changes/calls/remote.ts';

/** As many requests as Linear's default budget allows within the relay's time limit. */
export const MOST_PAGES = 60;

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

/** `next` is told where to go on and how many nodes there are so far. The result says if there are more than `limit`. */
export async function pages<Node>(
  next: (after: string | null, count: number) => Promise<Page<Node>>,
  limit: number = Number.POSITIVE_INFINITY,
): Promise<Page<Node>> {
  const all: Page<Node> = { nodes: [], pageInfo: { hasNextPage: true, endCursor: null } };
  for (let count = 0; all.pageInfo.hasNextPage && all.nodes.length < limit; count += 1) {
    if (count === MOST_PAGES)
      throw new RemoteError(
        'refused',
        `There are more than ${all.nodes.length}, which is all that Linear's rate limit allows for one command. Narrow it with a filter, or page through "linear api".`,
      );
    const { nodes, pageInfo } = await next(all.pageInfo.endCursor, all.nodes.length);
    all.nodes.push(...nodes);
    all.pageInfo = pageInfo;
  }
  return all;
}
