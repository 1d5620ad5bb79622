import { existsSync, mkdirSync, rmdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parse } from 'yaml';
import { parseConfig } from '../../../dist/config/load.js';
import { UsageError } from '../../../dist/system/errors.js';
import { createSaltMaster } from '../../../dist/targets/salt/index.js';
import { scratch, writeFiles } from '../../support/scratch.js';

function master(keys = {}) {
  const salt = { type: 'salt', dir: '/e', cachedir: '/nonexistent', sources: [{ remote: '/r' }], ...keys };
  return createSaltMaster('salt', parseConfig(JSON.stringify({ targets: { salt } }), '/gitroots.yaml').targets.salt);
}
const listed = (names) => names.map((name) => ({ name, branch: name, isDefault: name === 'base', path: `/e/${name}` }));
const settings = (keys, names) => parse(master(keys).render(listed(names)), { version: '1.1', mapAsMap: true });
const roots = (keys, names, key = 'file_roots') => [...settings(keys, names).get(key)];

function template(t, text) {
  const path = join(scratch(t), 'roots.hbs');
  writeFileSync(path, text);
  return path;
}

test('names stay text in the roots, with base first', (t) => {
  const names = ['#x', '1.10', '123', 'a"b', 'a&b', 'null', 'yes', '{x}', 'é\u2028'];
  t.deepEqual(
    roots({}, [...names.toReversed(), 'base']),
    ['base', ...names].map((name) => [name, [`/e/${name}/states`]]),
  );
});

test('several folders become several roots, and none leaves the master its own', (t) => {
  t.deepEqual(roots({ pillar: ['p', 'q/r'] }, ['base'], 'pillar_roots'), [['base', ['/e/base/p', '/e/base/q/r']]]);
  t.deepEqual(roots({ states: '.' }, ['base']), [['base', ['/e/base']]]);
  t.false(settings({ pillar: [] }, ['base']).has('pillar_roots'));
});

test('local roots go before or after those from git, and __env__ stands for the environments not named', (t) => {
  const local_roots = { before: { base: '/a', own: '/o' }, after: { __env__: '/z/__env__' } };
  t.deepEqual(roots({ local_roots }, ['base', 'constructor']), [
    ['base', ['/a', '/e/base/states', '/z/base']],
    ['__env__', ['/z/__env__']],
    ['constructor', ['/e/constructor/states', '/z/constructor']],
    ['own', ['/o', '/z/own']],
  ]);
});

test('only isolate pins the top files to base', (t) => {
  const keys = ['state_top_saltenv', 'pillarenv', 'pillarenv_from_saltenv'];
  t.deepEqual(
    keys.map((key) => settings({}, ['base']).get(key)),
    ['base', 'base', false],
  );
  t.false(keys.some((key) => settings({ isolate: false }, ['base']).has(key)));
});

test('with a wildcard the file does not depend on the branches', (t) => {
  t.deepEqual(roots({ wildcard: true }, ['base', 'dev']), [
    ['base', ['/e/base/states']],
    ['__env__', ['/e/__env__/states']],
  ]);
  t.throws(() => master({ wildcard: true, slashes: true }), { message: /slashes cannot be used with wildcard/ });
});

test('the list cache is turned off where it cannot be dropped', (t) => {
  t.is(settings({}, ['base']).get('fileserver_list_cache_time'), 0);
  t.false(settings({ cachedir: scratch(t) }, ['base']).has('fileserver_list_cache_time'));
});

for (const [fault, text, message] of [
  ['an unclosed block', '{{#each environments}}', /failed/],
  ['an unknown variable', '{{#each environments}}{{nmae}}{{/each}}', /nmae/],
  ['invalid YAML', 'file_roots: [', /invalid YAML/],
  ['a repeated key', 'file_roots:\n{{#each environments}}\n  same: []\n{{/each}}', /invalid YAML/],
  ['no settings', '{{dir}}', /map of master settings/],
]) {
  test(`a template with ${fault} is refused at once`, (t) => {
    t.throws(() => master({ template: template(t, text) }), { instanceOf: UsageError, message });
  });
}

test('a template that leaves names unquoted fails before one can crash the master', (t) => {
  const salt = master({ template: template(t, 'file_roots:\n{{#each environments}}\n  {{name}}: []\n{{/each}}') });
  for (const name of ['1.10', 'yes', 'null'])
    t.throws(() => salt.render(listed(['base', name])), { message: /quote name/ });
});

test('a link may not expose pillar, or a folder above it, through states', (t) => {
  const refused = (from, to, keys) => master(keys).refuseLink(from, to) !== undefined;
  t.true(refused('states/x', 'pillar/secret.sls'));
  t.true(refused('states', 'pillar'));
  t.true(refused('states/x', 'data', { pillar: 'data/pillar' }));
  t.false(refused('pillar/x', 'states/map.yaml'));
  t.false(refused('states/x', 'pillars/readme'));
});

test('only the file lists of switched environments are dropped', async (t) => {
  const cachedir = scratch(t);
  const lists = ['base.p', 'a%2Fb%7C.p', 'other.p'];
  writeFiles(join(cachedir, 'file_lists/roots'), Object.fromEntries(lists.map((name) => [name, ''])));
  t.is(await master({ cachedir }).notify(['base', 'a/b|', 'new', 'x'.repeat(255)], t.fail), 'done');
  t.deepEqual(
    lists.filter((name) => existsSync(join(cachedir, 'file_lists/roots', name))),
    ['other.p'],
  );
});

test('a list that a listing under way writes back is dropped too, and a dead lock is not waited for', async (t) => {
  const cachedir = scratch(t);
  const path = (name) => join(cachedir, 'file_lists/roots', name);
  for (const lock of ['.base.w', '.dead.w']) mkdirSync(path(lock), { recursive: true });
  utimesSync(path('.dead.w'), 1, 1);
  const notified = master({ cachedir }).notify(['base', 'dead'], t.fail);
  await new Promise(setImmediate);
  writeFileSync(path('base.p'), 'old');
  rmdirSync(path('.base.w'));
  await notified;
  t.false(existsSync(path('base.p')));
});
