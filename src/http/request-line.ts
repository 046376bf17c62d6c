/** What a host's own log may say of a request. */

/** The nearest proxy writes the last entry. */
export function addressIn(header: string | null | undefined): string | undefined {
  return header?.split(',').at(-1)?.trim().slice(0, 60);
}

/** The query is left out, since Notion's answer to a sign-in is in one. So is anything in a path that looks like a key. */
export function requestLine({ method, url, headers }: Request, addressHeader: string): Record<string, unknown> {
  const path = new URL(url).pathname.replace(/\b(ps[a-z]|ntn|nrt|secret)_\w+/g, '$1_…').slice(0, 200);
  return { method, path, from: addressIn(headers.get(addressHeader)) };
}
