import { readFileSync } from 'node:fs';
import { findProgram } from './access.js';

/** The interpreter that a script's `#!` line names, if its name matches. */
export function interpreterOf(script: string, name: RegExp): string | undefined {
  const path = findProgram(script);
  if (path === undefined) return undefined;
  try {
    const [, line = ''] = /^#!(.*)/.exec(readFileSync(path, 'latin1')) ?? [];
    // Of `/usr/bin/env python3` and `/usr/bin/python3 -s`, it is one word.
    const interpreter = line.split(/\s+/).find((word) => name.test(word));
    return interpreter && findProgram(interpreter);
  } catch {
    return undefined; // This user may not read it.
  }
}
