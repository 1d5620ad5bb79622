import { join } from 'node:path';
import { makeRemote } from '../../support/remote.js';
import { writeFiles } from '../../support/scratch.js';

const top = (...names) => `'{{ saltenv }}':\n  '*':\n${names.map((name) => `    - ${name}\n`).join('')}`;

/** Each file says where it is from, so a wrong branch or a wrong winner gives another hash. */
function statesRemote(root, name, branches, tags) {
  const remote = makeRemote(join(root, `${name}.git`), { head: branches[0] });
  for (const ref of [...branches, ...tags]) {
    const paths = ['shared.sls', `${name}/init.sls`, 'sub/shared.sls', `sub/${name} é.txt`, 'other/shared.sls'];
    remote.commit(ref, Object.fromEntries(paths.map((path) => [path, `# ${name} ${ref} ${path}\n`])));
  }
  for (const [index, tag] of tags.entries()) {
    remote.tag(tag, `refs/heads/${tag}`, { annotated: index === 0 });
    remote.remove(tag);
  }
  return remote;
}

function pillarRemote(root, name, branches) {
  const remote = makeRemote(join(root, `${name}.git`), { head: branches[0] });
  for (const branch of branches) {
    const data = (from) =>
      `winner: ${from}\nseen: {"${from}": {{ grains.role }}}\nlist: ["${from}"]\nenv_${name}: {{ saltenv }}\n`;
    remote.commit(branch, {
      'top.sls': `${top('common')}  'role:db':\n    - match: grain\n    - never\n`,
      'common.sls': data(`${name}-${branch}`),
      'never.sls': 'leaked: true\n',
      'sub/top.sls': top('common'),
      'sub/common.sls': data(`${name}-${branch}-sub`),
      'sub/main.sls': top('common'),
      'borrows/top.sls': top('common'),
      'borrows/common.sls': 'include: [lent.only]\n',
      'lends/only.sls': `lent: ${name}-${branch}\n`,
    });
  }
}

/** Makes the repositories that the set-ups name, and gives the commit that one of them pins. */
export function makeRepositories(root) {
  const site = statesRemote(root, 'site', ['master', 'dev', 'feature/x', 'qa1', 'qa2'], ['v1.0', 'v2.0']);
  statesRemote(root, 'formula', ['master', 'dev', 'stable'], ['v1.0']);
  statesRemote(root, 'modern', ['main', 'qa1'], []);
  pillarRemote(root, 'common', ['master', 'dev', 'feature/x']);
  pillarRemote(root, 'secrets', ['master', 'dev', 'stable']);
  const linked = statesRemote(root, 'linked', ['master'], ['old']);
  linked.commit('master', {
    'common/motd': 'own motd',
    'common/alias': { link: 'motd' },
    'salt/shared.sls': '# linked',
    'salt/motd': { link: '../common/motd' },
    'salt/deep/chain': { link: '../../common/alias' },
    'salt/round-trip': { link: '../salt/shared.sls' },
    'salt/shadowed': { link: 'shared.sls' },
    '.gitmodules': '[submodule "a"]\npath = salt/dead\nurl = ../dead.git\n',
    'salt/dead': { submodule: 'a'.repeat(40) },
  });
  makeRemote(join(root, 'empty.git'));
  writeFiles(root, {
    'local/shared.sls': '# local\n',
    'local/only.sls': '# local\n',
    'own/own.sls': '# own\n',
    'pillar/top.sls': "base:\n  '*': [local]\nown:\n  '*': [own]\n",
    'pillar/local.sls': 'winner: local\nseen: {local: true}\n',
    'own-pillar/own.sls': 'winner: own\nseen: {own: true}\n',
  });
  return site.tip('qa2');
}

const asks = [{}, { pillarenv: 'dev' }, { saltenv: 'dev' }];

/**
 * Master configs that together use every option of gitfs and git_pillar. `@name` is a repository, and `$name` a value
 * that the test fills in. `environments` and `winners` (one for each of `asks`) are what Salt is known to give,
 * and `empty` the environments in which it has no file.
 */
