import { text as readAll } from 'node:stream/consumers';
import { readTypedFile } from '../../../system/text.js';
import { UsageError } from '../../../system/errors.js';
import { fromJson, isObject, type JsonObject } from '../json.js';

/** `key=value` arguments. A wrong one is not quoted: it may be the second half of a password. */
export function readAssignments(args: readonly string[]): Map<string, string> {
  const typed = new Map<string, string>();
  for (const [at, arg] of args.entries()) {
    const [, name, value = ''] = /^([\w-]+)=([^]*)$/.exec(arg) ?? [];
    if (name === undefined) {
      const hint = 'Quote a value that has spaces, and put commas between targets.';
      throw new UsageError('invalid_parameters', `Parameter ${at + 1} is not of the form key=value. ${hint}`);
    }
    if (typed.has(name)) throw new UsageError('invalid_parameters', `The parameter "${name}" is given twice.`);
    typed.set(name, value);
  }
  return typed;
}

/** `--params`, as Bolt has it: JSON, `@file`, or `-` for standard input. */
export async function readParams(option: string): Promise<JsonObject> {
  const text =
    option === '-' ? await readAll(process.stdin) : option.startsWith('@') ? readTypedFile(option.slice(1)) : option;
  const values = fromJson(text);
  if (isObject(values)) return values;
  throw new UsageError('invalid_parameters', '--params must give a JSON object, such as {"name": "nginx"}.');
}
