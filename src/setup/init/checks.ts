import { stringify } from 'yaml';
import { parseConfig } from '../../config/load.js';
import { enforcingKeys } from '../../targets/checks.js';
import { createChecks } from '../../targets/index.js';

/** Turns the checks on in a first config, which ends with its one target, if this machine has the parser. */
export function withChecks(text: string, file: string): string {
  const [checks] = Object.values(parseConfig(text, file).targets).map(createChecks);
  const interpreter = checks?.findInterpreter();
  if (checks === undefined || interpreter === undefined) return text;
  const comment = `# Keeps out a commit that ${checks.product} cannot parse. See docs/checks.md.\n`;
  return text + (comment + stringify(enforcingKeys(checks.key, interpreter))).replace(/^(?=.)/gm, '    ');
}
