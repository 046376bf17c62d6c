import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AuditEntry } from '../audit/audit.ts';
import type { AgentSummary } from '../owner/owner.ts';
import type { ChangeSummary } from '../owner/reviews.ts';
import { ask, get } from './api.ts';
import { useDebounced, useLoad } from './hooks.ts';
import { Choice, Field, Problem, Tag, Text, Time } from './parts/basics.tsx';
import { useIsOwner } from './team/me.ts';

const STEP = 200;
const MOST = 10_000;
/** A reviewer's log can take this long, and searches must not pile up on the gateway. */
const REVIEWERS_PAUSE = 4000;
const VERDICTS: AuditEntry['verdict'][] = [
  'read',
  'refused',
  'error',
  'staged',
  'approved',
  'rejected',
  'withdrawn',
  'applied',
  'conflict',
  'failed',
  'uncertain',
  'undone',
  'configured',
];
const PERIODS: [hours: string, words: string][] = [
  ['', 'Any time'],
  ['1', 'Last hour'],
  ['24', 'Last day'],
  ['168', 'Last week'],
];

function anyOr(any: string, values: readonly string[]): [string, string][] {
  return [['', any], ...values.map((value): [string, string] => [value, value])];
}

/** A reviewer has no list of agents, only the changes that they can see. */
async function agentNames(isOwner: boolean): Promise<string[]> {
  if (isOwner) return (await get<AgentSummary[]>('agents')).map(({ name }) => name);
  return [...new Set((await get<ChangeSummary[]>('changes', { all: 'true' })).map(({ agent }) => agent))];
}

export function Activity({ version }: { version?: number }): VNode {
  const [filters, setFilters] = useState({ agent: '', verdict: '', hours: '', page: '', change: '' });
  const [limit, setLimit] = useState(STEP);
  const { hours, ...query } = useDebounced(filters);
  const isOwner = useIsOwner();
  const agents = useLoad(() => agentNames(isOwner), []).value ?? [];
  const settled = useDebounced(version, isOwner ? 0 : REVIEWERS_PAUSE);
  const { value, error, reload } = useLoad(async () => {
    const reply = await ask('audit', { ...query, limit, since: hours && Date.now() - Number(hours) * 3_600_000 });
    const entries: (AuditEntry & { title?: string })[] = await reply.json();
    return { entries, isPartial: reply.headers.has('postern-partial') };
  }, [query, hours, limit, settled]);
  const { entries, isPartial } = value ?? {};
  const bound = (name: keyof typeof filters): { value: string; onInput(value: string): void } => ({
    value: filters[name],
    onInput: (value) => setFilters((last) => ({ ...last, [name]: value.trim() })),
  });
  return (
    <div class="screen wide">
      <div class="heading">
        <h1>Activity</h1>
        <button type="button" onClick={reload}>
          Refresh
        </button>
      </div>
      <div class="filters">
        <Choice label="Agent" options={anyOr('Any agent', agents)} {...bound('agent')} />
        <Choice label="Outcome" options={anyOr('Any outcome', VERDICTS)} {...bound('verdict')} />
        <Choice label="When" options={PERIODS} {...bound('hours')} />
        <Field label="Page" placeholder="Link or id" {...bound('page')} />
        <Field label="Change" placeholder="Id" {...bound('change')} />
      </div>
      <Problem error={error} />
      {isPartial && (
        <p class="notice" role="status">
          Not every line could be checked in time. Refresh, or narrow the filters.
        </p>
      )}
      {entries?.length === 0 && !isPartial && (
        <p class="muted">Nothing matches. Clear a filter, or wait until an agent has used its key.</p>
      )}
      {entries && entries.length > 0 && (
        <div class="panel">
          <table class="rows log">
            <thead>
              <tr>
                {['When', 'Outcome', 'Who', 'What', 'Change'].map((name) => (
                  <th key={name} scope="col">
                    {name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {entries
                .toReversed()
                .map(({ seq, at, verdict, actor, agent, action, title, objects, detail, change }) => (
                  <tr key={seq}>
                    <td class="muted">
                      <Time at={at} />
                    </td>
                    <td>
                      <Tag>{verdict}</Tag>
                    </td>
                    <td>
                      <Text>
                        {actor && agent && actor !== agent ? `${actor}, for ${agent}` : (actor ?? agent ?? '')}
                      </Text>
                    </td>
                    <td>
                      <Text>{title ?? objects[0] ?? ''}</Text>{' '}
                      <span class="muted">
                        <Text>{[!change && action, detail].filter(Boolean).join(': ')}</Text>
                      </span>
                    </td>
                    <td>{change && <code>{change}</code>}</td>
                  </tr>
                ))}
            </tbody>
          </table>
        </div>
      )}
      {entries?.length === limit && limit < MOST && (
        <button type="button" onClick={() => setLimit(limit + STEP)}>
          Show older
        </button>
      )}
    </div>
  );
}
