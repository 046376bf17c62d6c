/** Finds what a name stands for. Review then shows the name that Linear has for the id that is sent. */
import { type Link, RemoteError } from '../../changes/calls/remote.ts';
import { ask } from './client.ts';
import { type Issue, issueSelection, type Named } from './fields.ts';
import { PAGE_INFO, type Page, pages } from './paging.ts';

export type Filter = Record<string, unknown>;

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const CYCLES = new Map([
  ['active', 'isActive'],
  ['next', 'isNext'],
  ['previous', 'isPrevious'],
]);
const COLLECTIONS = {
  team: ['teams', 'TeamFilter', 'id key name'],
  state: ['workflowStates', 'WorkflowStateFilter', 'id name type position'],
  user: ['users', 'UserFilter', 'id name displayName'],
  label: ['issueLabels', 'IssueLabelFilter', 'id name'],
  project: ['projects', 'ProjectFilter', 'id name'],
  milestone: ['projectMilestones', 'ProjectMilestoneFilter', 'id name'],
  cycle: ['cycles', 'CycleFilter', 'id name number'],
  comment: ['comments', 'CommentFilter', 'id body url'],
} as const;

type Noun = keyof typeof COLLECTIONS;

export function withId(id: string): Filter {
  return { id: { eq: id } };
}

/** The filter for an id, or for what people call such a thing. */
export function matching(noun: Noun, reference: string): Filter {
  if (UUID.test(reference) || noun === 'comment') return withId(reference);
  const same = { eqIgnoreCase: reference };
  const cycle = noun === 'cycle' && CYCLES.get(reference);
  if (cycle) return { [cycle]: { eq: true } };
  if (noun === 'cycle' && /^\d+$/.test(reference)) return { number: { eq: Number(reference) } };
  if (noun === 'user' && ['self', '@me'].includes(reference)) return { isMe: { eq: true } };
  if (noun === 'user') return { or: [{ displayName: same }, { email: same }, { name: same }] };
  if (noun === 'team') return { or: [{ key: same }, { name: same }] };
  if (noun === 'state') return { or: [{ name: same }, { type: { eq: reference } }] };
  return noun === 'project' ? { or: [{ name: same }, { slugId: { eq: reference } }] } : { name: same };
}

export async function findAll<Found = Named>(link: Link, noun: Noun, filter: Filter): Promise<Found[]> {
  const [collection, filterType, parts] = COLLECTIONS[noun];
  const query = `query ($filter: ${filterType}, $after: String) { found: ${collection}(filter: $filter, first: 250, after: $after) { nodes { ${parts} } ${PAGE_INFO} } }`;
  return (await pages(async (after) => (await ask<{ found: Page<Found> }>(link, query, { filter, after })).found))
    .nodes;
}

export async function findOne<Found = Named>(
  link: Link,
  noun: Noun,
  reference: string,
  within?: Filter,
): Promise<Found> {
  const named = matching(noun, reference);
  const [found, another] = await findAll<Found>(link, noun, within ? { and: [named, within] } : named);
  if (!found) throw new RemoteError('refused', `There is no ${noun} "${reference}" that can be used here.`);
  if (another) throw new RemoteError('refused', `More than one ${noun} is called "${reference}". Give its id.`);
  return found;
}

/** By id or name, or else the team's first state of that type. */
export async function findState(link: Link, reference: string, team: Named): Promise<Named> {
  type State = Named & { type: string; position: number };
  const states = await findAll<State>(link, 'state', { team: withId(team.id) });
  states.sort((a, b) => a.position - b.position);
  const wanted = reference.toLowerCase();
  const found =
    states.find(({ id, name }) => id === wanted || name?.toLowerCase() === wanted) ??
    states.find(({ type }) => type === wanted);
  if (found) return found;
  const names = states.map(({ name }) => name).join(', ');
  throw new RemoteError('refused', `${team.key} has no state "${reference}". Use one of: ${names}.`);
}

export async function soleTeam(link: Link): Promise<Named> {
  const teams = await findAll(link, 'team', {});
  if (teams[0] && teams.length === 1) return teams[0];
  throw new RemoteError('refused', `Name the team with --team. There are: ${teams.map(({ key }) => key).join(', ')}.`);
}

/** By identifier, id or URL. */
export async function findIssue(link: Link, reference: string, more: string = ''): Promise<Issue> {
  const id = /^https:\/\/linear\.app\/[^/]+\/issue\/([^/?#]+)/.exec(reference)?.[1] ?? reference;
  const query = `query ($id: String!) { issue(id: $id) { ${issueSelection()} ${more} } }`;
  return (await ask<{ issue: Issue }>(link, query, { id })).issue;
}
