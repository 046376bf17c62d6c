import { optionsOf, propertyById } from '../../notion/cells.ts';
import { PROPERTY, under } from '../../notion/fields.ts';
import type { Column, KnownNode, Schema, SelectOption } from '../../notion/model.ts';
import type { Create, Operation, SentOperation } from '../../notion/operations.ts';
import type { Source } from '../../upstream/source.ts';
import type { Placed } from '../overlay.ts';
import { Stall, unlessRefused } from './context.ts';

/** Pairs the ids that Postern made up with Notion's. */
export class Pairing {
  readonly ids = new Map<string, string>();
  readonly objects = new Map<string, Placed>();

  constructor(private readonly source: Source) {}

  /** `objects` are what Notion holds for the operation's own, in order. */
  async operation(operation: SentOperation, effects: readonly Operation[], objects: readonly Placed[]): Promise<void> {
    const [first] = objects;
    if (!first) return;
    if (operation.kind === 'append') return this.nodes(operation.nodes, objects);
    // A new page or database that was found in its parent's list is known only as a block.
    const kind = operation.kind === 'create' ? operation.object.object : operation.target;
    const saved = first.object === kind ? first : await this.source.get(kind, first.id);
    this.objects.set(saved.id, saved);
    if (operation.kind === 'create') await this.created(operation, saved);
    else if (saved.object === 'data_source') {
      const written = under<Column | null>(PROPERTY, operation.fields).flatMap(([, column]) => column ?? []);
      this.columns(written, saved.properties);
    }
    if (operation.kind === 'create' && operation.view) {
      const table = saved.object === 'database' ? saved.data_sources[0]?.id : saved.id;
      this.pair(operation.view.id, (await unlessRefused(this.source.views('data_source_id', table ?? '')))?.[0]?.id);
    }
    for (const effect of effects) {
      if (effect.kind !== 'option' || saved.object !== 'page') continue;
      const cell = propertyById(saved.properties, effect.property);
      this.options([effect.option], [cell?.[cell.type] ?? []].flat() as SelectOption[]);
    }
  }

  private async created({ object, source }: Pick<Create, 'object' | 'source'>, saved: Placed): Promise<void> {
    this.objects.set(saved.id, saved);
    this.pair(object.id, saved.id);
    this.pair(object.discussion_id as string | undefined, saved.discussion_id as string | undefined);
    if (object.object === 'view') this.pair(object.parent.database_id, saved.parent.database_id);
    if (object.object === 'data_source' && saved.object === 'data_source')
      this.columns(Object.values(object.properties), saved.properties);
    if (source && saved.object === 'database')
      await this.created({ object: source }, await this.source.get('data_source', saved.data_sources[0]?.id ?? ''));
  }

  private pair(given: string | undefined, real: string | undefined): void {
    if (given && real && given !== real) this.ids.set(given, real);
  }

  private async nodes(nodes: readonly KnownNode[], blocks: readonly Placed[]): Promise<void> {
    for (const [index, node] of nodes.entries()) {
      const block = blocks[index];
      if (block?.type !== node.type)
        throw new Stall('uncertain', {
          problem: 'Notion saved the new blocks, but they are not as they were sent. Look at the page.',
        });
      this.pair(node.id, block.id);
      this.objects.set(block.id, block);
      if (node.children.length > 0) await this.nodes(node.children, (await this.source.children(block.id)).results);
    }
  }

  private columns(given: readonly Column[], real: Schema): void {
    for (const column of given) {
      const saved = propertyById(real, column.id) ?? Object.values(real).find(({ name }) => name === column.name);
      if (!saved) continue;
      this.pair(column.id, saved.id);
      this.pair(column.relation?.dual_property?.synced_property_id, saved.relation?.dual_property?.synced_property_id);
      this.options(optionsOf(column), optionsOf(saved));
    }
  }

  private options(given: readonly SelectOption[], real: readonly SelectOption[]): void {
    for (const { id, name } of given) this.pair(id, real.find((option) => option.name === name)?.id);
  }
}
