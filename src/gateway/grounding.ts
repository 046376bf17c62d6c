/** Before a planned write is stored, it is tied to what Notion has: each operation gets its base, its page and its locators. */

import { pointsAt, targetOf } from '../changes/change.ts';
import { parentId } from '../notion/ids.ts';
import { descendants, markOf } from '../notion/marks.ts';
import type { Operation } from '../notion/operations.ts';
import { isPlaceholder } from '../notion/placeholders.ts';
import type { WriteRequest } from '../notion/plan/index.ts';
import { objectsCreatedBy } from '../notion/replay.ts';
import { Bases } from './bases.ts';
import type { AgentView } from './view/agent-view.ts';
import type { Body } from './view/body.ts';

/** The page whose body an operation changes. `known` has the answer for the blocks that came up before. */
async function pageOf(
  operation: Operation,
  view: AgentView,
  body: Body | undefined,
  known: Map<string, string | undefined>,
): Promise<string | undefined> {
  if (operation.kind === 'create')
    return operation.position.type === 'after' ? operation.object.parent.page_id : undefined;
  if (operation.kind !== 'append' && !(operation.kind === 'update' && operation.target === 'block')) return undefined;
  if (operation.parent.page_id) return operation.parent.page_id;
  const holder = parentId(operation.parent);
  if (!known.has(holder)) known.set(holder, body?.parsed ? body.id : await view.pageAround(holder));
  return known.get(holder);
}

async function located(
  operations: readonly Operation[],
  view: AgentView,
  body: Body | undefined,
): Promise<Operation[]> {
  const pages = new Map<string, string | undefined>();
  const result: Operation[] = [];
  for (const operation of operations) {
    await view.visit.pause?.(1);
    const page = await pageOf(operation, view, body, pages);
    for (const { id, object } of objectsCreatedBy(operation)) pages.set(id, object === 'block' ? page : id);
    const holder = operation.kind === 'update' ? [parentId(operation.parent)] : [];
    const locators = [...pointsAt(operation), ...holder]
      .filter(isPlaceholder)
      .map((id) => body?.parsed?.locatorOf(id))
      .filter((locator) => locator !== undefined);
    result.push({ ...operation, ...(page && { page }), ...(locators.length > 0 && { locators }) });
  }
  return result;
}

async function based(operations: readonly Operation[], view: AgentView, body: Body | undefined): Promise<Operation[]> {
  const bases = new Bases(view, body);
  const result = await Promise.all(
    operations.map((operation) =>
      operation.kind === 'update' && !operation.implied ? bases.update(operation) : operation,
    ),
  );
  // An entry that stays in a relation stays on its far side too.
  return result.filter((one) => !(one.kind === 'link' && !one.present && bases.kept.has(`${one.other} ${one.id}`)));
}

/** Replacing a page's text must not take back what a person did to it after the agent read it. */
function flagUnseen(operations: Operation[], body: Body, known: readonly string[]): Operation[] {
  const read = new Set(known);
  const upstream = new Map(body.upstream.map((node) => [node.id, markOf(node)]));
  const present = new Set(upstream.values());
  const isNews = (id: string): boolean => upstream.has(id) && !read.has(upstream.get(id) ?? '');
  const nodes = new Map(descendants(body.nodes).map((node) => [node.id, node]));
  return operations.map((operation) => {
    const node = nodes.get(targetOf(operation));
    const overwrites =
      operation.kind === 'update' &&
      operation.target === 'block' &&
      node &&
      (operation.removes ? descendants([node]) : [node]).some(({ id }) => isNews(id));
    const revives =
      operation.kind === 'append' && operation.nodes.map(markOf).some((mark) => read.has(mark) && !present.has(mark));
    return overwrites || revives ? { ...operation, unseen: true } : operation;
  });
}

export async function ground(
  request: WriteRequest,
  operations: readonly Operation[],
  view: AgentView,
): Promise<Operation[]> {
  const isWholesale = request.route === 'pages.edit' || request.route === 'pages.update';
  const body = isWholesale ? view.bodies.get(request.id) : undefined;
  const grounded = await located(await based(operations, view, body), view, body);
  const quotesOldText = request.route === 'pages.edit' && (request.body.update_content || request.body.insert_content);
  const known = body && !quotesOldText && view.visit.services.served.by(view.visit.agent).body(request.id);
  return body && known ? flagUnseen(grounded, body, known) : grounded;
}
