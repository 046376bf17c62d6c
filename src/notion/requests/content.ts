/** The ways to give content other than as blocks: Markdown, templates and a comment's text. */
import { z } from 'zod';
import { flag, id, richText, variant } from './common.ts';

/** `plain` is Postern's own: v2, spelled with the fewest tokens. */
export const dialect = z.enum(['v1', 'v2', 'plain']).optional();
export const template = z
  .strictObject({
    type: z.enum(['none', 'default', 'template_id']),
    template_id: id.optional(),
    timezone: z.string().optional(),
  })
  .optional();
export const commentText = {
  rich_text: richText.optional(),
  markdown: z.string().optional(),
  markdown_version: dialect,
};

export const markdownCommand = variant(
  {
    update_content: z.strictObject({
      content_updates: z
        .array(z.strictObject({ old_str: z.string(), new_str: z.string(), replace_all_matches: flag }))
        .max(100),
      allow_deleting_content: flag,
    }),
    replace_content: z.strictObject({ new_str: z.string(), allow_deleting_content: flag }),
    insert_content: z.strictObject({
      content: z.string(),
      after: z.string().optional(),
      position: z.strictObject({ type: z.enum(['start', 'end']) }).optional(),
    }),
    replace_content_range: z.strictObject({
      content: z.string(),
      content_range: z.string(),
      allow_deleting_content: flag,
    }),
  },
  { allow_async: flag, markdown_version: dialect },
);
