const obstacles = {
  module: 'a hanging module',
  check: 'a slow check',
  restart: 'a hanging restart',
  download: 'a big download',
};
const besideObstacles = Object.entries(obstacles).flatMap(([name, obstacle]) =>
  ['hotfix', 'rollback'].map((act) => [`${act}:${name}`, [`${act} beside ${obstacle}`, 'ms']]),
);

export const hotfixCases = besideObstacles.map(([key]) => key);

const withChecks = Object.entries({ salt: 'Salt', puppet: 'Puppet' }).flatMap(([type, master]) => [
  [`checkedPush:${type}`, [`${master}: one-file push`, 'ms']],
  [`checkedMany:${type}`, [`${master}: large push`, 'ms']],
  [`withParser:${type}`, [`${master}: memory of the daemon and its parser`, 'MB']],
]);

const cases = {
  push: ['one-file push', 'ms'],
  pushTuned: ['one-file push, peers with a ControlMaster', 'ms'],
  quiet: ['first push to a quiet branch', 'ms'],
  branch: ['new branch', 'ms'],
  resync: ['resync, nothing changed', 'ms'],
  written: ['paths that a resync wrote', ''],
  first: ['first sync', 'ms'],
  firstTuned: ['first sync, peers with a ControlMaster', 'ms'],
  disk: ['disk', 'MB'],
  idle: ['idle memory', 'MB'],
  pushed: ['memory after a dozen pushes', 'MB'],
  peak: ['peak memory', 'MB'],
  huge: ['peak memory with the huge file', 'MB'],
  overtake: ['push during a full sync', 'ms'],
  ...Object.fromEntries(besideObstacles),
  ...Object.fromEntries(withChecks),
  impact: ['nothing remembered', 'ms'],
  impactAgain: ['one side remembered', 'ms'],
  reports: ['a good report from every node', 'ms'],
  failures: ['a failed report from every node', 'ms'],
  listNodes: ['gitroots nodes', 'ms'],
  refused: ['answers other than 202', ''],
  p50: ['answer, median', 'ms'],
  p99: ['answer, p99', 'ms'],
  runs: ['runs that they merged into', ''],
  before: ['memory before', 'MB'],
  after: ['memory after', 'MB'],
  afterFailures: ['memory after all have failed', 'MB'],
  longSync: ['the full sync', 'ms'],
  during: ['rounds that ended before it did', ''],
  version: ['gitroots --version', 'ms'],
  status: ['gitroots status', 'ms'],
  minion: ['push until the minion has it', 'ms'],
  minionBranch: ['new branch until the minion has it', 'ms'],
  highstate: ['highstate', 'ms'],
  heldHighstate: ['highstate with gitroots.apply', 'ms'],
  idleCpu: ['idle CPU, of one core', '%'],
};

/** The label and unit of a case, and its place in a table. */
export function caseOf(key) {
  const nodes = /^fleet:(\d+)$/.exec(key)?.[1];
  if (nodes) return { label: `push until live on ${nodes} node${nodes === '1' ? '' : 's'}`, unit: 'ms', place: 0 };
  return { label: cases[key][0], unit: cases[key][1], place: Object.keys(cases).indexOf(key) };
}

export const toolLabels = {
  gitroots: 'gitroots',
  other: 'other build',
  alone: 'alone',
  off: 'checks: off',
  fetch: 'git alone',
  clone: 'clones',
  g10k: 'g10k',
  r10k: 'r10k',
  listed: 'listed roots',
  gitfs: 'gitfs',
  gitcli: 'gitfs with gitcli',
  node: 'node -e 0',
};
