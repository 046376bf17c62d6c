/**
 * A tool makes many calls to the gateway, and shows its model only part of what they return. So their lines in the audit
 * log, and the bases of later writes, are stored once the reply is known, together, and before it is sent.
 */
import type { AuditEvent } from '../audit/audit.ts';
import { bodyKey } from '../changes/served.ts';
import type { Caller, Gateway, Trace } from '../gateway/gateway.ts';
import type { Shown } from '../gateway/reading.ts';
import type { NotionError } from '../notion/errors.ts';
import { idsInText } from '../notion/json.ts';
import type { CallOptions, Door } from './door.ts';
import { gatewayDoor } from './gateway-door.ts';
import type { Reply, Showing } from './tools/tool.ts';

interface Call {
  trace: Trace;
  error: NotionError | undefined;
  isPeek: boolean;
}

function collectingDoor(gateway: Gateway, caller: Caller, calls: Call[]): Door {
  const doorFor = (isPeek: boolean): Door =>
    gatewayDoor(gateway, { ...caller, collect: (trace, error) => void calls.push({ trace, error, isPeek }) });
  const [plain, peeking] = [doorFor(false), doorFor(true)];
  return {
    ...plain,
    call: <Result>(method: string, path: string, body?: unknown, options?: CallOptions) =>
      (options?.peek ? peeking : plain).call<Result>(method, path, body, options),
  };
}

function readLine({ trace, isPeek }: Call, shows: Showing): AuditEvent {
  const { objects = [], alongside, detail } = trace;
  if (isPeek) return { ...trace, detail: detail ? `look-up: ${detail}` : 'look-up' };
  if (!alongside) return trace;
  const shown = objects.filter((id) => shows(id, 'fields'));
  return shown.length > 0
    ? { ...trace, objects: shown }
    : { ...trace, objects: objects.slice(0, 1), detail: 'look-up' };
}

/** A call that failed only because an id was tried as the wrong kind is no refusal that the agent met. */
function failureLine(action: string, failure: NotionError, calls: readonly Call[]): AuditEvent {
  const { objects = [], change } = calls.find(({ error }) => error === (failure.cause ?? failure))?.trace ?? {};
  return {
    action,
    verdict: failure.status >= 500 ? 'error' : 'refused',
    objects: objects.length > 0 ? objects : [...idsInText(failure.message)],
    change,
    detail: `${failure.code}: ${failure.message}`,
  };
}

/** Part of something cannot replace an earlier base, since a person may have changed the rest. It can be the first. */
function basesFrom(shows: Showing, hasBase: (key: string) => boolean): Shown {
  return (key) => {
    const id = key.replace(bodyKey(''), '');
    const excerpt = shows(id, id === key ? 'fields' : 'body');
    if (!excerpt || (excerpt.isPartial && hasBase(key))) return undefined;
    return excerpt.without ?? [];
  };
}

export function recorded(
  gateway: Gateway,
  caller: Caller,
  action: string,
  work: (door: Door) => Promise<Reply>,
): Promise<Reply> {
  const { audit, groupCommit, served } = gateway.hub;
  return gateway.admit(caller, action, async (holder, own) => {
    const agent = holder.name;
    const calls: Call[] = [];
    const reply = await work(collectingDoor(gateway, caller, calls));
    const { shows = () => ({}), failures = [] } = reply;
    const answered = calls.filter(({ error }) => !error);
    const lines = [
      ...answered.map((call) => readLine(call, shows)),
      ...[...new Set(failures)].map((failure) => failureLine(action, failure, calls)),
    ];
    const bases = basesFrom(shows, (key) => served.by(holder).has(key));
    await groupCommit.add(() => {
      for (const line of lines) audit.record({ ...line, agent, via: caller.via });
      for (const { trace } of answered) trace.alongside?.(bases);
    });
    own.isRecorded = true;
    return reply;
  });
}
