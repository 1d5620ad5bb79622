import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { idleSaltMaster } from '../../test/masters/support/impact.js';
import { makeRemote } from '../../test/support/remote.js';
import { figure, timed } from '../support/measure.js';
import { run } from '../support/shell.js';
import { defaultBranch } from '../support/workload.js';
import { openGitroots } from '../tools/gitroots.js';

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** Ten states, one of them with a template. */
const sls = (at) => `{% from 'map.jinja' import site %}
{% for name in pillar['app${at}']['parts'] %}
/etc/app${at}/{{ name }}.conf:
  file.managed:
    - source: salt://files/{{ 'app.j2' if loop.first else 'plain' }}
    - user: {{ salt['pillar.get']('app${at}:user', site.user) }}
    {% if loop.first %}- template: jinja{% endif %}
{% endfor %}
`;

export async function impact(context) {
  const { nodes, files } = context.sizes.impact;
  const grains = { os: 'Debian', os_family: 'Debian', kernel: 'Linux', osrelease: '12' };
  const target = idleSaltMaster(context.folder('salt'), Object.fromEntries(times(nodes, (at) => [`web${at}`, grains])));
  if (!existsSync(target.python)) return { absent: `${target.python} is missing; run test/masters/setup` };

  const remote = makeRemote(join(context.root, 'remote.git'), { head: defaultBranch });
  const top = JSON.stringify({ base: { '*': times(files, (at) => `app${at}`) } });
  const data = (at) => JSON.stringify({ [`app${at}`]: { parts: times(10, (part) => `part${part}`) } });
  const base = remote.commit(defaultBranch, {
    'states/top.sls': top,
    'pillar/top.sls': top,
    'states/map.jinja': "{% set site = salt['grains.filter_by']({'Debian': {'user': 'root'}}) %}",
    'states/files/app.j2': "{{ grains['id'] }}\n",
    'states/files/plain': 'one\n',
    ...Object.fromEntries(times(files, (at) => [`states/app${at}.sls`, sls(at)])),
    ...Object.fromEntries(times(files, (at) => [`pillar/app${at}.sls`, data(at)])),
  });
  const root = context.folder('gitroots');
  const gitroots = context.closing(
    openGitroots(root, { type: 'salt', url: pathToFileURL(remote.path).href }, { target }),
  );

  let version = 0;
  async function pushAndAsk() {
    remote.commit('topic', { 'states/files/plain': `version ${version++}\n` }, { from: base });
    await run(gitroots.command('sync'));
    let output;
    const time = await timed(async () => (output = await run(gitroots.command('impact', 'topic', '--json'))));
    const changed = JSON.parse(output.slice(output.indexOf('{'))).nodes.filter(
      ({ changes }) => changes.length === files * 9,
    );
    if (changed.length !== nodes) throw new Error(`gitroots impact answered:\n${output.slice(0, 1000)}`);
    return time;
  }
  const [fresh, again] = [[], []];
  for (let round = 0; round < context.repeats.first; round++) {
    rmSync(join(root, 'state/impact'), { recursive: true, force: true });
    fresh.push(await pushAndAsk());
    again.push(await pushAndAsk());
  }
  return {
    size: `${nodes} minions of ${files * 10} states each`,
    cases: { impact: { gitroots: figure(...fresh) }, impactAgain: { gitroots: figure(...again) } },
  };
}
