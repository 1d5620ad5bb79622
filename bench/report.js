import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { drawChart } from './report/chart.js';
import { updateFigures } from './report/figures.js';
import { asMarkdown } from './report/format.js';
import { headlineTable, scenarioTable, targetTable } from './report/tables.js';

/** In the order of the page. The first that has figures is the headline: the README's table and the chart. */
const titles = {
  ssh: 'Over SSH',
  https: 'Over HTTPS',
  modules: 'Puppet modules over SSH',
  standard: 'The standard workload',
  branches: 'Many branches',
  wide: 'Many files',
  puppet: 'Puppet with modules',
  memory: 'Memory',
  overtake: 'A push during a long full sync',
  hotfix: 'A hotfix and a rollback while another branch is stuck',
  checks: 'Pushes with `checks: enforce`',
  commands: 'Commands',
  burst: 'A burst of webhooks',
  impact: 'The impact of a branch, with Salt',
  nodes: 'Reports from nodes',
  salt: 'Through a real Salt master',
  fleet: 'A fleet',
};
const markers = /(?<=<!-- figures: start -->\n).*?(?=<!-- figures: end -->)/s;

const program = new Command('node bench/report.js')
  .argument('<file>', 'what "npm run bench -- --json FILE" saved')
  .argument('[project]', 'the folder whose pages to rewrite', fileURLToPath(new URL('..', import.meta.url)))
  .parse();
const [file, project] = program.processedArgs;

try {
  const results = JSON.parse(readFileSync(file, 'utf8'));
  if (!Object.values(results).some((result) => result?.cases)) throw new Error(`${file} holds no figures.`);
  const figures = updateFigures(join(project, 'bench/figures.json'), results);
  const names = Object.keys({ ...titles, ...figures }).filter((name) => figures[name]);
  const headline = figures[names[0]];
  writeFileSync(join(project, 'docs/performance.svg'), drawChart(headline));
  fill('docs/performance.md', tables(figures, names));
  fill('bench/README.md', [asMarkdown(targetTable(figures, names))]);
  fill('README.md', [`${headline.size}, on ${headline.machine.hardware}.`, asMarkdown(headlineTable(headline))]);
} catch (error) {
  program.error(error.message);
}

function fill(page, paragraphs) {
  const text = readFileSync(join(project, page), 'utf8');
  if (!markers.test(text)) throw new Error(`${page} lacks <!-- figures: start --> or <!-- figures: end -->.`);
  writeFileSync(
    join(project, page),
    text.replace(markers, () => `\n${paragraphs.join('\n\n')}\n\n`),
  );
}

function tables(figures, names) {
  const machineOf = (name) => `${figures[name].machine.hardware}; ${figures[name].machine.software}`;
  const machine = machineOf(names[0]);
  const section = (name) => [
    `### ${titles[name] ?? name}`,
    `\`${figures[name].command}\`: ${figures[name].size}.${machineOf(name) === machine ? '' : ` On ${machineOf(name)}.`}`,
    asMarkdown(scenarioTable(figures[name])),
  ];
  return [
    '![The main cases of the first table below, by tool.](performance.svg)',
    `Measured on ${machine}.`,
    "Times are medians. In brackets stands a tool's figure divided by that of gitroots: above 1, gitroots is ahead.",
    ...names.flatMap(section),
  ];
}
