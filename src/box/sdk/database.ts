import { optionsOf } from '../../notion/cells.ts';
import { NotionError } from '../../notion/errors.ts';
import { mapValues } from '../../notion/json.ts';
import type { Column, Database, DataSource, Page, RichText } from '../../notion/model.ts';
import { plainText } from '../../notion/rich-text.ts';
import { type Door, PEEK } from '../../workspace/door.ts';
import { firstSource } from '../first-source.ts';
import { checkedId, checkedOptions } from './arguments.ts';
import { openCursor } from './cursor.ts';
import { filterInput } from './filters.ts';
import { createPage, pageSession, propertiesOf } from './page.ts';
import { baseOf } from './shapes.ts';
import type { NotionDatabase, Row, Schema } from './types.ts';

function columnOf(column: Column): Schema['properties'][string] {
  const { id, type } = column;
  const hasOptions = ['select', 'multi_select', 'status'].includes(type);
  return { id, type, ...(hasOptions && { options: optionsOf(column).map(({ name }) => name) }) };
}

export async function databaseSession(door: Door, reference: string): Promise<NotionDatabase> {
  const { source, database } = await firstSource(door, checkedId(reference));
  const path = `data_sources/${source.id}`;
  const columns = async (): Promise<DataSource['properties']> => (await door.call<DataSource>('GET', path)).properties;
  const rowOf = async (page: Page): Promise<Row> => ({ ...baseOf(page), properties: await propertiesOf(door, page) });
  return {
    id: baseOf(source).id,
    async getMetadata() {
      const object = await door.call<Database | DataSource>('GET', database ? `databases/${database.id}` : path);
      const description = plainText(object.description as RichText[] | undefined);
      const sources = object.object === 'database' ? object.data_sources : [];
      const dataSources = sources.length > 1 && sources.map(({ id, name }) => ({ id, name }));
      return { ...baseOf(object), ...(description && { description }), ...(dataSources && { dataSources }) };
    },
    getSchema: async () => ({ properties: mapValues(await columns(), columnOf) }),
    async query(options = {}) {
      const { filter, sorts, pageSize } = checkedOptions(options, ['filter', 'sorts', 'pageSize']);
      const query = { filter: filter === undefined ? undefined : filterInput(filter, await columns()), sorts };
      return openCursor({ pageSize }, (at) => door.call('POST', `${path}/query`, { ...query, ...at }), rowOf);
    },
    async getPage(row) {
      const { id, parent } = await door.call<Page>('GET', `pages/${checkedId(row)}`, undefined, PEEK);
      // Read again, since a database that was pending has another id once it is approved.
      if (parent.data_source_id === (await door.call('GET', path, undefined, PEEK)).id) return pageSession(door, id);
      throw new NotionError(404, 'object_not_found', `Page ${id} is not a row of this database.`);
    },
    createPage: (row) => createPage(door, { data_source_id: source.id }, row),
  };
}
