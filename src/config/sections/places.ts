import type { z } from 'zod';
import { isWithin } from '../../plan/paths.js';

interface Places {
  readonly state_dir: string;
  readonly targets: Record<string, { readonly dir: string; readonly config_file?: string | undefined }>;
}

/** Two owners of one place would prune and overwrite each other's work. */
export function checkPlaces({ state_dir, targets }: Places, context: z.RefinementCtx): void {
  const all = Object.entries(targets);
  for (const [at, [name, { dir, config_file }]] of all.entries()) {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: ['targets', name, key], message });
    if (config_file !== undefined && isWithin(config_file, dir)) refuse('config_file', 'must not be inside dir');
    if (dir === '/') refuse('dir', 'must be a folder of its own');
    if (isWithin(state_dir, dir)) refuse('dir', 'holds state_dir, which the master must not serve. Move one of them');
    for (const [other, earlier] of all.slice(0, at)) {
      if (isWithin(dir, earlier.dir) || isWithin(earlier.dir, dir))
        refuse('dir', `overlaps that of the target "${other}". Give each its own`);
      if (config_file !== undefined && config_file === earlier.config_file)
        refuse('config_file', `is also that of the target "${other}". Give each its own`);
    }
  }
}
