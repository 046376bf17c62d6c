import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { capitalised } from '../../changes/display-text.ts';
import { CALL_KINDS, type ChangeKind, KINDS, RISKY_KINDS } from '../../changes/kinds.ts';
import type { AgentSummary } from '../../owner/owner.ts';
import type { ChangeReview } from '../../owner/reviews.ts';
import { get, post } from '../api.ts';
import { useAction, useLoad } from '../hooks.ts';
import { Choice, Dialog, Field, Form, Problem, Text } from '../parts/basics.tsx';
import { PagePicker, type Picked } from './page-picker.tsx';

export interface RuleStart {
  agent?: string;
  within?: Picked;
  ruling?: ChangeReview['ruling'];
  kinds?: ChangeKind[];
  properties?: string[];
}

const KIND_WORDS: Record<ChangeKind, string> = {
  create: 'new pages and rows',
  text: 'text edits',
  properties: 'property values',
  comment: 'comments',
  view: 'views',
  trash: 'deletions',
  move: 'moves',
  schema: 'columns and databases',
};

export function kindWords(kind: ChangeKind, service: string | undefined): string {
  return service && kind === 'create' ? 'new issues' : KIND_WORDS[kind];
}

/** The narrowest rule for changes like these. A risky kind is never ticked in advance. */
export function ruleLike(agent: string, changes: readonly ChangeReview[]): RuleStart {
  const { place, ruling } = changes[0] ?? {};
  const items = changes.flatMap(({ diff }) => diff);
  const kinds = [...new Set(items.map(({ kind }) => kind))].filter((kind) => !RISKY_KINDS.includes(kind));
  const names = items
    .filter(({ kind }) => kind === 'properties')
    .map(({ label }) => (label === 'Title' && !ruling ? 'title' : label));
  return {
    agent,
    ruling,
    within: place?.url && !ruling ? place : undefined,
    kinds,
    properties: kinds.join() === 'properties' ? [...new Set(names)] : [],
  };
}

export function RuleDialog({ start, onClose }: { start: RuleStart; onClose(): void }): VNode {
  const all = useLoad(() => get<AgentSummary[]>('agents'), []).value;
  const agents = all?.map(({ name }) => name) ?? [start.agent ?? ''];
  const services = new Set(
    [start.ruling?.service ?? [], all?.flatMap((one) => Object.keys(one.services)) ?? []].flat(),
  );
  const [service, setService] = useState(start.ruling?.service ?? '');
  const [team, setTeam] = useState(start.ruling?.within ?? '');
  const [agent, setAgent] = useState(start.agent ?? '');
  const [within, setWithin] = useState(start.within);
  const [kinds, setKinds] = useState(start.kinds ?? []);
  const [properties, setProperties] = useState(start.properties?.join(', ') ?? '');
  const [perHour, setPerHour] = useState('100');
  const { run, error } = useAction();
  const isOnlyProperties = kinds.join() === 'properties';
  const toggle = (kind: ChangeKind): void => setKinds(KINDS.filter((one) => kinds.includes(one) !== (one === kind)));
  const switchTo = (next: string): void => {
    setService(next);
    setKinds([]);
  };
  const save = async (): Promise<void> => {
    if (!(service || within) || kinds.length === 0)
      throw new Error('Choose where the rule holds, and at least one kind of change.');
    // A name can hold a comma, so the list is taken apart only if it was edited.
    const typed = properties.split(',').flatMap((name) => name.trim() || []);
    const names = properties === start.properties?.join(', ') ? start.properties : typed;
    const only = isOnlyProperties && names.length > 0 ? names : undefined;
    await post('rules', {
      agent: agent || undefined,
      service: service || undefined,
      within: service ? team.trim() || undefined : within?.id,
      kinds,
      properties: only,
      perHour: Number(perHour),
    });
    onClose();
  };
  return (
    <Dialog title="Always allow" onClose={onClose}>
      <Form onSubmit={() => run(save)}>
        <p class="muted">
          Future changes that match go to {capitalised(service || 'notion')} without review, even with an outside link
          or invisible characters in them. Those that are waiting still need your decision.
        </p>
        <Choice
          label="By"
          value={agent}
          onInput={setAgent}
          options={[['', 'Any agent'], ...agents.map((name): [string, string] => [name, name])]}
        />
        {services.size > 0 && (
          <Choice
            label="Service"
            value={service}
            onInput={switchTo}
            options={[['', 'Notion'], ...[...services].map((name): [string, string] => [name, capitalised(name)])]}
          />
        )}
        {service && <Field label="Only in the team with this key" placeholder="Any" value={team} onInput={setTeam} />}
        {!service && within && (
          <div class="entry">
            <span class="grow">
              Inside{' '}
              <strong>
                <Text>{within.title}</Text>
              </strong>
            </span>
            <button type="button" class="small" onClick={() => setWithin(undefined)}>
              Change
            </button>
          </div>
        )}
        {!service && !within && <PagePicker key={agent} label="Inside" agent={agent || undefined} onPick={setWithin} />}
        <fieldset>
          <legend>Kinds of change</legend>
          {(service ? CALL_KINDS : KINDS).map((kind) => (
            <label key={kind} class="named">
              <input type="checkbox" checked={kinds.includes(kind)} onChange={() => toggle(kind)} />{' '}
              {kindWords(kind, service)}
            </label>
          ))}
        </fieldset>
        {isOnlyProperties && (
          <Field
            label="Only these properties, separated by commas"
            placeholder="Any"
            value={properties}
            onInput={setProperties}
          />
        )}
        <Field label="At most this many an hour" type="number" required value={perHour} onInput={setPerHour} />
        <Problem error={error} />
        <button type="submit" class="primary">
          Add rule
        </button>
      </Form>
    </Dialog>
  );
}
