/** `linear whoami`, `team list` and `issue view`. */
import type { Link } from '../../changes/calls/remote.ts';
import { json, tsv } from '../output.ts';
import { operation } from '../remote-operation.ts';
import { ask, viewerOf } from './client.ts';
import { FIELD_NAMES, FIELDS, type Issue, valuesOf } from './fields.ts';
import { findAll, findIssue } from './lookups.ts';
import { PAGE_INFO, type Page, pages } from './paging.ts';

type Comments = Page<{
  id: string;
  body: string;
  createdAt: string;
  user: { name: string } | null;
  parent: { id: string } | null;
}>;

const COMMENTS = `{ nodes { id body createdAt user { name } parent { id } } ${PAGE_INFO} }`;
const FIRST_COMMENTS = `comments(first: 250) ${COMMENTS}`;
const MORE_COMMENTS = `query ($id: String!, $after: String) { issue(id: $id) { comments(first: 250, after: $after) ${COMMENTS} } }`;

export const whoami = operation({
  commands: ['auth whoami', 'whoami'],
  usage: '[--json]',
  class: 'read',
  switches: ['-j --json'],
  parse: (args) => ({
    async read({ link }) {
      const viewer = await viewerOf(link);
      const { name, displayName, email, organization } = viewer;
      const lines = [
        `Workspace: ${organization.name}`,
        `  Slug: ${organization.urlKey}`,
        `User: ${name}`,
        `  Display name: ${displayName}`,
        `  Email: ${email}`,
      ];
      return { stdout: args.has('--json') ? json(viewer) : `${lines.join('\n')}\n` };
    },
  }),
});

export const listTeams = operation({
  commands: ['team list'],
  usage: '[--json]',
  class: 'read',
  switches: ['-j --json'],
  parse: (args) => ({
    async read({ link }) {
      const nodes = await findAll(link, 'team', {});
      const rows = nodes.map(({ id, key, name }) => [key ?? '', name ?? '', id]);
      return { stdout: args.has('--json') ? json({ nodes }) : tsv(rows) };
    },
  }),
});

function allComments(link: Link, { id, comments }: Issue): Promise<Comments> {
  return pages(async (after) => {
    const issue = after ? (await ask<{ issue: Issue }>(link, MORE_COMMENTS, { id, after })).issue : { comments };
    return issue.comments as Comments;
  });
}

function commentSections({ nodes }: Comments): string[] {
  const oldestFirst = nodes.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
  const sections = oldestFirst.map(({ id, body, createdAt, user, parent }) => {
    const place = parent ? `${id}, in reply to ${parent.id}` : id;
    return `### ${user?.name ?? 'An integration'}, ${createdAt} (${place})\n\n${body}`;
  });
  return sections.length > 0 ? ['## Comments', ...sections] : [];
}

function issueText(issue: Issue, comments: Comments | undefined): string {
  const { title: _title, description, ...rest } = valuesOf(issue);
  const facts = FIELD_NAMES.flatMap((name) => (rest[name]?.text ? `${FIELDS[name].label}: ${rest[name].text}` : []));
  const sections = [
    `# ${issue.identifier}: ${issue.title}`,
    [...facts, `URL: ${issue.url}`].join('\n'),
    description?.text,
    ...(comments ? commentSections(comments) : []),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

export const viewIssue = operation({
  commands: ['issue view', 'issue v'],
  usage: '<ISSUE> [--no-comments] [--json]',
  class: 'read',
  switches: ['--no-comments', '--no-pager', '--no-download', '-j --json'],
  required: ['ISSUE'],
  parse: (args) => ({
    async read({ link, saw }) {
      const issue = await findIssue(link, args.words[0] ?? '', args.has('--no-comments') ? '' : FIRST_COMMENTS);
      const comments = issue.comments ? await allComments(link, issue) : undefined;
      saw(issue.id, valuesOf(issue));
      return { stdout: args.has('--json') ? json({ ...issue, comments }) : issueText(issue, comments) };
    },
  }),
});
