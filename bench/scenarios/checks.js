import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { makeRemote } from '../../test/support/remote.js';
import { figure, flush, progress } from '../support/measure.js';
import { toolsFolder } from '../support/modules.js';
import { childrenOf, memory } from '../support/processes.js';
import { defaultBranch } from '../support/workload.js';
import { openGitroots } from '../tools/gitroots.js';

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const python = join(toolsFolder, 'salt/bin/python');

/** Each makes a file of 20 resources, about 3 KB. Half of Salt's have Jinja, and the others are loaded as YAML. */
const masters = {
  salt: {
    needs: python,
    keys: { python },
    path: (at) => `states/role${Math.floor(at / 10)}/file${at}.sls`,
    text: (at, version) =>
      times(
        20,
        (n) => `/etc/app${at}/${n}.conf:
  file.managed:
    - source: salt://role/files/${n}.conf
    - user: ${at % 2 ? "{{ salt['pillar.get']('app:user', 'root') }}" : 'root'}
    - mode: '0644'
    - context: {version: ${version}}
`,
      ).join(''),
  },
  puppet: {
    needs: '/usr/bin/puppet',
    path: (at) => `site/role${Math.floor(at / 10)}/manifests/file${at}.pp`,
    text: (at, version) =>
      `class role${Math.floor(at / 10)}::file${at} (String $user = 'root') {\n${times(
        20,
        (n) => `  file { '/etc/app${at}/${n}.conf':
    content => epp('role/${n}.epp', { version => ${version} }),
    owner   => $user,
    mode    => '0644',
  }
`,
      ).join('')}}\n`,
  },
};

/** Pushes to a protected environment with `checks: enforce` and with `checks: off`, and what the parser weighs. */
export async function checks(context) {
  const cases = {};
  for (const [type, master] of Object.entries(masters)) {
    if (!existsSync(master.needs)) return { absent: `${master.needs} is missing; run test/masters/setup` };
    progress(type);
    for (const [name, figures] of Object.entries(await measure(context, type, master)))
      cases[`${name}:${type}`] = figures;
  }
  const { files } = context.sizes.checks;
  return { size: `${files} files of 3 KB, all of which the large push changes`, cases };
}

async function measure(context, type, { keys, path, text }) {
  const { files } = context.sizes.checks;
  const remote = makeRemote(join(context.folder(type), 'remote.git'), { head: defaultBranch });
  let version = 0;
  const push = (count) => {
    version++;
    remote.commit(defaultBranch, Object.fromEntries(times(count, (at) => [path(at), text(at, version)])));
    return { branch: defaultBranch, path: path(0), content: Buffer.from(text(0, version)) };
  };
  push(files);
  const workload = { type, url: pathToFileURL(remote.path).href };
  const daemons = {};
  for (const [tool, mode] of Object.entries({ gitroots: 'enforce', off: 'off' })) {
    const target = { ...keys, checks: mode, restart_interval: 0 };
    daemons[tool] = context.closing(openGitroots(context.folder(tool), workload, { target }));
    await daemons[tool].start();
  }
  const each = (value) => Object.fromEntries(Object.keys(daemons).map((tool) => [tool, value(tool)]));
  const series = async (rounds, count) => {
    const samples = each(() => []);
    for (let round = 0; round < rounds; round++) {
      const change = push(count);
      for (const [tool, daemon] of Object.entries(daemons)) {
        await flush(context.root);
        samples[tool].push(await daemon.deploy(change));
        await daemon.rest();
      }
    }
    return each((tool) => figure(...samples[tool]));
  };

  await series(context.repeats.warmUp + 1, 1);
  const checkedPush = await series(context.repeats.often, 1);
  const checkedMany = await series(context.repeats.first, files);
  const withParser = each((tool) => {
    const { pid } = daemons[tool].daemon;
    const parsers = childrenOf(pid, /_parser\./);
    if (parsers.length !== Number(tool !== 'off')) throw new Error(`${parsers.length} parsers are running.`);
    return figure([pid, ...parsers].reduce((sum, one) => sum + memory(one, 'VmRSS'), 0));
  });
  for (const daemon of Object.values(daemons)) await daemon.close();
  return { checkedPush, checkedMany, withParser };
}
