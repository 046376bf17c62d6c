/** Notion's descriptor. The relay's methods, the shims' commands and their help all come from it. */
import { MAX_HITS } from '../../gateway/text-search/search.ts';
import type { User } from '../../notion/model.ts';
import { workspaceOf } from '../../upstream/identity.ts';
import { wholeNumber } from '../arguments.ts';
import { changes } from '../changes.ts';
import type { Connector } from '../connector.ts';
import { json, tsv } from '../output.ts';
import { api } from './api.ts';
import { querySource, resolveSources } from './data-sources.ts';
import { createFile, getFile } from './files.ts';
import { operation } from './operation.ts';
import { failure, moreAfter } from './output.ts';
import { addComment, createPage, editPage, getPage, trashPage } from './pages.ts';
import { notionRemote } from './remote.ts';

const whoami = operation({
  commands: ['whoami'],
  usage: '',
  class: 'read',
  parse: (args) => async (door) => {
    const me = await door.call<User>('GET', 'users/me');
    const owner = (me.bot as { owner?: { user?: User } } | undefined)?.owner?.user;
    const named = Object.entries({ Bot: me, User: owner, Workspace: workspaceOf(me) });
    const rows = named.flatMap(([label, one]) => (one ? [[label, one.name ?? '', one.id]] : []));
    return { stdout: args.has('--json') ? json(me) : tsv(rows) };
  },
});

const search = operation({
  commands: ['search'],
  usage: '<WORDS>... [--limit N] [--start-cursor C]',
  class: 'read',
  options: ['--limit', '--start-cursor'],
  required: ['WORDS'],
  rest: true,
  parse(args) {
    const limit = wholeNumber(args, '--limit', MAX_HITS);
    return async (door) => {
      const found = await door.search({ query: args.words.join(' '), limit, cursor: args.last('--start-cursor') });
      if (args.has('--json')) return { stdout: json(found) };
      const caveat = found.index.complete ? '' : 'The text index is still being built, so matches may be missing.\n';
      const rows = found.hits.map(({ id, title, path, snippet }) => [id, title, path.join(' / '), snippet]);
      return {
        stdout: tsv(rows),
        stderr: (rows.length > 0 ? '' : 'No matches.\n') + caveat + moreAfter(found.next_cursor),
      };
    };
  },
});

export const notion: Connector = {
  ...notionRemote,
  programs: ['ntn', 'notion'],
  notes: "Writes wait for the owner's approval; your own reads show them at once.",
  exits: { usage: 2, unauthorized: 4 },
  failure,
  operations: new Map([
    ['whoami', whoami],
    ['search', search],
    ['page.get', getPage],
    ['page.create', createPage],
    ['page.update', editPage],
    ['page.trash', trashPage],
    ['datasource.query', querySource],
    ['datasource.resolve', resolveSources],
    ['comment.add', addComment],
    ['file.create', createFile],
    ['file.get', getFile],
    ['changes', changes],
    ['api', api],
  ]),
};
