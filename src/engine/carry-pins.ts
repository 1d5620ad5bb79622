import type { Config } from '../config/schema.js';
import { addFreezeDecisions, findFormerHomes, freezeDecisionsOf, nameHome, pinsOf, setPin } from '../store/index.js';
import { locked, type Context } from '../sync/context.js';

/** A target with a new `dir` keeps its pins and freezes, or what they keep out would go live. */
export async function carryPins(config: Config, context: Context): Promise<void> {
  const { target, cause, warn } = context;
  const { store } = target;
  const homes = findFormerHomes(config, store, target.name);
  if (homes === undefined) return;
  for (const { isOwn, pins, stateFolder } of homes) {
    const freezes = isOwn && !cause.isDryRun ? freezeDecisionsOf({ dir: stateFolder, stateFolder }) : [];
    if (freezes.length > 0) await locked(context, () => addFreezeDecisions(store, freezes));
    for (const [environment, pin] of pins) {
      const isPinned = (): boolean => pinsOf(store).has(environment);
      if (isPinned()) continue;
      const commit = pin.commit.slice(0, 12);
      if (isOwn && !cause.isDryRun) await locked(context, () => isPinned() || setPin(store, environment, pin));
      const [code, outcome] = isOwn
        ? [
            'pin_carried',
            `the target's previous dir. ${cause.isDryRun ? 'A real run keeps that pin' : 'That pin holds here too'}.`,
          ]
        : [
            'pin_left_behind',
            `a dir that no target has. That pin does not hold here. If it should, run "gitroots rollback ${environment} --to ${commit}".`,
          ];
      warn({ code, message: `It was pinned at ${commit} in ${outcome}`, environment });
    }
  }
  if (cause.isDryRun) return;
  try {
    for (const { isOwn, stateFolder } of homes) if (isOwn) nameHome(stateFolder, '');
    nameHome(store.stateFolder, target.name);
  } catch {
    // A full `state_dir` must not stop a rollback. The next run tries again.
  }
}
