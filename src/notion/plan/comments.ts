import { invalid, restricted } from '../errors.ts';
import { parseInline } from '../markdown/parse.ts';
import type { Comment, Parent, RichText, User } from '../model.ts';
import { stampsOf } from '../replay.ts';
import { MAX_RUNS, splitRuns } from '../rich-text.ts';
import type { NotionRequest } from '../routes.ts';
import { asParent } from './blocks.ts';
import { withCustomEmoji } from './custom-emoji.ts';
import { type Draft, type Outcome, requireLive } from './draft.ts';
import { storedFile, storedRuns } from './values.ts';

async function commentText(
  draft: Draft,
  body: NotionRequest<'comments.update'>['body'],
  existing?: RichText[],
): Promise<RichText[]> {
  if ((body.rich_text === undefined) === (body.markdown === undefined))
    throw invalid('Give either "rich_text" or "markdown".');
  if (body.rich_text) return storedRuns(body.rich_text, draft.world, existing);
  const { runs, notes } = parseInline(
    body.markdown ?? '',
    body.markdown_version === 'v1' || !body.markdown_version ? 'v1' : 'v2',
  );
  draft.notes.push(...notes);
  if (splitRuns(runs).length > MAX_RUNS)
    throw invalid('This is more than one comment can hold. Split it into several.');
  const { rich_text = [] } = await withCustomEmoji({ rich_text: draft.world.resolveIds(runs) }, draft.world);
  return storedRuns(rich_text, draft.world, existing);
}

async function commentParent(
  { world }: Draft,
  { parent, discussion_id }: NotionRequest<'comments.create'>['body'],
): Promise<Parent> {
  if (!parent === !discussion_id) throw invalid('Give either "parent" or "discussion_id".');
  if (discussion_id) return world.discussion(discussion_id);
  if (parent?.page_id) return { type: 'page_id', page_id: requireLive(await world.get('page', parent.page_id)).id };
  return asParent(requireLive(await world.get('block', parent?.block_id ?? '')));
}

export async function createComment({ body }: NotionRequest<'comments.create'>, draft: Draft): Promise<Outcome> {
  const { world } = draft;
  const discussion_id = body.discussion_id ?? world.discussionOn(body.parent?.page_id);
  const [parent, rich_text] = await Promise.all([commentParent(draft, body), commentText(draft, body)]);
  const attachments = await Promise.all(
    (body.attachments ?? []).map(async ({ file_upload_id: id }) => {
      const { file } = await storedFile({ type: 'file_upload', file_upload: { id } }, world);
      const family = /^(image|audio|video)|pdf$/.exec((await world.get('file_upload', id)).content_type ?? '')?.[0];
      return { category: family ?? 'productivity', file };
    }),
  );
  const { created_time, last_edited_time, created_by } = stampsOf(draft.stamp);
  const object: Comment = {
    object: 'comment',
    id: world.newId(),
    parent,
    discussion_id,
    ...{ created_time, last_edited_time, created_by },
    rich_text,
    display_name: {
      type: body.display_name?.type ?? 'integration',
      resolved_name: body.display_name?.custom?.name ?? world.me.name,
    },
    ...(attachments.length > 0 && { attachments }),
  };
  const settings = { reply: body.discussion_id !== undefined, display_name: body.display_name };
  draft.operations.push({ ...draft.stamp, kind: 'create', object, position: { type: 'end' }, settings });
  return { object: 'comment', id: object.id };
}

async function ownComment({ world }: Draft, id: string): Promise<Comment> {
  const comment = await world.get('comment', id);
  if ((comment.created_by as User).id === world.me.id) return comment;
  throw restricted('An integration can edit or delete only its own comments.');
}

export async function updateComment({ id, body }: NotionRequest<'comments.update'>, draft: Draft): Promise<Outcome> {
  const comment = await ownComment(draft, id);
  draft.update(comment, { rich_text: await commentText(draft, body, comment.rich_text) });
  return { object: 'comment', id };
}

export async function deleteComment({ id }: NotionRequest<'comments.delete'>, draft: Draft): Promise<Outcome> {
  const comment = await ownComment(draft, id);
  const update = draft.update(comment, { in_trash: true });
  if (update) update.base.rich_text = comment.rich_text;
  return { gone: comment };
}
