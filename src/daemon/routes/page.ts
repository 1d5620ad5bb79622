import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Daemon } from '../state.js';
import { messageOf } from '../../system/errors.js';
import type { Part, Table } from '../../engine/part.js';
import type { Status } from '../../engine/status.js';
import { redact } from '../../system/secrets.js';
import { renderPage } from '../page/render.js';
import { environmentView, overview } from '../page/view.js';
import { route, type Route } from '../../http/route.js';

export function pageRoute({ engine, parts, state }: Daemon, recentStatus: () => Status): Route {
  /** A part that fails costs the page its own tables only. */
  async function tablesOf(ask: (part: Part) => ReturnType<NonNullable<Part['tables']>> | undefined): Promise<Table[]> {
    const results = await Promise.allSettled(parts.map(async (part) => (await ask(part)) ?? []));
    return results.flatMap((result) => {
      if (result.status === 'fulfilled') return result.value;
      const note = { text: redact(messageOf(result.reason)), tone: 'bad' } as const;
      return { title: 'Not available', note, columns: [], rows: [] };
    });
  }

  async function view(target: string | undefined, name: string | undefined): Promise<object> {
    const status = recentStatus();
    if (name === undefined) return overview(status, state, await tablesOf((part) => part.tables?.()));
    const found = status.environments.find((one) => one.name === name && one.target === (target ?? one.target));
    if (!found) return { ...environmentView(status, state), missing: name };
    const tables = found.generation ? await tablesOf((part) => part.environmentTables?.(found.target, name)) : [];
    const history = found.generation ? engine.history(name, found.target) : [];
    return environmentView(status, state, { environment: found, history, tables });
  }

  return route({
    method: 'GET',
    path: '/',
    summary: 'The status page',
    role: 'read',
    parameters: z.object({
      environment: z.string().optional().describe('Show this environment in detail.'),
      target: z.string().optional().describe('Its target.'),
    }),
    answers: {
      200: { description: 'One self-contained page.', type: 'text/html' },
      304: { description: 'It still has the ETag that If-None-Match gave.' },
    },
    async handle({ parameters, headers }) {
      const { html, policy } = renderPage(await view(parameters.target, parameters.environment));
      const tag = `"${createHash('sha256').update(html).digest('base64url')}"`;
      return {
        // A proxy that compresses puts "W/" in front.
        status: headers['if-none-match']?.includes(tag) ? 304 : 200,
        body: html,
        type: 'text/html; charset=utf-8',
        headers: { ETag: tag, 'Content-Security-Policy': policy, 'Referrer-Policy': 'no-referrer' },
      };
    },
  });
}
