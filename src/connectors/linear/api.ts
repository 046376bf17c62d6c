/** `linear api`: a query is sent, and a mutation is staged. */
import type { Link } from '../../changes/calls/remote.ts';
import { isFields } from '../../notion/model.ts';
import { type Arguments, inputText, jsonFrom } from '../arguments.ts';
import { type Output, UsageError } from '../connector.ts';
import { operation, type Reading } from '../remote-operation.ts';
import { post, type Reply } from './client.ts';
import { parseDocument, planOf, type Variables } from './document.ts';
import { MOST_PAGES } from './paging.ts';
import { checkedQuery, withoutTwins } from './queries.ts';

interface Page {
  nodes: unknown[];
  pageInfo: { hasNextPage?: boolean; endCursor?: string | null };
}

const LITERAL = /^(true|false|null|-?(0|[1-9]\d{0,14})(\.\d+)?)$/;

function variablesOf(args: Arguments): Variables {
  const given = jsonFrom('--variables-json', args.last('--variables-json') ?? '{}');
  if (!isFields(given) || Array.isArray(given)) throw new UsageError('--variables-json takes a JSON object');
  const assigned = args.all('--variable').map((assignment) => {
    const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(assignment) ?? [];
    if (!name) throw new UsageError('--variable takes NAME=VALUE');
    if (value.startsWith('@')) throw new UsageError('a variable cannot be read from a file. Use --variables-json');
    return [name, LITERAL.test(value) ? JSON.parse(value) : value];
  });
  return { ...given, ...Object.fromEntries(assigned) };
}

function pagesIn(value: unknown): Page[] {
  if (!isFields(value) || Array.isArray(value)) return [];
  if (Array.isArray(value.nodes) && isFields(value.pageInfo)) return [value as unknown as Page];
  return Object.values(value).flatMap(pagesIn);
}

function printed(value: unknown, exitCode: number = 0): Partial<Output> {
  return { exitCode, stdout: `${JSON.stringify(value)}\n` };
}

/** The query with Postern's own fields added, and the same with cheaper ones. */
type Query = [usual: string, thrifty: string];

/** What Postern adds must not take a query over Linear's limit on complexity. */
async function postWithinLimit(link: Link, [usual, thrifty]: Query, variables: Variables): Promise<Reply<unknown>> {
  const reply = await post(link, usual, variables);
  const isTooComplex = reply.errors?.some(({ message = '' }) => /too complex/i.test(message));
  return isTooComplex && thrifty !== usual ? post(link, thrifty, variables) : reply;
}

/** Without `cursor`, the reply as it is. With that variable's name, the nodes of every page as one list. */
async function answer(
  { link, saw }: Reading,
  query: Query,
  variables: Variables,
  cursor?: string,
): Promise<Partial<Output>> {
  const nodes: unknown[] = [];
  let position: Variables = {};
  for (let count = 0; count < MOST_PAGES; count += 1) {
    const { data, errors } = await postWithinLimit(link, query, { ...variables, ...position });
    const reply: Reply<unknown> = { data: withoutTwins(data, saw), errors };
    if (errors?.length || !cursor) return printed(reply, errors?.length ? 1 : 0);
    const [page, another] = pagesIn(reply.data);
    if (!page || another)
      throw new UsageError('--paginate needs exactly one connection with nodes and pageInfo { hasNextPage endCursor }');
    nodes.push(...page.nodes);
    if (!page.pageInfo.hasNextPage) return printed(nodes);
    position = { [cursor]: page.pageInfo.endCursor };
  }
  const stderr = `Stopped after ${MOST_PAGES} pages. For more, add: --variable ${cursor}=${position[cursor ?? '']}\n`;
  return { ...printed(nodes, 1), stderr };
}

export const api = operation({
  commands: ['api'],
  usage: '[DOCUMENT] [--variable NAME=VALUE]... [--variables-json JSON] [--paginate] [--silent]',
  class: 'either',
  options: ['--variable', '--variables-json'],
  switches: ['--paginate', '--silent'],
  rest: true,
  parse(args, invocation) {
    const [given, extra] = args.words;
    if (extra !== undefined) throw new UsageError(`unexpected argument '${extra}' found`);
    const variables = variablesOf(args);
    const text = given === undefined || given === '-' ? inputText(invocation, { file: given }) : given;
    const { document, operation } = parseDocument(text);
    if (operation.operation === 'mutation') return { write: planOf(operation, variables), asJson: true };
    const query: Query = [checkedQuery(document), checkedQuery(document, true)];
    const names = operation.variableDefinitions?.map(({ variable }) => variable.name.value);
    const cursor = args.has('--paginate') ? names?.find((name) => ['after', 'endCursor'].includes(name)) : undefined;
    if (args.has('--paginate') && !cursor) throw new UsageError('--paginate needs a variable $after: String');
    return {
      detail: operation.selectionSet.selections.flatMap((one) => ('name' in one ? one.name.value : [])).join(', '),
      async read(reading) {
        if (!args.has('--silent')) return answer(reading, query, variables, cursor);
        // What the agent is not shown is no base for its writes.
        return { ...(await answer({ ...reading, saw: () => undefined }, query, variables, cursor)), stdout: '' };
      },
    };
  },
});
