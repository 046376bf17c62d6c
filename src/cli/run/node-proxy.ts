/** Node's `fetch` ignores `HTTP_PROXY` unless it is told, and before Node 22.21 even then. */
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../hosts/node/package.ts';

export function nodeProxyEnvironment(folder: string, nodeOptions: string = ''): Record<string, string> {
  const file = join(folder, 'proxy-fetch.cjs');
  copyFileSync(join(PACKAGE_ROOT, 'dist/box/proxy-fetch.js'), file);
  return { NODE_USE_ENV_PROXY: '1', NODE_OPTIONS: `--require ${JSON.stringify(file)} ${nodeOptions}`.trim() };
}
