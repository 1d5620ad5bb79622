import { readFileSync } from 'node:fs';

/** The code block of docs/salt.md that has this comment line, so that the tests run what users copy. */
export function recipe(comment) {
  const page = readFileSync(new URL('../../../docs/salt.md', import.meta.url), 'utf8');
  const block = [...page.matchAll(/^```\w+\n(.*?)^```$/gms)].find(([, code]) =>
    code.split('\n').includes(`# ${comment}`),
  );
  if (!block) throw new Error(`docs/salt.md has no recipe "${comment}".`);
  return block[1];
}
