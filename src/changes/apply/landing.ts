/** What follows once Notion has saved a step: its real ids, and everything that now knows better. */
import { mayBeCut } from '../../notion/cells.ts';
import { fieldsOf, isCell, sameValue } from '../../notion/fields.ts';
import { pick } from '../../notion/json.ts';
import type { Fields } from '../../notion/model.ts';
import type { Operation, SentOperation } from '../../notion/operations.ts';
import { objectsCreatedBy } from '../../notion/replay.ts';
import { type Change, type Journal, type Step, targetOf, withEffects } from '../change.ts';
import type { Ledger } from '../ledger.ts';
import type { Placed } from '../overlay.ts';
import { withIds } from '../pins.ts';
import { recordsAround } from '../readers.ts';
import { type ApplyContext, freshSource } from './context.ts';
import { Knowledge } from './knowledge.ts';
import { Pairing } from './pairing.ts';
import { staleAfter } from './staleness.ts';

export interface Saved {
  /** What Notion holds for the operation's own objects, in order. */
  objects: Placed[];
  /** Whether that is the write's own reply, and so free of anyone's later edits. */
  isReply: boolean;
  /** An update's target as it was just before. */
  previous?: Placed;
}

/** The fields that a step wrote to one object: as it gave them, and as Notion spells them. */
interface Written {
  given: Fields;
  actual: Fields;
  replaced?: Fields;
}

function writtenBy(operations: readonly Operation[], replies: ReadonlyMap<string, Placed>): Map<string, Written> {
  const written = new Map<string, Written>();
  const add = (id: string, given: Fields, replaced?: Fields): void => {
    const reply = replies.get(id);
    const returned = Object.entries(pick(reply ? fieldsOf(reply) : {}, Object.keys(given)));
    const whole = returned.filter(([, value]) => !(isCell(value) && mayBeCut(value)));
    written.set(id, { given, replaced, actual: { ...given, ...Object.fromEntries(whole) } });
  };
  for (const operation of operations) {
    if (operation.kind === 'update') add(operation.id, operation.fields, operation.base);
    for (const object of objectsCreatedBy(operation)) add(object.id, fieldsOf(object));
  }
  return written;
}

/** A later write whose base is what this step wrote now takes Notion's own spelling of it. */
function rebased(operation: Operation, written: ReadonlyMap<string, Written>): Operation {
  const ours = written.get(targetOf(operation));
  if (!ours || operation.kind !== 'update') return operation;
  const { base } = operation;
  const keys = Object.keys(base).filter((key) => key in ours.given && sameValue(base[key], ours.given[key]));
  return { ...operation, base: { ...base, ...pick(ours.actual, keys) } };
}

function updateLaterSteps(
  { agent }: Change,
  landed: readonly Step[],
  ids: ReadonlyMap<string, string>,
  written: ReadonlyMap<string, Written>,
  ledger: Ledger,
): void {
  for (const [step, change] of ledger.stepsNaming([...ids.keys(), ...written.keys()])) {
    if (landed.includes(step)) continue;
    const renamed = withIds(step.operation, ids);
    ledger.saveStep(change, step, { operation: change.agent === agent ? rebased(renamed, written) : renamed });
  }
}

export async function land(
  change: Change,
  step: Step,
  journal: Journal,
  saved: Saved,
  context: ApplyContext,
): Promise<void> {
  const { ledger, agents, aliases, ancestry, served, upstream, uploads } = context;
  const group = withEffects(change, step);
  const planned = group.map(({ operation }) => operation);
  const pairing = new Pairing(freshSource(context));
  await pairing.operation(step.operation as SentOperation, planned.slice(1), saved.objects);
  const { ids, objects } = pairing;
  const operations = ids.size > 0 ? planned.map((operation) => withIds(operation, ids)) : planned;
  const [sent = step.operation] = operations;
  const written = writtenBy(operations, saved.isReply ? objects : new Map());
  const kept = { ...journal, siblings: undefined, after: written.get(targetOf(sent))?.actual };

  upstream.cache.forget(staleAfter(operations, ancestry));
  for (const object of objects.values()) upstream.learn(object, upstream.cache.moment());
  ledger.commit(() => {
    aliases.add(ids);
    for (const [held, real] of Object.entries(journal.uploads ?? {})) uploads.attached(held, real);
    for (const [index, member] of group.entries())
      ledger.saveStep(change, member, {
        state: 'done',
        operation: operations[index],
        journal: member === step ? kept : null,
      });
    updateLaterSteps(change, group, ids, written, ledger);
    for (const [record, isWriters] of recordsAround(change, agents.keys)) {
      const knowledge = new Knowledge(record, isWriters, served);
      for (const [id, { actual, replaced }] of written) knowledge.wrote(id, actual, replaced);
      for (const operation of operations) knowledge.landed(operation, objects.get(targetOf(operation)), saved.previous);
    }
  });
}
