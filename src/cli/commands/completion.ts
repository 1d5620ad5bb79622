import { Argument, type Command } from 'commander';
import { examples } from '../program.js';

export function define(program: Command): void {
  program
    .command('completion')
    .description("print a shell's completion script; the packages install it for you")
    .addArgument(new Argument('<shell>', 'the shell').choices(['bash', 'zsh', 'fish']))
    .addHelpText(
      'after',
      examples(
        'gitroots completion bash > /etc/bash_completion.d/gitroots',
        'gitroots completion zsh > /usr/local/share/zsh/site-functions/_gitroots',
        'gitroots completion fish > ~/.config/fish/completions/gitroots.fish',
      ),
    )
    .action(async (shell: string) => {
      const { completionScript } = await import('../completion.js');
      process.stdout.write(await completionScript(shell));
    });
}
