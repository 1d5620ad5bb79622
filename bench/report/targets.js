import { caseOf, hotfixCases } from './cases.js';

/** A scenario's targets, as `{ label, value, unit, most or least, of }`. A value that was not measured is NaN. */
export function targetsOf(name, results) {
  const at = (key, tool = 'gitroots', scenario = name) => results[scenario]?.cases?.[key]?.[tool]?.value ?? NaN;
  const target = (key, rest) => ({ label: caseOf(key).label, unit: '×', ...rest });
  const atMost = (key, most) => target(key, { value: at(key), unit: caseOf(key).unit, most });
  const within = (key, most, tool, of) => target(key, { value: at(key) / at(key, tool), most, of });
  const adds = (key, most) => target(key, { value: at(key) - at(key, 'off'), unit: 'ms', most, of: 'more than off' });
  const beats = (key, least, tool, how = 'faster') =>
    target(key, { value: at(key, tool) / at(key), least, of: `${how} than ${tool}` });

  const workload = [
    within('push', 1.5, 'fetch', 'git fetch'),
    beats('push', 6, 'g10k'),
    beats('push', 15, 'r10k'),
    beats('branch', 2, 'g10k'),
    atMost('written', 0),
    beats('first', name === 'wide' ? 2 : 3, 'g10k'),
    beats('disk', 6, 'g10k', 'smaller'),
    ...['push', 'first'].flatMap((key) => (at(key, 'other') ? within(key, 1.1, 'other', 'the other build') : [])),
  ];
  const fetchGrowth = Math.max(0, at('push', 'fetch') - at('push', 'fetch', 'standard'));
  const isComparable = results.standard?.tiny === results[name].tiny;
  const scales = target('push', {
    value: isComparable ? (at('push') - fetchGrowth) / at('push', 'gitroots', 'standard') : NaN,
    most: 1.5,
    of: "standard, beyond the fetch's growth",
  });

  const targets = {
    ssh: [
      within('push', 0.35, 'fetch', 'git fetch'),
      beats('push', 5, 'g10k'),
      within('resync', 0.3, 'fetch', 'git ls-remote'),
    ],
    https: [within('push', 1, 'fetch', 'git fetch')],
    modules: [beats('first', 3, 'g10k')],
    standard: workload,
    branches: [scales, ...workload],
    wide: [scales, ...workload],
    puppet: workload,
    memory: [atMost('pushed', 120), atMost('idle', 120), atMost('peak', 300), atMost('huge', 300)],
    // A full sync that is over within the limit shows nothing.
    overtake: [{ ...atMost('overtake', 1000), ...(at('longSync') <= 1000 && { value: NaN }) }],
    hotfix: hotfixCases.map((key) => within(key, 2, 'alone', 'its time alone')),
    checks: ['salt', 'puppet'].flatMap((type) => [adds(`checkedPush:${type}`, 50), adds(`checkedMany:${type}`, 5000)]),
    impact: [atMost('impact', 20_000), atMost('impactAgain', 10_000)],
    commands: [within('version', 2.5, 'node', 'node -e 0')],
    salt: ['gitfs', 'gitcli'].flatMap((tool) => [
      beats('minionBranch', 2, tool),
      ...['minion', 'highstate', 'idleCpu'].map((key) => within(key, 1, tool, `that of ${tool}`)),
    ]),
    burst: [atMost('refused', 0), atMost('p99', 100)],
  };
  return targets[name] ?? [];
}
