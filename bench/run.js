import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { asText } from './report/format.js';
import { scenarioTable, targetTable } from './report/tables.js';
import { scenarios } from './scenarios/index.js';
import { full, tiny } from './sizes.js';
import { describeMachine } from './support/machine.js';
import { flush, progress } from './support/measure.js';
import { rerunCutOff } from './support/namespace.js';
import { closeShell } from './support/shell.js';
import { tools } from './tools/index.js';

const program = new Command('npm run bench --')
  .argument('[scenario...]', `${Object.keys(scenarios).join(', ')} (default: all)`)
  .option('--tiny', 'run at a size that only shows that it works')
  .option('--tools <names>', 'which to compare on the four workloads', Object.keys(tools).join(','))
  .option('--all-peers', 'run the peers on the workload "branches" too')
  .option('--against <folder>', 'compare the four workloads with the gitroots that is built in this folder')
  .option('--json <file>', 'save the results, beside the other scenarios that the file holds')
  .parse();
const options = program.opts();
const names = known(program.args.length > 0 ? program.args : Object.keys(scenarios), scenarios, 'scenario');
const chosenTools = known(options.tools.split(','), tools, 'tool');
const against = options.against && resolve(options.against, 'bin/gitroots.js');
if (against && !existsSync(resolve(options.against, 'dist')))
  program.error(`${options.against} has no dist folder. Run "npm ci" in it.`, { exitCode: 2 });

// It makes each start of Node read a certificate bundle, which would hide the difference from `node -e 0`.
delete process.env.NODE_EXTRA_CA_CERTS;
process.on('SIGINT', () => process.exit(130));
process.exitCode = rerunCutOff() ?? (await main().finally(closeShell));

async function main() {
  const saved = options.json && existsSync(options.json) ? JSON.parse(readFileSync(options.json, 'utf8')) : {};
  const machine = await describeMachine();
  console.log(`${machine.hardware}; ${machine.software}\n`);
  if (machine.load > 1) progress(`The load average is ${machine.load}: other work will distort the figures.`);
  const results = {};
  let failures = 0;
  for (const name of names) {
    progress(`== ${name}`);
    try {
      const result = await runScenario(name, results);
      results[name] = { ...result, command: commandOf(name), tiny: Boolean(options.tiny), machine };
    } catch (error) {
      failures++;
      console.error(`The scenario "${name}" failed:`, error);
      continue;
    }
    const { absent, size } = results[name];
    console.log(absent ? `${name}: ${absent}\n` : `${name}: ${size}\n${asText(scenarioTable(results[name]))}\n`);
    if (options.json) writeFileSync(options.json, `${JSON.stringify({ ...saved, ...results }, null, 1)}\n`);
  }
  const targets = targetTable({ ...saved, ...results }, Object.keys(results));
  if (targets.length > 1) console.log(asText(targets));
  return failures > 0 ? 1 : 0;
}

/** Gives a scenario a folder of its own, and afterwards closes what it opened and deletes what it wrote. */
async function runScenario(name, results) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'gitroots-bench-')));
  const opened = [];
  const remove = () => spawnSync('rm', ['-rf', root]);
  process.on('exit', remove);
  try {
    return await scenarios[name]({
      ...(options.tiny ? tiny : full),
      tools: chosenTools,
      allPeers: options.allPeers,
      against,
      results,
      root,
      folder: (prefix) => mkdtempSync(join(root, `${prefix}-`)),
      closing(thing) {
        opened.unshift(thing);
        return thing;
      },
    });
  } finally {
    for (const thing of opened) await thing.close?.();
    progress('cleaning up');
    remove();
    process.off('exit', remove);
    await flush(tmpdir());
  }
}

function commandOf(name) {
  const some = program.getOptionValueSource('tools') === 'cli' && `--tools ${options.tools}`;
  const words = ['npm run bench --', name, options.tiny && '--tiny', some, options.allPeers && '--all-peers'];
  return [...words, against && `--against ${options.against}`].filter(Boolean).join(' ');
}

function known(given, table, kind) {
  const wrong = given.find((name) => !Object.hasOwn(table, name));
  if (wrong !== undefined)
    program.error(`There is no ${kind} "${wrong}". Choose from ${Object.keys(table).join(', ')}.`, { exitCode: 2 });
  return given;
}
