/** What answers a browser that has no session yet. None of it touches an owner's state. */
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { invalid } from '../notion/errors.ts';
import { tooLarge } from '../notion/parse-request.ts';
import type { Enter, SignIn } from '../teams/sign-in.ts';
import { Throttle } from '../teams/throttle.ts';
import { inboxFiles } from './inbox-files.ts';
import { inboxHeaders, ownOriginOnly } from './inbox-guard.ts';
import { bodyOf } from './owner/input.ts';
import { reportingFaults } from './replies.ts';
import { addressIn } from './request-line.ts';

export interface FrontDoor {
  publicUrl?: string;
  signIn?: SignIn;
  enter: Enter;
  /** A header with the caller's address, on a host where no caller can set it. Without it, a proxy's word is taken. */
  addressHeader?: string;
  inboxFile(name: string): Promise<string>;
  report(error: unknown): void;
}

export const HEALTH_PATH = '/healthz';
const MAX_BODY_BYTES = 4000;
const signInRequest = z.strictObject({ code: z.string().min(1), team: z.string().regex(/^\w+$/).optional() });

export function health(): Response {
  return Response.json({ ok: true });
}

/** Other paths fall through to whatever is mounted after it. */
export function frontDoor({ publicUrl, signIn, enter, addressHeader, inboxFile, report }: FrontDoor): Hono {
  const throttle = new Throttle();
  const guards = [inboxHeaders, ownOriginOnly(publicUrl)] as const;
  const limit = bodyLimit({ maxSize: MAX_BODY_BYTES, onError: () => Promise.reject(tooLarge(MAX_BODY_BYTES)) });
  const app = new Hono();
  app.onError(reportingFaults(report));
  app.get(HEALTH_PATH, health);
  const files = inboxFiles(inboxFile);
  for (const { path } of files.routes) app.use(path, ...guards);
  app.route('/', files);
  app.get('/api/sign-in', ...guards, (context: Context) =>
    context.json({ authorizeUrl: signIn?.authorizeUrl ?? null }),
  );
  app.post('/api/sign-in', ...guards, limit, async (context: Context) => {
    if (!signIn) throw invalid('This gateway has no sign-in with Notion. Run "postern review" for a link.');
    const request = await bodyOf(context, signInRequest);
    const caller = addressIn(context.req.header(addressHeader ?? 'x-forwarded-for')) ?? '';
    const session = await throttle.attempt(caller, () => signIn.finish(request, enter));
    return context.json({ session });
  });
  return app;
}
