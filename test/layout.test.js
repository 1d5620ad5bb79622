import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';

const src = fileURLToPath(new URL('../src', import.meta.url));

/** From the top down. */
const folders = 'system plan config git store targets sync http engine triggers setup parts daemon cli'.split(' ');

/** What each source file imports: values and types, statically and dynamically. */
const imports = new Map(
  readdirSync(src, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => {
      const found = readFileSync(join(src, file), 'utf8').matchAll(/\b(?:from|import)\s*\(?\s*['`](\.[^'`]+)\.js['`]/g);
      return [file, [...found].map(([, path]) => join(dirname(file), `${path}.ts`))];
    }),
);

const rank = (file) => folders.indexOf(file.split('/')[0]);
const partOf = (file) => /^parts\/([^/]+)\//.exec(file)?.[1];
const isInStore = (file) => file.startsWith('store/');
const isStep = (file) => file.startsWith('sync/steps/');

const faults = {
  'its folder comes later': (from, to) => rank(to) > rank(from),
  'a part imports no other part': (from, to) => partOf(from) && to.startsWith('parts/') && partOf(to) !== partOf(from),
  'use store/index.ts': (from, to) => !isInStore(from) && isInStore(to) && to !== 'store/index.ts',
  'a step imports no other step': (from, to) => isStep(from) && isStep(to),
};

function* violations() {
  for (const [from, imported] of imports) {
    if (rank(from) < 0) yield `${from} is in no folder of the layout`;
    for (const to of imported) {
      for (const [why, applies] of Object.entries(faults)) if (applies(from, to)) yield `${from} imports ${to}: ${why}`;
    }
  }
}

function* cycles(files = imports.keys(), path = [], seen = new Set()) {
  for (const file of files) {
    if (path.includes(file)) yield `cycle: ${[...path.slice(path.indexOf(file)), file].join(' → ')}`;
    if (seen.has(file)) continue;
    seen.add(file);
    yield* cycles(imports.get(file) ?? [], [...path, file], seen);
  }
}

test('every import follows the layout, and none forms a cycle', (t) => {
  t.true(imports.get('cli/commands/doctor.ts').includes('setup/doctor/doctor.ts'), 'dynamic imports are seen');
  t.deepEqual([...violations(), ...cycles()], []);
});
