import { waitsForCi } from '../../config/sections/ci.js';
import { isAncestor } from '../../git/log.js';
import { sameContent, type LayerInfo } from '../../plan/layer.js';
import { readHistory } from '../../store/index.js';
import type { Context } from '../context.js';
import { repositoryOf } from '../layers.js';
import { sourcesOf } from '../moves.js';
import { sourceOf } from '../target.js';
import type { Candidate, Hold, Job, Verdict } from '../values.js';
import { askForge, type Answer } from './ask.js';
import { changeLine, type Line, type Tip } from './line.js';

const [mostTips, mostSkipped] = [100, 20];
/** After this long, an earlier commit whose CI has not ended leaves the line. */
const giveUpMs = 2 * 3_600_000;

/** Holds a candidate until CI has passed on each commit that it would move a gated source to. */
export async function waitForCi({ job, layers: all }: Candidate, context: Context): Promise<Verdict> {
  const { target } = context;
  const isGated = (layer: LayerInfo): boolean => {
    const source = sourceOf(target, layer);
    return source !== undefined && waitsForCi(target.config, source.config);
  };
  const layers = sourcesOf(all);
  if (job.reason !== 'branch' || !job.isProtected || job.tips || !layers.some(isGated)) return 'pass';
  const history = readHistory(target.store.dir, job.name, job.live).map((entry) => sourcesOf(entry.layers));
  const live = job.live?.layers ?? history[0];
  // On a first sync there is nothing to keep live meanwhile.
  if (live === undefined) return 'pass';
  const moving = (some: readonly LayerInfo[]): LayerInfo[] =>
    some.filter((layer) => isGated(layer) && !live.some(({ commit }) => commit === layer.commit));
  if (moving(layers).length === 0) return 'pass';

  const line = await changeLine(job.name, context, (old) => ({
    ...withSkips(old, moving(layers), context),
    tips: withTip(old.tips, layers, history),
  }));
  const isSkipped = ({ commit = '' }: LayerInfo): boolean => line.skipped.includes(commit);
  const judge = async (some: readonly LayerInfo[]): Promise<Answer | undefined> => {
    const asked = moving(some).filter((layer) => !isSkipped(layer));
    const answers = await Promise.all(asked.map((layer) => askForge(layer, context)));
    return answers.find(({ state }) => state === 'failed') ?? answers.find(({ state }) => state !== 'passed');
  };

  const answer = await judge(layers);
  const mayLookBack = answer !== undefined && answer.state !== 'unknown';
  const instead = mayLookBack ? await findPassed(job, line.tips, [live, layers], judge, context) : undefined;
  for (const { name, commit = '' } of moving(answer ? (instead ?? []) : layers).filter(isSkipped)) {
    const message = `CI is skipped for ${commit.slice(0, 12)} in ${name}.`;
    context.warn({ code: 'ci_skipped', message, environment: job.name });
  }
  return answer ? { ...holdFor(answer, job, line.tips.at(-1), context), instead } : 'pass';
}

/** What has been live leaves the line with all before it, so that nothing comes back after a rollback. */
function withTip(tips: readonly Tip[], layers: readonly LayerInfo[], history: readonly LayerInfo[][]): Tip[] {
  const lastLive = tips.findLastIndex((tip) => history.some((entry) => sameContent(entry, tip.layers)));
  const waiting = tips.slice(lastLive + 1);
  const known = tips.find((tip) => sameContent(tip.layers, layers));
  // A full line keeps its oldest, as those finish first.
  return [...waiting.filter((tip) => tip !== known).slice(0, mostTips - 1), known ?? { layers, seenAt: Date.now() }];
}

/** `--skip-ci` is for what its run finds first, and not for a push that arrives during that run. */
function withSkips(line: Line, moving: readonly LayerInfo[], { cause }: Context): Line {
  const isAsked = cause.hints.some(({ skipCi }) => skipCi) && line.skippedIn !== cause.id;
  const own = isAsked ? moving.flatMap(({ commit }) => commit ?? []) : [];
  const skipped = new Set([...line.skipped, ...own, ...cause.hints.flatMap((hint) => hint.skipped ?? [])]);
  return { ...line, skipped: [...skipped].slice(-mostSkipped), ...(isAsked && { skippedIn: cause.id }) };
}

/** The newest earlier tip that has passed. Without it, pushes that come quicker than CI ends would all wait. */
async function findPassed(
  job: Job,
  tips: readonly Tip[],
  [live, newest]: readonly [readonly LayerInfo[], readonly LayerInfo[]],
  judge: (layers: readonly LayerInfo[]) => Promise<Answer | undefined>,
  context: Context,
): Promise<LayerInfo[] | undefined> {
  let found;
  const over = new Set<number>();
  for (const { layers: then, seenAt } of tips.slice(0, -1)) {
    const layers = newest.map((layer) => ({ ...layer, commit: commitIn(then, layer) }));
    const isOnTheWay = (await leadsTo(live, layers, context)) && (await leadsTo(layers, newest, context));
    const state = isOnTheWay ? ((await judge(layers))?.state ?? 'passed') : 'failed';
    if (state === 'unknown') break;
    if (state === 'passed') found = layers;
    else if (state === 'failed' || Date.now() - seenAt > giveUpMs) over.add(seenAt);
    // Pipelines mostly end in order, and each question counts against a rate limit.
    else if (state === 'pending') break;
  }
  await changeLine(job.name, context, (line) => ({ ...line, tips: line.tips.filter((tip) => !over.has(tip.seenAt)) }));
  return found;
}

function commitIn(layers: readonly LayerInfo[], { name, remote, ref }: LayerInfo): string | undefined {
  return layers.find((layer) => layer.name === name && layer.remote === remote && layer.ref === ref)?.commit;
}

/** Whether each layer only moves forward. After a force-push, one does not. */
async function leadsTo(from: readonly LayerInfo[], to: readonly LayerInfo[], context: Context): Promise<boolean> {
  for (const layer of to) {
    const [older, newer] = [commitIn(from, layer), layer.commit];
    if (older === undefined || newer === undefined) return false;
    const { gitDir } = repositoryOf(context, layer, to);
    if (older !== newer && !(await isAncestor(gitDir, older, newer, context.signal))) return false;
  }
  return true;
}

/** The longer a commit has waited, the less often a daemon asks. */
function holdFor({ state, reason, url }: Answer, job: Job, tip: Tip | undefined, { target }: Context): Hold {
  const now = Date.now();
  const mostMs = state === 'failed' || state === 'missing' ? 300_000 : 60_000;
  const retryAt = new Date(now + Math.min(Math.max((now - (tip?.seenAt ?? now)) / 5, 5000), mostMs)).toISOString();
  const command = `gitroots sync --target ${target.name} --branch ${job.name} --skip-ci`;
  const advice = state === 'pending' ? '' : `\nTo deploy it regardless, run "${command}".`;
  const code = state === 'failed' ? 'ci_failed' : 'waiting_for_ci';
  return { code, message: `${reason} See ${url}${advice}`, url, retryAt };
}
