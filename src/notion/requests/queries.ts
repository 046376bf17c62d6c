import { z } from 'zod';
import { RELATIVE_DAYS, WINDOWS } from '../date-conditions.ts';
import type { Filter } from '../filters.ts';
import type { Sort } from '../sorts.ts';
import { empty, flag, id, isoDate, paging, variant } from './common.ts';

function operators(names: readonly string[], operand: z.ZodType): Record<string, z.ZodType> {
  return Object.fromEntries(names.map((name) => [name, operand]));
}

/** Conditions have no `type` of their own, so the one that `variant` adds is taken off again. */
function oneOf(choices: Record<string, z.ZodType>, shared: Record<string, z.ZodType> = {}): z.ZodType {
  return variant(choices, shared).transform(({ type: _type, ...condition }) => condition);
}

const EQUALITY = ['equals', 'does_not_equal'];
const MEMBERSHIP = ['contains', 'does_not_contain'];
const ORDER = ['greater_than', 'less_than', 'greater_than_or_equal_to', 'less_than_or_equal_to'];
const emptiness = operators(['is_empty', 'is_not_empty'], z.literal(true));
const names = z.union([z.string(), z.array(z.string())]);

const text = oneOf({
  ...operators([...EQUALITY, ...MEMBERSHIP, 'starts_with', 'ends_with'], z.string()),
  ...emptiness,
});
const number = oneOf({ ...operators([...EQUALITY, ...ORDER], z.number()), ...emptiness });
const checkbox = oneOf(operators(EQUALITY, z.boolean()));
const select = oneOf({ ...operators(EQUALITY, names), ...emptiness });
const people = oneOf({ ...operators(MEMBERSHIP, z.union([id, z.literal('me')])), ...emptiness });
const date = oneOf({
  ...operators(
    ['equals', 'before', 'after', 'on_or_before', 'on_or_after'],
    z.union([isoDate, z.enum([...RELATIVE_DAYS.keys()])]),
  ),
  ...operators(WINDOWS, empty),
  ...emptiness,
});

const plainConditions = {
  ...operators(['title', 'rich_text', 'url', 'email', 'phone_number'], text),
  ...operators(['number', 'unique_id'], number),
  ...operators(['select', 'status'], select),
  ...operators(['people', 'created_by', 'last_edited_by'], people),
  ...operators(['date', 'created_time', 'last_edited_time'], date),
  checkbox,
  multi_select: oneOf({ ...operators(MEMBERSHIP, names), ...emptiness }),
  relation: oneOf({ ...operators(MEMBERSHIP, id), ...emptiness }),
  files: oneOf(emptiness),
};

const condition = oneOf(
  {
    ...plainConditions,
    formula: oneOf({ string: text, checkbox, number, date }),
    rollup: oneOf({ ...operators(['any', 'every', 'none'], oneOf(plainConditions)), number, date }),
    verification: oneOf(operators(['status', 'does_not_equal'], z.enum(['verified', 'expired', 'none']))),
  },
  { property: z.string().optional(), timestamp: z.enum(['created_time', 'last_edited_time']).optional() },
);

function filterNesting(levels: number): z.ZodType {
  if (levels === 0) return condition;
  const members = z.array(filterNesting(levels - 1)).max(100);
  return z.union([condition, z.strictObject({ and: members }), z.strictObject({ or: members })]);
}

export const filter = filterNesting(2) as z.ZodType<Filter>;

export const direction = z.enum(['ascending', 'descending']);

export const sorts: z.ZodType<Sort[]> = z
  .array(
    z.union([
      z.strictObject({ property: z.string(), direction }),
      z.strictObject({ timestamp: z.enum(['created_time', 'last_edited_time']), direction }),
    ]),
  )
  .max(100);

export const MAX_MEETINGS = 50;

export type MeetingFilter =
  | { operator: 'and' | 'or'; filters?: MeetingFilter[] }
  | { property: string; filter: { operator: string; value?: unknown } };

const meetingProperty = z.enum('title attendees created_time created_by last_edited_time last_edited_by'.split(' '));
const meetingCondition = z.strictObject({
  property: meetingProperty,
  filter: z.strictObject({ operator: z.string().max(100), value: z.json().optional() }),
});

function meetingGroup(levels: number): z.ZodType<MeetingFilter> {
  const member = levels > 0 ? z.union([meetingCondition, meetingGroup(levels - 1)]) : meetingCondition;
  return z.strictObject({ operator: z.enum(['and', 'or']), filters: z.array(member).max(100).optional() });
}

export const meetingQuery = z.strictObject({
  filter: meetingGroup(2).optional(),
  sort: z
    .array(z.strictObject({ property: meetingProperty, direction }))
    .max(100)
    .optional(),
  limit: z.number().int().min(1).max(MAX_MEETINGS).optional(),
});

export const rowQuery = z.strictObject({
  ...paging,
  filter: filter.optional(),
  sorts: sorts.optional(),
  in_trash: flag,
  archive_status: z.enum(['active', 'archived', 'all']).optional(),
  result_type: z.enum(['page', 'data_source']).optional(),
});
