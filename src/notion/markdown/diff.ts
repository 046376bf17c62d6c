/**
 * A three-way comparison. The page is written as Markdown and read back, which gives the blocks as the editor saw
 * them. Only where the edited blocks differ from those is the real block changed, so whatever Markdown cannot
 * express is never mistaken for an edit.
 */
import { sameJson } from '../json.ts';
import type { BlockContent, BlockNode, Fields, KnownNode, RichText } from '../model.ts';
import { textRun } from '../rich-text.ts';
import { dialectOf, type Style } from './dialect.ts';
import { runsKey } from './fingerprint.ts';
import { fitBlocks, isMisfit } from './fit.ts';
import { matchSiblings, type Shape, Shaper, valueKey } from './match.ts';
import { sourceOf, withoutQuery } from './media.ts';
import { readBlocks } from './parse.ts';
import { readInline } from './parse-inline.ts';
import { Reading } from './reading.ts';
import { renderInline, renderMarkdown } from './render.ts';
import { restoreRuns } from './restore-runs.ts';

export type BlockEdit =
  /** `content` has only the keys that change. */
  | { kind: 'update'; node: KnownNode; content: BlockContent }
  /** `after` is a sibling that is kept, or null for the start. */
  | { kind: 'insert'; parent: string; after: string | null; nodes: BlockNode[] }
  | { kind: 'remove'; node: KnownNode };

const SOURCE_KEYS = new Set(['type', 'external', 'file', 'name']);

class Differ {
  readonly edits: BlockEdit[] = [];
  readonly shaper = new Shaper();
  /** A synced block can appear several times on a page, and an edit made in each copy is still one edit. */
  private readonly syncedEdits = new Set<string>();
  private syncedDepth = 0;

  constructor(
    private readonly style: Style,
    private readonly notes: string[],
  ) {}

  reading(): Reading {
    return new Reading(dialectOf(this.style));
  }

  /** `previous` is the sibling before all of these, if they are not the first. */
  siblings(real: readonly KnownNode[], shown: Shape[], edited: Shape[], parent: string, previous?: string): void {
    // Should the two ever fail to line up, the real blocks are the safe thing to compare with.
    const seen = shown.length === real.length ? shown : real.map((node) => this.shaper.shape(node));
    const after = this.withMisfits(seen, edited);
    const removed: KnownNode[] = [];
    let [from, to] = [0, 0];
    const pairs = matchSiblings(seen, after).filter(([old, fresh]) => {
      // An over-long equation reads back as code, and an update of the one cannot be made to the other.
      const isDisguised = seen[old]?.kind === 'code' && real[old]?.type !== 'code';
      return !isDisguised || seen[old]?.own === after[fresh]?.own;
    });
    for (const [old, fresh] of [...pairs, [seen.length, after.length] as const]) {
      if (fresh > to) {
        const nodes = after.slice(to, fresh).map((shape) => shape.node);
        this.add({ kind: 'insert', parent, after: real[from - 1]?.id ?? previous ?? null, nodes });
      }
      for (; from < old; from += 1) removed.push(real[from] as KnownNode);
      const [node, was, is] = [real[old], seen[old], after[fresh]];
      if (node && was && is) this.pair(node, was, is);
      [from, to] = [old + 1, fresh + 1];
    }
    // Last, so that a table or a column is never empty on the way.
    for (const node of removed) this.add({ kind: 'remove', node });
  }

  private add(edit: BlockEdit): void {
    if (this.syncedDepth > 0) {
      const key = JSON.stringify(edit.kind === 'insert' ? edit : { ...edit, node: edit.node.id });
      if (this.syncedEdits.has(key)) return;
      this.syncedEdits.add(key);
    }
    this.edits.push(edit);
  }

  /** Notion's app makes blocks that its API would refuse. Parsing reshapes those, which is no edit either. */
  private withMisfits(seen: Shape[], edited: Shape[]): Shape[] {
    let after = edited;
    let searched = 0;
    for (const shape of seen.filter(({ node }) => isMisfit(node))) {
      const pieces = fitBlocks([shape.node], this.reading()).map((node) => this.shaper.shape(node));
      // Text is recognised even if its children were edited; a layout has nothing but its children.
      const key = shape.node.content.rich_text ? 'own' : 'deep';
      const start = after.findIndex(
        (_, at) => at >= searched && pieces.every((piece, step) => after[at + step]?.[key] === piece[key]),
      );
      const found = after[start];
      if (!found || pieces.length === 0) continue;
      const whole = key === 'deep' ? shape : this.shaper.shape({ ...shape.node, children: found.node.children });
      after = after.toSpliced(start, pieces.length, whole);
      searched = start + 1;
    }
    return after;
  }

