import { statSync } from 'node:fs';
import { join } from 'node:path';
import { figure, timed } from '../support/measure.js';
import { memory } from '../support/processes.js';
import { run } from '../support/shell.js';
import { makeWorkload } from '../support/workload.js';
import { openGitroots } from '../tools/gitroots.js';

/** Every node reports a good run, and after a push a failed one with the longest error that is kept. */
export async function nodes(context) {
  const { count, atOnce } = context.sizes.nodes;
  const root = context.folder('gitroots');
  const workload = makeWorkload(context.root, { branches: 2, files: 50 });
  const gitroots = context.closing(openGitroots(root, workload));
  await gitroots.start();
  const resident = () => figure(memory(gitroots.daemon.pid, 'VmRSS'));

  async function reportAll(result) {
    let next = 0;
    async function sender() {
      while (next < count) {
        const node = `web-${next++}.rack-12.example.com`;
        const body = JSON.stringify({ node, environment: 'base', ...result(node) });
        const { status } = await gitroots.client.send('POST', '/reports/salt', undefined, body);
        if (status !== 200) throw new Error(`A report was answered with ${status}.`);
      }
    }
    return figure(await timed(() => Promise.all(Array.from({ length: atOnce }, sender))));
  }

  const before = resident();
  const reports = await reportAll(() => ({ outcome: 'ok' }));
  const after = resident();
  await gitroots.deploy(workload.push(workload.branches()[0]));
  const failures = await reportAll((node) => ({ outcome: 'failed', failures: 1, detail: node.padEnd(500, ' error') }));
  const afterFailures = resident();
  const disk = figure(statSync(join(root, 'state/nodes.jsonl')).size / 1e6);
  let output;
  const listNodes = figure(await timed(async () => (output = await run(gitroots.command('nodes')))));
  if (!new RegExp(`: ${count} of ${count} on \\w+, ${count} failed`).test(output))
    throw new Error(`gitroots nodes ended with:\n${output.slice(-200)}`);

  const cases = Object.entries({ reports, failures, listNodes, disk, before, after, afterFailures });
  return {
    size: `${count.toLocaleString('en')} nodes, ${atOnce} reports at a time`,
    cases: Object.fromEntries(cases.map(([key, gitroots]) => [key, { gitroots }])),
  };
}
