/** Markdown and templates become block operations here. An agent's Markdown itself never reaches Notion. */
import { conform, TITLE_ONLY } from '../cells.ts';
import { invalid } from '../errors.ts';
import { CONTENT, PROPERTY, prefixed } from '../fields.ts';
import { urlOf } from '../ids.ts';
import { idsInText, mapValues } from '../json.ts';
import type { Style } from '../markdown/dialect.ts';
import { type BlockEdit, diffBlocks } from '../markdown/diff.ts';
import { editText, type TextCommand } from '../markdown/edit-text.ts';
import { Quota } from '../markdown/limits.ts';
import { parseMarkdown } from '../markdown/parse.ts';
import { renderMarkdown } from '../markdown/render.ts';
import { descendants } from '../marks.ts';
import type { BlockNode, Fields, KnownNode, Page, Parent, RichText } from '../model.ts';
import type { Position } from '../operations.ts';
import { isChildObject, stampsOf } from '../replay.ts';
import { mentionRun, plainText, textRun } from '../rich-text.ts';
import type { NotionRequest } from '../routes.ts';
import { withoutTranscripts } from '../transcripts.ts';
import { asParent, blockUpdate, planRemoval } from './blocks.ts';
import { addCustomEmoji, hasShortcode, withCustomEmoji } from './custom-emoji.ts';
import { type Draft, type Outcome, requireLive } from './draft.ts';
import { addTextAtRisk } from './link-mentions.ts';
import { checkChildren, planAppend, storedContent, storedNodes } from './nodes.ts';
import { planDatabaseUpdate } from './sole-source.ts';

