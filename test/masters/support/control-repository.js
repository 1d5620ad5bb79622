import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { debianModules } from './puppet.js';

const site = `
class { 'ntp': servers => ['time.example.com'] }
class { 'memcached': max_memory => 64 }
include profile
concat { '/tmp/motd': }
concat::fragment { 'hello': target => '/tmp/motd', content => to_json({ 'from' => lookup('greeting') }) }
ini_setting { 'port': path => '/tmp/app.ini', section => 'main', setting => 'port', value => 8080 }
host { 'db.example.com': ip => '192.0.2.1' }
cron { 'backup': command => '/bin/true', hour => 2 }
`;

function filesOf(root) {
  const paths = readdirSync(root, { recursive: true }).filter((path) => statSync(join(root, path)).isFile());
  return paths.map((path) => {
    const { mode } = statSync(join(root, path));
    return { path, body: readFileSync(join(root, path)), executable: (mode & 0o100) !== 0 };
  });
}

/** Commits a control repository that takes Debian's modules, in turn from `forge` and from git, in every usual way. */
export function commitControlRepository({ remote, addRemote }, forge, branch) {
  const lines = debianModules().map(({ owner, name, version, path }, index) => {
    const files = filesOf(path);
    const way = (ways) => ways[Math.floor(index / 2) % ways.length];
    if (index % 2 === 0) {
      const entries = files.map(({ path, body, executable }) => [path, { body, mode: executable ? 0o755 : 0o644 }]);
      forge.publish(`${owner}-${name}`, version, Object.fromEntries(entries));
      return way([`mod '${owner}/${name}', '${version}'`, `mod '${owner}-${name}', :latest`, `mod "${owner}/${name}"`]);
    }
    const module = addRemote(name, { head: 'master' });
    const entries = files.map(({ path, body, executable }) => [path, executable ? { executable: body } : body]);
    const commit = module.commit('master', { ...Object.fromEntries(entries), 'spec/a_spec.rb': '' });
    module.tag(`v${version}`, 'master', { annotated: true });
    module.commit(branch, { BRANCH: branch }, { from: commit });
    module.commit('master', { UNRELEASED: '' });
    const ref = way([
      `, :tag => 'v${version}'`,
      `, commit: '${commit.slice(0, 9)}', exclude_spec: true`,
      ",\n  :branch => :control_branch,\n  :default_branch => 'master'",
      ", :ref => 'gone', :default_branch => 'master'",
      '',
    ]);
    return `mod '${name}', :git => '${module.path}'${ref}`;
  });
  const data = addRemote('data', { head: 'master' });
  data.commit('master', { 'common.yaml': 'greeting: hello\n', 'spec/kept': '' });
  lines.push(`mod 'data', git: '${data.path}', install_path: '', exclude_spec: true`, "mod 'own', local: true");
  remote.commit(branch, {
    Puppetfile: `forge 'https://forge.example.com'\n${lines.join('\n')}\n`,
    'environment.conf': 'modulepath = site:modules\n',
    'hiera.yaml': 'version: 5\nhierarchy: [{ name: common, path: common.yaml }]\n',
    'manifests/site.pp': site,
    'site/profile/manifests/init.pp': "class profile { file_line { 'a': path => '/tmp/a', line => 'b' } }",
    'modules/own/manifests/init.pp': 'class own {}',
    'modules/unlisted/manifests/init.pp': 'class unlisted {}',
    'modules/stdlib/replaced': '',
  });
}
