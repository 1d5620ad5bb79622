import type { Cell, Table } from '../../engine/part.js';
import type { Catalog } from './catalog/catalog.js';
import { parameterRows, publicTasks, warnings } from './catalog/describe.js';

/** For the status page: a row for each task, and below it one for each of its parameters. */
export function taskTables(catalog: Catalog): Table[] {
  const code = (text: string): Cell => ({ text, tone: 'code' });
  const rows = publicTasks(catalog).flatMap((task) => [
    [code(task.name), '', '', '', task.metadata.description ?? ''],
    ...parameterRows(task).map(([name, type, initial, description]): Cell[] => [
      { text: task.name, tone: 'muted' },
      code(name),
      type,
      initial,
      description,
    ]),
  ]);
  const faults = warnings(catalog, 'tasks').map((text): Cell[] => [{ text, tone: 'warn' }]);
  return [
    { title: 'Tasks', columns: ['Task', 'Parameter', 'Type', 'Default', 'Description'], rows },
    { title: 'Left out of the tasks', columns: ['Reason'], rows: faults },
  ].filter((table) => table.rows.length > 0);
}
