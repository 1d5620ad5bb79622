import { readFileSync, statSync } from 'node:fs';
import { UsageError } from '../../../system/errors.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Task, TaskFile } from '../catalog/tasks.js';
import { Broken } from '../errors.js';
import type { JsonObject } from '../json.js';
import { checkParameters, type Given } from './parameters.js';

/** All that a run needs, checked and in memory: a machine whose turn comes late gets the same commit as the first. */
export interface Job {
  readonly task: string;
  /** Paths are relative to the folder that the task is copied into. */
  readonly executable: string;
  readonly files: readonly { readonly path: string; readonly content: Buffer; readonly executable: boolean }[];
  readonly needsInstalldir: boolean;
  readonly parameters: JsonObject;
  readonly onStdin: boolean;
  readonly inVariables: boolean;
}

export interface JobRequest extends Given {
  readonly task: string;
  readonly noop: boolean;
  readonly features: readonly string[];
}

const megabyte = 1024 * 1024;
const largestTask = 16 * megabyte;
/** Linux starts no program with a longer `NAME=value`. */
const longestVariable = 128 * 1024 - 1;

export function prepareJob(catalog: Catalog, request: JobRequest): Job {
  const task = catalog.tasks.get(request.task);
  if (request.noop && !task.metadata.supports_noop) {
    throw new UsageError('noop_unsupported', `Task ${task.name} does not support noop, so it was not run.`);
  }
  const parameters = checkParameters(task, request, catalog.aliasSource);
  const { file, shared, input } = chooseImplementation(task, ['shell', ...request.features]);
  if (input !== 'stdin') checkVariables(task, parameters);
  const executable = `${task.module}/tasks/${file.name}`;
  const sources = new Map([...shared.map(({ name, path }) => [name, path] as const), [executable, file.path]]);
  const files = [...sources].map(([path, source]) => ({ path, source, stats: statSync(source) }));
  if (files.reduce((sum, { stats }) => sum + stats.size, 0) > largestTask) {
    throw new UsageError('task_too_large', `The files of ${task.name} come to over ${largestTask / megabyte} MB.`);
  }
  return {
    task: task.name,
    executable,
    files: files.map(({ path, source, stats }) => ({
      path,
      content: readFileSync(source),
      executable: path === executable || (stats.mode & 0o100) !== 0,
    })),
    needsInstalldir: shared.length > 0,
    parameters: { ...parameters, _task: task.name, ...(request.noop && { _noop: true }) },
    onStdin: input !== 'environment',
    inVariables: input !== 'stdin',
  };
}

export function variableText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function chooseImplementation(task: Task, features: string[]): { file: TaskFile; shared: TaskFile[]; input: string } {
  const { metadata } = task;
  const choices = metadata.implementations ?? [{ name: task.files[0]?.name ?? '' }];
  const lacks = choices.map(({ name, requirements, remote, input_method }) => [
    ...(requirements ?? []).filter((feature) => !features.includes(feature)),
    ...((remote ?? metadata.remote) ? ['a remote transport'] : []),
    ...(name.endsWith('.ps1') || (input_method ?? metadata.input_method) === 'powershell' ? ['powershell'] : []),
  ]);
  const chosen = choices[lacks.findIndex((lacking) => lacking.length === 0)];
  const file = task.files.find(({ name }) => name === chosen?.name);
  if (chosen === undefined || file === undefined) {
    const needs = choices.map(({ name }, at) => ` ${name} needs ${[...new Set(lacks[at])].join(' and ')}.`).join('');
    throw new UsageError(
      'no_implementation',
      `No suitable implementation of ${task.name}.${needs} List what the machines have in tasks.features.`,
    );
  }
  const input = chosen.input_method ?? metadata.input_method ?? 'both';
  if (!['both', 'stdin', 'environment'].includes(input)) {
    throw new Broken('puppet.tasks/invalid-metadata', `${task.name}: input_method must be both, stdin or environment.`);
  }
  const wanted = [...(chosen.files ?? []), ...(metadata.files ?? [])];
  const isWanted = ({ name }: TaskFile): boolean =>
    wanted.some((entry) => (entry.endsWith('/') ? name.startsWith(entry) : name === entry));
  return { file, shared: task.files.filter(isWanted), input };
}

function checkVariables(task: Task, parameters: JsonObject): void {
  for (const [name, value] of Object.entries(parameters)) {
    const variable = `PT_${name}=${variableText(value)}`;
    if (!variable.includes('\0') && Buffer.byteLength(variable) <= longestVariable) continue;
    throw new UsageError(
      'invalid_parameters',
      `Task ${task.name}: "${name}" holds a NUL or is over 128 KB, so it needs a task whose input_method is stdin.`,
    );
  }
}
