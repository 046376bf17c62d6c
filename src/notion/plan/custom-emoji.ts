/** In Markdown, `:name:` stands for the workspace's custom emoji of that name. */
import { hasStatus } from '../errors.ts';
import type { BlockContent, BlockNode, RichText } from '../model.ts';
import { MAX_RUNS, mentionRun, splitRuns, textRun } from '../rich-text.ts';
import type { World } from './draft.ts';

const SHORTCODE = /(?<![\w:]):([\w-]{1,100}):(?!\w)/g;

function runsOf({ rich_text = [], caption = [], cells = [] }: BlockContent): RichText[] {
  return [...rich_text, ...caption, ...cells.flat()];
}

function namesIn({ text, annotations }: RichText): string[] {
  if (!text?.content.includes(':') || text.link || annotations.code) return [];
  return Array.from(text.content.matchAll(SHORTCODE), ([, name = '']) => name);
}

export function hasShortcode(content: BlockContent): boolean {
  return runsOf(content).some((run) => namesIn(run).length > 0);
}

/** What `existing` holds as text stays text. */
export async function withCustomEmoji(
  content: BlockContent,
  world: World,
  existing: BlockContent = {},
): Promise<BlockContent> {
  if (!hasShortcode(content)) return content;
  const all = await world
    .customEmojis()
    .catch((error: unknown) => (hasStatus(error, 403) ? [] : Promise.reject(error)));
  const ids = new Map(all.map(({ name, id }) => [name, String(id)]));
  for (const name of runsOf(existing).flatMap(namesIn)) ids.delete(name);
  const split = (run: RichText): RichText[] => {
    if (!namesIn(run).some((name) => ids.has(name))) return [run];
    return run.plain_text.split(SHORTCODE).flatMap((part, index) => {
      if (index % 2 === 0) return part ? textRun(part, run.annotations) : [];
      const id = ids.get(part);
      const label = `:${part}:`;
      return id
        ? mentionRun({ type: 'custom_emoji', custom_emoji: { id } }, label, run.annotations)
        : textRun(label, run.annotations);
    });
  };
  const convert = (runs: RichText[]): RichText[] => {
    const converted = runs.flatMap(split);
    return splitRuns(converted).length > MAX_RUNS ? runs : converted;
  };
  const { rich_text, caption, cells } = content;
  return {
    ...content,
    ...(rich_text && { rich_text: convert(rich_text) }),
    ...(caption && { caption: convert(caption) }),
    ...(cells && { cells: cells.map(convert) }),
  };
}

/** Changes new blocks in place. */
export async function addCustomEmoji(nodes: readonly BlockNode[], world: World): Promise<void> {
  for (const node of nodes) {
    if (node.type !== 'code' && hasShortcode(node.content)) node.content = await withCustomEmoji(node.content, world);
    if (node.children.length > 0) await addCustomEmoji(node.children, world);
  }
}
