import type { Config } from '../../config/schema.js';
import { waitsForCi } from '../../config/sections/ci.js';
import { readSummary } from '../../engine/run-log.js';
import { publicUrl } from '../../git/access.js';
import { homeOf } from '../../store/index.js';
import type { Hint } from '../../sync/run.js';
import type { RepositoryNames } from './forge.js';
import { matchRemotes } from './match.js';

/** CI has ended in this repository: look at what may be waiting for it. Only the forge's API gives the verdict. */
export function hintsAfterCi(repository: RepositoryNames, config: Config): Hint[] {
  return Object.entries(config.targets).flatMap(([target, settings]) => {
    const gated = settings.sources.filter((source) => waitsForCi(settings, source));
    const remotes = gated.map(({ remote }) => publicUrl(remote));
    if ((matchRemotes(repository, remotes) ?? remotes).length === 0) return [];
    return readSummary(homeOf(config.state_dir, settings.dir))
      .troubled.filter(({ code }) => code === 'waiting_for_ci' || code === 'ci_failed')
      .map(({ branch }): Hint => ({ trigger: 'webhook', target, branch }));
  });
}
