import { userInfo } from 'node:os';
import type { Actor } from '../config/actor.js';

/** Who runs this command, also behind sudo or doas. Import it before root becomes the owner of `state_dir`. */
export const user: Actor = { name: process.env.SUDO_USER || process.env.DOAS_USER || ownName() };

function ownName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`; // A container may run under an id that has no account.
  }
}
