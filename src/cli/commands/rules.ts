import type { Pass, Rule } from '../../changes/rules.ts';
import { connect } from '../client.ts';
import { type Output, PROGRAM, print, safe, table } from '../terminal.ts';

interface RuleOptions extends Output {
  service?: string;
  agent?: string;
  within?: string;
  kind?: string[];
  property?: string[];
  perHour?: number;
}

export async function add({ json, kind: kinds, property: properties, ...rule }: RuleOptions): Promise<void> {
  if ((rule.service ?? 'notion') === 'notion' && !rule.agent && !rule.within && !kinds && !properties) {
    throw new Error(
      'A rule needs --agent, --within, --kind or --property. To cover everything, say --within workspace.',
    );
  }
  const added = await (await connect()).call<{ id: string }>('POST', 'rules', { ...rule, kinds, properties });
  print({ json }, added, () => [
    `Added rule ${added.id}. It approves matching changes from now on; those already pending still wait for you.`,
  ]);
}

function passLine({ id, agent, expiresAt }: Pass): string {
  return safe(`Pass ${id}: ${agent} may make one exact call, once, until ${expiresAt}.`);
}

export async function list(options: Output): Promise<void> {
  const client = await connect();
  const rules = await client.get<(Rule & { id: string; usedThisHour: number })[]>('rules');
  const passes = await client.get<Pass[]>('passes');
  const rows = rules.map(({ id, service, agent, within, kinds, properties, usedThisHour, perHour }) =>
    [
      id,
      agent ?? 'any',
      (service ? `${service}: ` : '') + (within?.title ?? 'anywhere'),
      kinds?.join(', ') ?? 'all but trash, move, schema',
      properties?.join(', ') ?? 'any',
      `${usedThisHour} of ${perHour}`,
    ].map(safe),
  );
  const lines = [
    ...(rows.length > 0 ? table([['ID', 'AGENT', 'WITHIN', 'KINDS', 'PROPERTIES', 'THIS HOUR'], ...rows]) : []),
    ...passes.map(passLine),
  ];
  print(options, [...rules, ...passes], () =>
    lines.length > 0 ? lines : ['There are no rules: every change waits for you.'],
  );
}

export async function remove(id: string, options: Output): Promise<void> {
  print(options, await (await connect()).call('DELETE', `rules/${encodeURIComponent(id)}`), () => [`Removed ${id}.`]);
}

export async function allow(
  agent: string,
  method: string,
  path: string,
  options: Output & { data?: unknown; for?: number },
): Promise<void> {
  const seconds = options.for === undefined ? undefined : options.for / 1000;
  const pass = await (await connect()).call<Omit<Pass, 'agent'>>('POST', 'passes', {
    agent,
    method,
    path,
    body: options.data,
    seconds,
  });
  print(options, pass, () => [passLine({ ...pass, agent }), `To cancel it: ${PROGRAM} rule remove ${pass.id}`]);
}
