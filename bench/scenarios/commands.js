import { bin } from '../../test/support/site.js';
import { figure, flush, timed } from '../support/measure.js';
import { run } from '../support/shell.js';
import { makeWorkload } from '../support/workload.js';
import { openGitroots } from '../tools/gitroots.js';
import { describe } from './workloads.js';

/** How long two commands take, beside a Node that does nothing. */
export async function commands(context) {
  const workload = makeWorkload(context.root, context.sizes.standard);
  const gitroots = openGitroots(context.folder('gitroots'), workload);
  await gitroots.firstSync();
  await flush(context.root);
  const turns = [
    { command: [process.execPath, '-e', '0'], prints: /^$/, times: [] },
    { command: [process.execPath, bin, '--version'], prints: /\d+\.\d+\.\d+/, times: [] },
    { command: gitroots.command('status'), prints: new RegExp(workload.others.at(-1)), times: [] },
  ];
  for (let round = 0; round < context.repeats.often; round++) {
    for (const { command, prints, times } of turns) {
      let output;
      times.push(await timed(async () => (output = await run(command))));
      if (!prints.test(output)) throw new Error(`${command.join(' ')} printed:\n${output}`);
    }
  }
  const [node, version, status] = turns.map(({ times }) => figure(...times));
  const cases = { version: { gitroots: version, node }, status: { gitroots: status, node } };
  return { size: describe(context.sizes.standard), cases };
}
