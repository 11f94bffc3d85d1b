// Bundles the extension into the given folder (dist by default), with the licences of what it bundles.
// usage: node scripts/build.mjs [folder]

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';

const root = join(import.meta.dirname, '..');
const out = resolve(process.argv[2] ?? join(root, 'dist'));
const common = { absWorkingDir: root, bundle: true, minify: true, metafile: true, logLevel: 'warning' };

const bundles = await Promise.all([
  build({
    ...common,
    entryPoints: ['src/host/extension.ts'],
    outdir: out,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
  }),
  build({
    ...common,
    entryPoints: ['src/view/main.tsx'],
    outdir: join(out, 'view'),
    target: 'chrome124',
    loader: { '.ttf': 'file' },
  }),
]);

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
const notices = [...packages].sort().flatMap((folder) =>
  readdirSync(join(root, folder))
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `==== ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(join(root, folder, name))}`),
);
writeFileSync(join(out, 'THIRD-PARTY-NOTICES.txt'), notices.join('\n\n'));
