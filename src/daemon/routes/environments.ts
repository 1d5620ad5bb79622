import { z } from 'zod';
import { text } from '../../config/fields.js';
import type { Daemon } from '../state.js';
import { flag, route, type Route } from '../../http/route.js';
import { diffRoute } from './diff.js';
import * as shapes from './shapes.js';
import { answerWithRun, runAnswers } from './sync.js';

const which = {
  environment: text.describe("The environment's name, which may hold slashes."),
  target: text.optional().describe('Needed where several targets have that environment.'),
};
const wait = flag.describe('Has no effect: this route always waits.');

export function environmentRoutes(daemon: Daemon): Route[] {
  const { engine } = daemon;
  return [
    route({
      method: 'GET',
      path: '/history',
      summary: 'What was live in an environment',
      role: 'read',
      keepsToTargets: true,
      parameters: z.strictObject(which),
      answers: { 200: { description: 'Newest first.', schema: z.array(shapes.historyEntry) } },
      handle: ({ parameters: { environment, target }, caller }) => ({
        body: engine.history(environment, target, caller),
      }),
    }),
    diffRoute(daemon),
    route({
      method: 'POST',
      path: '/rollback',
      summary: 'Return an environment to what it was, and pin it',
      role: 'admin',
      keepsToTargets: true,
      parameters: z.strictObject({
        ...which,
        to: text.optional().describe('A commit or a generation; by default, the previous generation.'),
        wait,
      }),
      answers: runAnswers,
      handle: async ({ parameters: { environment, target, to }, caller }) =>
        answerWithRun(await engine.rollback(environment, { trigger: 'api', by: caller, target, to })),
    }),
    route({
      method: 'POST',
      path: '/unpin',
      summary: 'Let an environment follow its branch again',
      role: 'admin',
      keepsToTargets: true,
      parameters: z.strictObject({ ...which, wait }),
      answers: runAnswers,
      handle: async ({ parameters: { environment, target }, caller }) =>
        answerWithRun(await engine.unpin(environment, { trigger: 'api', by: caller, target })),
    }),
  ].flatMap((plain) => [
    plain,
    { ...plain, path: `${plain.path}/*environment` },
    { ...plain, path: `/environments/*environment${plain.path}`, action: plain.path.slice(1) },
  ]);
}
