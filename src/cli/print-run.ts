import { describeMove } from '../plan/moved.js';
import { countDrift, type Run } from '../sync/run.js';
import { print, printError, printJson, table } from './output.js';

/** The result on stdout, what went wrong on stderr, and the exit code. */
export function printRun(run: Run, { json }: { readonly json?: boolean }): void {
  if (!run.ok) process.exitCode = 1;
  if (json) printJson(run);
  else printChanges(run);
  for (const { action, message } of run.environments) if (action === 'held' && !json) printError(`held: ${message}`);
  for (const { message } of run.warnings) printError(`warning: ${message}`);
  for (const { message } of run.errors) printError(`error: ${message}`);
  const codes = [...new Set(run.errors.map(({ code }) => code))];
  if (codes.length > 0 && !json) printError(`The manual's troubleshooting page explains: ${codes.join(', ')}`);
}

function printChanges(run: Run): void {
  const changed = run.environments.filter(({ action }) => action !== 'unchanged');
  const rows = changed.map(({ target, name, branch, action, commit }) => [
    action,
    `${target}/${name}`,
    branch,
    commit?.slice(0, 12) ?? '-',
  ]);
  const moves = changed.map(({ action, moved }) => (action === 'created' ? [] : (moved ?? []).map(describeMove)));
  if (rows.length > 0) print(table(rows, moves));
  if (run.drift.length > 0)
    print(table(run.drift.map(({ kind, path, repaired }) => [kind, path, repaired ? 'repaired' : ''])));
  const unlisted = countDrift(run.drift) - run.drift.length;
  if (unlisted > 0) print(`${unlisted} more edits are not listed.`);
  for (const { diff } of run.config_diffs ?? []) print(diff.trimEnd());

  const counts = new Map<string, number>();
  for (const { action } of run.environments) counts.set(action, (counts.get(action) ?? 0) + 1);
  const summary = [
    ...[...counts].map(([action, count]) => `${count} ${action}`),
    ...run.flushed.map((target) => `flushed ${target}`),
    ...run.restarted.map((target) => `restarted ${target}`),
  ];
  if (summary.length > 0) print(`${summary.join(', ')}${run.dry_run ? ' (dry run: nothing was changed)' : ''}`);
}
