import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { drawChart } from './report/chart.js';
import { asMarkdown } from './report/format.js';
import { scenarioTable, targetTable } from './report/tables.js';

const titles = {
  standard: 'The standard workload',
  branches: 'Many branches',
  wide: 'Many files',
  puppet: 'Puppet with modules',
  memory: 'Memory',
  overtake: 'A push during a long full sync',
  hotfix: 'A hotfix and a rollback while another branch is stuck',
  commands: 'Commands',
  burst: 'A burst of webhooks',
  salt: 'Through a real Salt master',
  fleet: 'A fleet',
};
const markers = /(?<=<!-- figures: start -->\n).*?(?=<!-- figures: end -->)/s;

const program = new Command('node bench/report.js')
  .argument('<file>', 'what "npm run bench -- --json FILE" saved')
  .argument('[page]', 'the page to rewrite', fileURLToPath(new URL('../docs/performance.md', import.meta.url)))
  .parse();
const [file, pageFile] = program.processedArgs;

try {
  const results = JSON.parse(readFileSync(file, 'utf8'));
  const names = Object.keys(titles).filter((name) => results[name]?.cases);
  if (names.length === 0) throw new Error(`${file} holds no figures.`);
  const page = readFileSync(pageFile, 'utf8');
  if (!markers.test(page)) throw new Error(`${pageFile} lacks <!-- figures: start --> or <!-- figures: end -->.`);
  const hasChart = names.includes('standard');
  if (hasChart) writeFileSync(join(dirname(pageFile), 'performance.svg'), drawChart(results.standard));
  writeFileSync(
    pageFile,
    page.replace(markers, () => `\n${figures(results, names, hasChart).join('\n\n')}\n\n`),
  );
} catch (error) {
  program.error(error.message);
}

function figures(results, names, hasChart) {
  const machineOf = (name) => `${results[name].machine.hardware}; ${results[name].machine.software}`;
  const machine = machineOf(names[0]);
  const section = (name) => [
    `### ${titles[name]}`,
    `\`${results[name].command}\`: ${results[name].size}.${machineOf(name) === machine ? '' : ` On ${machineOf(name)}.`}`,
    asMarkdown(scenarioTable(results[name])),
  ];
  return [
    ...(hasChart ? ['![The standard workload, by tool. The table below has the same figures.](performance.svg)'] : []),
    `Measured on ${machine}.`,
    "Times are medians. In brackets stands a tool's figure divided by that of gitroots: above 1, gitroots is ahead.",
    ...names.flatMap(section),
    '### Targets',
    asMarkdown(targetTable(results, names)),
  ];
}
