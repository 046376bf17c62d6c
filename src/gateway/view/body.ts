/**
 * A page's whole body. Notion's Markdown gives it in one request, where blocks take one for every hundred and for every
 * level, so Markdown is used unless it could be wrong or incomplete for this agent.
 */

import { childKind, type Ref } from '../../access/ancestry.ts';
import { deniesBlocks } from '../../access/grants.ts';
import { mentionsOf } from '../../access/redact.ts';
import { type Opens, withCopiesOpened } from '../../notion/copies.ts';
import { unlessMissing } from '../../notion/errors.ts';
import { sameValue } from '../../notion/fields.ts';
import { collect } from '../../notion/lists.ts';
import { descendants, nodeOf } from '../../notion/marks.ts';
import { type Block, type BlockContent, contentOf, type KnownNode } from '../../notion/model.ts';
import { BlockFinder, type ParsedPage } from '../../notion/placeholders.ts';
import { isChildObject, listKey, replayContent, WHOLE } from '../../notion/replay.ts';
import { rawChildren } from './children.ts';
import type { Lens } from './lens.ts';
import { type MarkdownReply, parsedBody } from './parsed-body.ts';

export interface Body {
  id: string;
  nodes: KnownNode[];
  /** Each block with pending changes and nothing taken out. Children are not filled in. Not for a body that is only shown. */
  unredacted: Map<string, KnownNode>;
  /** The blocks that are in Notion now, as they are there. */
  upstream: KnownNode[];
  /** Present if the body was read as Markdown. */
  parsed?: ParsedPage;
}

/** In characters, of a page's Markdown or of the changes pending on it. */
const LARGE_PAGE = 50_000;

type Wait = () => Promise<void>;

export interface BodyOptions {
  beforeHeavyWork?: Wait;
  /** Nothing will be done with the body but to show its Markdown. */
  isOnlyShown?: boolean;
}

/** Whether some grant inside the page hangs on a block, which Markdown could not tell from its neighbours. */
async function hasBlockGrants({ scope }: Lens, id: string): Promise<boolean> {
  const lineages = await scope.grantsInside(id, (grant) => grant.kind === 'block' || grant.level !== 'propose');
  return lineages.some((lineage) => {
    const below = lineage[lineage.findIndex((place) => place.id === id) - 1];
    return below?.kind === 'block';
  });
}

/** Markdown has no ids by which to tell whether it shows an edit that was being saved while it was read. */
function racesLanding({ overlay, services: { ledger }, agent }: Lens, id: string): boolean {
  const staged = overlay.bodyEdits.get(id).filter(({ change }) => change);
  if (staged.length === 0) return false;
  const left = new Set(
    ledger
      .overlay(agent.name)
      .bodyEdits.get(id)
      .map(({ operation }) => operation),
  );
  const changes = [...new Set(staged.map(({ change }) => ledger.findOpen(change)))];
  const isSending = changes.some((change) => change?.steps.some(({ state }) => state === 'sent'));
  return isSending || staged.some(({ operation }) => !left.has(operation));
}

function mayUseMarkdown({ scope, overlay, agent }: Lens, id: string): boolean {
  // Wherever a denied block is now, it may have been on this page when the Markdown was read.
  if (deniesBlocks(agent.grants)) return false;
  return !overlay.object(id) && !overlay.namesBlocks(id) && (scope.lastKnown(id)?.kind ?? 'page') === 'page';
}

export function askAheadForBody(lens: Lens, id: string): void {
  if (mayUseMarkdown(lens, id)) lens.source.markdown(id).catch(() => undefined);
}

function pendingBytes({ overlay, services: { ledger } }: Lens, id: string): number {
  const changes = new Set(overlay.bodyEdits.get(id).map(({ change }) => change));
  return [...changes].reduce((sum, change) => sum + (ledger.findOpen(change)?.about.bytes ?? 0), 0);
}

function hasPendingEdits({ overlay }: Lens, id: string): boolean {
  return overlay.bodyEdits.get(id).length > 0 || overlay.placements.has(listKey('children', id));
}

function namesOtherObjects({ type, content }: KnownNode): boolean {
  return isChildObject(type) || mentionsOf(content).length > 0;
}

async function readMarkdown(lens: Lens, id: string, beforeHeavyWork?: Wait): Promise<MarkdownReply | undefined> {
  const { scope, overlay, source } = lens;
  if (!mayUseMarkdown(lens, id)) return undefined;
  const needsPlace = !scope.seesEverything || !overlay.isEmpty;
  // Asked for as a page, which shares the request of a caller that reads the properties too. It may yet be a block.
  const ref: Ref = { kind: 'page', id };
  const found = await unlessMissing(
    scope.guard(ref, () =>
      Promise.all([source.markdown(id), needsPlace ? scope.place(ref) : undefined, hasBlockGrants(lens, id)]),
    ),
  );
  const [reply, place, isMixed] = found ?? [];
  if (reply && reply.markdown.length > LARGE_PAGE) await beforeHeavyWork?.();
  return isMixed || (needsPlace && place?.kind !== 'page') || racesLanding(lens, id) ? undefined : reply;
}

class BodyReader {
  readonly unredacted = new Map<string, KnownNode>();
  readonly upstream: KnownNode[] = [];

  constructor(
    private readonly lens: Lens,
    private readonly opens: Opens,
  ) {}

