/** Something that went wrong, as runs and JSON output report it. Scripts rely on `code`. */
export interface Problem {
  readonly code: string;
  readonly message: string;
  readonly target?: string;
  readonly environment?: string;
  /** The remote that could not be fetched. */
  readonly remote?: string;
}

/** An expected failure. Its message says what failed, why, and what to do. Exit code 1. */
export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Bad usage or config, found before anything was touched. Exit code 2, HTTP 400. */
export class UsageError extends Failure {}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toProblem(error: unknown): Problem {
  const message = messageOf(error);
  if (error instanceof Failure) return { code: error.code, message };
  switch (errorCode(error)) {
    case 'ENOSPC':
    case 'EDQUOT':
      return { code: 'disk_full', message: `The disk is full (${message}). Free some space; the next run goes on.` };
    case 'EACCES':
    case 'EPERM':
    case 'EROFS':
      return { code: 'permission_denied', message: `${message}. Run "gitroots doctor" to check the permissions.` };
    case 'ENAMETOOLONG':
      return { code: 'name_too_long', message: `${message}. Shorten that name in the repository.` };
    default:
      return { code: 'internal_error', message };
  }
}
