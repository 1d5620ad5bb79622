import type { StartPart, Table } from '../../engine/part.js';
import type { StackResult } from './result.js';
import { applyRoutes } from './routes.js';

export const startPart: StartPart = async (context) => {
  // A command never applies on its own: a long stack would hold up "gitroots sync".
  if (context.mode === 'command') return {};
  const { engine } = context;
  const { createService } = await import('./service.js');
  const service = createService(context);
  const onRun = ({ dry_run }: { dry_run: boolean }): void => {
    // Not at once: whoever waits for the run is answered first.
    if (!dry_run) setImmediate(service.look);
  };
  engine.events.on('run', onRun);
  const isUsed = (): boolean => Object.keys(engine.config.stacks).length > 0;
  return {
    routes: applyRoutes(service, engine.audit),
    status: () => (isUsed() ? { stacks: service.latest() } : {}),
    tables: () => (isUsed() ? [tableOf(service.latest())] : []),
    gauges: () => [
      {
        name: 'stacks_failed',
        help: 'Stacks whose last apply failed, counted for each environment.',
        value: service.latest().filter(({ action }) => action === 'failed').length,
      },
    ],
    reload: service.look,
    stop() {
      engine.events.off('run', onRun);
      return service.stop();
    },
  };
};

function tableOf(results: readonly StackResult[]): Table {
  return {
    title: 'Stacks',
    columns: ['Stack', 'Environment', 'Last apply', 'Commit', 'Started', 'Problem'],
    rows: results.map(({ name, target, environment, action, commit, started_at, message }) => [
      name,
      `${target}/${environment}`,
      { text: action, tone: action === 'applied' ? 'good' : action === 'failed' ? 'bad' : 'warn' },
      { text: commit?.slice(0, 7) ?? '', tone: 'code' },
      started_at ?? '',
      message ?? '',
    ]),
  };
}
