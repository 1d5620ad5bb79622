// test/masters/r10k.test.js holds real "puppet module list" to the same cases.

export const metadata = (name, version, dependencies = {}) =>
  JSON.stringify({
    ...{ name, version, author: 'o', source: 'o', license: 'MIT' },
    dependencies: Object.entries(dependencies).map(([name, version_requirement]) => ({ name, version_requirement })),
  });

const [fine, missing, conflict] = [undefined, 'dependency_missing', 'dependency_conflict'];
const cases = [
  ...['>= 4.13.1 < 10.0.0', '>=9.0.0 <10.0.0', '9.x', '9.4.x', '9.4.1', '~> 9.4', '~=9.4.0', '^9.1.0', '*', '>= 9']
    .concat('8.0.0 - 9.4.1', '1.x || 9.x', '> 9.3', '<= 9.4', undefined)
    .map((range) => ['o/lib', range, fine]),
  ...['>= 4.13.1 < 9.0.0', '8.x', '9.4.0', '~> 9.3', '> 9.4', '>= 10.0.0', 'latest', '>= 1.0.0, < 10.0.0'].map(
    (range) => ['o/lib', range, conflict],
  ),
  ['o-lib', '9.x', fine],
  ['o/absent', '1.x', missing],
  ['other/lib', '9.x', missing],
  ['o/bare', undefined, missing],
  ['o/off_path', '1.x', missing],
  ['o/shadowed', '2.x', conflict],
  ['o/candidate', '>= 1.0.0', conflict],
  ['o/candidate', '>= 2.0.0-rc0', fine],
  ['o/short', '1.x', conflict],
];

export const files = {
  'environment.conf': 'modulepath = site:modules\n',
  'modules/lib/metadata.json': metadata('o-lib', '9.4.1'),
  'modules/bare/manifests/init.pp': '',
  'modules/broken/metadata.json': '{',
  'modules/candidate/metadata.json': metadata('o-candidate', '2.0.0-rc1'),
  'modules/short/metadata.json': metadata('o-short', '1.0'),
  'modules/shadowed/metadata.json': metadata('o-shadowed', '2.0.0'),
  'modules/not-a-module/metadata.json': metadata('o-x', '1.0.0', { 'o/absent': '1.x' }),
  'site/shadowed/metadata.json': metadata('o-shadowed', '1.0.0'),
  'vendor/off_path/metadata.json': metadata('o-off_path', '1.0.0'),
  ...Object.fromEntries(
    cases.map(([name, range], at) => [`site/m${at}/metadata.json`, metadata(`o-m${at}`, '1.0.0', { [name]: range })]),
  ),
};

/** Each problem as "module code". */
export const expected = cases.flatMap(([, , code], at) => (code ? `m${at} ${code}` : [])).sort();
