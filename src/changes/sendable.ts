/** A change that Notion is sure to refuse is better refused now, while its writer can still do something about it. */
import { byteLength } from '../notion/json.ts';
import { descendants } from '../notion/marks.ts';
import { isFields } from '../notion/model.ts';
import { isSent, type Operation, type SentOperation } from '../notion/operations.ts';
import { MAX_JSON_BYTES } from '../notion/parse-request.ts';
import { MAX_BLOCKS } from '../notion/requests/blocks.ts';
import { requestFor } from './apply/requests.ts';

const MAX_ENTRIES = 100;

/** The name of the first list in `value` that is too long. */
function longList(value: unknown, name: string): string | undefined {
  if (Array.isArray(value) && value.length > MAX_ENTRIES) return name;
  if (!Array.isArray(value) && !isFields(value)) return undefined;
  for (const [key, inner] of Object.entries(value)) {
    const found = longList(inner, Array.isArray(value) ? name : key);
    if (found) return found;
  }
  return undefined;
}

function limitPassedBy(operation: SentOperation): string | undefined {
  const blocks = operation.kind === 'append' ? descendants(operation.nodes) : [];
  if (blocks.some(({ type, children }) => type === 'column' && children[0]?.type === 'column_list'))
    return 'a new column cannot start with more columns. Put a paragraph before them';
  if (blocks.length > MAX_BLOCKS)
    return `new columns start with ${MAX_BLOCKS} blocks at most. Put a paragraph before each column's table`;
  const { path, body = {} } = requestFor(operation, operation.kind === 'update' ? operation.base : {});
  if (byteLength(body) > MAX_JSON_BYTES)
    return `one request holds ${MAX_JSON_BYTES} bytes at most. Shorten the longest table row, caption or value, or set fewer properties at once`;
  // A view lists every column of its table.
  const list = path.startsWith('views') ? undefined : longList(body, 'body');
  return list && `"${list}" holds ${MAX_ENTRIES} entries at most in one write. Split it, or use fewer styles`;
}

/** So that a large change can be checked in parts, before the transaction that stores it. */
const sendable = new WeakSet<Operation>();

/** Which of Notion's limits these operations pass, if any, and what to do about it. */
export function whyUnsendable(operations: readonly Operation[]): string | undefined {
  for (const operation of operations) {
    const limit = isSent(operation) && !sendable.has(operation) && limitPassedBy(operation);
    if (limit) return limit;
    sendable.add(operation);
  }
  return undefined;
}
