import { createCipheriv, createHash } from 'node:crypto';
import { appendFileSync, createReadStream } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { figure, progress } from '../support/measure.js';
import { memory as memoryOf } from '../support/processes.js';
import { run } from '../support/shell.js';
import { defaultBranch, makeWorkload } from '../support/workload.js';
import { openGitroots } from '../tools/gitroots.js';
import { describe } from './workloads.js';

/** The daemon's resident memory: at rest, at its peak with ten times the branches, and with one huge file. */
export async function memory(context) {
  const { standard, branches, hugeFile } = context.sizes;
  const cases = {
    ...(await atRest(context)),
    // The scenario "branches" has done the same work and more, if it was part of this run.
    peak: context.results.branches?.cases?.peak ?? { gitroots: await peak(context) },
    huge: { gitroots: await huge(context) },
  };
  return { size: `idle at ${describe(standard)}; peak at ${describe(branches)}; a file of ${hugeFile} MB`, cases };
}

async function atRest(context) {
  const gitroots = await exercise(context, context.sizes.standard);
  const pushed = figure(memoryOf(gitroots.daemon.pid, 'VmRSS'));
  progress('resting');
  await sleep(context.idle / 2);
  return { pushed: { gitroots: pushed }, idle: { gitroots: await finish(gitroots, 'VmRSS') } };
}

async function peak(context) {
  return finish(await exercise(context, context.sizes.branches), 'VmHWM');
}

async function huge(context) {
  progress('a huge file');
  const workload = makeWorkload(context.folder('remote'), { branches: 2, files: 10 });
  const expected = await commitNoise(context.folder('work'), workload.remote, context.sizes.hugeFile);
  const gitroots = context.closing(openGitroots(context.folder('gitroots'), workload));
  await gitroots.start();
  const hash = createHash('sha1');
  for await (const chunk of createReadStream(join(gitroots.dir, 'base/huge.bin'))) hash.update(chunk);
  if (hash.digest('hex') !== expected) throw new Error('The huge file was not deployed as it was committed.');
  return finish(gitroots, 'VmHWM');
}

/** A daemon that has done a first sync, a dozen pushes and a resync. */
async function exercise(context, size) {
  progress(describe(size));
  const workload = makeWorkload(context.folder('remote'), size);
  // With schedules, as in production, so that their code is loaded; they are due only on a leap day.
  const top = { schedule: '0 0 29 2 *', sweep: '0 0 29 2 *' };
  const gitroots = context.closing(openGitroots(context.folder('gitroots'), workload, { top }));
  await gitroots.start();
  for (const branch of workload.branches().slice(0, 12)) await gitroots.deploy(workload.push(branch));
  await gitroots.resync();
  for (const branch of workload.branches()) gitroots.verify(branch, 1);
  await gitroots.rest();
  return gitroots;
}

async function finish(gitroots, field) {
  const megabytes = memoryOf(gitroots.daemon.pid, field);
  await gitroots.close();
  return figure(megabytes);
}

/** Commits seeded bytes that do not compress, and gives their SHA-1. */
async function commitNoise(folder, remote, megabytes) {
  const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  const hash = createHash('sha1');
  for (let done = 0; done < megabytes; done++) {
    const chunk = noise.update(Buffer.alloc(1e6));
    hash.update(chunk);
    appendFileSync(join(folder, 'huge.bin'), chunk);
  }
  // These make git stream the file into a pack, and send it as it is.
  remote.git('config', 'core.compression', '0');
  remote.git('config', 'core.bigFileThreshold', '1m');
  const git = ['git', '-C', folder, '--git-dir', remote.path, '--work-tree', folder];
  await run([...git, 'read-tree', defaultBranch]);
  await run([...git, 'add', 'huge.bin']);
  await run([...git, 'commit', '--quiet', '--message', 'Add a huge file']);
  return hash.digest('hex');
}
