import { createHash } from 'node:crypto';
import type { Config } from '../../config/schema.js';
import { Failure } from '../../system/errors.js';
import { parseJson } from '../../system/files.js';
import type { Instance } from './graph.js';
import { readOutputs } from './state.js';

// Outputs travel as the text that was printed: parsing would round long numbers, such as account ids.

/** Masking anything shorter would garble ordinary words. */
const shortestMasked = 4;

export function checkOutputs(printed: Uint8Array): string {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(printed).trim();
    JSON.parse(text);
    return text;
  } catch {
    // The parser's own message would quote the outputs.
    const what = printed.length === 0 ? 'nothing' : 'something that is not JSON';
    throw new Failure(
      'outputs_invalid',
      `its outputs command printed ${what}. It must print one JSON value to stdout.`,
    );
  }
}

/** The content of `GITROOTS_INPUTS`. */
export function gatherInputs(config: Config, instance: Instance): string {
  const entries = [...instance.dependencies].map(([name, dependency]) => {
    if (dependency === undefined) {
      throw new Failure(
        'dependency_unmatched',
        `its dependency ${name} has no environment "${instance.environment}", nor a single one to take instead. ` +
          `Check stacks.${name}.environment against "gitroots status".`,
      );
    }
    const outputs = readOutputs(config, dependency);
    if (outputs !== undefined) return `${JSON.stringify(name)}:${outputs}`;
    throw new Failure(
      'dependency_not_applied',
      `its dependency ${dependency.id} has never been applied. Run "gitroots apply ${name}" first.`,
    );
  });
  return `{${entries.join(',')}}\n`;
}

/** Changes when a dependency's outputs do, but not with their spacing or the order of their keys. */
export function inputsDigest(config: Config, instance: Instance): string {
  const sorted = (_: string, value: unknown): unknown =>
    value instanceof Object && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const inputs = [...instance.dependencies].map(([name, dependency]): [string, unknown] => {
    const text = readOutputs(config, dependency);
    return [name, text && [parseJson(text), text.match(/\d{16,}/g)?.sort()]];
  });
  return createHash('sha256')
    .update(JSON.stringify(Object.fromEntries(inputs), sorted))
    .digest('hex');
}

/** Hides the values in these JSON texts: all of them, or those that OpenTofu and Terraform mark as sensitive. */
export function masker(texts: readonly (string | undefined)[], which: 'all' | 'sensitive'): (text: string) => string {
  const values = new Set<string>();
  const collect = (value: unknown, hide: boolean): void => {
    if (value instanceof Object && 'sensitive' in value && 'value' in value) {
      collect(value.value, hide || value.sensitive === true);
    } else if (value instanceof Object) {
      for (const inner of Object.values(value)) collect(inner, hide);
    } else if (hide && (typeof value === 'string' || typeof value === 'number')) {
      // Line by line, as commands print them, and as they look inside JSON.
      for (const line of String(value).split(/[\r\n]/)) values.add(line.trim()).add(JSON.stringify(line).slice(1, -1));
    }
  };
  for (const text of texts) collect(parseJson(text ?? ''), which === 'all');
  const longestFirst = [...values].filter(({ length }) => length >= shortestMasked).sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((masked, value) => masked.replaceAll(value, '***'), text);
}
