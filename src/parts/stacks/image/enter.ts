import { Failure } from '../../../system/errors.js';
import { builtInTemplate } from '../../../targets/template.js';
import { execute, type Execution } from '../execute.js';
import { agentFor, buildFolder } from './agents.js';
import { hasProgram, resolveInside, searchPath } from './inside.js';
import type { ImageJob } from './job.js';
import { lendFiles, policyFile } from './lend.js';

// Each link of the chain dies with the one before it: gitroots, unshare, the namespace's PID 1, all else in there.
// The mounts go with the last process.
export const namespaces = [
  ...'setpriv --pdeathsig KILL'.split(' '),
  ...'unshare --mount --propagation private --uts --ipc --pid --fork --kill-child'.split(' '),
];

/** Applies the code inside a tree, which is spoilt if this throws. */
export async function applyInside(tree: string, job: ImageJob, execution: Execution): Promise<void> {
  const agent = agentFor(job);
  const takeBack = lendFiles(tree, agent.name);
  const support = builtInTemplate('image');
  const { hostname, environment } = job.record;
  // Puppet manages services through systemd only if PID 1 has that in its name.
  const init = hasProgram(tree, 'systemctl') ? 'not-systemd' : 'gitroots';
  const policy = resolveInside(tree, policyFile);
  const settings = [tree, hostname, init, job.code, environment, job.inputs, support, policy, agent.config];
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(https?|ftp|no)_proxy$/i.test(name))),
    ...job.variables,
    GITROOTS_INPUTS: `${buildFolder}/inputs.json`,
    PATH: searchPath.join(':'),
    HOME: '/root',
    LANG: 'C.UTF-8',
    DEBIAN_FRONTEND: 'noninteractive',
    SYSTEMD_OFFLINE: '1',
  };
  const argv = [...namespaces, 'sh', `${support}/enter.sh`, ...settings, ...agent.argv];
  const { code, text } = await execute(argv, { ...execution, cwd: '/', env, abrupt: true });
  if (code === null || !agent.goodCodes.includes(code)) {
    throw new Failure('image_failed', `"${agent.argv[0]}" ${text}. ${job.image.root} is as it was.`);
  }
  takeBack();
}
