/** Where a browser may be sent with a code. */
import { LOOPBACK } from '../public-url.ts';

const PLAIN_PORT = /^(http:\/\/[^/?]*?):\d+(?=[/?]|$)/;

/** MCP allows only https and loopback, but some versions of Cursor use this. Other links into an app can run its commands. */
const CURSOR = 'cursor://anysphere.cursor-mcp/oauth/callback';

/** Whether it leads to a program on the person's own machine. */
export function isLocal(uri: string): boolean {
  return uri === CURSOR || LOOPBACK.test(new URL(uri).host);
}

export function isSafeRedirect(uri: string): boolean {
  if (uri === CURSOR) return true;
  const url = /^https?:\/\/[!-~]+$/.test(uri) && !/[#\\]/.test(uri) && URL.parse(uri);
  return Boolean(url && !url.username && !url.password && (url.protocol === 'https:' || isLocal(uri)));
}

/** Letter for letter, except that a program on the person's own machine listens on whatever port is free. */
export function matchesRedirect(uri: string, registered: readonly string[]): boolean {
  const portless = (one: string): string => one.replace(PLAIN_PORT, '$1');
  return isSafeRedirect(uri) && registered.some((one) => portless(one) === portless(uri));
}
