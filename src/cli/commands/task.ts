import type { Command } from 'commander';
import { configOf, examples } from '../program.js';
import type { ListOptions, RunOptions, ShowOptions } from '../task-actions.js';

export function define(program: Command): void {
  const task = program
    .command('task')
    .description("list, show and run the tasks of a Puppet environment's modules")
    .addHelpText('after', examples('gitroots task list', 'gitroots task run service --targets web1 action=status'));
  const subcommand = (usage: string, description: string): Command =>
    task
      .command(usage)
      .description(description)
      .option('-e, --environment <name>', 'the environment', 'production')
      .option('--target <name>', "the config's target, if several have that environment");
  const actions = () => import('../task-actions.js');

  subcommand('list', "List an environment's tasks.")
    .option('--plans', 'list its plans instead')
    .option('--json', 'print what GET /tasks or GET /plans answers')
    .addHelpText('after', examples('gitroots task list --environment feature_x', 'gitroots task list --plans --json'))
    .action(async (options: ListOptions, command: Command) => (await actions()).list(await configOf(command), options));

  subcommand('show <task>', "Show a task's description, parameters and files.")
    .option('--plan', 'show the plan of that name instead')
    .option('--json', 'print what GET /tasks/:module/:task or GET /plans/:module/:plan answers')
    .addHelpText('after', examples('gitroots task show postgresql::sql --environment feature_x'))
    .action(async (name: string, options: ShowOptions, command: Command) =>
      (await actions()).show(await configOf(command), name, options),
    );

  subcommand('run <task> [key=value...]', "Run a task over SSH, and print Bolt's result set.")
    .requiredOption(
      '-t, --targets <list>',
      'the machines, as [user@]host[:port], with commas between them',
      (list: string, earlier?: string[]) => [...(earlier ?? []), list],
    )
    .option('--params <json>', 'parameters as a JSON object, from @FILE, or from standard input with -')
    .option('--noop', 'ask the task to change nothing; refused if it does not support that')
    .option('--concurrency <number>', 'how many machines at once (default: tasks.concurrency, or 20)')
    .option('--timeout <duration>', 'the time limit on each machine (default: tasks.timeout, or 10m)')
    .option('--json', 'print no progress; the result set is JSON either way')
    .addHelpText(
      'after',
      examples(
        'gitroots task run apache --environment production --targets web1,web2 action=reload',
        'gitroots task run postgresql::sql --targets admin@db1:2222 --params @query.json --timeout 30s',
      ),
    )
    .action(async (name: string, assignments: string[], options: RunOptions, command: Command) =>
      (await actions()).run(await configOf(command), name, assignments, options),
    );
}
