import type { Run } from './run.js';

/** For a caller that must not go on unless all that it asked for is live: each held environment fails the run. */
export function strictly<T extends Run>(run: T): T {
  const message = 'It is held, and a strict sync takes that for a failure.';
  const errors = run.environments.flatMap(({ action, target, name, code = 'held' }) =>
    action === 'held' ? { code, message: `${target}/${name}: ${message}`, target, environment: name } : [],
  );
  return errors.length === 0 ? run : { ...run, ok: false, errors: [...run.errors, ...errors] };
}
