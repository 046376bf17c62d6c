/** Cuts text into terms. The index, queries, snippets and pending changes all use this, so they agree on what matches. */
import { LRUCache } from 'lru-cache';
import { stemmer } from 'stemmer';

/** Scripts that put no spaces between words. Each character is a term, and a word is a phrase of them. */
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}ー';
const WORD = new RegExp(`[${UNSPACED}]\\p{M}*|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}]){1,64}`, 'gu');
const COMPOUND = /\b(?:\d{1,3}(?:,\d{3}){1,6}|[a-z]{1,20}-[a-z]{1,20})\b/gi;
const UNSPACED_RUN = new RegExp(`([${UNSPACED}][${UNSPACED}\\p{M}]*)`, 'u');
/** Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel signs, and variation selectors. */
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|[\ufe00-\ufe0f]/g;
/** Letters that Unicode does not take apart. */
const PLAIN_LETTERS = new Map(
  Object.entries({ ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ð: 'd', ı: 'i', ς: 'σ' }),
);
const FILLERS = new Set(
  `a about an and are as at be by can did do does for from had has have how i in is it me my of on or our s should that
  the their there this to was we were what when where which who why will with you your
  的 了 是 在 和 吗 什么 の は が を に で と も か へ です`.split(/\s+/),
);

const segmenter = new Intl.Segmenter('und', { granularity: 'word' });
const knownTerms = new LRUCache<string, string>({ max: 20_000 });

export interface Word {
  term: string;
  /** Its offset in the text. */
  at: number;
}

function termOf(word: string): string {
  let term = knownTerms.get(word);
  if (term === undefined) {
    const bare = word.normalize('NFKD').toLowerCase().replace(ACCENTS, '').normalize('NFC');
    const letters = bare.replace(/[^a-z0-9]/gu, (letter) => PLAIN_LETTERS.get(letter) ?? letter);
    term = stemmer(letters.replace(/[^\p{L}\p{N}\p{M}]/gu, ''));
    knownTerms.set(word, term);
  }
  return term;
}

export function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  for (const match of text.matchAll(WORD)) {
    const term = termOf(match[0]);
    if (term) words.push({ term, at: match.index });
  }
  return words;
}

/** "50,000" and "on-call" as the single words that they may be typed as. */
export function compoundsOf(text: string): Word[] {
  return [...text.matchAll(COMPOUND)].map((match) => ({ term: termOf(match[0]), at: match.index }));
}

export function termsOf(text: string): string[] {
  return wordsOf(text.normalize('NFKC')).map(({ term }) => term);
}

/** A query's words in order, each as its terms. Fillers are left out, unless there is nothing else. */
export function queryWords(query: string): string[][] {
  const words = query
    .normalize('NFKC')
    .split(UNSPACED_RUN)
    .flatMap((part, index) =>
      index % 2 === 1 ? [...segmenter.segment(part)].map(({ segment }) => segment) : (part.match(WORD) ?? []),
    );
  const telling = words.filter((word) => !FILLERS.has(word.toLowerCase()));
  const terms = (telling.length > 0 ? telling : words).map(termsOf).filter((word) => word.length > 0);
  return [...new Map(terms.map((word) => [word.join(' '), word])).values()];
}
