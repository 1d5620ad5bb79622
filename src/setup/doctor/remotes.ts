import pLimit from 'p-limit';
import type { Config, TargetConfig } from '../../config/schema.js';
import { toProblem } from '../../system/errors.js';
import { accessTo, publicUrl } from '../../git/access.js';
import { listRemote } from '../../git/list-remote.js';
import { planEnvironments } from '../../plan/environments.js';
import { directoryOf, type Naming } from '../../plan/naming.js';
import type { Refs } from '../../plan/refs.js';
import { liveOf, readOccupants } from '../../store/index.js';
import { fail, ok, some, warn, type Finding } from '../../targets/finding.js';
import type { Setup } from '../../targets/setup.js';

/** By public URL; `refs` is absent for one that did not answer. */
export type Remotes = ReadonlyMap<string, { readonly refs?: Refs; readonly finding: Finding }>;

/** A listing is quick, and somebody is waiting. */
const longestWait = 30;

export async function askRemotes(config: Config): Promise<Remotes> {
  const urls = new Set(
    Object.values(config.targets).flatMap(({ sources }) => sources.map(({ remote }) => publicUrl(remote))),
  );
  const ask = async (url: string): Promise<{ refs?: Refs; finding: Finding }> => {
    try {
      const refs = await listRemote(accessTo(config, url), Math.min(config.git_timeout, longestWait));
      const { branches, tags, head } = refs;
      if (branches.size + tags.size === 0)
        return { finding: fail(`${url} has no branches. Check the URL, or push one.`) };
      return {
        refs,
        finding: ok(
          `${url}: ${branches.size} ${branches.size === 1 ? 'branch' : 'branches'}, default ${head ?? 'not set'}`,
        ),
      };
    } catch (error) {
      return { finding: fail(toProblem(error).message) };
    }
  };
  return new Map(await pLimit(8).map(urls, async (url) => [url, await ask(url)] as const));
}

/** Plans the environments as a sync would, and looks at what has their names. */
export function* checkEnvironments(
  target: TargetConfig,
  naming: Naming,
  remotes: Remotes,
  setup: Setup | undefined,
): Iterable<Finding> {
  const occupants = readOccupants(target.dir);
  const sources = target.sources.map((config) => {
    const remote = publicUrl(config.remote);
    return { config, remote, name: config.name ?? remote, refs: remotes.get(remote)?.refs };
  });
  const live = [...liveOf(occupants).values()].map((one) => ({
    ...one,
    name: one.environment,
    remote: one.layers[0]?.remote,
  }));
  const plan = planEnvironments({ sources, branches: target.branches, naming, live });
  const errors = new Set(plan.errors.map(({ message }) => message));
  for (const environment of sources.every(({ refs }) => refs !== undefined) ? plan.wanted : []) {
    try {
      environment.layers();
    } catch (error) {
      errors.add(toProblem(error).message);
    }
  }
  yield* [...errors].map(fail);
  yield* [...plan.warnings, ...plan.held].map(({ message }) => warn(message));

  const names = plan.wanted.map(({ name }) => name);
  if (names.length === 0) return;
  yield* setup?.checkNames?.([...names, ...occupants.keys()]) ?? [];

  const blocked = names.map(directoryOf).filter((name) => occupants.get(name)?.kind === 'foreign');
  if (blocked.length > 0) {
    const message = `In ${target.dir}, gitroots did not make ${some(blocked)}. Run "gitroots sync --adopt" to move what is in the way aside.`;
    yield { ...fail(message), isAdoptable: true };
  } else {
    yield ok(`Nothing is in the way of ${some(names)} in ${target.dir}.`);
  }
}
