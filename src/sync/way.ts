import { linkPath, occupantOf, readMasterState } from '../store/index.js';
import { Failure } from '../system/errors.js';
import type { Context } from './context.js';

/** Throws if something that is not ours has the environment's name, unless it may be moved aside. */
export function checkWay({ target: { store }, cause }: Context, environment: string): 'clear' | 'adopted' | 'edited' {
  const occupant = occupantOf(store, environment);
  if (occupant?.kind !== 'foreign') return 'clear';
  if (occupant.isLink && readMasterState(store).environments.get(environment)) return 'edited';
  if (cause.hints.some(({ adopt }) => adopt)) return 'adopted';
  const path = linkPath(store, environment);
  throw new Failure('not_ours', `${path} was not made by gitroots. Run "gitroots sync --adopt" to move it aside.`);
}
