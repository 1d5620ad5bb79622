import { Failure, UsageError } from '../../system/errors.js';

/** An error as Bolt and bolt-server write it. */
export interface BoltError {
  readonly kind: string;
  readonly msg: string;
  readonly details: object;
  readonly issue_code?: string;
}

/** A task or plan that exists, but cannot be used. Its code is the `kind` that Puppet or Bolt gives that fault. */
export class Broken extends Failure {}

/** `message` is bolt-server's, word for word; the command line adds the hint. */
export class NotFound extends UsageError {
  constructor(
    readonly what: 'environment' | 'task' | 'plan',
    name: string,
    readonly hint: string,
  ) {
    super(
      `unknown_${what}`,
      what === 'environment' ? `environment: '${name}' does not exist` : `Could not find a ${what} named '${name}'`,
    );
  }
}
