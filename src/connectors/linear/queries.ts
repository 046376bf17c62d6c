/** What an agent's own query may ask for, and which fields of which issues its reply showed. */
import type {
  ASTNode,
  DocumentNode,
  FieldNode,
  OperationDefinitionNode,
  SelectionNode,
  SelectionSetNode,
} from 'graphql';
import { parse } from 'graphql/language/parser.js';
import { print } from 'graphql/language/printer.js';
import { visit } from 'graphql/language/visitor.js';
import { isFields } from '../../notion/model.ts';
import { UsageError } from '../connector.ts';
import type { Reading } from '../remote-operation.ts';
import { FIELD_NAMES, FIELDS, selectionOf, valuesOf } from './fields.ts';

/** The work itself. Settings, sessions, invitations and whatever Linear adds are closed. */
export const OPEN_ROOTS =
  /^(__\w+|viewer|organization|rateLimitStatus|semanticSearch|search(Issues|Projects|Documents)|issue(Search|VcsBranchSearch|PriorityValues)|attachment(Issue|sForURL)|(issue|issueLabel|issueRelation|comment|attachment|team|teamMembership|user|workflowState|cycle|project|projectLabel|projectMilestone|projectRelation|projectUpdate|initiative|initiativeUpdate|roadmap|document|template|customView|customer|customerNeed|release|notification|favorite)s?|projectStatus(es)?)$/;
/** Wherever they occur. Invitation and calendar hashes and intake addresses let their holder in, as a key does. */
export const SECRET_FIELDS =
  /secret|token|password|credential|accessKey|webhook|oauth|(invite|calendar)Hash|(auth|security|saml|scim|user)Settings|identityProvider|emailIntake|issueImport|workflowDefinition|^loops$|integrations?$/i;
export const ISSUE_FIELDS = /^(issue|attachmentIssue|issueVcsBranchSearch|(related|original|convertedFrom)Issue)$/;
export const ISSUE_LISTS = /^(issues|(assigned|created|delegated|search)Issues|issueSearch)$/;

/** As much of a selection's type as can be told without the schema. */
type Place = 'root' | 'issue' | 'list' | 'edge' | 'other';

const OWN = 'postern_';
const TYPES = new Map<string, Place>([
  ['Query', 'root'],
  ['Issue', 'issue'],
  ['IssueSearchResult', 'issue'],
  ['IssueConnection', 'list'],
  ['IssueEdge', 'edge'],
]);
const STEPS = new Map<string, Place>([
  ['list nodes', 'issue'],
  ['list edges', 'edge'],
  ['edge node', 'issue'],
  ['issue parent', 'issue'],
  ['issue children', 'list'],
]);

function ownField(selection: string): FieldNode {
  const alias = OWN + selection.split(' ')[0];
  const [operation] = parse(`{ ${alias}: ${selection} }`).definitions as OperationDefinitionNode[];
  return operation?.selectionSet.selections[0] as FieldNode;
}

const ID = ownField('id');
const TWINS = new Map(FIELD_NAMES.map((name) => [FIELDS[name].name, ownField(selectionOf(name))]));
for (const [name, same] of Object.entries({ labelIds: 'labels', priorityLabel: 'priority' }))
  TWINS.set(name, TWINS.get(same) as FieldNode);

/** Linear prices each issue's list of labels as fifty objects, and their ids as one value. */
const LABEL_IDS = ownField('labelIds');

function placeWithin(place: Place, node: ASTNode | readonly ASTNode[]): Place {
  if (!('kind' in node)) return place;
  if (node.kind === 'FragmentDefinition') return TYPES.get(node.typeCondition.name.value) ?? 'other';
  if (node.kind === 'InlineFragment') return TYPES.get(node.typeCondition?.name.value ?? '') ?? place;
  if (node.kind !== 'Field') return place;
  if (ISSUE_FIELDS.test(node.name.value)) return 'issue';
  return ISSUE_LISTS.test(node.name.value) ? 'list' : (STEPS.get(`${place} ${node.name.value}`) ?? 'other');
}

function check({ name: { value: name }, alias }: FieldNode, place: Place): void {
  if (SECRET_FIELDS.test(name)) throw new UsageError(`"${name}" can hold a secret, so agents cannot read it`);
  if (place === 'root' && !OPEN_ROOTS.test(name))
    throw new UsageError(
      `"${name}" is not open to agents, who can read issues, projects, documents, teams and the like`,
    );
  if (alias?.value.startsWith(OWN)) throw new UsageError(`an alias cannot start with "${OWN}"`);
}

function twinOf(selection: SelectionNode, isThrifty: boolean): FieldNode[] {
  const twin = selection.kind === 'Field' && TWINS.get(selection.name.value);
  if (!twin) return [];
  const twins = twin.name.value === 'labels' ? [LABEL_IDS, ...(isThrifty ? [] : [twin])] : [twin];
  return twins.map((one) => ({ ...one, directives: selection.directives }));
}

/** The query to send. Each writable field of an issue is asked for a second time, in the shape that a write's base has. */
export function checkedQuery(document: DocumentNode, isThrifty: boolean = false): string {
  const sent = visit(document, {
    SelectionSet: {
      leave(node, _key, parent, _path, ancestors): SelectionSetNode | undefined {
        const place = [...ancestors, parent ?? []].reduce<Place>(placeWithin, 'root');
        for (const selection of node.selections) if (selection.kind === 'Field') check(selection, place);
        const twins = place === 'issue' ? node.selections.flatMap((one) => twinOf(one, isThrifty)) : [];
        return twins.length > 0 ? { ...node, selections: [...node.selections, ID, ...twins] } : undefined;
      },
    },
  });
  return print(sent);
}

/** The reply as the agent asked for it. What it shows of issues is reported to `saw`. */
export function withoutTwins(value: unknown, saw: Reading['saw']): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutTwins(item, saw));
  if (!isFields(value)) return value;
  const entries = Object.entries(value);
  const twins = Object.fromEntries(
    entries.flatMap(([key, item]) => (key.startsWith(OWN) ? [[key.slice(OWN.length), item]] : [])),
  );
  if (typeof twins.id === 'string') saw(twins.id, valuesOf(twins));
  const asked = entries.filter(([key]) => !key.startsWith(OWN));
  return Object.fromEntries(asked.map(([key, item]) => [key, withoutTwins(item, saw)]));
}
