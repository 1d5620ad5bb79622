import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import test from 'ava';
import { targetTable } from '../../bench/report/tables.js';
import { scenarios } from '../../bench/scenarios/index.js';
import { verifyFolder } from '../../bench/support/verify.js';
import { makeWorkload } from '../../bench/support/workload.js';
import { scratch, writeFiles } from '../support/scratch.js';

const node = (...args) => promisify(execFile)(process.execPath, args);
const pages = ['README.md', 'docs/performance.md', 'bench/README.md', 'bench/figures.json'];

/** Runs the report on a copy of the pages, and gives a function that reads one. */
async function publish(t, file) {
  const project = scratch(t);
  writeFiles(project, Object.fromEntries(pages.map((page) => [page, readFileSync(page)])));
  await node('bench/report.js', file, project);
  return (page) => readFileSync(join(project, page), 'utf8');
}

test('each scenario runs at a tiny size, and two runs merge into one page and chart', async (t) => {
  const root = scratch(t);
  const file = join(root, 'results.json');
  const bench = (...args) => node('bench/run.js', '--tiny', '--json', file, ...args);
  const { stdout } = await bench('ssh', 'https', 'modules', 'standard', 'puppet', 'salt');
  t.regex(stdout, /standard +one-file push +≤ 1\.5 × git fetch +[\d.,]+ × +(met|MISSED)/);
  await bench(
    'branches',
    'wide',
    'memory',
    'overtake',
    'hotfix',
    'checks',
    'commands',
    'burst',
    'impact',
    'nodes',
    'fleet',
    '--tools',
    'gitroots,fetch',
  );

  const results = JSON.parse(readFileSync(file, 'utf8'));
  t.is(Object.values(results).filter(({ cases }) => cases).length, Object.keys(scenarios).length);
  const measured = (figures) =>
    Object.keys(figures)
      .filter((tool) => figures[tool].value > 0)
      .sort();
  t.deepEqual(measured(results.standard.cases.push), ['clone', 'fetch', 'g10k', 'gitfs', 'gitroots', 'r10k']);
  t.deepEqual(measured(results.puppet.cases.branch), ['fetch', 'g10k', 'gitroots', 'r10k']);
  for (const figures of [results.ssh.cases.pushTuned, results.https.cases.push])
    t.deepEqual(measured(figures), ['fetch', 'g10k', 'gitroots', 'r10k']);
  t.deepEqual(measured(results.modules.cases.firstTuned), ['g10k', 'gitroots', 'r10k']);
  for (const key of ['minion', 'minionBranch', 'highstate'])
    t.deepEqual(measured(results.salt.cases[key]), ['gitcli', 'gitfs', 'gitroots', 'listed']);
  t.deepEqual(results.wide.cases.push.g10k, { absent: 'not run' });
  t.is(results.standard.cases.written.gitroots.value, 0);
  t.deepEqual(measured(results.hotfix.cases['hotfix:restart']), ['alone', 'gitroots']);
  t.is(results.burst.cases.refused.gitroots.value, 0);

  const read = await publish(t, file);
  t.regex(read('docs/performance.md'), /start -->.*`npm run bench -- fleet --tiny.*end -->.*## Method/s);
  for (const page of pages) t.notRegex(read(page), /NaN|undefined/);
  t.regex(read('docs/performance.svg'), />r10k<\/text>\n<rect x="\d+" y="\d+" width="\d+"/);
});

test('a report rewrites the scenarios that its file holds, and leaves the other figures', async (t) => {
  const file = join(scratch(t), 'results.json');
  const { memory } = JSON.parse(readFileSync('bench/figures.json', 'utf8'));
  writeFileSync(file, JSON.stringify({ memory }));
  const readBefore = await publish(t, file);
  t.regex(readBefore('docs/performance.md'), /### The standard workload/);
  memory.cases.idle.gitroots = { value: 987, samples: [987] };
  writeFileSync(file, JSON.stringify({ memory, salt: { absent: 'needs root' } }));
  const read = await publish(t, file);
  const changed = (page) => {
    const before = readBefore(page).split('\n');
    return read(page)
      .split('\n')
      .filter((line, at) => line !== before[at]);
  };
  t.deepEqual(changed('docs/performance.md'), ['| idle memory | 987 MB |']);
  t.deepEqual(changed('bench/README.md'), ['| memory | idle memory | ≤ 120 MB | 987 MB | MISSED |']);
  t.deepEqual(changed('README.md'), []);
  t.notRegex(read('bench/figures.json'), /samples/);
});

test('a workload is compared with another build, and a folder with no build is refused', async (t) => {
  const bench = (folder) => node('bench/run.js', '--tiny', 'standard', '--tools', 'gitroots', '--against', folder);
  const { stdout } = await bench('.');
  for (const label of ['one-file push', 'first sync'])
    t.regex(stdout, new RegExp(`standard +${label} +≤ 1\\.1 × the other build +[\\d.,]+ × +(met|MISSED)`));
  await t.throwsAsync(bench(scratch(t)), { code: 2, message: /has no dist folder/ });
});

test('a target is met, missed or not measured, and growth of the fetch is not held against a push', (t) => {
  const push = (gitroots, fetch) => ({
    cases: {
      push: {
        gitroots: { value: gitroots },
        fetch: { value: fetch },
        g10k: { value: 230 },
        r10k: { absent: 'missing' },
      },
    },
  });
  const results = { standard: push(40, 30), branches: push(130, 100), wide: push(64, 30) };
  const verdicts = (name) =>
    targetTable(results, [name])
      .slice(1)
      .map((row) => row.slice(3).join(' ').trim());
  t.deepEqual(verdicts('standard').slice(0, 3), ['1.33 × met', '5.75 × MISSED', 'not measured']);
  t.is(verdicts('branches')[0], '1.5 × met');
  t.is(verdicts('wide')[0], '1.6 × MISSED');
});

test('a workload is the same each time, and a deploy that lacks its last push is caught', (t) => {
  const [first, second] = [0, 1].map(() => makeWorkload(scratch(t), { branches: 3, files: 30 }));
  const [branch] = first.others;
  t.is(first.remote.git('rev-parse', `${branch}^{tree}`), second.remote.git('rev-parse', `${branch}^{tree}`));
  const folder = scratch(t);
  writeFiles(folder, Object.fromEntries(first.expected(branch, Infinity)));
  verifyFolder(folder, first, branch, Infinity);
  first.push(branch);
  t.throws(() => verifyFolder(folder, first, branch, 1), { message: /is not what branch_0001 has/ });
});
