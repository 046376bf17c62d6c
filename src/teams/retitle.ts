/**
 * A change with titles as a reviewer's own token reads them. The ledger has the owner's reading, in which a title or a
 * block spells out the title of every page that it mentions. For showing only.
 */
import { refOf } from '../access/ancestry.ts';
import { mentioned } from '../access/redact.ts';
import { type EditsBelow, editedSince } from '../changes/apply/below.ts';
import { BELOW, BODY, UNSEEN } from '../changes/apply/clashes.ts';
import type { About, Change, Clash } from '../changes/change.ts';
import { movesTo, quoted, summaryFor } from '../changes/summary.ts';
import { idFromReference } from '../notion/ids.ts';
import { mapObjects, mapValues } from '../notion/json.ts';
import type { Operation } from '../notion/operations.ts';
import { UNTITLED } from '../notion/rich-text.ts';

/** Nothing for what the reviewer's token has not read. */
export type TitleOf = (id: string) => string | undefined;

const TITLED_TAG =
  /(<(mention[\w-]*|page|database)\b[^>]* url="(?!user:)([^"]+)"[^>]*(?<!\/)>)(?:\\.|[^\\])*?(<\/\2>)/gs;

function orMasked(titleOf: TitleOf, { masked }: About): TitleOf {
  return (id) => titleOf(id) ?? masked?.[id];
}

/** `undone` is the change that this one takes back. */
export function retitledAbout(change: Change, undone: Change | undefined, own: TitleOf): About {
  const { about } = change;
  const titleOf = orMasked(own, about);
  const retitled = ({ id, title }: About['subject']): About['subject'] => ({ id, title: titleOf(id) ?? title });
  const subject = retitled(about.subject);
  const titles = mapValues(about.titles, (title, id) => titleOf(id) ?? title);
  const operations = (undone ?? change).steps.map(({ operation }) => operation);
  const parent = movesTo(operations);
  const destination = parent && refOf(parent)?.id;
  const to = destination && quoted(titleOf(destination) ?? titles[destination]);
  const summary = (undone ? 'Undo: ' : '') + summaryFor(operations, quoted(subject.title), to);
  return { ...about, subject, path: about.path.map(retitled), titles, summary };
}

function inRuns<Value>(value: Value, titleOf: TitleOf): Value {
  return mapObjects(value, (fields) => {
    const title = titleOf(mentioned(fields)?.id ?? '');
    return title === undefined ? undefined : { ...fields, plain_text: title || UNTITLED };
  });
}

function inMarkdown(markdown: string, titleOf: TitleOf): string {
  return markdown.replace(TITLED_TAG, (tag, open: string, _name, url: string, close: string) => {
    const title = titleOf(idFromReference(url) ?? '');
    return title === undefined ? tag : open + title.replace(/[\\<>]/g, '\\$&') + close;
  });
}

function inOperation(given: Operation, titleOf: TitleOf): Operation {
  const operation = inRuns(given, titleOf);
  if (operation.kind !== 'update' || !operation.removes) return operation;
  return { ...operation, removes: { ...operation.removes, text: inMarkdown(operation.removes.text, titleOf) } };
}

function inClash(clash: Clash, titleOf: TitleOf): Clash {
  const { field, theirs } = clash;
  if (field === UNSEEN && typeof theirs === 'string') return { ...clash, theirs: inMarkdown(theirs, titleOf) };
  if (field === BODY) return { ...clash, theirs: { text: inMarkdown((theirs as { text: string }).text, titleOf) } };
  if (field !== BELOW) return inRuns(clash, titleOf);
  const { named, more } = theirs as EditsBelow;
  const titles = named.flatMap(Object.values).map((id) => titleOf(id) ?? '');
  return { ...clash, theirs: { text: editedSince(titles, more) } };
}

/** The mentions and subpages in what it writes, removes and conflicts with. */
export function retitledContent(change: Change, own: TitleOf): Change {
  const { about, steps, outcome } = change;
  const titleOf = orMasked(own, about);
  return {
    ...change,
    steps: steps.map((step) => ({ ...step, operation: inOperation(step.operation, titleOf) })),
    outcome: { ...outcome, clashes: outcome.clashes?.map((clash) => inClash(clash, titleOf)) },
  };
}
