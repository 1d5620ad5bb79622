import { relative } from 'node:path';
import { z } from 'zod';
import { generationPath } from '../../../store/index.js';
import { followLinks } from '../../../targets/puppet/follow-links.js';
import { findModules } from '../../../targets/puppet/installed/modulepath.js';
import type { Compiled, Declared, Tree } from '../compiler.js';
import { textsIn } from '../secrets.js';

const resource = z.object({
  type: z.string(),
  title: z.string(),
  exported: z.boolean().optional(),
  parameters: z.record(z.string(), z.unknown()).default({}),
  sensitive_parameters: z.array(z.string()).default([]),
});
export const catalogShape = z.object({ catalog: z.object({ environment: z.string(), resources: z.array(resource) }) });

/** These only contain others, and change nothing on a node. */
const containers = ['Class', 'Stage', 'Node'];

/** Gives a function that reads the resources of a catalog that was compiled in this tree. */
export function catalogReader(dir: string, { generation, manifest }: Tree) {
  const root = generationPath(dir, generation.id);
  const { modules } = findModules({ root, link: `${dir}/${generation.environment}`, basemodulepath: [] });

  /** The id of a served file or folder. A catalog has no checksums. */
  function contentOf(url: string): string | undefined {
    const [, module = '', path = ''] = /^puppet:\/\/[^/]*\/modules\/([^/]+)\/?(.*)/s.exec(url) ?? [];
    const folder = modules.get(module);
    const node = folder && followLinks(manifest, `${relative(root, folder.path)}/files/${path}`);
    return node && 'id' in node ? node.id : undefined;
  }

  function declare({ type, title, exported, parameters, sensitive_parameters }: z.output<typeof resource>): Declared {
    const pointedAt = Object.entries(parameters).flatMap(([name, value]) => {
      const ids = textsIn(value).flatMap((url) => contentOf(url) ?? []);
      // Of several sources, an agent takes the first that exists.
      const used = name === 'source' && parameters.sourceselect !== 'all' ? ids.slice(0, 1) : ids;
      return used.length > 0 ? [[`content of ${name}`, used.join(' ')] as const] : [];
    });
    const wrapped = Object.keys(parameters).filter((name) => sensitiveIn(parameters[name]).length > 0);
    return {
      type: `${exported ? '@@' : ''}${type}`,
      title,
      parameters: { ...parameters, ...Object.fromEntries(pointedAt) },
      sensitive: [...sensitive_parameters, ...wrapped],
    };
  }

  return (resources: readonly z.output<typeof resource>[]): Compiled => ({
    status: 'ok',
    declared: resources.filter(({ type }) => !containers.includes(type)).map(declare),
    data: resources.map(({ parameters }) => parameters),
    // A value that a class got as Sensitive stays hidden where the code has unwrapped it.
    sensitive: resources.flatMap(({ parameters, sensitive_parameters }) =>
      textsIn([sensitive_parameters.map((name) => parameters[name]), sensitiveIn(parameters)]),
    ),
  });
}

/** The values that are Sensitive inside a hash or an array. */
function sensitiveIn(value: unknown): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  if ('__ptype' in value && value.__ptype === 'Sensitive') return ['__pvalue' in value ? value.__pvalue : ''];
  return Object.values(value).flatMap(sensitiveIn);
}
