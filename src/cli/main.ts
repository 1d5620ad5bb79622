import { CommanderError } from 'commander';
import { UsageError, errorCode, toProblem } from '../system/errors.js';
import { redact } from '../system/secrets.js';
import { commandLine } from './command-line.js';
import { printError } from './output.js';

// A reader such as `head` may leave early.
process.stdout.on('error', (error) => {
  if (errorCode(error) !== 'EPIPE') throw error;
});

try {
  const program = await commandLine(process.argv.slice(2));
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    printError(`gitroots: ${redact(toProblem(error).message)}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
