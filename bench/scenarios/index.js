import { benchFleet } from '../fleet.js';
import { figure } from '../support/measure.js';
import { hasNats } from '../support/machine.js';
import { burst, overtake } from './busy.js';
import { checks } from './checks.js';
import { commands } from './commands.js';
import { hotfix } from './hotfix.js';
import { impact } from './impact.js';
import { memory } from './memory.js';
import { https, modules, ssh } from './network.js';
import { nodes } from './nodes.js';
import { salt } from './salt.js';
import { branches, puppet, standard, wide } from './workloads.js';

/** Each takes a context, and gives `{ size, cases: { case: { tool: figure } } }` or `{ absent: why }`. */
export const scenarios = {
  ssh,
  https,
  modules,
  standard,
  branches,
  wide,
  puppet,
  memory,
  overtake,
  hotfix,
  checks,
  commands,
  burst,
  impact,
  nodes,
  salt,
  fleet,
};

async function fleet({ sizes }) {
  if (!(await hasNats())) return { absent: 'nats-server is missing; run test/masters/setup' };
  const rows = await benchFleet(sizes.fleet);
  const cases = rows.map((row) => [`fleet:${row.nodes}`, { gitroots: figure(...row.samples) }]);
  return { size: `${rows[0].files} files; every node on this one machine`, cases: Object.fromEntries(cases) };
}
