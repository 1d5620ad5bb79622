import { publishModules, realModules } from '../support/modules.js';
import { roundTrip, serveHttps, serveSsh, sshdAbsent } from '../support/servers.js';
import { makeWorkload } from '../support/workload.js';
import { compare, compareFirstSyncs } from './compare.js';
import { describe } from './workloads.js';

const over = (transport) => `over ${transport} with a round trip of ${roundTrip} ms`;
const namesIn = (context) => context.tools.filter((name) => ['gitroots', 'fetch', 'g10k', 'r10k'].includes(name));

export async function ssh(context) {
  return sshdAbsent() ? { absent: sshdAbsent() } : standardOver(context, 'SSH', await serveSsh(context));
}

export async function https(context) {
  return standardOver(context, 'HTTPS', await serveHttps(context));
}

/** The first sync of one Puppet environment, whose modules are all on one SSH server. */
export async function modules(context) {
  const { files, modules: count } = context.sizes.puppet;
  const found = realModules().slice(0, count);
  if (found.length < count) return { absent: 'the Puppet modules are missing; run test/masters/setup' };
  if (sshdAbsent()) return { absent: sshdAbsent() };
  const server = await serveSsh(context);
  const extra = publishModules(context.root, found, server.urlOf);
  const workload = servedBy(server, makeWorkload(context.root, { branches: 1, files, type: 'puppet' }, extra));
  const names = namesIn(context).filter((name) => name !== 'fetch');
  const first = await compareFirstSyncs(context, workload, names);
  await server.tune();
  return {
    size: `1 environment × ${count} modules, ${over('SSH')}`,
    cases: { first, firstTuned: await compareFirstSyncs(context, workload, names) },
  };
}

async function standardOver(context, transport, server) {
  const workload = servedBy(server, makeWorkload(context.root, context.sizes.standard));
  const options = { names: namesIn(context), isBrief: true, tune: server.tune };
  return {
    size: `${describe(context.sizes.standard)}, ${over(transport)}`,
    cases: await compare(context, workload, options),
  };
}

const servedBy = ({ urlOf, credentials }, workload) => ({ ...workload, url: urlOf(workload.remote.path), credentials });