export const setups = {
  'two remotes with branches, tags and slashes': {
    master: `
gitfs_provider: pygit2
gitfs_global_lock: True
gitfs_update_interval: 120
gitfs_refspecs: ['+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*']
gitfs_remotes: [@site, @formula, @modern]`,
    environments: 'base dev feature/x main qa1 qa2 stable v1.0 v2.0',
  },
  'roots, mountpoints and bases, global and per remote': {
    master: `
gitfs_root: sub
gitfs_mountpoint: salt://mounted/here
gitfs_base: dev
gitfs_ref_types: [branch]
gitfs_remotes:
  - @site
  - @formula: [{root: other}, {mountpoint: salt://}, {base: stable}, {update_interval: 30}, {depth: 0}]
  - @site: [{name: again}, {root: site}, {mountpoint: again}, {base: v1.0}, {ref_types: [tag]}]`,
    environments: 'base dev feature/x master qa1 qa2 v2.0',
  },
  'whitelists and blacklists with a fallback': {
    master: `
gitfs_saltenv_whitelist: [base, 'qa\\d', 'v1.*', 'feature/*', dev]
gitfs_saltenv_blacklist: [qa2]
gitfs_fallback: master
gitfs_remotes:
  - @site
  - @formula: [{saltenv_blacklist: [dev, stable]}, {fallback: stable}]
  - @modern: [{base: main}, {saltenv_whitelist: 'base,dev'}, {fallback: main}]`,
    environments: 'base dev feature/x qa1 v1.0',
  },
  'per-saltenv refs, roots and mountpoints': {
    master: `
gitfs_saltenv:
  - prod: [{ref: v1.0}, {mountpoint: salt://released}]
  - qa1: [{root: other}]
gitfs_remotes:
  - @site:
    - saltenv:
      - test: [{ref: dev}, {root: sub}]
      - prod: [{root: sub}]
      - pinned: [{ref: '$commit'}]
      - base: [{ref: qa2}]
  - @formula`,
    environments: 'base dev feature/x master pinned prod qa1 stable test v2.0',
  },
  'all_saltenvs and disable_saltenv_mapping': {
    master: `
gitfs_disable_saltenv_mapping: True
gitfs_remotes:
  - @site: [{saltenv: [{test: [{ref: dev}]}]}]
  - @formula: [{all_saltenvs: v1.0}, {disable_saltenv_mapping: False}, {mountpoint: lib}]`,
    environments: 'base dev stable test v1.0',
  },
  'local roots before git, and pillar remotes with a top file each': {
    master: `
fileserver_backend: [roots, git]
file_roots: {base: [$root/local], own: [$root/own]}
pillar_roots: {base: [$root/pillar], own: [$root/own-pillar]}
pillar_merge_lists: True
gitfs_remotes: [@formula]`,
    included: `
git_pillar_provider: pygit2
git_pillar_global_lock: True
git_pillar_verify_config: True
git_pillar_update_interval: 300
ext_pillar:
  - git:
    - dev @common
    - master @common
    - stable @secrets: [{env: base}, {root: sub}, {name: vault}]`,
    asks: [{}, { pillarenv: 'dev' }, { pillarenv: 'own' }],
    environments: 'base dev own stable v1.0',
    winners: ['secrets-stable-sub', 'common-dev', undefined],
  },
  'local roots after git, and __env__ pillar with fallback and all_saltenvs': {
    master: `
fileserver_backend: [gitfs, roots]
file_roots: {base: [$root/local]}
gitfs_remotes: [@site]
git_pillar_fallback: master
ext_pillar:
  - git:
    - __env__ @secrets: [{all_saltenvs: stable}, {name: fixed}, {root: sub}]
    - __env__ @secrets: [{base: stable}, {fallback: dev}]
    - __env__ @common`,
    asks: [...asks, { pillarenv: 'feature/x' }, { pillarenv: 'qa1' }],
    environments: 'base dev feature/x qa1 qa2 v1.0 v2.0',
    winners: ['common-master', 'common-dev', 'common-dev', 'common-feature/x', 'common-master'],
  },
  'pillar alone, with a mountpoint that another remote includes from': {
    master: `
fileserver_backend: [roots]
file_roots: {base: [$root/local]}
git_pillar_base: dev
git_pillar_branch: dev
git_pillar_root: borrows
git_pillar_refspecs: ['+refs/heads/*:refs/remotes/origin/*']
ext_pillar:
  - git:
    - @common
    - dev @secrets: [{root: lends}, {mountpoint: lent}]
    - dev @common: [{root: ''}, {name: whole}]`,
    asks: [{}],
    environments: 'base',
    winners: ['common-dev'],
  },
  'pillar without includes, in one named environment, with another top file': {
    master: `
state_top: main.sls
gitfs_remotes: [@formula]
git_pillar_env: dev
git_pillar_includes: False
git_pillar_root: sub
ext_pillar:
  - git: [master @common, stable @secrets]`,
    asks: [{}, { pillarenv: 'base' }],
    environments: 'base dev stable v1.0',
    winners: ['secrets-stable-sub', undefined],
  },
  'links out of the root, a dead submodule, a tag older than the root, and a formula without it': {
    // The gitfs of Salt 3008.7 drops the `..` from a link, and then finds no file.
    release: 'salt-3007',
    master: `
gitfs_root: salt
gitfs_saltenv_whitelist: [base, old]
gitfs_remotes:
  - @site: [{root: other}]
  - @linked
  - @formula
  - @empty`,
    environments: 'base old',
    empty: 'old',
  },
  'base from file_roots with no master in git, and refs that do not exist': {
    master: `
fileserver_backend: [roots, gitfs]
file_roots: {base: [$root/local]}
gitfs_remotes:
  - @modern: [{saltenv: [{main: [{ref: main}]}]}]
  - @formula: [{base: nowhere}, {all_saltenvs: v9}, {saltenv_whitelist: [base, main]}]
  - @site: [{base: nowhere}, {fallback: nowhere}, {saltenv_whitelist: [base, main, qa1]}]
ext_pillar:
  - git: [master @common, nowhere @secrets: [{env: base}]]`,
    asks: [{}],
    environments: 'base main qa1',
    winners: ['common-master'],
  },
  'passwords over HTTP and HTTPS, a proxy, and a locked key over SSH': {
    master: `
gitfs_user: deploy
gitfs_password: $password
gitfs_insecure_auth: True
gitfs_ssl_verify: False
gitfs_depth: 0
gitfs_remotes:
  - $http/formula.git
  - $ssh/site.git: [{privkey: $key}, {pubkey: $key.pub}, {passphrase: $passphrase}]
git_pillar_privkey: $key
git_pillar_pubkey: $key.pub
git_pillar_passphrase: $passphrase
git_pillar_depth: 0
ext_pillar:
  - git:
    - master $ssh/common.git
    - master $https/secrets.git: [{user: deploy}, {password: $password}, {insecure_auth: True}, {ssl_verify: False}, {proxy: $proxy}]`,
    asks: [{}],
    environments: 'base dev feature/x qa1 qa2 stable v1.0 v2.0',
    winners: ['secrets-master'],
  },
};
