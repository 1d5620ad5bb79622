import { readFileSync, writeFileSync } from 'node:fs';

/** Replaces the scenarios in `file` that `results` has measured, and gives all that it then holds. Samples are left out. */
export function updateFigures(file, results) {
  const figures = JSON.parse(readFileSync(file, 'utf8'));
  for (const [name, result] of Object.entries(results)) if (result.cases) figures[name] = result;
  const text = JSON.stringify(figures, (key, value) => (key === 'samples' ? undefined : value), 1);
  // One line for each case.
  writeFileSync(file, `${text.replace(/\n {4,}|\n {3}(?=\})/g, ' ')}\n`);
  return figures;
}
