import test from 'ava';
import fc from 'fast-check';
import { source as sourceSchema } from '../../dist/config/sections/source.js';
import { planEnvironments } from '../../dist/plan/environments.js';
import { directoryOf } from '../../dist/plan/naming.js';
import { saltNaming } from '../../dist/targets/salt/naming.js';

const puppet = { merges: false, protected: [], name: (branch) => branch.replace(/\W/g, '_'), refuse: () => undefined };

/** `branches: null` was never fetched. The first branch is the default unless `head` says otherwise. */
function source(name, branches, { head = branches?.[0], hasTags = [], ...keys } = {}) {
  const commits = (names) => new Map(names.map((ref) => [ref, `${name}:${ref}`]));
  const refs = branches ? { head: head ?? undefined, branches: commits(branches), tags: commits(hasTags) } : undefined;
  return { name, remote: `/${name}`, config: sourceSchema.parse({ remote: `/${name}`, ...keys }), refs };
}

const plan = (sources, rest) => planEnvironments({ sources, naming: saltNaming(false), live: [], ...rest });
const layers = ({ wanted }) =>
  Object.fromEntries(
    wanted.map((one) => [
      one.name,
      one
        .layers()
        .map(({ commit }) => commit)
        .join(' '),
    ]),
  );
const held = (result) => result.held.map(({ branch, code }) => `${branch}:${code}`);
const codes = (problems) => problems.map(({ code }) => code);
const asLive = ({ wanted }) => wanted.map((one) => ({ ...one, layers: one.layers(), remote: one.layers()[0].remote }));

test('environments are the union of the branches, and each source gives its own default to base', (t) => {
  const result = plan([source('a', ['main', 'dev', 'Feature/x']), source('b', ['master', 'dev', 'qa'])]);
  t.deepEqual(Object.entries(layers(result)), [
    ['base', 'a:main b:master'],
    ['Feature_x', 'a:Feature/x'],
    ['dev', 'a:dev b:dev'],
    ['qa', 'b:qa'],
  ]);
  t.deepEqual([result.held, result.warnings, result.errors], [[], [], []]);
});

test('a fixed ref, a follower and a fallback add layers but no environments', (t) => {
  const result = plan([
    source('a', ['main', 'dev', 'qa']),
    source('formula', ['main', 'wip'], { hasTags: ['v1'], ref: 'v1' }),
    source('pillar', ['main', 'dev', 'own'], { environments: false }),
    source('shared', ['main', 'qa'], { fallback: 'main' }),
  ]);
  t.deepEqual(layers(result), {
    base: 'a:main formula:v1 pillar:main shared:main',
    dev: 'a:dev formula:v1 pillar:dev shared:main',
    qa: 'a:qa formula:v1 shared:qa',
  });
});

test('a fixed source adds environments if it is told to', (t) => {
  t.deepEqual(layers(plan([source('a', ['main', 'dev'], { ref: 'dev', environments: true })])), {
    base: 'a:dev',
    dev: 'a:dev',
  });
  t.deepEqual(codes(plan([source('a', ['main'], { ref: 'main' })]).warnings), ['no_environments']);
});

test('a ref that looks like a commit is passed on as typed, and any other missing ref is named', (t) => {
  const layer = plan([source('a', ['main']), source('b', ['main'], { ref: 'abc123' })]).wanted[0].layers()[1];
  t.deepEqual([layer.commit, layer.ref], ['abc123', undefined]);
  const missing = plan([source('a', ['main']), source('b', ['main'], { ref: 'v9' })]);
  t.throws(() => missing.wanted[0].layers(), { code: 'ref_missing', message: /source b .*"v9"/ });
});

test('a source that was never fetched fails only the environments that it could be a layer of', (t) => {
  const { wanted } = plan([source('a', ['main', 'dev']), source('b', null, { applies_to: { include: 'dev' } })]);
  t.is(wanted[0].layers().length, 1);
  t.throws(() => wanted[1].layers(), { code: 'source_unavailable', message: /source b .*dev/ });
});

test('an override changes ref, root and mount, and with a ref makes its environment', (t) => {
  const overrides = { qa: { ref: 'dev', root: 'sub' }, dev: { mount: 'there' }, unused: { root: 'x' } };
  const result = plan([source('a', ['main', 'dev'], { overrides, mount: 'here' }), source('b', ['main', 'dev'])]);
  t.deepEqual(layers(result), { base: 'a:main b:main', dev: 'a:dev b:dev', qa: 'a:dev' });
  t.like(result.wanted[1].layers()[0], { root: '', mount: 'there' });
  t.like(result.wanted[2].layers()[0], { root: 'sub', mount: 'here' });
});

test('tags are environments only on request, and a branch beats a tag', (t) => {
  const tagged = (tags) => plan([source('a', ['main', 'v2'], { hasTags: ['v1', 'v2', 'old'], tags })]);
  t.deepEqual(Object.keys(layers(tagged(false))), ['base', 'v2']);
  t.deepEqual(
    tagged({ include: 'v*' }).wanted.map((one) => one.layers()[0].ref),
    ['refs/heads/main', 'refs/tags/v1', 'refs/heads/v2'],
  );
});

test('filters go by the branch, and include takes base for the base branch', (t) => {
  const sources = [
    source('a', ['main', 'dev', 'wip/x']),
    source('b', ['main', 'dev'], { branches: { exclude: 'dev' } }),
  ];
  t.deepEqual(layers(plan(sources, { branches: { exclude: ['wip/*'] } })), { base: 'a:main b:main', dev: 'a:dev' });
  t.deepEqual(layers(plan(sources, { branches: { include: ['base'] } })), { base: 'a:main b:main' });
  const baseless = plan(sources, { branches: { include: ['dev'] } });
  t.deepEqual([layers(baseless), codes(baseless.warnings)], [{ dev: 'a:dev' }, ['base_filtered']]);
});

