import { runInNewContext } from 'node:vm';
import { UsageError, errorCode, messageOf } from '../../../system/errors.js';
import type { Task } from '../catalog/tasks.js';
import { Broken } from '../errors.js';
import { fromJson, type JsonObject } from '../json.js';
import { compileType, type AliasSource, type Test } from '../language/types.js';

export interface Given {
  readonly values?: JsonObject;
  /** From `key=value`: text whose meaning depends on the parameter's type. */
  readonly typed?: ReadonlyMap<string, string>;
}

/** Each becomes part of a variable's name. A leading `_` is the runner's own. */
const parameterName = /^[A-Za-z]\w*$/;
const checkSeconds = 2;

/** The task's parameters with their defaults, or an error that names every wrong one. No message holds a value. */
export function checkParameters(task: Task, given: Given, aliases: AliasSource): JsonObject {
  const declared = task.metadata.parameters && new Map(Object.entries(task.metadata.parameters));
  const values = new Map(Object.entries(given.values ?? {}));
  const names = new Set([...(declared?.keys() ?? []), ...values.keys(), ...(given.typed?.keys() ?? [])]);
  const faults: string[] = [];
  for (const name of names) {
    const parameter = declared?.get(name);
    const type = parameter?.type ?? 'Data';
    const test = testFor(task, name, type, aliases);
    const typed = given.typed?.get(name);
    if (typed !== undefined) values.set(name, interpret(typed, test));
    if ((values.get(name) ?? null) === null && parameter?.default !== undefined) values.set(name, parameter.default);
    const value = values.get(name);
    if (declared && !parameter) {
      faults.push(`it has no parameter "${name}" (it takes ${[...declared.keys()].join(', ') || 'none'})`);
    } else if (value === undefined) {
      if (!test(null)) faults.push(`"${name}" is missing (${type})`);
    } else if (!parameterName.test(name)) {
      faults.push(`the name "${name}" must be a letter followed by letters, digits or _`);
    } else if (!test(value)) {
      faults.push(`"${name}" must be ${type}, which the ${kindOf(value)} given is not`);
    } else if (!isExact(value)) {
      faults.push(`"${name}" holds a number too large to pass on exactly; give it as a string`);
    }
  }
  if (faults.length > 0) throw new UsageError('invalid_parameters', `Task ${task.name}: ${faults.join('; ')}.`);
  return Object.fromEntries(values);
}

function testFor(task: Task, name: string, type: string, aliases: AliasSource): Test {
  const broken = (fault: string): Broken =>
    new Broken('puppet.tasks/invalid-metadata', `Task ${task.name}: cannot check "${name}" against ${type}: ${fault}.`);
  let test: Test;
  try {
    test = compileType(type, aliases);
  } catch (error) {
    throw broken(messageOf(error));
  }
  return (value) => {
    try {
      // A branch's pattern can backtrack for ever, and only a script's time limit interrupts that.
      return runInNewContext('test(value)', { test, value }, { timeout: checkSeconds * 1000 }) === true;
    } catch (error) {
      const slow = errorCode(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT' || /timed out/.test(messageOf(error));
      throw broken(slow ? `it took over ${checkSeconds} s` : messageOf(error));
    }
  };
}

/** As in Bolt, it is JSON if the type takes that, and else a string. But `1.10` stays as typed where it may. */
function interpret(text: string, test: Test): unknown {
  const parsed = fromJson(text);
  if (parsed === undefined) return text;
  const altered = typeof parsed === 'number' && (String(parsed) !== text || !isExact(parsed));
  return (altered || !test(parsed)) && test(text) ? text : parsed;
}

function isExact(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return value instanceof Object ? Object.values(value).every(isExact) : true;
}

function kindOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}
