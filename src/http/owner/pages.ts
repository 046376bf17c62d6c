import { Hono } from 'hono';
import { resolveTarget, targetId } from '../../access/grants.ts';
import type { Owner } from '../../owner/owner.ts';
import { findPages, peek } from '../../owner/peek.ts';
import * as requests from '../../owner/requests.ts';
import { ownerSource } from '../../owner/source.ts';
import { workspaceChoices, workspaceFor } from '../../owner/workspaces.ts';
import { queryOf } from './input.ts';

export function pageRoutes(owner: Owner): Hono {
  const app = new Hono();
  app.get('/api/peek', async (context) => {
    const { target = '', as: agent } = context.req.query();
    return context.json(await peek(await workspaceFor(owner.hub, { agent, targets: [target] }), target, agent));
  });
  app.get('/api/target', async (context) => {
    const { target = '', workspace } = context.req.query();
    const { aliases, upstream } = await workspaceFor(owner.hub, { workspace, targets: [target] });
    return context.json(await resolveTarget(aliases.resolve(targetId(target)), ownerSource(upstream)));
  });
  app.get('/api/pages', async (context) => {
    const query = queryOf(context, requests.pagesQuery);
    const agent = query.as ?? query.agent;
    const workspaces = agent === undefined ? workspaceChoices(owner.hub) : [];
    const workspace = query.workspace ?? workspaces[0]?.id;
    const found = await findPages(await workspaceFor(owner.hub, { workspace, agent }), query);
    return context.json({ ...found, workspace, workspaces });
  });
  return app;
}
