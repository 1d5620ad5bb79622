import { describeMove } from '../../plan/moved.js';
import { countDrift, type EnvironmentResult, type Run } from '../../sync/run.js';
import { idOf, linkTo, messageView, short } from './text.js';

/** A first sync may create thousands. */
const shownLines = 30;
const actions = ['created', 'updated', 'rolled back', 'removed', 'held', 'failed'] as const;

export function runView(run: Run): object {
  const steps = Object.entries(run.steps).filter(([, ms]) => Math.round(ms) > 0);
  const sum = steps.reduce((total, [, ms]) => total + ms, 0) || 1;
  let before = 0;
  const lines = [
    ...run.errors.map((error) => messageView('bad', error)),
    ...run.warnings.map((warning) => messageView('warn', warning)),
    ...run.environments.filter(({ action }) => action !== 'unchanged' && action !== 'failed').map(resultLine),
  ];
  return {
    id: idOf(run.id),
    run: run.id,
    tone: run.ok ? 'good' : 'bad',
    result: run.ok ? 'ok' : 'failed',
    at: run.finished_at,
    targets: run.targets.join(', '),
    triggers: run.triggers.join(', '),
    summary: summary(run),
    took: duration(Date.parse(run.finished_at) - Date.parse(run.started_at)),
    steps: steps.map(([name, ms]) => {
      const [x, width] = [before, ms].map((part) => ((100 * part) / sum).toFixed(1));
      before += ms;
      return { name, took: duration(ms), x, width };
    }),
    firstError: run.errors[0]?.message.split('\n', 1)[0],
    lines: lines.slice(0, shownLines),
    more: Math.max(0, lines.length - shownLines),
  };
}

/** Its link is the way to the page of an environment that has been removed. */
function resultLine(result: EnvironmentResult): object {
  const { target, name, branch, action, commit, moved = [] } = result;
  const what = action === 'created' || moved.length === 0 ? short(commit) : moved.map(describeMove).join(', ');
  return { name, href: linkTo(target, name, { branch }), head: `${actionOf(result)} ${what}` };
}

function actionOf({ action, rolled_back }: EnvironmentResult): string {
  return rolled_back ? 'rolled back' : action;
}

function summary(run: Run): string {
  const phrases = actions.flatMap((action) => {
    const names = run.environments.filter((one) => actionOf(one) === action).map(({ name }) => name);
    return names.length === 0 ? [] : `${names.length > 2 ? names.length : names.join(' and ')} ${action}`;
  });
  if (run.drift.length > 0) phrases.push(`${countDrift(run.drift)} edited by hand`);
  if (run.restarted.length > 0) phrases.push('master restarted');
  if (run.flushed.length > 0) phrases.push('cache flushed');
  return `${run.dry_run ? 'dry run: ' : ''}${phrases.join(', ') || 'no change'}`;
}

function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}
