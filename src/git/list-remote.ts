import type { Refs } from '../plan/refs.js';
import type { Access } from './access.js';
import { runGit } from './command.js';
import { diagnose } from './diagnose.js';
import { parseRefList } from './ref-list.js';

/** A remote's refs as they are now. It needs no mirror, and writes nothing. */
export async function listRemote(access: Access, timeout: number): Promise<Refs> {
  const result = await runGit(['ls-remote', '--symref', '--', access.url], { access, timeout });
  if (!result.ok) throw diagnose(access.url, result);
  return parseRefList(result.stdout);
}
