/** What runs in an agent's sandbox: the shim, the launcher, `postern/sdk` and `postern/pi`. Each is one file without dependencies. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** No module of ours acts on import, so an unused one is left out, with the packages that it imports. */
const pure = {
  name: 'pure',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path),
      sideEffects: false,
    })),
};
const shared = {
  plugins: [pure],
  outdir: 'dist/box',
  bundle: true,
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
};

await Promise.all([
  build({
    ...shared,
    entryPoints: { shim: 'src/box/shim/main.ts' },
    platform: 'node',
    format: 'cjs',
    // A file with no extension is CommonJS or a module, depending on where it is put. This runs as both.
    banner: { js: 'var require = process.getBuiltinModule;' },
  }),
  build({ ...shared, entryPoints: { 'sdk-node': 'src/box/sdk/node.ts', pi: 'src/box/pi/index.ts' }, platform: 'node' }),
  build({ ...shared, entryPoints: { launch: 'src/box/launch/main.ts' }, platform: 'node' }),
  build({ ...shared, entryPoints: { attach: 'src/box/attach/main.ts' }, platform: 'node', format: 'cjs' }),
  // Any Node that the agent starts loads this one.
  build({
    ...shared,
    entryPoints: { 'proxy-fetch': 'src/box/launch/proxy-fetch.ts' },
    platform: 'node',
    format: 'cjs',
    target: 'node12',
  }),
  // The one program here that runs outside: it builds the sandbox of `postern run`.
  build({
    ...shared,
    entryPoints: { warden: 'src/cli/run/warden.ts' },
    outdir: 'dist',
    platform: 'node',
    packages: 'external',
  }),
  build({ ...shared, entryPoints: { sdk: 'src/box/sdk/index.ts' }, platform: 'browser' }),
]);

// The SDK's types import nothing, so they are its declarations as they stand.
writeFileSync(
  'dist/box/sdk.d.ts',
  `${readFileSync('src/box/sdk/types.ts', 'utf8')}\nexport declare const connect: Connect;\n`,
);
writeFileSync(
  'dist/box/pi.d.ts',
  'export default function notionExtension(pi: { registerTool(tool: never): void }): void;\n',
);
