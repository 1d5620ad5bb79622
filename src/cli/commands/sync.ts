import type { Command } from 'commander';
import type { Run } from '../../sync/run.js';
import { strictly } from '../../sync/strict.js';
import { UsageError } from '../../system/errors.js';
import { printRun } from '../print-run.js';
import { configOf, examples } from '../program.js';
import { user } from '../user.js';

interface Options {
  target?: string;
  branch?: string;
  dryRun?: boolean;
  adopt?: boolean;
  forcePrune?: boolean;
  skipCi?: boolean;
  strict?: boolean;
  json?: boolean;
  server?: string;
  tokenFile?: string;
  fleet?: boolean;
}

export function define(program: Command): void {
  program
    .command('sync')
    .description('make the environments equal to git now, with or without a running daemon')
    .option('--target <name>', 'only this target')
    .option('--branch <name>', "only this branch's environment")
    .option('--dry-run', "show the plan and the config file's diff, and change nothing")
    .option('--adopt', 'move aside what is in the way and was not made by gitroots')
    .option('--force-prune', 'remove environments that the prune guard holds')
    .option('--skip-ci', 'deploy the commits that wait for CI now; later ones wait again')
    .option('--strict', 'exit 1 if anything that was asked for is held, as by a freeze, a pin or CI')
    .option('--json', 'print the run as JSON')
    .option('--server <url>', 'have that daemon do it; http+srv://DOMAIN finds one by DNS SRV')
    .option('--token-file <file>', 'with --server: its API token (default: $GITROOTS_API_TOKEN, or the config)')
    .option('--fleet', 'with --server: wait until every master has the commits')
    .addHelpText(
      'after',
      examples(
        'gitroots sync --dry-run',
        'gitroots sync --branch feature/x --json',
        'gitroots sync --server https://salt.example.com:8421 --fleet',
      ),
    )
    .action(sync);
}

async function sync({ json, strict, server, tokenFile, fleet, ...hint }: Options, command: Command): Promise<void> {
  const print = (run: Run): void => printRun(strict ? strictly(run) : run, { json });
  if (server !== undefined) {
    const { syncOnServer } = await import('../remote-sync.js');
    return print(await syncOnServer(server, { ...hint, fleet, tokenFile }, () => configOf(command)));
  }
  if (fleet || tokenFile !== undefined)
    throw new UsageError('bad_usage', '--fleet and --token-file need --server URL.');
  const [{ withEngine }, { isTidyDue }] = await Promise.all([import('../engine.js'), import('../../engine/tidy.js')]);
  await withEngine(
    command,
    async (engine) => {
      print(await engine.request({ trigger: 'cli', by: user, ...hint }).done);
      if (!hint.dryRun && isTidyDue(engine.config))
        await engine.tidy().catch((error: unknown) => engine.events.emit('trouble', error));
    },
    { parts: !hint.dryRun },
  );
}
