/** A page or a database as the `read` tool shows it. */

import { plural } from '../../changes/display-text.ts';
import { optionsOf, titleOf, titleRuns } from '../../notion/cells.ts';
import { hasStatus } from '../../notion/errors.ts';
import { compactId } from '../../notion/ids.ts';
import { renderInline } from '../../notion/markdown/render.ts';
import type { Column, Database, DataSource, Page, RichText } from '../../notion/model.ts';
import { plainText } from '../../notion/rich-text.ts';
import { commentsOf, type PlainComment } from '../comments.ts';
import { locate, pageIdIn, resolveId } from '../lookup.ts';
import type { Names } from '../names.ts';
import { sectionOf } from '../outline.ts';
import { isBlank, plainProperties } from '../plain.ts';
import { tableOf } from '../table.ts';
import { json, oneLine, quote } from '../wording.ts';

/** Only `body` may span lines. */
export interface Document {
  id: string;
  heading: string;
  facts: string[];
  body: string;
  /** What follows the body. */
  remarks: string[];
}

export interface Wanted {
  section?: string;
  comments?: boolean;
  /** An id that the caller has just given is repeated only to tell the items of a batch apart. */
  withId: boolean;
  /** The Markdown that the call has asked for, so that a page which is named twice is held once. */
  bodies: Map<string, Promise<string>>;
}

function commentLine({ thread, anchor, author, time, text }: PlainComment): string {
  const place = anchor === undefined ? 'the page' : quote(anchor);
  return `comment on ${place} by ${quote(author)}, ${time.slice(0, 10)}, thread ${compactId(thread)}: ${json(text)}`;
}

async function commentLines(names: Names, id: string, within: string | undefined): Promise<string[]> {
  const { comments, unchecked } = await commentsOf(names, id, within);
  const lines = comments.map(commentLine);
  if (unchecked > 0)
    lines.push(`The last ${plural(unchecked, 'block')} were not checked for comments. Read them by section.`);
  return lines.length > 0 ? lines : ['No open comments.'];
}

/** A token may lack the right to read comments, which should not cost the page. */
function unreadable(error: unknown): string[] {
  if (hasStatus(error, 403)) return [`Comments cannot be read. ${oneLine(error.message)}`];
  throw error;
}

async function pageDocument(names: Names, page: Page, markdown: Promise<string>, wanted: Wanted): Promise<Document> {
  const text = markdown.then((whole) => (wanted.section ? sectionOf(whole, wanted.section) : whole));
  const [values, body, remarks] = await Promise.all([
    plainProperties(page, names),
    text,
    wanted.comments
      ? text.then((shown) => commentLines(names, page.id, wanted.section ? shown : undefined).catch(unreadable))
      : [],
  ]);
  const filled = Object.entries(values).filter(
    ([name, value]) => !isBlank(value) && page.properties[name]?.type !== 'title',
  );
  const { data_source_id: sourceId, page_id: parentId } = page.parent;
  const heading = [
    json(renderInline(titleRuns(page), 'plain')),
    wanted.withId && compactId(page.id),
    page.icon?.emoji && `icon ${quote(page.icon.emoji)}`,
    sourceId && `row of ${compactId(sourceId)}`,
    parentId && `in ${compactId(parentId)}`,
    page.in_trash && 'in the trash',
  ];
  return {
    id: page.id,
    heading: heading.filter(Boolean).join(' '),
    facts: filled.length > 0 ? [`properties ${json(Object.fromEntries(filled))}`] : [],
    body,
    remarks,
  };
}

function detailOf(column: Column): string | string[] {
  const { relation, rollup, formula } = column;
  if (relation) return `to ${compactId(relation.data_source_id)}`;
  if (rollup) return `${rollup.function} of ${rollup.relation_property_name}.${rollup.rollup_property_name}`;
  return formula?.expression ?? optionsOf(column).map(({ name }) => name);
}

function sourceDocument(source: DataSource, withId: boolean): Document {
  const about = plainText(source.description as RichText[] | undefined);
  const columns = Object.values(source.properties).map((column) => [column.name, column.type, detailOf(column)]);
  return {
    id: source.id,
    heading: `database ${json(titleOf(source))}${withId ? ` ${compactId(source.id)}` : ''}${source.in_trash ? ' in the trash' : ''}`,
    facts: about ? [`description ${json(about)}`] : [],
    body: tableOf(['property', 'type', 'options'], columns),
    remarks: [],
  };
}

async function databaseDocuments({ door }: Names, database: Database): Promise<Document[]> {
  const sources = database.data_sources.map(({ id }) => door.call<DataSource>('GET', `data_sources/${id}`));
  if (sources.length > 0) return (await Promise.all(sources)).map((source) => sourceDocument(source, true));
  const remarks = ['It shows no data source that this key can see.'];
  return [{ id: database.id, heading: `database ${json(titleOf(database))}`, facts: [], body: '', remarks }];
}

/** A database gives one document for each of its data sources. */
export async function documentsOf(names: Names, reference: string, wanted: Wanted): Promise<Document[]> {
  const { door } = names;
  const id = await resolveId(door, reference);
  const withId = wanted.withId || !pageIdIn(reference);
  let markdown = Promise.resolve('');
  const onTry = (kind: string): void => {
    if (kind !== 'page') return;
    const path = `pages/${id}/markdown?markdown_version=plain`;
    markdown = wanted.bodies.get(id) ?? door.call<{ markdown: string }>('GET', path).then((reply) => reply.markdown);
    wanted.bodies.set(id, markdown);
    // If it is no page, nothing awaits this.
    markdown.catch(() => undefined);
  };
  const found = await locate(door, id, undefined, { onTry });
  if (found.object === 'page') return [await pageDocument(names, found, markdown, { ...wanted, withId })];
  return found.object === 'database' ? databaseDocuments(names, found) : [sourceDocument(found, withId)];
}
