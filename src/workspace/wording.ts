/** Text from Notion or from an agent, made fit to stand inside a reply or an error. */

const LINE_BREAKS = /\r\n|[\n\r\v\f\u0085\u2028\u2029]/g;
const MAX_CHOICES = 60;

export function oneLine(text: string): string {
  return text.replace(LINE_BREAKS, '<br>');
}

/** JSON on one line, whichever characters a reader takes for the end of one. */
export function json(value: unknown): string {
  return JSON.stringify(value).replace(LINE_BREAKS, (end) => `\\u${end.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function quote(text: string): string {
  return json(text.length > 200 ? `${text.slice(0, 200)}…` : text);
}

/** Titles and text are shown as Markdown, and may come back with its backslashes. */
export function unescaped(text: string): string {
  return text.replace(/\\([!-/:-@[-`{-~])/g, '$1');
}

export function sameName(a: string, b: string): boolean {
  return a.trim().toLowerCase() === b.trim().toLowerCase();
}

/** The items with exactly this name, or failing that, with this name in any case. */
export function called<Item>(items: readonly Item[], name: string, nameOf: (item: Item) => string): Item[] {
  const exact = items.filter((item) => nameOf(item) === name);
  return exact.length > 0 ? exact : items.filter((item) => sameName(nameOf(item), name));
}

function letterPairs(text: string): Set<string> {
  const padded = ` ${text.slice(0, 100).toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}

function nearest(wanted: string, names: readonly string[]): string | undefined {
  const pairs = letterPairs(wanted);
  const scored = names.map((name) => {
    const own = [...letterPairs(name)];
    return { name, score: (2 * own.filter((pair) => pairs.has(pair)).length) / (own.length + pairs.size) };
  });
  return scored.filter(({ score }) => score >= 0.4).sort((a, b) => b.score - a.score)[0]?.name;
}

/** What to try in place of a name that was not found. */
export function choices(wanted: string, names: readonly string[]): string {
  if (names.length === 0) return 'There are none.';
  const near = nearest(wanted, names);
  const more = names.length > MAX_CHOICES ? ` and ${names.length - MAX_CHOICES} more` : '';
  return `${near ? `Did you mean ${quote(near)}? ` : ''}Valid: ${names.slice(0, MAX_CHOICES).map(quote).join(', ')}${more}.`;
}
