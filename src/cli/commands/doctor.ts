import type { Command } from 'commander';
import { redact } from '../../system/secrets.js';
import { print } from '../output.js';
import { configOf, examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('doctor')
    .description("test the config, each remote, the permissions and the master's set-up; it changes nothing")
    .option('--adopt', 'do not count what "sync --adopt" would move aside')
    .addHelpText(
      'after',
      `${examples('gitroots doctor')}\n\nExit codes: 0 fine or only warnings, 1 a check failed, 2 bad config.`,
    )
    .action(async ({ adopt }: { adopt?: boolean }, command: Command) => {
      const { examine } = await import('../../setup/doctor/doctor.js');
      const { becomeStateOwner } = await import('../identity.js');
      const { checkImpact } = await import('../../parts/impact/doctor.js');
      const config = await configOf(command);
      const counts = { ok: 0, warn: 0, fail: 0 };
      for await (const { title, findings } of examine(config, {
        dropRoot: () => becomeStateOwner(config, { readOnly: true }),
        checkParts: (target) => checkImpact(config, target),
      })) {
        print(title);
        for (const { level, message } of findings.filter(({ isAdoptable }) => !(adopt && isAdoptable))) {
          counts[level]++;
          print(`  ${level.padEnd(4)}  ${redact(message).replaceAll('\n', '\n        ')}`);
        }
      }
      print(`\n${counts.ok} ok, ${counts.warn} to look at, ${counts.fail} failed`);
      if (counts.fail > 0) process.exitCode = 1;
    });
}