const TRANSCRIPT_TAG = /<(meeting-notes-section-)?transcript>/;
const FRONT_MATTER = /^\uFEFF?--- *(?:\r\n?|\n)([a-z_][\w-]*:.{0,10000}?)(?:\r\n?|\n)--- *(?=[\r\n]|$)/s;
/** A key, an item, a comment or a continuation. */
const YAML_LINE = /^(?:[\w-]+:(?:\s|$)|[-#]\s|\s+(?!```)\S)/;

function parsedContent(draft: Draft, markdown: string, style: Style): BlockNode[] {
  const { nodes, notes } = parseMarkdown(markdown, style === 'plain' ? 'v2' : style, new Quota());
  draft.notes.push(...notes);
  return idsInText(markdown).size > 0 ? draft.world.resolveIds(nodes) : nodes;
}

/** Read as Markdown, it would be a divider and a heading. */
function withFrontMatterFenced(draft: Draft, markdown: string): string {
  const [, yaml] = FRONT_MATTER.exec(markdown) ?? [];
  if (yaml === undefined || !yaml.split(/\r\n?|\n/).every((line) => YAML_LINE.test(line))) return markdown;
  draft.notes.push('Front matter is kept as a code block. Give the title and other values as "properties".');
  return markdown.replace(FRONT_MATTER, () => `\`\`\`yaml\n${yaml}\n\`\`\``);
}

/** The blocks of Markdown that replaces nothing. */
export async function newContent(draft: Draft, markdown: string, style: Style = 'v1'): Promise<BlockNode[]> {
  const nodes = parsedContent(draft, withFrontMatterFenced(draft, markdown), style);
  await addCustomEmoji(nodes, draft.world);
  return nodes;
}

export function blankPage(draft: Draft, id: string, parent: Parent): Page {
  const flags = { in_trash: false, is_archived: false, is_locked: false };
  return {
    object: 'page',
    id,
    ...stampsOf(draft.stamp),
    cover: null,
    icon: null,
    parent,
    ...flags,
    properties: {},
    url: urlOf(id),
    public_url: null,
  };
}

function titleCell(title: RichText[]): Page['properties'][string] {
  return { id: 'title', type: 'title', title };
}

/** A tag that names a page elsewhere must not move it here, so it becomes a mention. */
function withoutForeignChildren(draft: Draft, nodes: readonly BlockNode[], top: boolean): BlockNode[] {
  return nodes.map((node): BlockNode => {
    if (!isChildObject(node.type)) return { ...node, children: withoutForeignChildren(draft, node.children, false) };
    if (!node.id && top && node.type === 'child_page') return node;
    if (!node.id)
      throw invalid(
        'Only a <page> tag at the top level of a page can create something. Create it with a call of its own.',
      );
    const type = node.type.replace('child_', '');
    draft.notes.push(`The ${type} ${node.id} stays where it is; its tag became a mention.`);
    return {
      type: 'paragraph',
      content: { rich_text: [mentionRun({ type, [type]: { id: node.id } }, '')] },
      children: [],
    };
  });
}

/** Plans new content, in which a `<page>` tag without a URL makes a subpage. */
export async function planContent(
  draft: Draft,
  parent: Parent,
  at: Position,
  parsed: readonly BlockNode[],
  existing?: Fields,
): Promise<void> {
  await draft.world.pause?.(descendants(parsed).length);
  const nodes = withoutForeignChildren(draft, parsed, parent.type === 'page_id');
  let position = at;
  for (let start = 0; start < nodes.length; ) {
    let end = start;
    while (end < nodes.length && nodes[end]?.type !== 'child_page') end += 1;
    const blocks = await storedNodes(nodes.slice(start, end), draft.world, existing);
    if (parent.type === 'page_id') checkChildren({ type: 'child_page', content: {} }, blocks);
    await draft.world.pause?.(descendants(blocks).length);
    planAppend(draft, parent, position, blocks);
    const last = blocks.at(-1);
    if (last) position = { type: 'after', id: last.id };
    const subpage = nodes[end];
    if (subpage) {
      const page = blankPage(draft, draft.world.newId(), parent);
      page.properties = { title: titleCell([textRun(subpage.content.title ?? '')]) };
      draft.operations.push({ ...draft.stamp, kind: 'create', object: conform(page, TITLE_ONLY), position });
      await planContent(draft, { type: 'page_id', page_id: page.id }, { type: 'end' }, subpage.children);
      position = { type: 'after', id: page.id };
    }
    start = end + 1;
  }
}

function textCommand(body: NotionRequest<'pages.edit'>['body']): TextCommand {
  if (body.update_content) return { type: 'update_content', updates: body.update_content.content_updates };
  if (body.replace_content) return { type: 'replace_content', ...body.replace_content };
  if (body.replace_content_range) return { type: 'replace_content_range', ...body.replace_content_range };
  const { content = '', after, position } = body.insert_content ?? {};
  return { type: 'insert_content', content, after, position: position?.type };
}

/** A child page or database is deleted only when the caller says so, and is never moved by its tag. */
function checkChildObjects(edits: readonly BlockEdit[], mayDelete: boolean): KnownNode[] {
  const removed = descendants(edits.flatMap((edit) => (edit.kind === 'remove' ? edit.node : [])));
  const inserted = new Set(
    descendants(edits.flatMap((edit) => (edit.kind === 'insert' ? edit.nodes : []))).map(({ id }) => id),
  );
  const lost = removed.filter(({ type }) => isChildObject(type));
  const moved = lost.find(({ id }) => inserted.has(id));
  if (moved)
    throw invalid(
      `Notion's API cannot move "${moved.content.title}" within its page. Leave its tag in place, and move the text around it.`,
    );
  if (lost.length > 0 && !mayDelete) {
    const titles = lost.map(({ id, content }) => `"${content.title}" (${id})`).join(', ');
    throw invalid(`This edit would delete ${titles}. Keep their tags, or set allow_deleting_content to true.`);
  }
  return lost;
}

/** A tag without a title only marks a place, and renames nothing. */
async function planRename(draft: Draft, { type, id }: KnownNode, name: string | undefined): Promise<void> {
  if (!name) return;
  const title = [textRun(name)];
  if (type === 'child_database') return planDatabaseUpdate(draft, await draft.world.get('database', id), { title });
  const field = `${PROPERTY}title`;
  draft.update(await draft.world.get('page', id), { [field]: titleCell(title) }, { [field]: 'title' });
}

async function planNodeUpdate(
  draft: Draft,
  { node, content }: BlockEdit & { kind: 'update' },
  parent: Parent,
): Promise<void> {
  if (isChildObject(node.type)) return planRename(draft, node, content.title);
  const written = node.type === 'code' ? content : await withCustomEmoji(content, draft.world, node.content);
  const changed = await storedContent(node.type, written, draft.world, node.content);
  const replaced = mapValues(changed, (_value, key) => node.content[key] ?? null);
  const change = { fields: prefixed(CONTENT, changed), base: prefixed(CONTENT, replaced) };
  const update = blockUpdate(draft.stamp, node, parent, change);
  addTextAtRisk(update, node.content);
  draft.operations.push(update);
}

/** A transcript takes part in an edit only if the new text has one, as it does when read with `include_transcript`. */
async function editsFor(
  draft: Draft,
  id: string,
  whole: KnownNode[],
  command: TextCommand,
  style: Style,
): Promise<BlockEdit[]> {
  const hasTranscript = command.type === 'replace_content' && TRANSCRIPT_TAG.test(command.new_str);
  const before = hasTranscript ? whole : withoutTranscripts(whole);
  const rendered = renderMarkdown(before, style);
  const edited = editText(rendered, command);
  await draft.world.pause?.();
  // A page's own dividers can look like front matter.
  const isWrittenAnew = command.type === 'replace_content' && !rendered.startsWith('---');
  const after = parsedContent(draft, isWrittenAnew ? withFrontMatterFenced(draft, edited) : edited, style);
  await draft.world.pause?.();
  const edits = diffBlocks(before, after, id, style, rendered, draft.notes);
  if (!edits.some(({ kind }) => kind === 'remove')) return edits;
  // The review of a deletion shows all that goes with it.
  const wholeNodes = new Map(descendants(whole).map((node) => [node.id, node]));
  return edits.map((edit) =>
    edit.kind === 'remove' ? { ...edit, node: wholeNodes.get(edit.node.id) ?? edit.node } : edit,
  );
}

/** Markdown shows neither the styles inside code, nor whether `:name:` is an emoji. */
function mayHoldMore(edit: BlockEdit): KnownNode[] {
  return edit.kind !== 'insert' && (edit.node.type === 'code' || hasShortcode(edit.node.content)) ? [edit.node] : [];
}

export async function editPage({ id, body }: NotionRequest<'pages.edit'>, draft: Draft): Promise<Outcome> {
  const { world } = draft;
  const command = textCommand(body);
  const style = body.markdown_version ?? 'v1';
  const root: Parent = { type: 'page_id', page_id: id };
  const atAnEnd = command.type === 'insert_content' && !command.after;
  const [page, read] = await Promise.all([world.get('page', id), atAnEnd ? [] : world.tree(id)]);
  requireLive(page);
  if (atAnEnd) {
    await planContent(
      draft,
      root,
      { type: command.position ?? 'end' },
      await newContent(draft, command.content, style),
    );
    return { markdown: id };
  }
  const planned = await editsFor(draft, id, read, command, style);
  await world.pause?.();
  const fuller = await world.fullerTree(id, planned.flatMap(mayHoldMore));
  const [whole, edits] = fuller ? [fuller, await editsFor(draft, id, fuller, command, style)] : [read, planned];
  const settings = body.update_content ?? body.replace_content ?? body.replace_content_range;
  const lostChildren = checkChildObjects(edits, settings?.allow_deleting_content ?? false);

  const parents = new Map<string, Parent>();
  const holders = new Map<string, KnownNode>();
  for (const node of descendants(whole)) {
    const holder = { ...node, id: node.content.synced_from?.block_id ?? node.id };
    if (node.children.length > 0 || !isChildObject(node.type)) holders.set(holder.id, holder);
    for (const child of node.children) parents.set(child.id, asParent(holder));
  }
  // Text that only moved may mention pages that the writer cannot look up.
  const carried = {
    mentions: descendants(edits.flatMap((edit) => (edit.kind === 'insert' ? [] : edit.node))).flatMap(({ content }) =>
      [content.rich_text, content.cells].flat(2).filter((run) => run?.mention),
    ),
  };

  // Deletions go last, so that a change which stops halfway has lost nothing.
  for (const edit of edits) {
    await world.pause?.(1);
    if (edit.kind === 'update') await planNodeUpdate(draft, edit, parents.get(edit.node.id) ?? root);
    if (edit.kind !== 'insert') continue;
    await addCustomEmoji(edit.nodes, world);
    const holder = holders.get(edit.parent);
    if (holder)
      checkChildren(
        { ...holder, content: { ...holder.content, is_toggleable: holder.type.startsWith('heading') } },
        edit.nodes,
      );
    await planContent(
      draft,
      holder ? asParent(holder) : root,
      edit.after ? { type: 'after', id: edit.after } : { type: 'start' },
      edit.nodes,
      carried,
    );
  }
  const removedBlocks = edits.flatMap((edit) =>
    edit.kind === 'remove' && !isChildObject(edit.node.type) ? edit.node : [],
  );
  for (const node of [...lostChildren, ...removedBlocks]) await planRemoval(draft, node, parents.get(node.id) ?? root);
  return { markdown: id };
}

/** With no title given, a leading first-level heading becomes it. */
export function takeTitle(nodes: BlockNode[]): RichText[] | undefined {
  const [first] = nodes;
  if (first?.type !== 'heading_1' || first.children.length > 0 || !plainText(first.content.rich_text)) return undefined;
  nodes.shift();
  return first.content.rich_text;
}
