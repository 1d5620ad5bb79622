import type { TargetConfig } from '../../config/schema.js';
import { missingParser, Parser } from '../../sync/checks/parser.js';
import { messageOf } from '../../system/errors.js';
import { fail, ok, warn, type Finding } from '../../targets/finding.js';
import { createChecks } from '../../targets/index.js';

/** Starts the parser of the built-in checks, and gives it no file. */
export async function* checkParser(target: TargetConfig): AsyncIterable<Finding> {
  const checks = createChecks(target);
  if (checks === undefined) return;
  const interpreter = checks.findInterpreter();
  const parser = interpreter === undefined ? undefined : new Parser(checks, [interpreter, ...checks.script()], 60);
  try {
    if (parser === undefined) throw missingParser(checks);
    const { version } = await parser.greeting;
    yield checks.isEnforced
      ? ok(`Code that ${version} cannot parse is kept out.`)
      : warn(`Code that ${version} cannot parse goes live, with a warning. Set "checks: enforce" to keep it out.`);
  } catch (error) {
    yield (checks.isEnforced ? fail : warn)(messageOf(error));
  } finally {
    parser?.close();
  }
}
