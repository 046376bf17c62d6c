/**
 * What runs before any owner is known. It stores nothing, and reaches an object only for a secret that this gateway
 * issued or a person whom the deployer admits. A route that has no bearer goes above the last one here.
 */

import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { frontDoor } from '../../http/front-door.ts';
import { challenge, type OAuthDoor, oauthDoor } from '../../http/oauth.ts';
import { bearerOf, errorResponse } from '../../http/replies.ts';
import { NotionError } from '../../notion/errors.ts';
import type { Enter } from '../../teams/sign-in.ts';
import { type Env, inboxFile, readDeployment } from './deployment.ts';
import { ADDRESS, logRefusal } from './log.ts';
import { HANDLE } from './secrets.ts';
import { NEWER_FORMAT } from './sqlite.ts';

function refuseUnknown(context: Context): never {
  const bearer = bearerOf(context);
  logRefusal(context.req.raw, bearer ? 'refused an unknown key' : 'refused a request with no key');
  const why = bearer
    ? 'invalid: this key is from another gateway, is wrong or was revoked.'
    : 'missing. Send "Authorization: Bearer KEY".';
  throw new NotionError(401, 'unauthorized', `API token is ${why}`);
}

export function frontApp(env: Env): Hono {
  const { OWNERS: owners } = env;
  const { secrets, signIn, publicUrl, clients } = readDeployment(env);
  const holderOf = (secret: string | undefined): ReturnType<typeof owners.get> | undefined => {
    const id = secrets.objectOf(secret);
    return id ? owners.get(owners.idFromString(id)) : undefined;
  };
  /** Hands the request to the object that issued the secret in it, if any did. */
  const by =
    (secretIn: (context: Context) => string | undefined): MiddlewareHandler =>
    (context, next) => {
      const secret = secretIn(context);
      const object = secret?.startsWith(HANDLE) ? undefined : holderOf(secret);
      return object?.fetch(context.req.raw) ?? next();
    };
  const enter: Enter = async (visitor, { ownerId, team }) => {
    const own = ownerId ? owners.idFromName(ownerId) : undefined;
    const object = team ? holderOf(team) : own && owners.get(own);
    const isOwner = !team || secrets.objectOf(team) === own?.toString();
    return object ? object.enter(visitor, isOwner) : { refused: true };
  };
  const exchange: OAuthDoor['exchange'] = (call) => holderOf(call.secret)?.exchange(call);

  const app = new Hono();
  app.onError((error) => {
    if (error instanceof NotionError) return errorResponse(error);
    console.error(error);
    // Only the text of an object's error gets here.
    const message = error.message.includes(NEWER_FORMAT)
      ? NEWER_FORMAT
      : 'The gateway was interrupted or is overloaded. If this was a write, check changes before repeating it.';
    return errorResponse(new NotionError(503, 'service_unavailable', message));
  });
  app.route('/', frontDoor({ signIn, publicUrl, inboxFile, enter, report: console.error, addressHeader: ADDRESS }));
  app.route('/', oauthDoor({ publicUrl, clients, exchange, report: console.error }));
  app.use('/mcp', challenge(publicUrl));
  app.post(
    '/api/hooks/:secret',
    by(({ req }) => req.param('secret')),
  );
  app.get(
    '/connect/oauth',
    by(({ req }) => req.query('state')?.split(':')[0]),
  );
  app.get(
    '/connect/:attempt/:nonce',
    by(({ req }) => req.param('attempt')),
  );
  app.all('*', by(bearerOf), refuseUnknown);
  return app;
}
