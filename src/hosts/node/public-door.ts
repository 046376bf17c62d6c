/**
 * What stands in front of each listener when the gateway has a public address. Forwarded headers are never read: the
 * address is configured, so nothing that a caller sends can steer a link or an upload.
 */
import { HEALTH_PATH, health } from '../../http/front-door.ts';
import { errorResponse } from '../../http/replies.ts';
import { restricted } from '../../notion/errors.ts';
import { LOOPBACK } from '../../teams/public-url.ts';
import type { Handler } from './listen.ts';

/** The app sees every request as addressed to `publicUrl`. */
export function atPublicUrl(publicUrl: string, app: Handler): Handler {
  const publicHost = new URL(publicUrl).host;
  return (request, bindings) => {
    const { host, hostname, pathname, search } = new URL(request.url);
    // A load balancer asks by whatever address it has.
    if (pathname === HEALTH_PATH) return health();
    const ownAddress = bindings.incoming.socket.localAddress?.replace('::ffff:', '');
    if (host !== publicHost && !LOOPBACK.test(host) && hostname.replace(/[[\]]/g, '') !== ownAddress)
      return errorResponse(restricted(`This gateway answers at ${publicUrl}. Its proxy must pass on the Host header.`));
    if ((request.headers.get('origin') ?? publicUrl) !== publicUrl)
      return errorResponse(restricted(`Requests from other sites are refused. This gateway is at ${publicUrl}.`));
    const { method, headers, body, signal } = request;
    const init = { method, headers, body, signal, duplex: 'half' };
    return app(new Request(publicUrl + pathname + search, init), bindings);
  };
}
