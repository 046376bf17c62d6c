/**
 * Ranks by the signs that a text carries: a word, a word in its title, a word that it repeats, two words side by side.
 * FTS5's own ranking is not used, since it weighs a word by its rarity in all pages, hidden ones included.
 */
import { firstBytes, isFull, MAX_BODY_BYTES, MAX_CELLS_BYTES } from './bounds.ts';
import { type OwnText, proseOf } from './own-text.ts';
import { compoundsOf, queryWords, termsOf } from './words.ts';

/** Terms hold only letters and digits, so these prefixes cannot be typed. */
const IN_TITLE = '_';
const REPEATED = '__';
const WHOLE_TITLE = '___';
export const OVERLONG = '____';
const REPEATS = 3;
/** Folding spells one character out as up to 18, so the size is bounded after it. */
const MAX_PROSE_BYTES = MAX_BODY_BYTES + 2 * MAX_CELLS_BYTES;
/** A Durable Object takes no value over 2 MB. */
const MAX_SIGNS_BYTES = 1_900_000;
const WEIGHTS = { word: 1, inTitle: 1.5, startsTitleWord: 0.8, repeated: 0.3, pair: 0.4, wholeTitle: 2 };
/** A hit must cover this share of what the best one covers of the query. */
const LEAST_COVERAGE = 0.5;
/** This many of a query's words get the costly signs and witnesses. The others count by their presence. */
const MAX_LEADING = 32;

/** Consecutive terms. With `isPrefix`, the last may go on. */
export interface Sign {
  phrase: string;
  isPrefix?: boolean;
}

/** The texts that one caller may see, numbered below `size`. */
export interface Corpus {
  size: number;
  /** A word is weighed by how many texts hold it, counted up to this many. */
  countsUpTo: number;
  /** Whether a text may turn out to be hidden, so that a count needs witnesses. */
  mayHide: boolean;
  having(sign: Sign): Int32Array;
  /** Decides between equal scores. */
  compare(a: number, b: number): number;
}

function marked(prefix: string, terms: readonly string[]): string {
  return terms.map((term) => prefix + term).join(' ');
}

/** What is indexed for a text, with a space around every term. */
export function signsOf(text: OwnText): string {
  const title = termsOf(text.title);
  const prose = termsOf(firstBytes(proseOf(text).normalize('NFKC'), MAX_PROSE_BYTES));
  const joined = (part: string): string[] => compoundsOf(part).map(({ term }) => term);
  const counts = new Map<string, number>();
  for (const term of prose) counts.set(term, (counts.get(term) ?? 0) + 1);
  const repeated = [...counts].filter(([, count]) => count >= REPEATS).map(([term]) => term);
  const parts = [isFull(text) ? OVERLONG : '', title.join(' '), WHOLE_TITLE + title.join(''), prose.join(' ')];
  parts.push(marked(IN_TITLE, title), joined(`${text.title}\n${proseOf(text)}`).join(' '));
  parts.push(marked(IN_TITLE, joined(text.title)), marked(REPEATED, repeated));
  return ` ${firstBytes(parts.join(' '), MAX_SIGNS_BYTES)} `;
}

/** What `signsOf` holds for a text that carries the sign. */
export function spelling({ phrase, isPrefix }: Sign): string {
  return isPrefix ? ` ${phrase}` : ` ${phrase} `;
}

export interface Ranked {
  /** Best first. */
  hits: number[];
  /** The texts that the weights and the cut-off rest on. Taking any other text away changes neither. */
  witnesses(): number[];
}

interface Found {
  terms: string[];
  texts: Int32Array;
  isLeading: boolean;
  isPartial: boolean;
}

/** The longest words that occur lead, as they tend to be rare. Choosing the rarest would take witnesses for every word. */
function lookUp(query: string, corpus: Corpus): Found[] {
  const words = queryWords(query).map((terms) => ({ terms, texts: corpus.having({ phrase: terms.join(' ') }) }));
  const found = words.map((word) => ({ ...word, isLeading: false, isPartial: false }));
  let leading = 0;
  for (const word of found.toSorted((a, b) => b.terms.join('').length - a.terms.join('').length)) {
    if (leading === MAX_LEADING) break;
    word.isLeading = true;
    // Only a word that is nowhere whole is taken for the start of one.
    word.isPartial = word.texts.length === 0 && word.terms.join(' ').length >= 3;
    if (word.isPartial) word.texts = corpus.having({ phrase: marked(IN_TITLE, word.terms), isPrefix: true });
    if (word.texts.length > 0) leading += 1;
  }
  return found;
}

