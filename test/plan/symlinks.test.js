import test from 'ava';
import { emptyFolder, fileOf } from '../../dist/plan/manifest.js';
import { isWithin, withNode } from '../../dist/plan/paths.js';
import { unsafeLinks } from '../../dist/plan/symlinks.js';

const refuse = (from, to) => (isWithin(from, 'states') && isWithin(to, 'pillar') ? 'pillar' : undefined);

const leftOut = test.macro((t, links, expected) => {
  let manifest = emptyFolder;
  for (const path of ['states/a', 'pillar/secret', 'data/x']) manifest = withNode(manifest, path, fileOf(''));
  for (const [path, target] of Object.entries(links)) manifest = withNode(manifest, path, { kind: 'link', target });
  t.deepEqual([...unsafeLinks(manifest, refuse).keys()].sort(), expected);
});

test(
  'links that stay inside are kept, dangling ones too',
  leftOut,
  { 'states/b': 'a', 'states/d': '../data', 'pillar/s': '../states', c: 'none/x' },
  [],
);
test(
  'absolute and climbing links go',
  leftOut,
  { a: '/etc', b: '../x', 'states/c': '../../env/states/a', d: 'none/../../x' },
  ['a', 'b', 'd', 'states/c'],
);
test(
  '".." counts from where a link leads, not from how it is spelled',
  leftOut,
  { 'states/x/y': '../../data', b: 'states/x/y/../..' },
  ['b'],
);
test('a link through one that leaves goes too', leftOut, { a: '/etc', b: 'a/passwd' }, ['a', 'b']);
test('loops go', leftOut, { a: 'b', b: 'a', c: 'c' }, ['a', 'b', 'c']);
test('a link to a folder above it goes, alone', leftOut, { 'data/up': '..', 'states/d': '../data' }, ['data/up']);
test('folders that lead into each other go', leftOut, { 'one/l': '../two', 'two/l': '../one', 'states/l': '../one' }, [
  'one/l',
  'two/l',
]);
test(
  'states cannot lead into pillar',
  leftOut,
  { 'states/s': '../pillar/secret', 'states/t': '../via', via: 'pillar' },
  ['states/s', 'states/t'],
);
test('nor through a linked folder', leftOut, { 'states/d': '../data', 'data/s': '../pillar/secret' }, ['data/s']);
test('nor to the folder that pillar is a link to', leftOut, { pillar: 'data', 'states/s': '../data/x' }, ['states/s']);
test('what pillar shares with states is no secret', leftOut, { 'pillar/s': '../states', 'states/b': 'a' }, []);
