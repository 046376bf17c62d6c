import { compoundsOf, queryWords, wordsOf } from './words.ts';

const LENGTH = 180;
/** How much comes before the first match, at most. */
const LEAD = 60;

/** Where the stretch with the most different words of the query starts. */
function bestMatch(text: string, query: string): number {
  const byFirstTerm = new Map<string | undefined, string[][]>();
  for (const terms of queryWords(query)) byFirstTerm.set(terms[0], [...(byFirstTerm.get(terms[0]) ?? []), terms]);
  const words = [...wordsOf(text), ...compoundsOf(text)];
  const matches: { at: number; word: string[] }[] = [];
  words.forEach(({ at, term: first }, index) => {
    const word = byFirstTerm
      .get(first)
      ?.find((terms) => terms.every((term, offset) => words[index + offset]?.term === term));
    if (word) matches.push({ at, word });
  });
  matches.sort((a, b) => a.at - b.at);
  let best = { at: 0, count: 0 };
  matches.forEach(({ at }, index) => {
    const near = matches.slice(index, index + 20).filter((match) => match.at < at + LENGTH - LEAD);
    const count = new Set(near.map(({ word }) => word)).size;
    if (count > best.count) best = { at, count };
  });
  return best.at;
}

/** One line of `text` around its best match, or its opening if only the title matched. */
export function snippetOf(text: string, query: string): string {
  const at = bestMatch(text, query);
  const lineStart = text.lastIndexOf('\n', at) + 1;
  const isCut = at - lineStart > LEAD;
  const lead = isCut ? text.slice(at - LEAD, at).replace(/^\S{0,20}\s/, '') : text.slice(lineStart, at);
  const end = at + LENGTH - lead.length;
  const rest = end < text.length ? `${text.slice(at, end).replace(/\s\S{0,20}$/, '')}…` : text.slice(at);
  // A cut may have split a surrogate pair.
  return `${isCut ? '…' : ''}${lead}${rest}`
    .replace(/\p{Cs}/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
}