test('a prefix keeps a source to environments of its own, which followers still serve', (t) => {
  const result = plan([
    source('a', ['main', 'dev']),
    source('t', ['main', 'dev'], { prefix: 'team' }),
    source('p', ['main', 'dev'], { environments: false }),
  ]);
  t.deepEqual(layers(result), {
    base: 'a:main p:main',
    team_base: 't:main p:main',
    dev: 'a:dev p:dev',
    team_dev: 't:dev p:dev',
  });
});

for (const slashes of [false, true]) {
  test(`the live branch keeps a directory, or else the unchanged name has it (slashes: ${slashes})`, (t) => {
    const naming = saltNaming(slashes);
    const both = [source('a', ['main', 'x/y', 'x_y'])];
    t.deepEqual(held(plan(both, { naming })), ['x/y:name_clash']);
    const live = asLive(plan([source('a', ['main', 'x/y'])], { naming }));
    t.deepEqual(held(plan(both, { naming, live })), ['x_y:name_clash']);
  });
}

test('a branch called base never becomes base by its name', (t) => {
  t.deepEqual(held(plan([source('a', ['main', 'base'])])), ['base:name_clash']);
  t.deepEqual(plan([source('a', ['base'], { head: null })]).wanted, []);
  t.deepEqual(layers(plan([source('a', ['base'])])), { base: 'a:base' });
});

test('names that cannot be an environment are held, and the others go on', (t) => {
  const names = ['__env__', '.hidden', 'bad\ufffd', 'é'.repeat(128)];
  const result = plan([source('a', ['main', ...names, 'x'.repeat(255)])]);
  t.deepEqual(
    held(result),
    names.map((name) => `${name}:name_unusable`),
  );
  t.is(result.wanted.length, 2);
});

test('base stays with its branch in every source when the default changes, until the config or a deletion moves it', (t) => {
  const live = asLive(plan([source('a', ['old', 'new']), source('b', ['old', 'new'])]));
  const stays = plan([source('a', ['new', 'old']), source('b', ['new', 'old'])], { live });
  t.deepEqual(layers(stays), { base: 'a:old b:old', new: 'a:new b:new' });
  t.deepEqual(codes(stays.warnings), ['default_branch_changed', 'default_branch_changed']);
  const moves = plan([source('a', ['new', 'old'], { base: 'new' }), source('b', ['new'])], { live });
  t.deepEqual([layers(moves), moves.warnings], [{ base: 'a:new b:new', old: 'a:old' }, []]);
});

test('a remote with no default branch is an error that names the way out, and base does not go on without it', (t) => {
  const result = plan([source('a', ['main']), source('b', ['dev'], { head: null })]);
  t.like(result.errors, [{ code: 'no_default_branch' }]);
  t.regex(result.errors[0].message, /source b .*"base"/);
  t.throws(() => result.wanted[0].layers(), { code: 'no_default_branch' });
  t.deepEqual(plan([source('b', ['dev'], { head: null, base: 'dev' })]).errors, []);
});

test('a named base that is missing is a warning, but an error if base would lose a layer or not exist', (t) => {
  const sources = [source('a', ['main']), source('b', ['dev'], { base: 'master' })];
  const fresh = plan(sources);
  t.deepEqual([layers(fresh).base, codes(fresh.warnings), fresh.errors], ['a:main', ['ref_missing'], []]);
  const lost = plan(sources, { live: asLive(plan([sources[0], source('b', ['master'], { base: 'master' })])) });
  t.throws(() => lost.wanted[0].layers(), { code: 'ref_missing' });
  t.deepEqual(codes(plan([sources[1]]).errors), ['ref_missing']);
});

test('control repositories never merge, and one that is down keeps its live names', (t) => {
  const [a, b] = [source('a', ['production', 'dev']), source('b', ['main', 'dev'], { fallback: 'main' })];
  const result = plan([a, b], { naming: puppet });
  t.deepEqual(layers(result), { main: 'b:main', production: 'a:production', dev: 'a:dev' });
  t.like(result.held, [{ commit: 'b:dev', code: 'name_clash' }]);
  const live = asLive(plan([b], { naming: puppet }));
  t.is(layers(plan([a, b], { naming: puppet, live })).dev, 'b:dev');
  t.deepEqual(layers(plan([a, source('b', null)], { naming: puppet, live })), { production: 'a:production' });
});

test('every branch is deployed or held, no directory is used twice, and more branches displace none that is live', (t) => {
  const names = fc.uniqueArray(fc.string({ unit: fc.constantFrom('a', '/', '_', 'base'), minLength: 1, maxLength: 3 }));
  fc.assert(
    fc.property(names, names, fc.boolean(), (first, later, slashes) => {
      const naming = saltNaming(slashes);
      const live = asLive(plan([source('a', ['main', ...first])], { naming }));
      const all = [...new Set(['main', ...later, ...first])];
      const result = plan([source('a', all)], { naming, live });
      const branches = [...result.wanted, ...result.held].map(({ branch }) => branch);
      t.true(branches.length === all.length && all.every((branch) => branches.includes(branch)));
      t.is(new Set(result.wanted.map(({ name }) => directoryOf(name))).size, result.wanted.length);
      t.true(live.every((old) => result.wanted.some(({ name, branch }) => name === old.name && branch === old.branch)));
    }),
    { seed: 7, numRuns: 200 },
  );
});
