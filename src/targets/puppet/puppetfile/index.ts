import { Failure } from '../../../system/errors.js';
import { decodeText } from '../../../system/text.js';
import type { Module } from './module.js';
import { readModule } from './read-module.js';
import { Refusal } from './scanner.js';
import { readStatements, type Statement } from './statements.js';

export interface Puppetfile {
  /** What its last `forge` line names. */
  readonly forge?: string;
  readonly modules: readonly Module[];
  /** What r10k, too, lets pass although it has no effect. Each names its file and line. */
  readonly warnings: readonly string[];
}

export const mostBytes = 1024 * 1024;

/** Reads a Puppetfile as r10k does, without running it. `file` is how messages call it. */
export function parsePuppetfile(bytes: Buffer, file: string): Puppetfile {
  if (bytes.length > mostBytes) throw new Failure('puppetfile_invalid', `${file} is larger than the limit of 1 MB.`);
  return interpret(readStatements(decodeText(bytes)), file);
}

/** Gives the declarations their meaning. */
export function interpret(statements: Iterable<Statement>, file: string): Puppetfile {
  try {
    return collect(statements, file);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Failure('puppetfile_invalid', `${atLine(file, error.line)}: ${error.message}`);
  }
}

export function atLine(file: string, line: number): string {
  return `${file}:${line}`;
}

function collect(statements: Iterable<Statement>, file: string): Puppetfile {
  const modules = new Map<string, Module>();
  const warnings: string[] = [];
  const settings: { forge?: string; moduledir: string } = { moduledir: 'modules' };
  for (const statement of statements) {
    const { name, args, line } = statement;
    const warn = (message: string): void => void warnings.push(`${atLine(file, line)}: ${message}`);
    if (name === 'value') warn('this value is ignored. Should the line before it end in a comma?');
    else if (name === 'mod') {
      const { module, ignored } = readModule(statement, settings.moduledir);
      const earlier = modules.get(module.name);
      if (earlier)
        throw new Refusal(line, `module ${module.name} is a duplicate of line ${earlier.line}. Take one of them out.`);
      modules.set(module.name, module);
      if (ignored.length > 0) warn(`module ${module.name}: ${ignored.join(', ')} is ignored: no such option applies.`);
    } else if (args.length === 1 && typeof args[0] === 'string') settings[name] = args[0];
    else throw new Refusal(line, `"${name}" takes one string.`);
  }
  return { forge: settings.forge, modules: [...modules.values()], warnings };
}