  async fromMarkdown(holder: string, parsed: readonly KnownNode[]): Promise<KnownNode[]> {
    const { lens } = this;
    const list = listKey('children', holder);
    for (const node of parsed) this.upstream.push(node);
    let nodes: readonly (KnownNode | Block)[] = parsed;
    if (lens.overlay.placements.has(list)) {
      const known = new Map(parsed.map((node) => [node.id, node]));
      const ids = await lens.arranged(list, [...known.keys()], WHOLE);
      nodes = await Promise.all(ids.map((id) => known.get(id) ?? lens.unguarded('block', id)));
    }
    const visible = nodes.filter(({ id }) => lens.scope.own(id) !== 'deny');
    return Promise.all(visible.map((node) => ('object' in node ? this.fromBlock(node as Block) : this.fromNode(node))));
  }

  async fromBlocks(holder: string, around: readonly string[] = []): Promise<KnownNode[]> {
    const blocks: Block[] = [];
    let cursor: string | undefined;
    do {
      const batch = await rawChildren(this.lens, holder, cursor);
      blocks.push(...batch.items);
      cursor = batch.next;
    } while (cursor);
    return Promise.all(blocks.map((block) => this.fromBlock(block, around)));
  }

  private fromNode(node: KnownNode): KnownNode | Promise<KnownNode> {
    const { overlay } = this.lens;
    const holds =
      !isChildObject(node.type) && (node.children.length > 0 || overlay.placements.has(listKey('children', node.id)));
    return this.finish(node, holds ? this.fromMarkdown(node.id, node.children) : undefined);
  }

  private fromBlock(block: Block, around: readonly string[] = []): KnownNode | Promise<KnownNode> {
    const { overlay } = this.lens;
    if (!overlay.object(block.id)) this.upstream.push(nodeOf(block));
    const { synced_from } = contentOf(block);
    const holds = block.has_children || synced_from || overlay.placements.has(listKey('children', block.id));
    const isClosed =
      isChildObject(block.type) ||
      block.type === 'unsupported' ||
      (synced_from && !this.opens(synced_from.block_id, around));
    // The original of a synced copy may be out of sight, which leaves the copy empty.
    const children =
      holds && !isClosed
        ? unlessMissing(this.fromBlocks(block.id, around.concat(synced_from?.block_id ?? []))).then(
            (nodes) => nodes ?? [],
          )
        : undefined;
    return this.finish(nodeOf(block), children);
  }

  /** Stays synchronous for a plain block, of which a page can have many thousands. */
  private finish(node: KnownNode, children: Promise<KnownNode[]> | undefined): KnownNode | Promise<KnownNode> {
    const edits = this.lens.overlay.edits.get(node.id);
    const content = edits.reduce(
      (current, edit) => (edit.kind === 'update' ? replayContent(current, edit) : current),
      node.content,
    );
    const replayed = content === node.content && node.children.length === 0 ? node : { ...node, content, children: [] };
    this.unredacted.set(node.id, replayed);
    if (!children && !isChildObject(node.type) && mentionsOf(content).length === 0) return replayed;
    return Promise.all([this.redacted(replayed), children]).then(([shown, inside]) => ({
      ...replayed,
      content: shown,
      children: inside ?? [],
    }));
  }

  private async redacted({ id, type, content }: KnownNode): Promise<BlockContent> {
    const { redactor } = this.lens;
    const kind = childKind(type);
    return kind
      ? { ...content, title: await redactor.title({ kind, id }, content.title ?? '') }
      : redactor.mentions(content);
  }
}

/** `pinned` gives a lens whose pending changes on this page name real blocks, as reading by blocks needs. */
export async function readBody(
  lens: Lens,
  id: string,
  pinned: () => Promise<Lens>,
  { beforeHeavyWork, isOnlyShown }: BodyOptions,
): Promise<Body> {
  if (pendingBytes(lens, id) > LARGE_PAGE) await beforeHeavyWork?.();
  const reply = await readMarkdown(lens, id, beforeHeavyWork);
  // An overlay can grow at any await, so there is none between this and the walk of a parsed page.
  const needsIds = !isOnlyShown || hasPendingEdits(lens, id);
  const parsed = reply && parsedBody(id, reply, needsIds);
  const upstream = parsed && !needsIds && descendants(parsed.nodes);
  if (upstream && !upstream.some(namesOtherObjects))
    return { id, nodes: parsed.nodes, unredacted: new Map(), upstream, parsed };
  return parsed ? walkBody(lens, id, parsed) : walkBody(await pinned(), id);
}

/** Without `parsed`, block by block. */
export function walkBody(lens: Lens, id: string, parsed?: ParsedPage): Promise<Body> {
  return withCopiesOpened(async (opens) => {
    const reader = new BodyReader(lens, opens);
    const nodes = await (parsed ? reader.fromMarkdown(id, parsed.nodes) : reader.fromBlocks(id));
    return { id, nodes, unredacted: reader.unredacted, upstream: reader.upstream, parsed };
  });
}

/** Whether Notion holds more in the text of one of these blocks than its Markdown showed. */
export async function hidesDetail({ source }: Lens, body: Body, blocks: readonly KnownNode[]): Promise<boolean> {
  const real = new Map<string, KnownNode>();
  const finder = new BlockFinder(body.id, async (holder) => {
    const nodes = (await collect((cursor) => source.children(holder, cursor))).map((block) => nodeOf(block));
    for (const node of nodes) real.set(node.id, node);
    return nodes;
  });
  const parsed = new Map(body.upstream.map((node) => [node.id, node]));
  const textOf = (node: KnownNode | undefined): unknown => node?.content.rich_text ?? node?.content.cells;
  const differs = await Promise.all(
    blocks.map(async ({ id }) => {
      const locator = body.parsed?.locatorOf(id);
      const found = locator && real.get((await finder.find(locator)) ?? '');
      return found !== undefined && !sameValue(textOf(found), textOf(parsed.get(id)));
    }),
  );
  return differs.includes(true);
}
