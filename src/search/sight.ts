/** The index as one caller may see it, for one query. Every figure that ranking uses is counted within this. */
import { LRUCache } from 'lru-cache';
import type { Ref } from '../access/ancestry.ts';
import type { Grant } from '../access/grants.ts';
import { NO_TEXT, type OwnText } from './own-text.ts';
import { type Corpus, OVERLONG, rank, type Sign, signsOf, spelling } from './ranking.ts';
import type { TextIndex } from './text-index.ts';

/** A text that stands in for the filed one, for this caller only. */
export interface PrivateText {
  ref: Ref;
  text: OwnText;
  signs: string;
}

/**
 * The index may not know yet that a page has left a grant, so every page that sways the ranking has to be confirmed.
 * Counting no further than this keeps those few.
 */
const CONFIRMED_HOLDERS = 5;

export function privateText({ kind, id }: Ref, text: OwnText): PrivateText {
  return { ref: { kind, id }, text, signs: signsOf(text) };
}

export interface Ranking {
  refs: Ref[];
  /** What must be confirmed as well, for the order to owe nothing to a page that has left the grant. */
  witnesses: Ref[];
}

/** Many private texts that outlast a query: those of an agent's pending changes. */
export class PrivateTexts {
  readonly positions = new Map<string, number>();
  /** The keys of the filed texts that they stand in for. */
  readonly replaced: number[];
  private readonly carriers = new LRUCache<string, number[]>({ max: 64 });

  constructor(
    readonly texts: readonly PrivateText[],
    { tree }: TextIndex,
  ) {
    for (const [position, { ref }] of texts.entries()) this.positions.set(ref.id, position);
    this.replaced = texts.flatMap(({ ref }) => tree.find(ref.id)?.key ?? []);
  }

  having(sign: Sign): number[] {
    const wanted = spelling(sign);
    const positions = this.carriers.get(wanted) ?? carrying(this.texts, wanted);
    this.carriers.set(wanted, positions);
    return positions;
  }
}

function carrying(texts: readonly PrivateText[], wanted: string): number[] {
  return [...texts.keys()].filter((position) => texts[position]?.signs.includes(wanted));
}

export class Sight {
  /** What was read for this query. */
  private readonly shown = new Map<string, PrivateText>();
  private readonly dropped = new Set<string>();

  constructor(
    private readonly index: TextIndex,
    private readonly grants: readonly Pick<Grant, 'id' | 'level'>[],
    private readonly seesEverything: boolean,
    private readonly pending: PrivateTexts,
  ) {}

  show(text: PrivateText): void {
    this.shown.set(text.ref.id, text);
  }

  drop(id: string): void {
    this.dropped.add(id);
  }

  textOf(id: string): OwnText {
    const node = this.index.tree.find(id);
    const own = this.shown.get(id) ?? this.pending.texts[this.pending.positions.get(id) ?? -1];
    return own?.text ?? (node ? this.index.texts.get(node.key) : NO_TEXT);
  }

  /** The first of the filed texts in the grant that were cut to fit. */
  overlong(limit: number): Ref[] {
    const { tree, texts } = this.index;
    return Array.from(texts.having({ phrase: OVERLONG }, tree.coverageOf(this.grants).isOpen))
      .map((key) => tree.nodes[key] as Ref)
      .filter(({ id }) => !this.dropped.has(id))
      .slice(0, limit)
      .map(({ kind, id }) => ({ kind, id }));
  }

  rank(query: string, limit: number): Ranking {
    const { index, pending } = this;
    const { tree, texts } = index;
    const { nodes } = tree;
    // Private texts are numbered after the nodes, and count as the most recently edited.
    const shown = [...this.shown.values()].filter(({ ref }) => !this.dropped.has(ref.id));
    const [firstPending, firstShown] = [nodes.length, nodes.length + pending.texts.length];
    const coverage = tree.coverageOf(this.grants);
    const isOpen = new Uint8Array(firstShown + shown.length).fill(1, firstPending);
    isOpen.set(coverage.isOpen);
    let pages = coverage.pages + pending.texts.length + shown.length;
    const close = (number: number): void => {
      pages -= isOpen[number] ?? 0;
      isOpen[number] = 0;
    };
    pending.replaced.forEach(close);
    for (const id of [...this.dropped, ...this.shown.keys()]) {
      close(tree.find(id)?.key ?? 0);
      const position = pending.positions.get(id);
      if (position !== undefined) close(firstPending + position);
    }

    const refOf = (number: number): Ref =>
      (nodes[number] ?? (pending.texts[number - firstPending] ?? shown[number - firstShown])?.ref) as Ref;
    const editedOf = (number: number): number => nodes[number]?.edited ?? Number.MAX_SAFE_INTEGER;
    const corpus: Corpus = {
      size: isOpen.length,
      countsUpTo: this.seesEverything ? pages : CONFIRMED_HOLDERS,
      mayHide: !this.seesEverything,
      having: (sign) => {
        const filed = texts.having(sign, isOpen.subarray(0, firstPending));
        const own = [
          ...pending.having(sign).map((position) => firstPending + position),
          ...carrying(shown, spelling(sign)).map((position) => firstShown + position),
        ].filter((number) => isOpen[number]);
        if (own.length === 0) return filed;
        const all = new Int32Array(filed.length + own.length);
        all.set(filed);
        all.set(own, filed.length);
        return all;
      },
      compare: (a, b) => editedOf(b) - editedOf(a) || (refOf(a).id < refOf(b).id ? -1 : 1),
    };
    const { hits, witnesses } = rank(query, corpus, limit);
    const refsOf = (numbers: number[]): Ref[] => [...new Set(numbers)].map(refOf).map(({ kind, id }) => ({ kind, id }));
    return { refs: refsOf(hits), witnesses: refsOf(witnesses()) };
  }
}
