import { commandLine, everyCommand } from '../../dist/cli/command-line.js';

const escape = (text) =>
  text
    .replaceAll('\\', '\\e')
    .replaceAll('-', '\\-')
    .replaceAll("'", '\\(aq')
    .replace(
      /[^\n -~]/gu,
      (character) => `\\[u${character.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}]`,
    )
    .replace(/^\./gm, '\\&.');
const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()).replace(/(?<!\.)$/, '.');

/** One page for each command, as `[file, roff]`, from what `--help` shows. */
export async function manPages(version, date) {
  const program = await commandLine();
  return everyCommand(program).map(({ command, words }) => {
    const help = command.createHelp();
    const name = words.join('-');
    const section = (title, items, term, text) =>
      items.length === 0
        ? []
        : [`.SH ${title}`, ...items.map((item) => `.TP\n\\fB${escape(term(item))}\\fR\n${escape(text(item))}`)];
    const lines = [
      `.TH ${name.toUpperCase()} 1 ${date.toISOString().slice(0, 10)} "gitroots ${version}"`,
      '.ad l\n.nh',
      `.SH NAME\n${name} \\- ${escape(command.description().replace(/\.( .*)?$/s, ''))}`,
      `.SH SYNOPSIS\n${escape(help.commandUsage(command))}`,
      `.SH DESCRIPTION\n${escape(sentence(command.description()))}`,
      ...section(
        'COMMANDS',
        command.commands,
        (inner) => `${name}-${inner.name()}(1)`,
        (inner) => inner.description(),
      ),
      ...section(
        'ARGUMENTS',
        help.visibleArguments(command),
        (argument) => argument.name(),
        (argument) => help.argumentDescription(argument),
      ),
      ...section(
        'OPTIONS',
        [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)],
        (option) => option.flags,
        (option) => help.optionDescription(option),
      ),
      ...closingText(command).map((paragraph) =>
        paragraph.startsWith('Examples:\n')
          ? `.SH EXAMPLES\n.nf\n${escape(paragraph.replace(/^.*\n/, '').replace(/^ +/gm, ''))}\n.fi`
          : `.PP\n${escape(paragraph)}`,
      ),
      `.SH SEE ALSO\n${command === program ? '' : '\\fBgitroots\\fR(1). '}The manual is in /usr/share/doc/gitroots/docs.`,
    ];
    return [`${name}.1`, `${lines.join('\n')}\n`];
  });
}

/** The paragraphs that a command adds to the end of its help. */
function closingText(command) {
  let text = '';
  command.emit('afterHelp', { command, write: (part) => (text += part) });
  return text.split(/\n{2,}/).flatMap((paragraph) => paragraph.trim() || []);
}
