import { readFileSync, readdirSync } from 'node:fs';
import { Command } from 'commander';
import { defaultConfigFile, examples } from './program.js';

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};

/** The parser for these arguments. With none, it has every command. */
export async function commandLine(args: readonly string[] = []): Promise<Command> {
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
        'gitroots setup',
        'gitroots doctor',
        'gitroots sync --dry-run',
        'gitroots serve',
      )}\n\nExit codes: 0 done, 1 something failed, 2 bad usage or config.`,
    );
  for (const file of commandFiles(args)) {
    const { define } = (await import(`./commands/${file}`)) as { define: (program: Command) => void };
    define(program);
  }
  return program;
}

/** A command and all below it, each with the words that lead to it. */
export function everyCommand(command: Command, words = [command.name()]): { command: Command; words: string[] }[] {
  return [{ command, words }, ...command.commands.flatMap((inner) => everyCommand(inner, [...words, inner.name()]))];
}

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
