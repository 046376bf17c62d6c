/** Looks up what a rule names, so that a mistyped one is an error and not a rule that never matches. */
import type { z } from 'zod';
import { targetId } from '../access/grants.ts';
import { CALL_KINDS } from '../changes/kinds.ts';
import type { Rule } from '../changes/rules.ts';
import type { Hub } from '../gateway/hub.ts';
import { invalid } from '../notion/errors.ts';
import { NOTION } from '../upstream/connections.ts';
import { columnNames } from './column-names.ts';
import type { ruleRequest } from './requests.ts';
import { ownerSource } from './source.ts';
import { targetIn } from './target.ts';
import { workspaceFor } from './workspaces.ts';

type RuleRequest = z.output<typeof ruleRequest>;
type Wanted = Omit<RuleRequest, 'service'>;

async function notionRule(hub: Hub, { within, ...rule }: Wanted): Promise<Rule> {
  if (within === undefined) return rule;
  const services = await workspaceFor(hub, { agent: rule.agent, targets: [within] });
  const target = await targetIn(services, targetId(within));
  const source = ownerSource(services.upstream, { fresh: true });
  const properties = rule.properties && (await columnNames(rule.properties, target, source));
  return { ...rule, properties, within: target };
}

async function remoteRule({ remotes }: Hub, service: string, { within, ...rule }: Wanted): Promise<Rule> {
  const connection = remotes.currentFor(service);
  const { remote, link } = await remotes.destinationOf(connection, { lane: 'agent', name: 'owner' });
  const { title, rules } = remote;
  if (!rules) throw invalid(`Rules cannot approve changes in ${title}.`);
  const foreign = rule.kinds?.find((kind) => !CALL_KINDS.includes(kind));
  if (foreign) throw invalid(`${title} has no changes of the kind "${foreign}". Use ${CALL_KINDS.join(', ')}.`);
  const properties = rule.properties?.map((name) => {
    const label = rules.properties.find((one) => one.toLowerCase() === name.toLowerCase());
    if (label) return label;
    throw invalid(`${title} has no property "${name}". Use one of: ${rules.properties.join(', ')}.`);
  });
  return { ...rule, service, properties, within: within === undefined ? undefined : await rules.place(within, link) };
}

export async function newRule(hub: Hub, { service = NOTION, ...wanted }: RuleRequest): Promise<Rule> {
  if (wanted.agent !== undefined) hub.agents.named(wanted.agent);
  return service === NOTION ? notionRule(hub, wanted) : remoteRule(hub, service, wanted);
}
