import type { Change, NodeImpact } from './shape.js';
import type { Resource, Summary } from './summary.js';

/** `against` is the name of the environment that `from` was compiled in. */
export function compareNode(name: string, from: Summary, to: Summary, against: string): NodeImpact {
  const notes = [...new Set([...from.notes, ...to.notes])];
  if (to.status !== 'ok') {
    const failsInBoth = to.status === 'failed' && from.status === 'failed';
    // Then the likely cause is what the notes name, and not the code.
    const status = failsInBoth && to.reason === from.reason && notes.length > 0 ? 'unchecked' : to.status;
    if (failsInBoth) notes.push(`It does not compile in ${against} either.`);
    return { name, status, changes: [], reason: to.reason, notes };
  }
  if (from.status !== 'ok') {
    const reason = `It compiles, but there is nothing to compare it with. In ${against}: ${from.reason}`;
    return { name, status: 'unchecked', changes: [], reason, notes };
  }
  const changes = changesOf(from.resources, to.resources);
  return { name, status: changes.length > 0 ? 'changed' : 'unchanged', changes, notes };
}

function changesOf(from: readonly Resource[], to: readonly Resource[]): Change[] {
  const old = new Map(from.map((resource) => [resource.keys[0], resource]));
  const take = (key: string | undefined): Resource | undefined => {
    const found = old.get(key);
    old.delete(key);
    return found;
  };
  // A title that is the same in both goes before one that only holds the environment's name.
  const matched = to.map(({ keys }) => take(keys[0])).map((found, at) => found ?? take(to[at]?.keys[1]));
  const changes = [
    ...to.flatMap((resource, at) => changeOf(matched[at], resource, resource)),
    ...[...old.values()].flatMap((resource) => changeOf(resource, undefined, resource)),
  ];
  return changes.sort((a, b) => (a.resource < b.resource ? -1 : Number(a.resource > b.resource)));
}

function changeOf(from: Resource | undefined, to: Resource | undefined, { type, label, values }: Resource): Change[] {
  const parameters = Object.keys({ ...from?.parameters, ...to?.parameters })
    .filter((name) => !to?.parameters[name]?.includes(from?.parameters[name]?.[0] ?? ''))
    .sort();
  const shown = values && {
    values: Object.fromEntries(
      parameters.map((name) => [name, { from: from?.values?.[name], to: to?.values?.[name] }]),
    ),
  };
  if (!from || !to) return [{ resource: label, type, change: to ? 'added' : 'removed', ...shown }];
  return parameters.length > 0 ? [{ resource: label, type, change: 'modified', parameters, ...shown }] : [];
}

/** Nodes with the same result, and the notes on any of them. The largest group is first within each status. */
export function groupNodes(nodes: readonly NodeImpact[]): (Omit<NodeImpact, 'name'> & { names: string[] })[] {
  const groups = new Map<string, Omit<NodeImpact, 'name'> & { names: string[] }>();
  for (const { name, notes, ...result } of nodes) {
    const key = JSON.stringify(result);
    const group = groups.get(key) ?? { ...result, names: [], notes: [] };
    group.names.push(name);
    groups.set(key, { ...group, notes: [...new Set([...group.notes, ...notes])] });
  }
  const rank = (status: string): number => ['failed', 'changed', 'unchecked', 'unchanged'].indexOf(status);
  return [...groups.values()].sort((a, b) => rank(a.status) - rank(b.status) || b.names.length - a.names.length);
}

/** "3 nodes: 1 failed, 2 changed" */
export function countNodes({ nodes, left_out }: { nodes: readonly NodeImpact[]; left_out: number }): string {
  const counts = ['failed', 'changed', 'unchanged', 'unchecked'].flatMap((status) => {
    const count = nodes.filter((node) => node.status === status).length;
    return count > 0 ? `${count} ${status}` : [];
  });
  const subject = left_out > 0 ? `A sample of ${nodes.length} nodes` : plural(nodes.length, 'node');
  return `${subject}: ${counts.join(', ')}.${left_out > 0 ? ` It leaves out ${left_out}.` : ''}`;
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
