import { requestLine } from '../../http/request-line.ts';

/** Cloudflare sets it, so no caller can. */
export const ADDRESS = 'cf-connecting-ip';

/** For a refusal that no owner's audit log could take. It goes to the deployer's log. */
export function logRefusal(request: Request, message: string): void {
  console.warn(JSON.stringify({ message, ...requestLine(request, ADDRESS) }));
}
