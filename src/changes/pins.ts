import { swapIds } from '../notion/json.ts';
import { collect } from '../notion/lists.ts';
import { nodeOf } from '../notion/marks.ts';
import type { Operation } from '../notion/operations.ts';
import { BlockFinder } from '../notion/placeholders.ts';
import type { Source } from '../upstream/source.ts';
import type { Change, Step } from './change.ts';
import type { Ledger } from './ledger.ts';

/** Swaps ids in an operation, but not in its locators, which speak of the page as it was. */
export function withIds(operation: Operation, ids: ReadonlyMap<string, string>): Operation {
  const { locators, ...rest } = operation;
  const left = locators?.filter((locator) => !ids.has(locator.at(-1)?.id ?? ''));
  return { ...swapIds(rest, (id) => ids.get(id)), ...(left?.length && { locators: left }) } as Operation;
}

/**
 * Looks up the real ids of the blocks that open changes on a page name by placeholder. It covers every agent's changes
 * at once, because a placeholder stops matching as soon as any of them lands. What is not found keeps its placeholder.
 */
export async function pinBlocks(page: string, ledger: Ledger, source: Source): Promise<void> {
  const unpinned = (): { change: Change; step: Step }[] =>
    [...ledger.stepsNaming([page])].flatMap(([step, change]) =>
      step.operation.page === page && step.operation.locators ? { change, step } : [],
    );
  const finder = new BlockFinder(page, async (id) =>
    (await collect((cursor) => source.children(id, cursor))).map((block) => nodeOf(block)),
  );
  const ids = new Map<string, string>();
  await Promise.all(
    unpinned()
      .flatMap(({ step }) => step.operation.locators ?? [])
      .map(async (locator) => {
        for (let depth = 1; depth <= locator.length; depth += 1) {
          const real = await finder.find(locator.slice(0, depth));
          if (real) ids.set(locator[depth - 1]?.id ?? '', real);
        }
      }),
  );
  const found = unpinned().filter(({ step }) =>
    step.operation.locators?.some((locator) => ids.has(locator.at(-1)?.id ?? '')),
  );
  if (found.length === 0) return;
  ledger.commit(() => {
    for (const { change, step } of found) ledger.saveStep(change, step, { operation: withIds(step.operation, ids) });
  });
}
