import { compactId, urlOf } from '../ids.ts';
import type { View } from '../model.ts';
import { stampsOf } from '../replay.ts';
import type { Draft } from './draft.ts';

/** By default, the view that Notion gives a new data source. */
export function blankView(
  draft: Draft,
  databaseId: string,
  sourceId: string,
  { name, type }: Pick<View, 'name' | 'type'> = { name: 'Default view', type: 'table' },
): View {
  const id = draft.world.newId();
  return {
    object: 'view',
    id,
    parent: { type: 'database_id', database_id: databaseId },
    data_source_id: sourceId,
    name,
    type,
    ...stampsOf(draft.stamp),
    url: `${urlOf(databaseId)}?v=${compactId(id)}`,
    ...{ filter: null, sorts: null, quick_filters: null, configuration: { type } },
  };
}
