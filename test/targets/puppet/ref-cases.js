// test/masters/r10k.test.js holds real r10k to the same cases.

/** Puppetfile lines for a site whose `default_ref` is `next`, and what each module's file `v` then holds. */
export function refCases(site) {
  const remote = site.addRemote('module');
  for (const branch of ['main', 'next', 'stable', 'tagged', 'pull', 'merge']) remote.commit(branch, { v: branch });
  remote.tag('v1', 'tagged', { annotated: true });
  remote.git('update-ref', 'refs/pull/7/head', 'pull');
  remote.git('update-ref', 'refs/merge-requests/7/head', 'merge');
  for (const branch of ['tagged', 'pull', 'merge']) remote.remove(branch);
  const tagId = remote.git('rev-parse', 'v1');
  const cases = Object.entries({
    no_ref: ['', 'next'],
    default_branch: ["default_branch: 'stable'", 'stable'],
    control_branch: ['branch: :control_branch', 'next'],
    own_default: ["branch: :control_branch, default_branch: 'stable'", 'stable'],
    override: ["ref: 'gone', default_branch: 'main', default_branch_override: 'stable'", 'stable'],
    override_alone: ["default_branch_override: 'stable'", 'stable'],
    override_missing: ["default_branch: 'stable', default_branch_override: 'gone'", 'stable'],
    override_unused: ["ref: 'main', default_branch_override: 'stable'", 'main'],
    pull: ["ref: 'refs/pull/7/head', default_branch: 'main'", 'pull'],
    pull_short: ["ref: 'pull/7/head', default_branch: 'main'", 'pull'],
    pull_missing: ["ref: 'refs/pull/8/head', default_branch: 'main'", 'main'],
    merge: ["ref: 'refs/merge-requests/7/head'", 'merge'],
    tag_id: [`commit: '${tagId}'`, 'tagged'],
    tag_id_short: [`ref: '${tagId.slice(0, 10)}'`, 'tagged'],
  });
  const line = ([name, [options]]) => `mod '${name}', git: '${remote.path}'${options && `, ${options}`}`;
  return {
    lines: ["exclusion 'puppetlabs/stdlib'", ...cases.map(line)],
    expected: Object.fromEntries(cases.map(([name, [, content]]) => [name, content])),
  };
}
