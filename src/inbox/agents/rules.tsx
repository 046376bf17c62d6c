import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { capitalised } from '../../changes/display-text.ts';
import type { Rule } from '../../changes/rules.ts';
import { get, request } from '../api.ts';
import { useAction, useLoad } from '../hooks.ts';
import { Problem, Text } from '../parts/basics.tsx';
import { kindWords, RuleDialog } from './rule-dialog.tsx';

function wording({ service, agent, within, kinds, properties }: Rule): string {
  const what = kinds?.map((kind) => kindWords(kind, service)).join(', ') ?? 'all but deletions, moves and columns';
  const only = properties ? ` (${properties.join(', ')})` : '';
  return `${capitalised(what)}${only}${service ? ` in ${capitalised(service)}` : ''} by ${agent ?? 'any agent'}, ${within ? `inside "${within.title}"` : 'anywhere'}`;
}

export function Rules(): VNode {
  const [isAdding, setAdding] = useState(false);
  const {
    value: rules,
    error,
    reload,
  } = useLoad(() => get<(Rule & { id: string; usedThisHour: number })[]>('rules'), [isAdding]);
  const removing = useAction();
  return (
    <>
      <div class="heading">
        <h2>Rules</h2>
        <button type="button" onClick={() => setAdding(true)}>
          Add a rule
        </button>
      </div>
      <Problem error={error ?? removing.error} />
      <ul class="panel list">
        {rules?.length === 0 && (
          <li class="muted">There are none, so every change waits for you. "Always allow" in the inbox makes one.</li>
        )}
        {rules?.map((rule) => (
          <li key={rule.id} class="entry">
            <span class="grow">
              <Text>{wording(rule)}</Text>{' '}
              <span class="muted">
                {rule.usedThisHour} of {rule.perHour} this hour
              </span>
            </span>
            <button
              type="button"
              class="small"
              onClick={() => removing.run(() => request('DELETE', `rules/${rule.id}`).then(reload))}
            >
              Remove
            </button>
          </li>
        ))}
      </ul>
      {isAdding && <RuleDialog start={{}} onClose={() => setAdding(false)} />}
    </>
  );
}
