/** `linear issue mine`, `list` and `query`. */
import { z } from 'zod';
import type { Link } from '../../changes/calls/remote.ts';
import { type Arguments, wholeNumber } from '../arguments.ts';
import { type Operation, UsageError } from '../connector.ts';
import { json, tsv } from '../output.ts';
import { operation, type Work } from '../remote-operation.ts';
import { ask } from './client.ts';
import { FIELD_NAMES, type FieldName, type Issue, issueSelection, valuesOf } from './fields.ts';
import { type Filter, matching } from './lookups.ts';
import { MOST_PAGES, PAGE_INFO, type Page, pages } from './paging.ts';

type Found = Page<Issue>;

const DEFAULT_LIMIT = 50;
/** With their labels, more would pass Linear's limit on a query's complexity. */
const PAGE_SIZE = 100;
const COLUMNS: FieldName[] = ['stateId', 'priority', 'assigneeId', 'labelIds', 'title'];
const LISTED = FIELD_NAMES.filter((name) => name !== 'description');
const FOUND = `nodes { ${issueSelection(LISTED)} } ${PAGE_INFO}`;
const SHARED = {
  variables: '$filter: IssueFilter, $first: Int, $after: String, $archived: Boolean',
  arguments: 'filter: $filter, first: $first, after: $after, includeArchived: $archived',
};
const LIST = `query (${SHARED.variables}, $sort: [IssueSortInput!]) { found: issues(${SHARED.arguments}, sort: $sort) { ${FOUND} } }`;
const SEARCH = `query (${SHARED.variables}, $term: String!, $comments: Boolean) { found: searchIssues(${SHARED.arguments}, term: $term, includeComments: $comments) { ${FOUND} } }`;
const SORTS = new Map([
  ['priority', [{ priority: { order: 'Descending', nulls: 'last' } }, { manual: { order: 'Ascending' } }]],
  ['manual', [{ manual: { order: 'Ascending' } }]],
]);
const OPTIONS = [
  ...['-s --state', '--team', '--assignee', '--project', '--project-label', '--milestone', '--cycle', '-l --label'],
  ...['--created-after', '--updated-after', '--sort', '--limit'],
];
const SWITCHES = ['--all-states', '-A --all-assignees', '-U --unassigned', '--no-pager', '-j --json'];
const USAGE =
  '[--team KEY]... [--assignee USER | -A | -U] [-l LABEL]... [--project NAME] [--project-label NAME] [--milestone NAME] [--cycle CYCLE] [--created-after DATE] [--updated-after DATE] [--sort priority|manual] [--limit N] [--json]';
/** The filters that `mine` and `list` start with, as in the `linear` CLI. */
const DEFAULTS = [
  { flag: '--state', value: 'unstarted', liftedBy: ['--all-states'] },
  { flag: '--assignee', value: 'self', liftedBy: ['--all-assignees', '--unassigned'] },
];
const moment = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

function after(date: string): Filter {
  if (moment.safeParse(date).success) return { gte: date };
  throw new UsageError(`"${date}" is not a date such as 2027-05-01`);
}

function defaultsOf(args: Arguments, isMine: boolean): typeof DEFAULTS {
  return isMine ? DEFAULTS.filter(({ flag, liftedBy }) => ![flag, ...liftedBy].some(args.has)) : [];
}

function nothingFound(args: Arguments, isMine: boolean): string {
  const hints = defaultsOf(args, isMine).map(
    ({ flag, value, liftedBy }) => ` The default is ${flag} ${value}; ${liftedBy[0]} lifts it.`,
  );
  return `No issues found.${hints.join('')}\n`;
}

function filterOf(args: Arguments, isMine: boolean): Filter {
  const orDefault = (flag: string): string[] => [
    ...args.all(flag),
    ...defaultsOf(args, isMine).flatMap((one) => (one.flag === flag ? one.value : [])),
  ];
  const alternatives = [
    orDefault('--state').map((name) => ({ state: matching('state', name) })),
    orDefault('--assignee').map((name) => ({
      assignee: matching('user', name),
    })),
    args.all('--team').map((name) => ({ team: matching('team', name) })),
    args.all('--project').map((name) => ({ project: matching('project', name) })),
    args.all('--milestone').map((name) => ({ projectMilestone: matching('milestone', name) })),
    args.all('--cycle').map((name) => ({ cycle: matching('cycle', name) })),
  ];
  const and = [
    ...alternatives.flatMap((or) => (or.length > 1 ? { or } : or) as Filter | Filter[]),
    ...args.all('--label').map((name) => ({ labels: { some: matching('label', name) } })),
    ...args.all('--project-label').map((name) => ({ project: { labels: { some: matching('label', name) } } })),
    ...args.all('--created-after').map((date) => ({ createdAt: after(date) })),
    ...args.all('--updated-after').map((date) => ({ updatedAt: after(date) })),
    ...(args.has('--unassigned') ? [{ assignee: { null: true } }] : []),
  ];
  return and.length > 0 ? { and } : {};
}

function fetchIssues(link: Link, query: string, variables: object, limit: number): Promise<Found> {
  return pages(async (cursor, count) => {
    const page = { first: Math.min(PAGE_SIZE, limit - count), after: cursor };
    return (await ask<{ found: Found }>(link, query, { ...variables, ...page })).found;
  }, limit);
}

function listing(args: Arguments, isMine: boolean): Work {
  const isUnlimited = ['0', 'all'].includes(args.last('--limit') ?? '');
  const limit = isUnlimited
    ? Number.POSITIVE_INFINITY
    : (wholeNumber(args, '--limit', MOST_PAGES * PAGE_SIZE) ?? DEFAULT_LIMIT);
  const sort = SORTS.get(args.last('--sort') ?? 'priority');
  if (!sort) throw new UsageError("'--sort' takes priority or manual");
  const term = args.last('--search');
  const variables = {
    filter: filterOf(args, isMine),
    archived: args.has('--include-archived'),
    ...(term ? { term, comments: args.has('--search-comments') } : { sort }),
  };
  return {
    async read({ link, saw }) {
      const found = await fetchIssues(link, term ? SEARCH : LIST, variables, limit);
      const rows = found.nodes.map((issue) => {
        const shown = valuesOf(issue, args.has('--json') ? LISTED : COLUMNS);
        saw(issue.id, shown);
        return [issue.identifier, ...COLUMNS.map((name) => shown[name]?.text ?? '')];
      });
      const more = found.pageInfo.hasNextPage ? `There are more than these ${rows.length} issues.\n` : '';
      return {
        stdout: args.has('--json') ? json(found) : tsv(rows),
        stderr: rows[0] ? more : nothingFound(args, isMine),
      };
    },
  };
}

export function myIssues(command: string): Operation {
  return operation({
    commands: [command],
    usage: `[-s STATE]... [--all-states] ${USAGE}`,
    class: 'read',
    options: OPTIONS,
    switches: SWITCHES,
    parse: (args) => listing(args, true),
  });
}

export const queryIssues = operation({
  commands: ['issue query', 'issue q'],
  usage: `[--search TEXT [--search-comments]] [--include-archived] [-s STATE]... ${USAGE}`,
  class: 'read',
  options: [...OPTIONS, '--search'],
  switches: [...SWITCHES, '--search-comments', '--all-teams', '--include-archived'],
  parse: (args) => listing(args, false),
});
