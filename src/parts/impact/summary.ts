import { digest } from '../../system/digest.js';
import type { Compiled, Declared } from './compiler.js';
import { masker, passwordsIn } from './secrets.js';

/** One node's compile, with digests in place of its values. */
export interface Summary {
  readonly status: Compiled['status'];
  readonly reason?: string | undefined;
  readonly notes: readonly string[];
  readonly resources: readonly Resource[];
}

export interface Resource {
  readonly type: string;
  readonly label: string;
  readonly keys: Digests;
  readonly parameters: Readonly<Record<string, Digests>>;
  /** Only if they were asked for. */
  readonly values?: Readonly<Record<string, string>>;
}

/** Of a text as it is, and if that differs, as it would be in the other environment. */
export type Digests = readonly string[];

export interface SummaryOptions {
  /** Gives a text as it would be under the other environment's name. */
  readonly rename?: ((text: string) => string) | undefined;
  readonly withValues?: boolean | undefined;
}

export function summarize(compiled: Compiled, { rename = (text) => text, withValues }: SummaryOptions = {}): Summary {
  const { status, reason, notes = [], declared = [], data, sensitive = [] } = compiled;
  const [maskAll, maskSensitive] = [masker([...sensitive, ...passwordsIn(data)]), masker(sensitive)];
  const digests = (value: unknown): Digests => {
    const text = JSON.stringify(value);
    return [...new Set([text, rename(text)])].map((one) => digest(one, 20));
  };
  const resourceOf = ({ type, title, parameters, sensitive = [] }: Declared): Resource => {
    const each = <T>(make: (value: unknown, name: string) => T): Record<string, T> =>
      Object.fromEntries(Object.entries(parameters).map(([name, value]) => [maskAll(name), make(value, name)]));
    const show = (value: unknown, name: string): string =>
      sensitive.includes(name)
        ? '(Sensitive)'
        : maskSensitive(typeof value === 'string' ? value : JSON.stringify(value));
    return {
      type: maskAll(type),
      label: maskAll(`${type}[${title}]`),
      keys: digests([type, title]),
      parameters: each(digests),
      ...(withValues && { values: each(show) }),
    };
  };
  return { status, reason: reason && maskAll(reason), notes: notes.map(maskAll), resources: declared.map(resourceOf) };
}
