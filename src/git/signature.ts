import { Failure } from '../system/errors.js';
import { runOrFail } from '../system/command.js';
import { withTemporaryFolder } from '../system/temporary.js';
import { runGit } from './command.js';

export interface Signers {
  /** An allowed-signers file. */
  readonly ssh?: string;
  /** A file of OpenPGP public keys. */
  readonly gpg?: string;
}

/** Throws unless one of the listed keys has signed the commit. The user's own keyrings play no part. */
export async function requireSignature(gitDir: string, commit: string, signers: Signers): Promise<void> {
  await withTemporaryFolder(async (home) => {
    const options = { timeout: 60, env: { GNUPGHOME: home } };
    if (signers.gpg !== undefined) {
      await runOrFail('signers_unreadable', ['gpg', '--batch', '--no-autostart', '--import', signers.gpg], options);
    }
    const allowed = `gpg.ssh.allowedSignersFile=${signers.ssh ?? '/dev/null'}`;
    const result = await runGit(['-c', allowed, 'verify-commit', commit], { gitDir, ...options });
    if (result.ok) return;
    const reason = result.stderr.trim() || 'It has no signature.';
    const advice = 'Push a commit that is, or add the key.';
    throw new Failure('unsigned_commit', `${commit} is not signed by a key in signed_by. ${advice}\n${reason}`);
  });
}
