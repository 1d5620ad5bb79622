import { isScalar, parseDocument, visit } from 'yaml';
import { z } from 'zod';
import { oneOrMany, text } from '../../../config/fields.js';
import { parseYaml } from '../../../config/parse.js';

// The keys of r10k's and g10k's config files that have a counterpart here. All others pass through, to be named.

/** Absent, if it is null or empty. */
const setting = z
  .string()
  .nullish()
  .transform((value) => value?.trim() || undefined);
const flag = z
  .boolean()
  .nullish()
  .or(z.stringbool())
  .transform((value) => value ?? undefined);
const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess((value) => value ?? {}, z.looseObject(shape));

const source = z.looseObject({
  type: setting,
  remote: setting,
  basedir: setting,
  prefix: z.union([z.string(), z.boolean()]).nullish(),
  strip_component: z.union([z.string(), z.boolean()]).nullish(),
  invalid_branches: setting,
  ignore_branch_prefixes: oneOrMany(text).nullish(),
  filter_regex: setting,
  puppetfile_name: setting,
  private_key: setting,
});

const access = { private_key: setting, oauth_token: setting, proxy: setting };
const types = { generate_types: flag, puppet_path: setting };

const file = z.looseObject({
  sources: z.record(z.string(), source, { error: "must map names to sources: is this r10k's or g10k's config?" }),
  proxy: setting,
  postrun: z.array(z.string()).nullish(),
  git: section({
    ...access,
    username: setting,
    default_ref: setting,
    repositories: z.array(z.looseObject({ remote: text, ...access })).nullish(),
  }),
  forge: section({ baseurl: setting, proxy: setting, authorization_token: setting, allow_puppetfile_override: flag }),
  deploy: section({ ...types, exclude_spec: flag }),
  // g10k has these at the top.
  ...types,
  forge_base_url: setting,
});

export type R10kFile = z.output<typeof file>;
export type R10kSource = z.output<typeof source>;

export function parseR10k(yaml: string, path: string): R10kFile {
  return parseYaml(file, withoutSymbols(yaml), path);
}

/** Turns each `:key:` into `key:` in the text itself, so that messages still give the right line. */
function withoutSymbols(yaml: string): string {
  const starts = [0];
  visit(parseDocument(yaml), {
    Pair(_, { key }) {
      if (isScalar(key) && key.type === 'PLAIN' && key.range && /^:./.test(key.source ?? '')) {
        starts.push(key.range[0] + 1);
      }
    },
  });
  return starts.map((start, at) => yaml.slice(start, (starts[at + 1] ?? yaml.length + 1) - 1)).join('');
}
