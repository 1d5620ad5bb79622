import { z } from 'zod';
import { visibleTo } from '../../config/actor.js';
import { text } from '../../config/fields.js';
import { diffShape } from '../../engine/diff/shape.js';
import { route, type Route } from '../../http/route.js';
import type { Daemon } from '../state.js';

export function diffRoute({ engine }: Daemon): Route {
  return route({
    method: 'GET',
    path: '/diff',
    summary: 'Compare two generations, commits or environments',
    role: 'read',
    keepsToTargets: true,
    parameters: z.strictObject({
      environment: text,
      target: text.optional().describe('Needed where several targets have that environment.'),
      from: text.optional().describe('A generation, commit, tag or environment. By default, the previous generation.'),
      to: text.optional().describe('The same. By default what is live, as `from` is if only this is given.'),
    }),
    answers: { 200: { description: 'It names files, and holds none of their text.', schema: diffShape } },
    handle: async ({ parameters: { environment, ...options }, caller }) => {
      const { diff } = await import('../../engine/diff/index.js');
      return { body: await diff(visibleTo(engine.config, caller), environment, options) };
    },
  });
}
