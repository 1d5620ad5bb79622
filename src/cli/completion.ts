import { builtInTemplate, loadTemplate } from '../targets/template.js';
import { commandLine, everyCommand } from './command-line.js';

/**
 * Each script walks the typed words to a place, such as `gitroots import` or `gitroots init --type`, and offers that
 * place's words. Where a place has no word that fits, the shell offers files.
 */
export async function completionScript(shell: string): Promise<string> {
  const program = await commandLine();
  const all = everyCommand(program).map(({ command, words }) => ({
    command,
    path: words.join(' '),
    options: [...new Set([...command.options, ...program.options])],
  }));
  const commands = all.map(({ command, path, options }) => ({
    path,
    words: [
      ...command.commands.map((inner) => inner.name()),
      ...command.registeredArguments.flatMap(({ argChoices }) => argChoices ?? []),
    ].join(' '),
    flags: [...options.flatMap(({ long }) => long ?? []), '--help'].join(' '),
  }));
  const values = all.flatMap(({ path, options }) =>
    options
      .filter(({ required }) => required)
      .flatMap(({ short, long, argChoices = [] }) =>
        [short, long].flatMap((flag) => (flag ? { path: `${path} ${flag}`, words: argChoices.join(' ') } : [])),
      ),
  );
  return loadTemplate(builtInTemplate(`completion/${shell}.hbs`)).render({ commands, values });
}
