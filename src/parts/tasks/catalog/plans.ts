import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import { Broken } from '../errors.js';
import { readDocComment } from '../language/doc-comment.js';
import { parseSignature } from '../language/plan-signature.js';
import { fullName } from '../names.js';
import { below, filesBelow, textOf } from '../../../targets/puppet/installed/files.js';
import { plainName, type Modules } from '../../../targets/puppet/installed/modulepath.js';

/** As bolt-server gives it. */
export interface Plan {
  readonly name: string;
  readonly description: string | null;
  readonly parameters: Readonly<Record<string, PlanParameter>>;
  readonly private: boolean;
  readonly summary: string | null;
  readonly docstring: string | null;
}

interface PlanParameter {
  readonly type: string;
  readonly sensitive: boolean;
  /** Source text for a plan in Puppet's language, a value for one in YAML. */
  readonly default_value?: unknown;
  readonly description?: string;
}

/** A way to load each plan, by its name. Unlike tasks, plans may lie in subfolders. */
export function* findPlans(modules: Modules): Generator<[string, () => Plan]> {
  for (const [module, root] of modules) {
    const folder = below(root, 'plans');
    const files = filesBelow(folder);
    for (const file of files) {
      const [, stem = '', kind] = /^(.*)\.(pp|yaml)$/.exec(file) ?? [];
      if (!stem.split('/').every((part) => plainName.test(part))) continue;
      if (kind === 'yaml' && files.includes(`${stem}.pp`)) continue;
      const name = fullName(module, stem.replaceAll('/', '::'));
      yield [name, () => (kind === 'pp' ? puppetPlan : yamlPlan)(name, textOf(folder, file) ?? '')];
    }
  }
}

function puppetPlan(name: string, source: string): Plan {
  const signature = parseSignature(source);
  if (signature.name !== name) throw new Broken('bolt/invalid-plan', `Its file defines ${signature.name} instead.`);
  const comment = readDocComment(signature.comment);
  const parameters = signature.parameters.map(({ name, type, initial }): [string, PlanParameter] => {
    const documented = comment.parameters.get(name);
    return [name, parameter(type ?? documented?.type, initial, documented?.text)];
  });
  const [summary, docstring] = [comment.tags.get('summary') ?? null, comment.text || null];
  return {
    name,
    description: summary ?? docstring,
    parameters: Object.fromEntries(parameters),
    private: comment.tags.get('api') === 'private' || comment.tags.get('private')?.toLowerCase() === 'true',
    summary,
    docstring,
  };
}

const words = z.string().nullish();
const yamlSchema = z.object({
  description: words,
  private: z.boolean().nullish(),
  parameters: z
    .record(z.string(), z.object({ type: words, description: words, default: z.json().optional() }).nullable())
    .nullish(),
});

function yamlPlan(name: string, source: string): Plan {
  // Ruby reads YAML 1.1, in which `yes` is true, and lets the last of two equal keys win.
  const written: unknown = parseYaml(source, { version: '1.1', uniqueKeys: false, logLevel: 'error' });
  const { data: plan, error } = yamlSchema.safeParse(JSON.parse(JSON.stringify(written)));
  if (!plan) throw new Broken('bolt/invalid-plan', z.prettifyError(error));
  const parameters = Object.entries(plan.parameters ?? {}).map(([key, given]): [string, PlanParameter] => [
    key,
    parameter(given?.type, given?.default, given?.description),
  ]);
  const description = plan.description ?? null;
  return {
    name,
    description,
    parameters: Object.fromEntries(parameters),
    private: plan.private ?? false,
    summary: null,
    docstring: description,
  };
}

function parameter(type: string | null | undefined, initial: unknown, description?: string | null): PlanParameter {
  return {
    type: type ?? 'Any',
    sensitive: /^Sensitive(\[.*\])?$/.test(type ?? ''),
    ...(initial !== undefined && initial !== null && { default_value: initial }),
    ...(description && { description }),
  };
}
