import { z } from 'zod';
import { visibleTo } from '../../config/actor.js';
import { oneOrMany, text } from '../../config/fields.js';
import { hasComments } from '../../config/sections/impact.js';
import type { PartContext, StartPart } from '../../engine/part.js';
import { flag, route, type Route } from '../../http/route.js';
import type { Run } from '../../sync/run.js';
import type { Commenter } from './comment/commenter.js';
import { impactShape } from './shape.js';

/** It loads its compilers when they are first used. */
export const startPart: StartPart = (context) => {
  const { engine, mode } = context;
  let commenter: Promise<Commenter> | undefined;

  function onRun(run: Run): void {
    for (const name of run.dry_run ? [] : run.targets) {
      const target = engine.config.targets[name];
      if (target === undefined || !hasComments(target)) continue;
      // A merge request is mostly opened after its push, so each resync looks for new ones.
      if (!run.full && !run.environments.some(({ live_at }) => live_at)) continue;
      commenter ??= import('./comment/commenter.js').then(({ Commenter }) => new Commenter(context));
      void commenter.then((started) => started.look(name));
    }
  }

  engine.checkNodes(async (staged, job) => (await import('./check-nodes.js')).checkNodes(engine.config, staged, job));
  if (mode === 'daemon') engine.events.on('run', onRun);
  return {
    routes: [impactRoute(context)],
    async stop() {
      engine.events.off('run', onRun);
      await (await commenter)?.stop();
    },
  };
};

function impactRoute({ engine }: PartContext): Route {
  return route({
    method: 'POST',
    path: '/impact',
    summary: 'Compile nodes in two environments, and list what differs',
    role: 'admin',
    keepsToTargets: true,
    parameters: z.strictObject({
      environment: text,
      against: text.optional().describe("By default, the default branch's environment."),
      node: oneOrMany(text).optional().describe('One node or several. Left out: a sample of 20.'),
      all: flag.describe('Every node that the master knows.'),
      target: text.optional().describe('Needed where several targets have that environment.'),
    }),
    answers: { 200: { description: 'It names resources and parameters, and holds no values.', schema: impactShape } },
    async handle({ parameters: { environment, ...options }, caller, signal }) {
      const { impact } = await import('./index.js');
      const onStart = (target: string): void =>
        engine.audit.record({ actor: caller.name, trigger: 'api', action: 'impact', target, environment });
      return { body: await impact(visibleTo(engine.config, caller), environment, { ...options, signal, onStart }) };
    },
  });
}
