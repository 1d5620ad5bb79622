import { createHash } from 'node:crypto';
import { z } from 'zod';
import { visibleTo, type Actor } from '../../config/actor.js';
import { seenBy } from '../limited.js';
import type { Daemon } from '../state.js';
import { messageOf } from '../../system/errors.js';
import type { AuditQuery } from '../../engine/audit/entry.js';
import type { Part, Table } from '../../engine/part.js';
import { readStatus, type Status } from '../../engine/status.js';
import { redact } from '../../system/secrets.js';
import { auditTable } from '../page/audit-table.js';
import { renderPage } from '../page/render.js';
import { environmentView, overview } from '../page/view.js';
import { route, type Route } from '../../http/route.js';

export function pageRoute(daemon: Daemon, recentStatus: () => Status): Route {
  const { engine } = daemon;

  /** A part that fails costs the page its own tables only. */
  async function tablesOf(
    parts: readonly Part[],
    ask: (part: Part) => ReturnType<NonNullable<Part['tables']>> | undefined,
  ): Promise<Table[]> {
    const results = await Promise.allSettled(parts.map(async (part) => (await ask(part)) ?? []));
    return results.flatMap((result) => {
      if (result.status === 'fulfilled') return result.value;
      const note = { text: redact(messageOf(result.reason)), tone: 'bad' } as const;
      return { title: 'Not available', note, columns: [], rows: [] };
    });
  }

  async function view(caller: Actor, target: string | undefined, name: string | undefined): Promise<object> {
    const { parts, state } = seenBy(daemon, caller);
    const status = caller.targets ? readStatus(visibleTo(engine.config, caller)) : recentStatus();
    const audit = (query: AuditQuery): Table => auditTable(engine.audit.read({ ...query, limit: 20 }, caller));
    if (name === undefined)
      return overview(status, state, [...(await tablesOf(parts, (part) => part.tables?.())), audit({})]);
    const found = status.environments.find((one) => one.name === name && one.target === (target ?? one.target));
    if (!found) return { ...environmentView(status, state), missing: name };
    const tables = found.generation
      ? await tablesOf(parts, (part) => part.environmentTables?.(found.target, name))
      : [];
    const history = found.generation ? engine.history(name, found.target) : [];
    return environmentView(status, state, {
      environment: found,
      history,
      tables: [...tables, audit({ target: found.target, environment: name })],
    });
  }

  return route({
    method: 'GET',
    path: '/',
    summary: 'The status page',
    role: 'read',
    keepsToTargets: true,
    parameters: z.object({
      environment: z.string().optional().describe('Show this environment in detail.'),
      target: z.string().optional().describe('Its target.'),
    }),
    answers: {
      200: { description: 'One self-contained page.', type: 'text/html' },
      304: { description: 'It still has the ETag that If-None-Match gave.' },
    },
    async handle({ parameters, headers, caller }) {
      const { html, policy } = renderPage(await view(caller, parameters.target, parameters.environment));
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
