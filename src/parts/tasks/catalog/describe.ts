import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import type { Catalog } from './catalog.js';
import type { Plan } from './plans.js';
import type { Task } from './tasks.js';

export function publicTasks(catalog: Catalog): Task[] {
  return catalog.tasks.all().sound.filter((task) => !task.metadata.private);
}

export function warnings(catalog: Catalog, shelf: 'tasks' | 'plans'): string[] {
  return [
    ...catalog.ignored.map(
      (entry) =>
        `The modulepath entry ${entry} is left out: it is neither in the environment nor in tasks.basemodulepath.`,
    ),
    ...catalog[shelf].all().broken.map(({ message }) => message),
  ];
}

/** A task in bolt-server's JSON. */
export async function describeTask(task: Task, environment: string): Promise<object> {
  const files = [];
  for (const { name, path } of task.files) {
    const hash = createHash('sha256');
    const stream = createReadStream(path);
    for await (const chunk of stream) hash.update(chunk as Buffer);
    const uri = { path: `/puppet/v3/file_content/${mountedPath(task.module, name)}`, params: { environment } };
    files.push({ filename: name, sha256: hash.digest('hex'), size_bytes: stream.bytesRead, uri });
  }
  return { metadata: task.written, name: task.name, files };
}

/** Where puppetserver serves a task's file. */
function mountedPath(taskModule: string, file: string): string {
  const [module, mount, ...rest] = file.split('/');
  if (mount === undefined) return `tasks/${taskModule}/${file}`;
  if (mount === 'lib') return `plugins/${rest.join('/')}`;
  return `${mount === 'files' ? 'modules' : mount}/${module}/${rest.join('/')}`;
}

/** Name, type, default and description of each parameter, for people to read. */
export function parameterRows(item: Task | Plan): [string, string, string, string][] {
  const parameters =
    'metadata' in item
      ? Object.entries(item.metadata.parameters ?? {})
      : Object.entries(item.parameters).map(([name, one]) => [name, { ...one, default: one.default_value }] as const);
  return parameters.map(([name, { type, sensitive, default: initial, description }]) => {
    const shown = typeof initial === 'string' && initial !== '' ? initial : JSON.stringify(initial);
    const hidden = sensitive || /\bSensitive\b/.test(type ?? '');
    return [name, type ?? 'Data', initial === undefined ? '' : hidden ? '(sensitive)' : shown, description ?? ''];
  });
}
