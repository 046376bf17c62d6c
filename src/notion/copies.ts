/** A synced copy inside another could hold itself, or double the page at each level. */
import type { KnownNode } from './model.ts';

const MAX_NESTED = 100;

/** Whether a copy shows its original's blocks. `around` has the originals of the copies that it is inside. */
export type Opens = (original: string, around: readonly string[]) => boolean;

/** A page with too many copies inside copies is read again with all of those closed, so the order of reading decides nothing. */
export async function withCopiesOpened<Result>(read: (opens: Opens) => Promise<Result>): Promise<Result> {
  let nested = 0;
  const opens: Opens = (original, around) =>
    around.length === 0 || (!around.includes(original) && ++nested <= MAX_NESTED);
  const result = await read(opens);
  return nested > MAX_NESTED ? read(opens) : result;
}

/** The blocks whose content a page's Markdown does not show. */
export function unshownIds(nodes: readonly KnownNode[], isCopied: boolean = false): string[] {
  return nodes.flatMap(({ id, type, content, children }) => {
    if (children.length > 0 && type !== 'unsupported')
      return unshownIds(children, isCopied || Boolean(content.synced_from));
    return type === 'unsupported' || (isCopied && content.synced_from) ? id : [];
  });
}
