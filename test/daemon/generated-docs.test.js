import { readFileSync, readdirSync } from 'node:fs';
import Ajv from 'ajv';
import test from 'ava';
import { parse } from 'yaml';
import { generateDocs } from '../../scripts/generate-docs.js';
import { makeSite } from '../support/site.js';

const docs = new URL('../../docs/', import.meta.url);
const read = (name) => readFileSync(new URL(name, docs), 'utf8');
const validate = new Ajv({ strict: false, validateFormats: false }).compile(JSON.parse(read('config.schema.json')));
const faults = (config) => (validate(config) ? [] : validate.errors);

test('the OpenAPI file and the config schema are what the code gives', async (t) => {
  for (const [name, text] of Object.entries(await generateDocs())) {
    t.true(read(name) === text, `docs/${name} is out of date. Run "npx tsc && node scripts/generate-docs.js".`);
  }
});

test('every reference in the OpenAPI file leads somewhere, and every operation has a name of its own', (t) => {
  const { paths, components } = JSON.parse(read('openapi.json'));
  for (const [, name] of read('openapi.json').matchAll(/"\$ref": "(.*)"/g)) {
    t.truthy(components.schemas[name.replace('#/components/schemas/', '')], name);
  }
  const names = Object.values(paths).flatMap((methods) => Object.values(methods).map(({ operationId }) => operationId));
  t.is(new Set(names).size, names.length);
});

test('the schema takes the configs that the tests run with, and refuses mistakes', (t) => {
  for (const type of ['salt', 'puppet', 'plain']) t.deepEqual(faults(makeSite(t, { type }).config), []);
  const { config } = makeSite(t, { top: { listen: 8421, schedule: false, api: { token_file: 'api.token' } } });
  t.deepEqual(faults(config), []);
  const target = (keys) => ({ targets: { salt: { ...config.targets.salt, ...keys } } });
  for (const mistake of [
    { shedule: 'off' },
    { log_level: 'loud' },
    target({ dir: undefined }),
    target({ flush: {} }),
  ]) {
    t.not(faults({ ...config, ...mistake }).length, 0, JSON.stringify(mistake));
  }
});

test("the schema takes the README's and the docs' whole configs", (t) => {
  const pages = ['../', './']
    .flatMap((folder) => readdirSync(new URL(folder, docs)).map((name) => folder + name))
    .filter((name) => name.endsWith('.md'));
  const configs = pages
    .flatMap((page) => read(page).match(/(?<=```yaml\n).*?(?=```)/gs) ?? [])
    .filter((text) => /^targets:/m.test(text) && /\bdir:/.test(text) && /\bsources:/.test(text));
  t.not(configs.length, 0);
  for (const text of configs) t.deepEqual(faults(parse(text, { merge: true })), [], text);
});
