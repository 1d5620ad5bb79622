import { fileURLToPath } from 'node:url';
import Handlebars from 'handlebars';
import { Failure, UsageError, messageOf } from '../system/errors.js';
import { readTyped } from '../system/text.js';

export interface Template {
  readonly path: string;
  readonly source: string;
  render(variables: object): string;
}

export function builtInTemplate(name: string): string {
  return fileURLToPath(new URL(`../../templates/${name}`, import.meta.url));
}

/** Nothing is HTML-escaped, an unknown variable is an error, and `quote` writes a YAML string. */
export function loadTemplate(path: string): Template {
  let source: string;
  try {
    source = readTyped(path);
  } catch (error) {
    throw new UsageError('template_unreadable', `Cannot read the template ${path} (${messageOf(error)}).`);
  }
  const compiled = Handlebars.compile(source, { noEscape: true, strict: true });
  const render = (variables: object): string => {
    try {
      return compiled(variables, { helpers: { quote } });
    } catch (error) {
      throw new Failure('template_failed', `The template ${path} failed: ${messageOf(error)}`, { cause: error });
    }
  };
  return { path, source, render };
}

function quote(value: unknown): string {
  if (typeof value !== 'string') throw new Error('"quote" needs text: is the name of its variable right?');
  // JSON is YAML, but for the characters that YAML 1.1 forbids or takes for line breaks.
  return JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
