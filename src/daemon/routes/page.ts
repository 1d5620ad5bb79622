import { createHash } from 'node:crypto';
import { z } from 'zod';
import { maySee, visibleTo } from '../../config/actor.js';
import { seenBy } from '../limited.js';
import type { Daemon } from '../state.js';
import { messageOf } from '../../system/errors.js';
import type { AuditQuery } from '../../engine/audit/entry.js';
import type { Part, Table } from '../../engine/part.js';
import { readStatus, type Status } from '../../engine/status.js';
import { redact } from '../../system/secrets.js';
import { readDeliveries } from '../../engine/deliveries.js';
import { changesFinder } from '../page/changes.js';
import { changesView, environmentView } from '../page/environment.js';
import { findSubject } from '../page/find-subject.js';
import { frame, type Seen } from '../page/frame.js';
import { overview } from '../page/overview.js';
import { renderPage } from '../page/render.js';
import { auditTable } from '../page/tables.js';
import { route, type Caller, type Route } from '../../http/route.js';

const parameters = z.object({
  environment: z.string().optional().describe('Show this environment in detail.'),
  target: z.string().optional().describe('Its target.'),
  branch: z.string().optional().describe('Its branch, where several branches ask for its name.'),
  generation: z.string().optional().describe('Show what this deploy changed; by default, the last.'),
});

export function pageRoute(daemon: Daemon, recentStatus: () => Status): Route {
  const { engine } = daemon;
  const findChanges = changesFinder(engine);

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

  async function view(caller: Caller, { environment, generation, ...wanted }: z.output<typeof parameters>) {
    const { parts, state } = seenBy(daemon, caller);
    const seen: Seen = {
      caller,
      state,
      status: caller.targets ? readStatus(visibleTo(engine.config, caller)) : recentStatus(),
      work: engine.work().filter(({ target }) => maySee(caller, target)),
      webhooks: caller.targets ? undefined : readDeliveries(engine.config),
    };
    const audit = (query: AuditQuery) => auditTable(engine.audit.read({ ...query, limit: 20 }, caller));
    if (environment === undefined)
      return overview(seen, [...(await tablesOf(parts, (part) => part.tables?.())), audit({})]);
    const subject = findSubject(engine, seen, environment, wanted);
    if (subject === undefined) return { ...frame(seen), missing: environment };
    const { target, row } = subject;
    const [changes, tables] = await Promise.all([
      changesView(subject, generation, findChanges),
      tablesOf(row?.generation ? parts : [], (part) => part.environmentTables?.(target, environment)),
    ]);
    return environmentView(seen, subject, changes, [...tables, audit({ target, environment })]);
  }

  return route({
    method: 'GET',
    path: '/',
    summary: 'The status page',
    role: 'read',
    keepsToTargets: true,
    parameters,
    answers: {
      200: { description: 'One self-contained page.', type: 'text/html' },
      304: { description: 'It still has the ETag that If-None-Match gave.' },
    },
    async handle({ parameters: wanted, headers, caller }) {
      const { html, policy } = renderPage(await view(caller, wanted));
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
