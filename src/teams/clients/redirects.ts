/** Where a browser may be sent with a code. */
import { LOOPBACK } from '../public-url.ts';

const PLAIN_PORT = /^(http:\/\/[^/?]*?):\d+(?=[/?]|$)/;

/** A reversed domain, as RFC 8252 asks for, or an editor's own. Other names may be the browser's or the system's. */
const APP_SCHEME = /^([a-z][a-z0-9-]*(\.[a-z0-9-]+)+|cursor|vscode|vscode-insiders|windsurf|jetbrains):\//;

/** Whether it leads to a program on the person's own machine. */
export function isLocal(uri: string): boolean {
  return APP_SCHEME.test(uri) || LOOPBACK.test(new URL(uri).host);
}

export function isSafeRedirect(uri: string): boolean {
  const url = /^[!-~]+$/.test(uri) && !/[#\\]/.test(uri) && URL.parse(uri);
  if (!url || url.username || url.password) return false;
  return uri.startsWith('https://') || APP_SCHEME.test(uri) || (uri.startsWith('http://') && isLocal(uri));
}

/** Letter for letter, except that a program on the person's own machine listens on whatever port is free. */
export function matchesRedirect(uri: string, registered: readonly string[]): boolean {
  const portless = (one: string): string => one.replace(PLAIN_PORT, '$1');
  return isSafeRedirect(uri) && registered.some((one) => portless(one) === portless(uri));
}
