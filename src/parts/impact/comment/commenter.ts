import pLimit from 'p-limit';
import type { PartContext } from '../../../engine/part.js';
import { publicUrl } from '../../../git/access.js';
import { findProject } from '../../../plan/forges.js';
import { readLive, type Generation } from '../../../store/index.js';
import type { Project } from '../../../sync/ci/api.js';
import { digest } from '../../../system/digest.js';
import { messageOf } from '../../../system/errors.js';
import { impact } from '../index.js';
import { requireMaster } from '../masters.js';
import { mergeRequestsOf, type MergeRequest } from './merge-requests.js';
import { commentText } from './text.js';

/** Keeps one comment on each open merge request. It works on one at a time, and no run waits for it. */
export class Commenter {
  private readonly inTurn = pLimit(1);
  private readonly waiting = new Set<string>();
  private readonly stopping = new AbortController();
  /** By target and project, then by merge request: the version that its comment is about. */
  private readonly told = new Map<string, Map<number, string>>();

  constructor(private readonly context: PartContext) {}

  look(target: string): void {
    if (this.waiting.has(target)) return;
    this.waiting.add(target);
    void this.inTurn(() => {
      this.waiting.delete(target);
      return this.attempt(target, () => this.lookAtProjects(target));
    });
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.inTurn(() => {});
  }

  private async attempt(subject: string, work: () => Promise<void>): Promise<void> {
    if (this.stopping.signal.aborted) return;
    await work().catch((error: unknown) => {
      if (!this.stopping.signal.aborted) this.context.log.warn(`No impact comment for ${subject}: ${messageOf(error)}`);
    });
  }

  private async lookAtProjects(target: string): Promise<void> {
    const { targets, report } = this.context.engine.config;
    for (const remote of new Set(targets[target]?.sources.map((source) => publicUrl(source.remote)))) {
      const project = findProject(report?.commit_status, remote);
      if (project) await this.attempt(remote, () => this.lookAtProject(target, remote, project));
    }
  }

  private async lookAtProject(target: string, remote: string, project: Project): Promise<void> {
    const { signal } = this.stopping;
    const requests = mergeRequestsOf(project, signal);
    const [open, before] = [await requests.open(), this.told.get(`${target} ${remote}`)];
    const told = new Map([...(before ?? [])].filter(([number]) => open.some((one) => one.number === number)));
    this.told.set(`${target} ${remote}`, told);

    const comment = async (request: MergeRequest): Promise<void> => {
      const { config } = this.context.engine;
      const keys = requireMaster(target, config.targets[target]);
      const live = [...readLive(keys.dir).values()];
      const [head, base] = [request.branch, request.into].map((branch) => environmentOf(live, remote, branch));
      if (head === undefined || base === undefined || head === base) return;
      const style = keys.impact?.comment;
      const version = digest([head.layers.map(({ commit, version }) => commit ?? version), request.into, style], 12);
      if (told.get(request.number) === version) return;

      // The comment itself says what it is about, so a restart or another master does not write it again.
      const mark = `<!-- gitroots impact ${target} `;
      const old = await requests.findComment(request, mark);
      if (!old?.body?.startsWith(`${mark}${version} -->`)) {
        const result = await impact(config, head.environment, { target, against: base.environment, signal });
        const body = `${mark}${version} -->\n${commentText(result, style === 'titles')}`;
        await (old ? requests.rewrite(request, old.id, body) : requests.add(request, body));
      }
      told.set(request.number, version);
    };
    for (const request of open) await this.attempt(`${request.branch} of ${remote}`, () => comment(request));
  }
}

/** Of the environments that follow this branch of the remote, the one that is named after it, or else the default. */
function environmentOf(live: readonly Generation[], remote: string, branch: string): Generation | undefined {
  const following = live.filter(({ layers }) =>
    layers.some((layer) => layer.kind === 'source' && layer.remote === remote && layer.ref === `refs/heads/${branch}`),
  );
  return following.find((one) => one.branch === branch) ?? following.find(({ isDefault }) => isDefault);
}
