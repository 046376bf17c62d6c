import { optionsOf } from '../../notion/cells.ts';
import { fieldsOf, PROPERTY } from '../../notion/fields.ts';
import { pick } from '../../notion/json.ts';
import { descendants, markOf, nodeOf } from '../../notion/marks.ts';
import type { Column, Fields, PropertyValue } from '../../notion/model.ts';
import type { AddOption, Link, Operation, Update } from '../../notion/operations.ts';
import { linked } from '../../notion/replay.ts';
import type { Placed } from '../overlay.ts';
import { agree, bodyKey, type Served } from '../served.ts';

function marksOf(block: Placed | undefined): string[] {
  return block?.object === 'block' && !block.in_trash ? [markOf(nodeOf(block))] : [];
}

/**
 * An agent knows what its own changes did without reading them back, so they never clash with its next one. This keeps
 * one of its records. That of another key than the writer's learns only of a write that replaced what it had read, since
 * any other may carry a person's edit that it has not seen.
 */
export class Knowledge {
  constructor(
    private readonly record: string,
    private readonly isWriters: boolean,
    private readonly served: Served,
  ) {}

  /** `replaced` is the write's base. */
  wrote(id: string, fields: Fields, replaced: Fields = {}): void {
    const known = (!this.isWriters && this.served.of(this.record, id)) || {};
    const keys = Object.keys(fields).filter(
      (key) => this.isWriters || (key in known && agree(known[key] ?? null, replaced[key])),
    );
    if (this.isWriters || keys.length > 0) this.note(id, pick(fields, keys));
  }

  /** Notes what follows from an operation. `now` and `previous` are an update's target after and before it. */
  landed(operation: Operation, now: Placed | undefined, previous: Placed | undefined): void {
    if (operation.kind === 'link') this.link(operation);
    if (operation.kind === 'option') this.option(operation);
    if (operation.kind === 'update' && operation.fields.parent && now?.object === 'page') this.move(operation, now);
    if (!operation.page) return;
    if (operation.kind === 'append') this.editBody(operation.page, descendants(operation.nodes).map(markOf), []);
    if (operation.kind === 'update')
      this.editBody(operation.page, marksOf(now), [...marksOf(previous), ...(operation.removes?.marks ?? [])]);
  }

  private note(id: string, fields: Fields): void {
    this.served.merge(this.record, id, fields);
  }

  private editBody(page: string, added: readonly string[], removed: readonly string[]): void {
    const marks = this.served.of(this.record, bodyKey(page))?.marks as string[] | undefined;
    if (!marks || !(this.isWriters || removed.every((mark) => marks.includes(mark)))) return;
    for (const mark of removed) if (marks.includes(mark)) marks.splice(marks.indexOf(mark), 1);
    this.note(bodyKey(page), { marks: [...marks, ...added] });
  }

  private link(link: Link): void {
    const field = PROPERTY + link.property;
    const cell = this.served.of(this.record, link.id)?.[field] as PropertyValue | undefined;
    // An entry that joins a list which was cut short is not part of what was seen.
    if (cell && !(cell.has_more && link.present)) this.note(link.id, { [field]: linked(cell, link) });
  }

  private option({ id, property, option }: AddOption): void {
    const field = PROPERTY + property;
    const column = this.served.of(this.record, id)?.[field] as Column | undefined;
    if (!column || optionsOf(column).some(({ name }) => name === option.name)) return;
    this.note(id, { [field]: { ...column, [column.type]: { options: [...optionsOf(column), option] } } });
  }

  /** A page that enters a data source keeps its title, and Notion sets the other cells. */
  private move({ id }: Update, now: Placed): void {
    const fields = fieldsOf(now);
    const cells = Object.keys(fields).filter((key) => key.startsWith(PROPERTY) && key !== `${PROPERTY}title`);
    if (this.isWriters || this.served.of(this.record, id)) this.note(id, pick(fields, cells));
  }
}
