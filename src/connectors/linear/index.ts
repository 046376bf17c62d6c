/** Linear's descriptor. Its commands and flags are those of the `linear` CLI, and it calls the API itself. */
import { changes } from '../changes.ts';
import type { Connector } from '../connector.ts';
import { api } from './api.ts';
import { placeOf } from './drafts.ts';
import { FIELDS } from './fields.ts';
import { myIssues, queryIssues } from './lists.ts';
import { findOne } from './lookups.ts';
import { listTeams, viewIssue, whoami } from './reads.ts';
import { linearRemote } from './remote.ts';
import { writer } from './writer.ts';
import { addComment, createIssue, updateIssue } from './writes.ts';

export const linear: Connector = {
  ...linearRemote,
  programs: ['linear'],
  notes: "Writes wait for the owner's approval. Your reads do not show them until then.",
  exits: { usage: 2, unauthorized: 1 },
  writer,
  rules: {
    properties: Object.values(FIELDS).map(({ label }) => label),
    place: async (reference, link) => placeOf(await findOne(link, 'team', reference)),
  },
  operations: new Map([
    ['whoami', whoami],
    ['issue.list', myIssues('issue list')],
    ['issue.mine', myIssues('issue mine')],
    ['issue.query', queryIssues],
    ['issue.view', viewIssue],
    ['team.list', listTeams],
    ['issue.create', createIssue],
    ['issue.update', updateIssue],
    ['issue.comment', addComment],
    ['changes', changes],
    ['api', api],
  ]),
};
