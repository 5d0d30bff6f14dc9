// Builds dist/. ARCHITECTURE.md says what is where.
import { rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { buildCommonJs } from './build/commonjs.mjs';
import { buildEsm } from './build/esm.mjs';
import { buildHandlers } from './build/lambda.mjs';
import { licenceNotices } from './build/licence-notices.mjs';
import { buildVendor } from './build/vendor.mjs';

const ENTRIES = ['index', ...['cdk', 'client', 'workers', 'signalling', 'testing'].map((name) => `${name}/index`)];

rmSync('dist', { recursive: true, force: true });
buildCommonJs(ENTRIES);
const vendor = await buildVendor();
const [handlers, page] = await Promise.all([
  buildHandlers(),
  build({
    entryPoints: ['main.tsx', 'index.html', 'icon.svg'].map((file) => `lib/console/page/${file}`),
    outdir: 'dist/console/page',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    minify: true,
    target: 'es2022',
    metafile: true,
  }),
  buildEsm(ENTRIES),
  // The compiler would turn its `import()` into `require`.
  build({
    entryPoints: ['main', 'guard'].map((file) => `lib/local/lambda/process/${file}.ts`),
    outdir: 'dist/local/lambda/process',
    bundle: true,
    platform: 'node',
    target: 'node20',
  }),
]);
writeFileSync('dist/LICENSES.txt', licenceNotices([...vendor, handlers, page]));
