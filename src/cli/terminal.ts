import { createInterface } from 'node:readline/promises';
import type { Terminal } from '../setup/takeover/terminal.js';
import { UsageError } from '../system/errors.js';
import { redact } from '../system/secrets.js';
import { print, printable } from './output.js';
import { printRun } from './print-run.js';

/** With `yes`, or with no terminal, a question is an error that names the flag to answer it with. */
export function terminal({ yes = false }: { readonly yes?: boolean }): Terminal {
  return {
    say: (text) => print(redact(text)),
    showRun: (run) => printRun(run, {}),
    async choose(question, choices, flag) {
      const prompt = choices.length > 0 ? `${question} (${choices.join(', ')})` : question;
      const unanswered = new UsageError('answer_needed', `${prompt.trim()} Answer with ${flag}.`);
      if (yes || !process.stdin.isTTY) throw unanswered;
      const lines = createInterface(process.stdin, process.stdout);
      try {
        lines.setPrompt(`${printable(prompt)} `);
        lines.prompt();
        for await (const line of lines) {
          const typed = line.trim();
          const fitting = choices.length === 0 ? [typed] : choices.filter((choice) => choice.startsWith(typed));
          const answer = fitting.length === 1 ? fitting[0] : fitting.find((choice) => choice === typed);
          if (answer && typed !== '') return answer;
          lines.prompt();
        }
        throw unanswered;
      } finally {
        lines.close();
      }
    },
  };
}
