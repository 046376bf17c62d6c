/** What is inside something that is about to go: it must hold no work that the writer did not know of. */
import { optionsOf, propertyById, schemaFromCells } from '../../notion/cells.ts';
import { COMPUTED_TYPES, PROPERTY, under } from '../../notion/fields.ts';
import { comparable, isEmpty } from '../../notion/filters.ts';
import { collect, isIncomplete } from '../../notion/lists.ts';
import { FILE_TYPES } from '../../notion/markdown/media.ts';
import { renderMarkdown } from '../../notion/markdown/render.ts';
import { descendants, markOf } from '../../notion/marks.ts';
import {
  type Block,
  type Column,
  contentOf,
  type KnownNode,
  type Page,
  type SelectOption,
  type User,
} from '../../notion/model.ts';
import type { Update } from '../../notion/operations.ts';
import { isChildObject } from '../../notion/replay.ts';
import type { Source } from '../../upstream/source.ts';
import type { Placed } from '../overlay.ts';
import { editedOf } from '../served.ts';
import { BODY, type Found, flag, IN_USE } from './clashes.ts';

export interface Contents {
  /** What a deleted block holds. */
  inside: KnownNode[];
  clashes: Found[];
}

/** The ids of what a change made, for the check of its undo. */
type Made = ReadonlySet<string> | undefined;

/**
 * A page's marks come from the agent's last read, which its own later edits are not part of. Those of an undo are of what
 * its change made, but for subpages, and for files, which have moved to Notion since.
 */
function needsNoMark({ id, type }: Block, made: Made): boolean {
  return !made || (made.has(id) && (isChildObject(type) || FILE_TYPES.has(type)));
}

async function checkBody({ removes }: Update, object: Placed, source: Source, me: User, made: Made): Promise<Contents> {
  const isEmptyBlock = object.object === 'block' && (!object.has_children || contentOf(object).synced_from);
  if (!removes || isEmptyBlock) return { inside: [], clashes: [] };
  const ours = new Set<string>();
  const inside = await source.tree(object.id, (block) => {
    if ((made || object.object === 'page') && editedOf(block).by === me.id && needsNoMark(block, made))
      ours.add(block.id);
  });
  const known = new Set(removes.marks);
  const news = descendants(inside).filter((node) => !known.has(markOf(node)) && !ours.has(node.id));
  if (news.length === 0) return { inside, clashes: [] };
  const text = news.map((node) => renderMarkdown([{ ...node, children: [] }], 'plain')).join('\n');
  return { inside, clashes: [flag(BODY, { text, marks: news.map(markOf) })] };
}

export function droppedOptions(old: Column, next: Column): SelectOption[] {
  return optionsOf(old).filter(({ id }) => !optionsOf(next).some((option) => option.id === id));
}

/** Whether a row loses a value when `old` becomes `next`, or is dropped. */
function losesValue(row: Page, old: Column, next: Column | null, me: User): boolean {
  const cell = propertyById(row.properties, old.id);
  if (!cell || COMPUTED_TYPES.has(cell.type)) return false;
  if (next) {
    const chosen = [cell[cell.type] ?? []].flat() as SelectOption[];
    return droppedOptions(old, next).some(({ id }) => chosen.some((option) => option.id === id));
  }
  // Notion fills these two by itself.
  if (cell.type === 'status' || cell.type === 'verification') return editedOf(row).by !== me.id;
  return cell.checkbox !== false && !isEmpty(comparable(cell));
}

/** An undo drops the table, column, option or cells that its change made, which must not have been used since. */
async function isInUse(update: Update, object: Placed, source: Source, me: User): Promise<boolean> {
  if (object.object === 'page') {
    const columns = Object.values(schemaFromCells(object));
    return columns.some((column) => column.type !== 'title' && losesValue(object, column, null, me));
  }
  if (update.fields.in_trash) {
    const tables = object.object === 'database' ? object.data_sources : [object];
    const lists = await Promise.all(tables.map(({ id }) => source.query(id, {})));
    return lists.some(({ results, has_more }) => results.length > 0 || has_more);
  }
  let isCutShort = false;
  const rows = await collect(async (cursor) => {
    const list = await source.query(update.id, {}, cursor);
    isCutShort ||= isIncomplete(list);
    return list;
  });
  // The rows that Notion does not list may use it.
  if (isCutShort) return true;
  return under<Column | null>(PROPERTY, update.fields).some(([id, next]) => {
    const old = update.base[PROPERTY + id] as Column | null;
    return old && rows.some((row) => row.object === 'page' && losesValue(row, old, next, me));
  });
}

export async function checkContents(
  update: Update,
  object: Placed,
  source: Source,
  me: User,
  made: Made,
): Promise<Contents> {
  if (update.base[IN_USE] !== false) return checkBody(update, object, source, me, made);
  return { inside: [], clashes: (await isInUse(update, object, source, me)) ? [flag(IN_USE, true)] : [] };
}
