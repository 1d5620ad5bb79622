import { stripVTControlCharacters } from 'node:util';
import type { Config } from '../../config/schema.js';
import { redact } from '../../system/secrets.js';
import type { Instance } from './graph.js';
import { masker } from './outputs.js';
import { placeOf, readOutputs, writePrivate } from './state.js';

export interface Transcript {
  readonly add: (line: string) => void;
  /** Gives the file's path, if anything was printed. */
  save(): string | undefined;
}

const keptCharacters = 256 * 1024;

/** Keeps the end of what a stack prints. It is saved last of all, when the new outputs can be masked in it too. */
export function startTranscript(config: Config, instance: Instance, show: (line: string) => void): Transcript {
  const known = [instance, ...instance.dependencies.values()].map((other) => readOutputs(config, other));
  const maskSensitive = masker(known, 'sensitive');
  let text = '';
  return {
    add(printed) {
      const line = stripVTControlCharacters(printed); // OpenTofu uses colours even in a pipe.
      show(redact(maskSensitive(line)));
      text += `${line}\n`;
      // Cut between lines, so that no half of a value escapes masking.
      if (text.length > 2 * keptCharacters) text = text.slice(text.indexOf('\n', text.length - keptCharacters) + 1);
    },
    save() {
      const mask = masker([...known, readOutputs(config, instance)], 'all');
      writePrivate(config, instance, 'last.log', redact(mask(text)));
      return text === '' ? undefined : placeOf(config, instance, 'last.log');
    },
  };
}
