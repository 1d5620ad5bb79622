import pLimit from 'p-limit';
import { timeLimit } from '../config/fields.js';
import type { Config } from '../config/schema.js';
import { UsageError } from '../system/errors.js';
import { describeTask, parameterRows, publicTasks, warnings } from '../parts/tasks/catalog/describe.js';
import { openCatalog } from '../parts/tasks/catalog/open.js';
import { taskDeed } from '../parts/tasks/deed.js';
import { NotFound } from '../parts/tasks/errors.js';
import { readAssignments, readParams } from '../parts/tasks/run/arguments.js';
import { prepareJob } from '../parts/tasks/run/job.js';
import { parseMachines } from '../parts/tasks/run/machine.js';
import { runJob } from '../parts/tasks/run/run-job.js';
import { print, printError, printJson, table } from './output.js';
import { recordAsOwner } from './record.js';

interface Options {
  readonly environment: string;
  readonly target?: string;
  readonly json?: boolean;
}

export type ListOptions = Options & { readonly plans?: boolean };
export type ShowOptions = Options & { readonly plan?: boolean };

export interface RunOptions extends Options {
  readonly targets: readonly string[];
  readonly params?: string;
  readonly noop?: boolean;
  readonly concurrency?: string;
  readonly timeout?: string;
}

export function list(config: Config, options: ListOptions): void {
  const catalog = withHint(() => openCatalog(config, options.environment, options.target));
  const shelf = options.plans ? 'plans' : 'tasks';
  const items = options.plans
    ? catalog.plans.all().sound
    : publicTasks(catalog).map(({ name, metadata }) => ({ name, description: metadata.description }));
  for (const warning of warnings(catalog, shelf)) printError(`warning: ${warning}`);
  if (options.json) return printJson(items.map(({ name }) => ({ name })));
  if (items.length === 0) return print(`${options.environment} has no ${shelf}.`);
  const rows = items.map(({ name, description }) => [name, description?.split('\n')[0] ?? '']);
  print(table([[options.plans ? 'PLAN' : 'TASK', 'DESCRIPTION'], ...rows]));
}

export async function show(config: Config, name: string, options: ShowOptions): Promise<void> {
  const catalog = withHint(() => openCatalog(config, options.environment, options.target));
  const item = withHint(() => catalog[options.plan ? 'plans' : 'tasks'].get(withoutInit(name)));
  const isTask = 'metadata' in item;
  if (options.json) return printJson(isTask ? await describeTask(item, catalog.environment) : item);
  const rows = parameterRows(item);
  const none = isTask && !item.metadata.parameters ? 'It takes any parameters.' : 'It takes no parameters.';
  const paragraphs = [
    item.name,
    (isTask ? item.metadata : item).description,
    rows.length > 0 ? table([['PARAMETER', 'TYPE', 'DEFAULT', 'DESCRIPTION'], ...rows]) : none,
    isTask && item.metadata.supports_noop && 'It supports --noop.',
    isTask && ['Files:', ...item.files.map((file) => `  ${file.name}`)].join('\n'),
  ];
  print(paragraphs.filter(Boolean).join('\n\n'));
}

export async function run(config: Config, name: string, args: readonly string[], options: RunOptions): Promise<void> {
  const machines = parseMachines(options.targets);
  const timeout = timeLimit.safeParse(options.timeout ?? config.tasks.timeout).data;
  if (timeout === undefined) throw new UsageError('usage', '--timeout must be seconds, or text such as 30s or 5m.');
  const concurrency = Number(options.concurrency ?? config.tasks.concurrency);
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new UsageError('usage', '--concurrency must be a whole number, 1 or more.');
  }
  const request = {
    task: withoutInit(name),
    typed: readAssignments(args),
    values: options.params === undefined ? {} : await readParams(options.params),
    noop: options.noop ?? false,
    features: config.tasks.features,
  };
  const job = withHint(() => prepareJob(openCatalog(config, options.environment, options.target), request));

  recordAsOwner(config, taskDeed(job.task, machines, options));
  // An interrupted run still says which machines it reached.
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());
  const progress = options.json ? () => {} : printError;
  let done = 0;
  progress(`Running ${job.task} from ${options.environment} on ${machines.length} target(s)`);
  const results = await runJob(job, machines, {
    ...config.tasks,
    timeout,
    limit: pLimit(concurrency),
    signal: stopping.signal,
    onResult: ({ target, status }) => progress(`[${++done}/${machines.length}] ${target}: ${status}`),
  });
  printJson(results);
  if (results.items.some(({ status }) => status === 'failure')) process.exitCode = 1;
}

function withoutInit(name: string): string {
  return name.replace(/^(\w+)::init$/, '$1');
}

function withHint<T>(find: () => T): T {
  try {
    return find();
  } catch (error) {
    throw error instanceof NotFound ? new UsageError(error.code, `${error.message}. ${error.hint}`) : error;
  }
}
