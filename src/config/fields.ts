import { resolve } from 'node:path';
import { z } from 'zod';
import { compilePattern } from '../plan/patterns.js';
import { isSafeName, segments } from '../plan/paths.js';

let baseFolder = process.cwd();

/** Runs a (synchronous) parse in which relative paths start at `folder`. */
export function withBaseFolder<T>(folder: string, parse: () => T): T {
  const before = baseFolder;
  baseFolder = folder;
  try {
    return parse();
  } finally {
    baseFolder = before;
  }
}

export function fromBaseFolder(path: string): string {
  return resolve(baseFolder, path);
}

/** The loader turns a YAML number or boolean back into what was typed wherever text is expected. */
export const text = z.string().min(1, 'must not be empty');

/** A name that is safe in a path, a URL and a metric. */
export const identifier = z.string().regex(/^[A-Za-z0-9][A-Za-z0-9_.-]*$/, 'may hold only letters, digits, _ . and -');

/** A file or folder on this machine; absolute once parsed. */
export const path = text
  .regex(/^[^\n]*$/, 'must be on one line')
  .regex(/^(?!~)/, 'cannot start with ~. Write the whole path')
  .transform(fromBaseFolder);

/** A path inside a repository or an environment; without `./` or outer slashes once parsed. */
export const innerPath = z
  .string()
  .refine((value) => segments(value).every(isSafeName), {
    error: (issue) => `"${String(issue.input)}" must stay inside the environment: it may hold neither ".." nor ".git"`,
    abort: true,
  })
  .transform((value) => segments(value).join('/'));

export const httpUrl = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' });

/** One value or a list of them; always a list once parsed. */
export function oneOrMany<T extends z.ZodType>(item: T) {
  return z.union([z.array(item), item.transform((value): z.output<T>[] => [value])]);
}

const secondsPer: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86400 };
const durationPart = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/g;
const durationHelp = 'must be a number of seconds, or text such as 30s, 5m or 1h30m';

/** In seconds once parsed. */
export const duration = z.union(
  [
    z.number().min(0, durationHelp),
    z
      .string()
      .regex(new RegExp(`^(?:\\d+(?:\\.\\d+)?|(?:${durationPart.source})+)$`), durationHelp)
      .transform((value) =>
        /[a-z]/.test(value)
          ? [...value.matchAll(durationPart)].reduce(
              (sum, [, n, unit]) => sum + Number(n) * (secondsPer[unit ?? ''] ?? 0),
              0,
            )
          : Number(value),
      ),
  ],
  { error: durationHelp },
);

export const timeLimit = duration.refine((seconds) => seconds > 0, 'must be more than 0');

/** A name on the `PATH`, or a path. A relative path starts at the config file's folder. */
export const programName = text.transform(placeProgram);

function placeProgram(program: string): string {
  return program.includes('/') ? fromBaseFolder(program) : program;
}

/** An argument list, whose first item is read as `programName` is. */
export const command = z
  .array(z.string(), {
    error: 'must be a list of arguments, such as [systemctl, restart, salt-master]: no shell is run',
  })
  .min(1, 'must name a program')
  .refine(
    ([program = '']) => !/^[^/]*\s/.test(program),
    'must have each argument as an item of its own, such as [systemctl, restart, salt-master]',
  )
  .transform(([program = '', ...args]) => [placeProgram(program), ...args]);

/** A glob, or a regular expression between slashes. */
export const pattern = text.superRefine((value, context) => {
  if (/^[^/].*\s/.test(value))
    context.addIssue({
      code: 'custom',
      message: 'can match no name, as it has a space. For several, write a list: [a, b]',
    });
  try {
    compilePattern(value);
  } catch (error) {
    context.addIssue({ code: 'custom', message: `is not a valid pattern (${String(error)})` });
  }
});

export const filter = z.strictObject({
  include: oneOrMany(pattern).optional(),
  exclude: oneOrMany(pattern).optional(),
});
