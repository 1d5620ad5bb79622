import type { Config } from '../../config/schema.js';
import type { Problem } from '../../system/errors.js';
import { contentOf } from '../../plan/layer.js';
import { readStatus } from '../../engine/status.js';
import { redact } from '../../system/secrets.js';
import { nodeKey, type MemberReport } from './messages.js';
import type { Session } from './session.js';

/** What is live on this node. */
export function readReport(config: Config, node: string, done: number): MemberReport {
  const status = readStatus(config);
  return {
    node,
    at: new Date().toISOString(),
    done,
    targets: status.targets.map(({ name, last_run_at, restart_owed, errors }) => {
      const frozen = status.freezes.some(({ target }) => target === name);
      return { name, last_run_at, restart_owed, errors: errors.slice(0, 5).map(brief), frozen };
    }),
    environments: status.environments
      .filter(({ generation, state }) => generation !== null || state === 'failed')
      .map(({ target, name, generation, commit, layers, live_at, pinned, state, code = 'failed', message = '' }) => ({
        target,
        name,
        commit: generation === null ? null : commit,
        content: generation === null ? null : contentOf(layers),
        live_at,
        pinned,
        error: state === 'failed' ? brief({ code, message }) : undefined,
      })),
  };
}

export async function publishReport(session: Session, report: MemberReport): Promise<void> {
  let text = JSON.stringify(report);
  if (Buffer.byteLength(text) > session.maxPayload) {
    const message = `Its report has ${Buffer.byteLength(text)} bytes. Raise max_payload in NATS.`;
    const targets = report.targets.map((target) => ({
      ...target,
      errors: [{ code: 'fleet_report_too_large', message }],
    }));
    text = JSON.stringify({ ...report, targets, environments: [] });
  }
  await session.nodes.kv.put(nodeKey(report.node), text);
}

function brief({ code, message }: Problem): Pick<Problem, 'code' | 'message'> {
  return { code, message: redact(message).slice(0, 300) };
}
