import { readFileSync, readdirSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { UsageError, errorCode, toProblem } from '../system/errors.js';
import { redact } from '../system/secrets.js';
import { printError } from './output.js';
import { defaultConfigFile, examples } from './program.js';

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};

const program = new Command('gitroots')
  .description("Keeps a Salt or Puppet master's code equal to git: one environment for each branch.")
  .version(version)
  .option('-c, --config <file>', `the config file (default: $GITROOTS_CONFIG, or ${defaultConfigFile})`)
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Run "gitroots --help" for the commands and their options.')
  .exitOverride()
  .addHelpText(
    'after',
    `${examples(
      'gitroots init --type salt --remote git@gitlab.example.com:salt/salt.git',
      'gitroots doctor',
      'gitroots sync --dry-run',
      'gitroots serve',
    )}\n\nExit codes: 0 done, 1 something failed, 2 bad usage or config.`,
  );

/** The files of the command that was named, or all of them, for help and suggestions. */
function commandFiles(args: readonly string[]): string[] {
  const word = args.find(
    (arg, at) => arg !== '-c' && !arg.startsWith('--config') && !/^(-c|--config)$/.test(args[at - 1] ?? ''),
  );
  if (word === '--version' || word === '-V') return [];
  const files = readdirSync(new URL('commands', import.meta.url)).filter((file) => file.endsWith('.js'));
  const named = files.filter((file) => file === `${word}.js` || file.startsWith(`${word}-`));
  return named.length > 0 ? named : files;
}

// A reader such as `head` may leave early.
process.stdout.on('error', (error) => {
  if (errorCode(error) !== 'EPIPE') throw error;
});

try {
  for (const file of commandFiles(process.argv.slice(2))) {
    const { define } = (await import(`./commands/${file}`)) as { define: (program: Command) => void };
    define(program);
  }
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    printError(`gitroots: ${redact(toProblem(error).message)}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
