/** Turns what the index suggests into what an agent may be shown, by asking Notion where each thing is now. */
import type { Ref } from '../../access/ancestry.ts';
import { titleOf } from '../../notion/cells.ts';
import { unlessMissing } from '../../notion/errors.ts';
import { WORKSPACE } from '../../notion/ids.ts';
import { nodeOf } from '../../notion/marks.ts';
import type { Block } from '../../notion/model.ts';
import { UNTITLED } from '../../notion/rich-text.ts';
import { withoutTranscripts } from '../../notion/transcripts.ts';
import { bodyText, NO_TEXT, type OwnText, objectText, type Titled } from '../../search/own-text.ts';
import type { TextIndex } from '../../search/text-index.ts';
import { TOP } from '../../search/tree.ts';
import { ANCESTRY_LIFETIME } from '../../upstream/source.ts';
import type { AgentView } from '../view/agent-view.ts';

export interface Checked {
  title: string;
  path: string[];
}

/** A database's data source stands for it in a path, and blocks have no name. */
function isNamed({ kind }: Ref): boolean {
  return kind === 'page' || kind === 'data_source';
}

export class HitChecker {
  constructor(
    private readonly view: AgentView,
    private readonly index: TextIndex,
  ) {}

  /** Nothing if it is out of the agent's sight, or in the trash. */
  async check(ref: Ref): Promise<Checked | undefined> {
    const { lens } = this.view;
    const way = this.filedWayUp(ref);
    const isUntouched = way.every(({ id }) => !lens.overlay.isUpdated(id));
    const isFiledPathEnough = lens.scope.seesEverything && isUntouched && this.isWhole(ref, way);
    if (!isFiledPathEnough) lens.scope.refreshAhead(way);
    const fetched = unlessMissing(lens.unguarded(ref.kind, ref.id, ANCESTRY_LIFETIME));
    const raw = await unlessMissing(lens.scope.guard(ref, () => fetched));
    if (!(await fetched)) this.index.lose(ref.id);
    if (!raw || (lens.overlay.trashes ? await lens.show(raw) : raw).in_trash) return undefined;
    const [title, path] = await Promise.all([
      ref.kind === 'block' ? '' : lens.redactor.title(ref, titleOf(raw)),
      isFiledPathEnough ? this.filedPath(ref) : this.visiblePath(ref, way.at(-1)),
    ]);
    return { title: title || UNTITLED, path };
  }

  /** The text as the agent would read it now. Nothing if it cannot. */
  async read(ref: Ref): Promise<OwnText | undefined> {
    const { view } = this;
    const both = await unlessMissing(
      Promise.all([
        view.lens.raw(ref.kind, ref.id),
        ref.kind === 'page' || ref.kind === 'block' ? view.tree(ref.id) : [],
      ]),
    );
    if (!both) return undefined;
    const [raw, tree] = both;
    const nodes = withoutTranscripts(tree);
    const object = view.lens.overlay.replayed(raw);
    if (ref.kind === 'block') return { ...NO_TEXT, body: bodyText([nodeOf(object as Block, nodes)]) };
    return objectText(object as Titled, bodyText(nodes));
  }

  /** The object and its ancestors as the index has them, up to the highest that is granted. */
  private filedWayUp(ref: Ref): Ref[] {
    const { scope } = this.view.lens;
    const node = this.index.tree.find(ref.id);
    const way = [ref, ...(node ? this.index.tree.ancestors(node) : [])];
    if (this.isWorkspaceGranted()) return way;
    const highest = way.findLastIndex(({ id }) => (scope.own(id) ?? 'deny') !== 'deny');
    return highest < 0 ? way : way.slice(0, highest + 1);
  }

  private isWorkspaceGranted(): boolean {
    return (this.view.lens.scope.own(WORKSPACE) ?? 'deny') !== 'deny';
  }

  private isWhole(ref: Ref, way: readonly Ref[]): boolean {
    return this.index.tree.find((way.at(-1) ?? ref).id)?.parent === TOP;
  }

  /** For an agent from which nothing is hidden, a path is only a label, and not worth requests. */
  private filedPath(ref: Ref): string[] {
    const named = this.filedWayUp(ref).slice(1).filter(isNamed).reverse();
    const nodes = named.flatMap(({ id }) => this.index.tree.find(id) ?? []).filter(({ state }) => state !== 'bare');
    return nodes.map(({ key }) => this.index.texts.title(key)?.trim() || UNTITLED);
  }

  /** From the top down. It ends below the first ancestor that is hidden. */
  private async visiblePath(ref: Ref, top: Ref | undefined): Promise<string[]> {
    const { scope, redactor } = this.view.lens;
    const isHighest = ({ id }: Ref): boolean => id === top?.id && !!scope.own(id) && !this.isWorkspaceGranted();
    const places = (await scope.lineage(ref, isHighest)).slice(1);
    const isSeen = await Promise.all(places.map((place) => scope.sees(place)));
    const visible = isSeen.includes(false) ? places.slice(0, isSeen.indexOf(false)) : places;
    const titles = await Promise.all(visible.filter(isNamed).map((place) => redactor.title(place, place.title)));
    return titles.reverse().map((title) => title || UNTITLED);
  }
}
