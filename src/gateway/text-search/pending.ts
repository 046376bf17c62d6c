/** An agent's pending changes as text search needs them, worked out without asking Notion. */
import type { Ref } from '../../access/ancestry.ts';
import type { Grant } from '../../access/grants.ts';
import { unsent } from '../../changes/change.ts';
import type { Overlay } from '../../changes/overlay.ts';
import type { Operation } from '../../notion/operations.ts';
import { NO_TEXT, objectText, textAfter, writesBody, writesTo } from '../../search/own-text.ts';
import { type PrivateText, PrivateTexts, privateText } from '../../search/sight.ts';
import type { TextIndex } from '../../search/text-index.ts';
import type { Lens } from '../view/lens.ts';

export interface Pending {
  texts: PrivateTexts;
  /** The pages whose text here may hold words that an edit took out. */
  editedBodies: Set<string>;
  /** What it took out of the trash, of which the index holds nothing. */
  restored: Ref[];
  /** What it moved is somewhere that it can see, and what it trashed is gone with all inside. */
  grants: Pick<Grant, 'id' | 'level'>[];
}

/** By each object's last operation. An agent may have thousands pending, and few change between two searches. */
const remembered = new WeakMap<Operation, { basis: string; text: PrivateText }>();

function operationsOf({ services, agent, overlay }: Lens): Operation[] {
  return services.ledger
    .open()
    .filter((change) => change.agent === agent.name && ['pending', 'approved'].includes(change.state))
    .flatMap((change) => unsent(change).map(({ operation }) => operation))
    .filter((operation) => isReplayed(operation, overlay));
}

/** An overlay leaves out what depends on a stalled change. */
function isReplayed(operation: Operation, overlay: Overlay): boolean {
  if (operation.kind === 'create') return overlay.object(operation.object.id) !== undefined;
  return operation.kind !== 'update' || overlay.edits.get(operation.id).includes(operation);
}

function refOfTarget(id: string, operation: Operation): Ref {
  if (operation.kind === 'create') return { kind: operation.object.object, id };
  return { kind: operation.kind === 'update' && operation.target !== 'block' ? operation.target : 'page', id };
}

function textOf(id: string, operations: readonly Operation[], index: TextIndex): PrivateText {
  const last = operations.at(-1) as Operation;
  const node = index.tree.find(id);
  const basis = `${operations.length} ${node?.edited} ${node?.state} ${node?.due}`;
  const known = remembered.get(last);
  if (known?.basis === basis) return known.text;
  const filed = node ? index.texts.get(node.key) : NO_TEXT;
  const text = privateText(refOfTarget(id, last), operations.reduce(textAfter, filed));
  remembered.set(last, { basis, text });
  return text;
}

export function pendingOf(lens: Lens, index: TextIndex): Pending {
  const kept = lens.overlay.remembered('text search', (): { basis?: string; pending?: Pending } => ({}));
  const basis = `${index.revision} ${lens.agent.grants.map(({ id }) => id)}`;
  if (kept.basis !== basis || !kept.pending) Object.assign(kept, { basis, pending: workOut(lens, index) });
  return kept.pending as Pending;
}

function workOut(lens: Lens, index: TextIndex): Pending {
  const { overlay, scope } = lens;
  const texts = new Map<string, PrivateText>();
  const pending: Omit<Pending, 'texts'> = { editedBodies: new Set(), restored: [], grants: [] };
  const byObject = new Map<string, Operation[]>();
  const trashed = new Set<string>();
  for (const operation of overlay.isEmpty ? [] : operationsOf(lens)) {
    if (operation.kind === 'create' && operation.source) {
      const { source } = operation;
      texts.set(source.id, privateText({ kind: 'data_source', id: source.id }, objectText(source, '')));
      continue;
    }
    const id = writesTo(operation);
    if (!id) continue;
    byObject.set(id, [...(byObject.get(id) ?? []), operation]);
    if (writesBody(operation)) pending.editedBodies.add(id);
    if (operation.kind !== 'update') continue;
    const inTrash = overlay.latest(operation.id, 'in_trash');
    if (inTrash === true) trashed.add(operation.id);
    else if (inTrash === false && id === operation.id) pending.restored.push(refOfTarget(id, operation));
    if (operation.fields.parent && !scope.own(operation.id)) pending.grants.push({ id: operation.id, level: 'read' });
  }
  for (const id of trashed) pending.grants.push({ id, level: 'deny' });
  for (const [id, operations] of byObject) if (!trashed.has(id)) texts.set(id, textOf(id, operations, index));
  return { ...pending, texts: new PrivateTexts([...texts.values()], index) };
}
