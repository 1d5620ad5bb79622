import { statSync } from 'node:fs';
import type { Config } from '../config/schema.js';
import { readForCopy } from '../parts/impact/facts.js';
import { requireMaster } from '../parts/impact/masters.js';
import { ifExists } from '../system/files.js';
import { becomeStateOwner } from './identity.js';

/** Becomes the owner of `state_dir`. Root first reads the facts of these targets' nodes, which that user may not. */
export async function becomeOwnerWithFacts(config: Config, targets: readonly string[]): Promise<void> {
  const losesRights = process.getuid?.() === 0 && ifExists(() => statSync(config.state_dir).uid);
  const copies = (losesRights ? targets : []).map((name) =>
    readForCopy(config, name, requireMaster(name, config.targets[name])),
  );
  const writers = await Promise.all(copies);
  await becomeStateOwner(config);
  for (const write of writers) write();
}