export function rank(query: string, corpus: Corpus, limit: number): Ranked {
  const { countsUpTo, mayHide } = corpus;
  const scores = new Float64Array(corpus.size);
  const coverage = new Float64Array(corpus.size);
  const holders: Int32Array[] = [];
  let bestCoverage = 0;
  const credit = (texts: Int32Array, points: number): void => {
    for (const text of texts) scores[text] = (scores[text] ?? 0) + points;
  };
  const rarityOf = (texts: number): number => Math.log(1 + (countsUpTo + 1) / (Math.min(texts, countsUpTo) + 0.5));

  let previous: { phrase: string; rarity: number } | undefined;
  let total = 0;
  for (const { terms, texts, isLeading, isPartial } of lookUp(query, corpus)) {
    const phrase = terms.join(' ');
    const isWhole = !isPartial && texts.length > 0;
    const rarity = rarityOf(isLeading || !mayHide ? texts.length : countsUpTo);
    if (isLeading) holders.push(texts);
    for (const text of texts) {
      const covered = (coverage[text] ?? 0) + rarity;
      coverage[text] = covered;
      if (covered > bestCoverage) bestCoverage = covered;
    }
    credit(texts, rarity * (isPartial ? WEIGHTS.startsTitleWord : WEIGHTS.word));
    if (isWhole) credit(corpus.having({ phrase: marked(IN_TITLE, terms) }), rarity * WEIGHTS.inTitle);
    if (isWhole && isLeading) {
      credit(corpus.having({ phrase: REPEATED + phrase }), rarity * WEIGHTS.repeated);
      if (previous) {
        const points = (previous.rarity + rarity) * WEIGHTS.pair;
        credit(corpus.having({ phrase: `${previous.phrase} ${phrase}` }), points);
      }
    }
    previous = isWhole ? { phrase, rarity } : undefined;
    total += rarity;
  }
  credit(corpus.having({ phrase: WHOLE_TITLE + termsOf(query).join('') }), total * WEIGHTS.wholeTitle);

  const isCovering =
    (share: number) =>
    (text: number): boolean =>
      (coverage[text] as number) > 0 && (coverage[text] as number) >= bestCoverage * share;
  const best = (
    count: number,
    texts: Int32Array | undefined,
    isFit: (text: number) => boolean = () => true,
  ): number[] => bestOf(count, texts, scores, isFit, corpus.compare);
  return {
    hits: best(limit, undefined, isCovering(LEAST_COVERAGE)),
    // A lone word's weight scales all scores alike. Otherwise the best are chosen, which are mostly hits anyway.
    witnesses: () =>
      holders.length < 2 || !mayHide
        ? []
        : [...best(1, undefined, isCovering(1)), ...holders.flatMap((texts) => best(countsUpTo, texts))],
  };
}

/** The first `limit` of these texts or of all, without sorting or copying what may be a hundred thousand. */
function bestOf(
  limit: number,
  texts: Int32Array | undefined,
  scores: Float64Array,
  isFit: (text: number) => boolean,
  compare: Corpus['compare'],
): number[] {
  const order = (a: number, b: number): number => (scores[b] as number) - (scores[a] as number) || compare(a, b);
  let kept: number[] = [];
  let [worst, least] = [-1, Number.MIN_VALUE];
  for (let at = 0; at < (texts ?? scores).length; at += 1) {
    const text = texts ? (texts[at] as number) : at;
    const score = scores[text] as number;
    if (score < least || !isFit(text) || (score === least && compare(text, worst) > 0)) continue;
    if (kept.push(text) < limit * 2) continue;
    kept = kept.sort(order).slice(0, limit);
    worst = kept.at(-1) as number;
    least = scores[worst] as number;
  }
  return kept.sort(order).slice(0, limit);
}
