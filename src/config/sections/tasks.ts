import { z } from 'zod';
import { command, oneOrMany, path, pattern, text, timeLimit } from '../fields.js';

const run = z.strictObject({
  token: oneOrMany(text).default([]).describe('The token of the run route, or several while it is being replaced.'),
  token_file: oneOrMany(path).default([]).describe('A file that holds that token, or several files.'),
  environments: oneOrMany(pattern).default([]).describe('The environments whose tasks the route may run.'),
  targets: oneOrMany(pattern).default([]).describe('The machines that it may run them on.'),
});

const tasks = z.strictObject({
  basemodulepath: oneOrMany(path).default([]).describe("The folders that Puppet's $basemodulepath stands for."),
  ssh: command.default(['ssh']).describe('The OpenSSH client, with any options of your own.'),
  features: oneOrMany(text).default([]).describe('What every machine has besides "shell", such as puppet-agent.'),
  tmpdir: text
    .startsWith('/', 'must be an absolute path')
    .default('/tmp')
    .describe('The folder on each machine that a task is copied into.'),
  concurrency: z.int().min(1).default(20).describe('How many machines run a task at once.'),
  timeout: timeLimit.default(600).describe('The time limit of a task on one machine.'),
  run: run.prefault({}).describe('Turns on POST /tasks/:module/:task/run.'),
});

export const tasksKeys = { tasks: tasks.prefault({}).describe("Listing and running Puppet modules' tasks.") };

export type TasksConfig = z.output<typeof tasks>;
