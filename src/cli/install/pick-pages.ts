/** One prompt: a list of pages that is searched as the user types. */
import { autocompleteMultiselect, log } from '@clack/prompts';
import type { Target } from '../../access/grants.ts';
import { WORKSPACE } from '../../notion/ids.ts';
import type { FoundPage } from '../../owner/peek.ts';
import { type Client, ServerError } from '../client.ts';
import { PROGRAM, safe } from '../terminal.ts';

const PAUSE = 250;

type Search = (query?: string) => Promise<{ pages: FoundPage[] }>;

interface Choice {
  value: string;
  label?: string;
  hint?: string;
}

function choiceOf({ id, title, path, isDatabase }: FoundPage): Choice {
  return { value: id, label: safe([...path, title].join(' / ')), hint: isDatabase ? 'database' : undefined };
}

function matches(typed: string, { label = '' }: Choice): boolean {
  const words = typed.toLowerCase().split(/\s+/);
  return words.every((word) => label.toLowerCase().includes(word));
}

/** `known` grows by what the searches find. */
function ask(known: Map<string, Choice>, search: Search, initialValues: string[]): Promise<string[] | symbol> {
  const offered = (typed: string): Choice[] =>
    /^https?:\/\/\S+$/.test(typed) ? [{ value: typed, label: safe(typed) }] : [...known.values()];
  let searched = '';
  let timer: NodeJS.Timeout | undefined;

  return autocompleteMultiselect<string>({
    message: 'Which pages may agents see, with all inside them? Search or paste a link, and tick with Tab.',
    initialValues,
    required: true,
    maxItems: 10,
    filter: matches,
    options(): Choice[] {
      // The first list holds only recent pages. What Notion finds later goes at the end, so the cursor stays put.
      const addFound = ({ pages: found }: { pages: FoundPage[] }): void => {
        for (const page of found) known.set(page.id, choiceOf(page));
        if (this.state === 'submit' || this.state === 'cancel') return;
        this.filteredOptions = offered(this.userInput).filter((choice) => matches(this.userInput, choice));
        this.focusedValue = this.filteredOptions[this.cursor]?.value;
        process.stdout.emit('resize');
      };
      if (this.userInput !== searched) {
        searched = this.userInput;
        clearTimeout(timer);
        // A search that fails adds nothing, and the next key tries again.
        timer = setTimeout(() => search(searched.trim()).then(addFound, () => undefined), PAUSE).unref();
      }
      return offered(this.userInput);
    },
  });
}

/** A pasted link is looked up at once. If Notion does not show it, the list comes again with the other picks. */
export async function pickPages(client: Client, workspace: string | undefined): Promise<string[] | symbol> {
  const search: Search = (query) => client.get('pages', { query, workspace });
  const { pages } = await search();
  if (pages.length === 0)
    throw new Error(
      `Notion shares no page with this connection yet. On a page there, choose ••• and then Connections, add it, and run this again. To use another token, run "${PROGRAM} connect notion" first.`,
    );
  const known = new Map(pages.sort((a, b) => a.path.length - b.path.length).map((page) => [page.id, choiceOf(page)]));
  known.set(WORKSPACE, { value: WORKSPACE, label: 'The whole workspace' });
  const lookUp = async (target: string): Promise<string[]> => {
    if (known.has(target)) return [target];
    try {
      const { id, title } = await client.get<Target>('target', { target, workspace });
      if (!known.has(id)) known.set(id, { value: id, label: safe(title) });
      return [id];
    } catch (error) {
      if (!(error instanceof ServerError) || ![400, 404].includes(error.status)) throw error;
      log.error(safe(error.message));
      return [];
    }
  };
  let ids: string[] = [];
  for (;;) {
    const picked = await ask(known, search, ids);
    if (typeof picked === 'symbol') return picked;
    const found = (await Promise.all(picked.map(lookUp))).flat();
    ids = [...new Set(found)];
    if (found.length === picked.length) return ids;
  }
}