  private pair(node: KnownNode, was: Shape, is: Shape): void {
    if (was.node.type === 'unsupported') return;
    if ('width_ratio' in was.node.content && !('width_ratio' in is.node.content))
      this.notes.push("Notion's API cannot unset a column's ratio, so it keeps its width. Give it another ratio.");
    const unchanged = was.own === is.own && node.content.type !== 'external';
    const content = unchanged ? {} : this.changes(node, was.node.content, is.node.content);
    const update = (): void => {
      if (Object.keys(content).length > 0) this.add({ kind: 'update', node, content });
    };
    // A heading must be a toggle for as long as it has children.
    if (content.is_toggleable !== false) update();
    // A bare reference means "the copy stays", and must not empty the original on its own page.
    const isBareReference = Boolean(node.content.synced_from) && is.children.length === 0;
    if (!isBareReference && (was.children.length > 0 || is.children.length > 0)) {
      const synced = node.type === 'synced_block' ? 1 : 0;
      const shownChildren = was.children.length > 0 ? node.children : [];
      this.syncedDepth += synced;
      this.siblings(shownChildren, was.children, is.children, node.content.synced_from?.block_id ?? node.id);
      this.syncedDepth -= synced;
    }
    if (content.is_toggleable === false) update();
  }

  private changes({ type, content: real }: KnownNode, was: Fields, is: Fields): BlockContent {
    const show = (run: RichText): RichText[] =>
      type === 'code' ? [textRun(run.plain_text)] : readInline(renderInline([run], this.style), this.reading());
    const sameFile = real.type === 'file' && withoutQuery(sourceOf(real) ?? '') === withoutQuery(sourceOf(is) ?? '');
    const changed: Fields = {};
    for (const [name, value] of Object.entries(is)) {
      if ((sameFile && SOURCE_KEYS.has(name)) || valueKey(name, value) === valueKey(name, was[name])) continue;
      if (name === 'cells') {
        changed.cells = (value as RichText[][]).map((cell, column): RichText[] => {
          const [realCell = [], shownCell = []] = [real.cells?.[column], (was as BlockContent).cells?.[column]];
          return runsKey(cell) === runsKey(shownCell) ? realCell : restoreRuns(realCell, cell, show);
        });
      } else changed[name] = Array.isArray(value) ? restoreRuns((real[name] ?? []) as RichText[], value, show) : value;
    }
    if (changed.external && real.type !== 'external') changed.type = 'external';
    return changed;
  }
}

/** How many blocks at each end need no matching. */
function untouchedEnds(shown: readonly BlockNode[], edited: readonly BlockNode[]): [number, number] {
  const shortest = Math.min(shown.length, edited.length);
  let [head, tail] = [0, 0];
  while (head < shortest && sameJson(shown[head], edited[head])) head += 1;
  while (head + tail < shortest && sameJson(shown.at(-1 - tail), edited.at(-1 - tail))) tail += 1;
  return [head, tail];
}

/** The fewest operations that turn the real blocks into the edited ones, in an order that is safe to apply. */
export function diffBlocks(
  before: readonly KnownNode[],
  after: readonly BlockNode[],
  parent: string,
  style: Style,
  rendered: string = renderMarkdown(before, style),
  notes: string[] = [],
): BlockEdit[] {
  const differ = new Differ(style, notes);
  const shapes = (nodes: readonly BlockNode[]): Shape[] => nodes.map((node) => differ.shaper.shape(node));
  const shown = readBlocks(rendered, differ.reading());
  const [head, tail] = shown.length === before.length ? untouchedEnds(shown, after) : [0, 0];
  const middle = <Node>(nodes: readonly Node[]): Node[] => nodes.slice(head, nodes.length - tail);
  differ.siblings(middle(before), shapes(middle(shown)), shapes(middle(after)), parent, before[head - 1]?.id);
  return differ.edits;
}
