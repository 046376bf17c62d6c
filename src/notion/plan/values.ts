/** Rich text, icons and files, from the shape that is written to the shape that Notion then returns. */
import { titleOf } from '../cells.ts';
import { storedDate } from '../dates.ts';
import { hasStatus, invalid, notFound } from '../errors.ts';
import { sameFiles, sameValue } from '../fields.ts';
import { eachObject, pick } from '../json.ts';
import type { Annotations, Fields, FileValue, Mention, RichText, User } from '../model.ts';
import type { FileInput, RunInput } from '../requests/common.ts';
import { equationRun, mentionRun, mergeRuns, PLAIN, textRun, UNTITLED } from '../rich-text.ts';
import type { World } from './draft.ts';

type MentionInput = NonNullable<RunInput['mention']> | Mention;

function mentionKey(mention: MentionInput): string {
  const value = (mention as Fields)[mention.type] as Fields;
  return String(value.id ?? value.href ?? value.url ?? JSON.stringify(value));
}

async function customEmoji(world: World, id: string): Promise<Fields> {
  return (await world.customEmojis()).find((emoji) => emoji.id === id) ?? Promise.reject(notFound('custom emoji', id));
}

async function storedMention(input: MentionInput, annotations: Annotations, world: World): Promise<RichText> {
  const { type } = input;
  const key = mentionKey(input);
  if (type === 'page' || type === 'database') {
    return mentionRun({ type, [type]: { id: key } }, titleOf(await world.get(type, key)) || UNTITLED, annotations);
  }
  if (type === 'user') {
    const user = await userNamed(world, key);
    return mentionRun({ type, user }, `@${user.name ?? 'Anonymous'}`, annotations);
  }
  if (input.date) {
    const date = storedDate(input.date);
    return mentionRun({ type, date }, date.end ? `${date.start} → ${date.end}` : date.start, annotations);
  }
  if (type === 'custom_emoji') {
    const emoji = await customEmoji(world, key);
    return mentionRun({ type, custom_emoji: { ...emoji, id: key } }, `:${emoji.name}:`, annotations);
  }
  if (type === 'template_mention') {
    const label = Object.values(input.template_mention as Record<string, string>).find((word) => word.length < 6) ?? '';
    return mentionRun(input as Mention, `@${label.charAt(0).toUpperCase()}${label.slice(1)}`, annotations);
  }
  if (type.startsWith('link_')) return textRun(key, annotations, key);
  throw invalid(`A mention of type "${type}" cannot be written.`);
}

/** `existing` is whatever the text replaces. A mention found there is kept as it is, even if its target is out of sight. */
export async function storedRuns(
  inputs: readonly (RunInput | RichText)[],
  world: World,
  existing?: unknown,
): Promise<RichText[]> {
  const kept = new Map<string, RichText>();
  eachObject(existing, (fields) => {
    if (fields.type === 'mention') kept.set(mentionKey(fields.mention as Mention), fields as unknown as RichText);
  });
  const runs = inputs.map((input): RichText | Promise<RichText> => {
    const annotations = { ...PLAIN, ...pick({ ...input.annotations }, Object.keys(PLAIN)) };
    if (!input.mention) {
      return input.text
        ? textRun(input.text.content, annotations, input.text.link?.url)
        : equationRun(input.equation?.expression ?? '', annotations);
    }
    const known = kept.get(mentionKey(input.mention));
    return known ? { ...known, annotations } : storedMention(input.mention, annotations, world);
  });
  return mergeRuns(await Promise.all(runs));
}

/** `existing` holds the Notion-hosted files that may be written back. Any other hosted address is refused. */
export async function storedFile(input: FileInput | FileValue, world: World, existing?: unknown): Promise<FileValue> {
  if (input.file_upload) {
    const upload = await world.get('file_upload', input.file_upload.id);
    if (upload.status !== 'uploaded')
      throw invalid(`File upload ${upload.id} is ${upload.status}. Send its bytes before attaching it.`);
    return {
      type: 'file',
      file: { url: world.fileUrl(upload), expiry_time: new Date(world.now + 3_600_000).toISOString() },
    };
  }
  if (input.file) {
    const wanted = { url: input.file.url, expiry_time: '' };
    const namesakes: FileValue[] = [];
    eachObject(existing, (fields) => {
      if (fields.type === 'file' && sameValue(fields.file, wanted))
        namesakes.push(pick(fields, ['type', 'file']) as FileValue);
    });
    // An upload gets a new address when it lands, so its name has to do if no other file shares it.
    const found = namesakes.length === 1 ? namesakes[0] : namesakes.find((file) => sameFiles(file, wanted));
    if (!found)
      throw invalid('A file that Notion hosts cannot be attached by its URL. Upload it, or link it as "external".');
    return found;
  }
  if (input.type === 'custom_emoji')
    return { type: input.type, custom_emoji: await customEmoji(world, mentionKey(input as Mention)) };
  return pick(input, ['type', input.type]) as FileValue;
}

/** Notion recognises the address of one of its own icons. */
export async function storedIcon(input: FileInput | FileValue, world: World, existing?: unknown): Promise<FileValue> {
  const [, name, color] =
    /^https:\/\/www\.notion\.so\/icons\/([\w-]+)_([a-z]+)\.svg$/.exec(input.external?.url ?? '') ?? [];
  return name ? { type: 'icon', icon: { name, color } } : storedFile(input, world, existing);
}

interface Looks {
  icon?: FileInput | null;
  cover?: FileInput | null;
  title?: RunInput[];
  description?: RunInput[];
}

/** The icon, cover, title and description that a request sets. */
export async function storedLooks(body: Looks, world: World, existing: Fields = {}): Promise<Fields> {
  const fields: Fields = {};
  if (body.icon !== undefined) fields.icon = body.icon && (await storedIcon(body.icon, world, existing.icon));
  if (body.cover !== undefined) fields.cover = body.cover && (await storedFile(body.cover, world, existing.cover));
  for (const key of ['title', 'description'] as const) {
    if (body[key]) fields[key] = await storedRuns(body[key], world, existing[key]);
  }
  return fields;
}

/** A token that may not read users can still name one by id. */
export function userNamed(world: World, id: string): Promise<User> {
  return world
    .user(id)
    .catch((error: unknown) => (hasStatus(error, 403) ? { object: 'user', id } : Promise.reject(error)));
}
