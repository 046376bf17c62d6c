/** Where a new or moved object goes. */
import { z } from 'zod';
import { echoing, id, variant } from './common.ts';

const workspace = z.literal(true);
export const databaseParent = variant({ page_id: id, workspace });
export const sourceParent = variant({ database_id: id });
export const pageParent = z.union([
  echoing(['type', 'database_id'], { data_source_id: id }).transform((parent) => ({
    type: 'data_source_id',
    ...parent,
  })),
  variant({ page_id: id, database_id: id, workspace }),
]);
