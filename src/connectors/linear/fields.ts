/** The fields of an issue that can be written, each under the name that Linear's inputs have for it. */
import type { Value, Values } from '../../changes/calls/call.ts';

export interface Named {
  id: string;
  name?: string | null;
  key?: string;
  identifier?: string;
  title?: string;
  number?: number;
}

export interface Issue extends Record<string, unknown> {
  id: string;
  identifier: string;
  title: string;
  url: string;
  updatedAt: string;
  team: Named;
}

interface IssueField {
  label: string;
  /** Its name on an issue. */
  name: string;
  /** What to select of it, if it is an object. */
  parts?: string;
  valueOf(raw: unknown): Value;
}

/** How many of an issue's labels Linear lists. Its `labelIds` has them all. */
const LISTED_LABELS = 50;
const PRIORITIES = ['No priority', 'Urgent', 'High', 'Medium', 'Low'];

function plain(raw: unknown): Value {
  return { value: raw ?? null, text: String(raw ?? '') };
}

function related(raw: unknown): Value {
  if (!raw) return plain(null);
  const { id, name, key, identifier, title, number } = raw as Named;
  if (identifier) return { value: id, text: `${identifier} ${title}` };
  return { value: id, text: key ? `${name} (${key})` : name || `Cycle ${number}` };
}

function labels(raw: unknown): Value {
  const { nodes } = raw as { nodes: Named[] };
  const names = new Map(nodes.map(({ id, name }) => [id, name]));
  return { value: [...names.keys()].sort(), text: [...names.values()].sort().join(', ') };
}

function priority(raw: unknown): Value {
  return { value: raw, text: PRIORITIES[Number(raw)] ?? String(raw) };
}

export const FIELDS = {
  title: { label: 'Title', name: 'title', valueOf: plain },
  teamId: { label: 'Team', name: 'team', parts: 'id key name', valueOf: related },
  stateId: { label: 'State', name: 'state', parts: 'id name type', valueOf: related },
  assigneeId: { label: 'Assignee', name: 'assignee', parts: 'id name displayName', valueOf: related },
  priority: { label: 'Priority', name: 'priority', valueOf: priority },
  estimate: { label: 'Estimate', name: 'estimate', valueOf: plain },
  dueDate: { label: 'Due date', name: 'dueDate', valueOf: plain },
  labelIds: { label: 'Labels', name: 'labels', parts: 'nodes { id name }', valueOf: labels },
  projectId: { label: 'Project', name: 'project', parts: 'id name', valueOf: related },
  projectMilestoneId: { label: 'Milestone', name: 'projectMilestone', parts: 'id name', valueOf: related },
  cycleId: { label: 'Cycle', name: 'cycle', parts: 'id name number', valueOf: related },
  parentId: { label: 'Parent', name: 'parent', parts: 'id identifier title', valueOf: related },
  description: { label: 'Description', name: 'description', valueOf: (raw: unknown): Value => plain(raw ?? '') },
} satisfies Record<string, IssueField>;

export type FieldName = keyof typeof FIELDS;
export const FIELD_NAMES = Object.keys(FIELDS) as FieldName[];

export function selectionOf(field: FieldName): string {
  const { name, parts }: IssueField = FIELDS[field];
  return parts ? `${name} { ${parts} }` : name;
}

export function issueSelection(fields: readonly FieldName[] = FIELD_NAMES): string {
  return `id identifier url updatedAt labelIds ${fields.map(selectionOf).join(' ')}`;
}

/** Labels that are known only from `labelIds` go by their ids. */
function withAllLabels(issue: Record<string, unknown>): Record<string, unknown> {
  const { labelIds, labels: listed } = issue as { labelIds?: string[]; labels?: { nodes: Named[] } };
  if (!labelIds || (listed && listed.nodes.length < LISTED_LABELS)) return issue;
  return { ...issue, labels: { nodes: [...labelIds.map((id) => ({ id, name: id })), ...(listed?.nodes ?? [])] } };
}

/** Those of the fields that the reply holds. */
export function valuesOf(reply: Record<string, unknown>, fields: readonly FieldName[] = FIELD_NAMES): Values {
  const issue = withAllLabels(reply);
  const held = fields.filter((field) => issue[FIELDS[field].name] !== undefined);
  return Object.fromEntries(held.map((field) => [field, FIELDS[field].valueOf(issue[FIELDS[field].name])]));
}
