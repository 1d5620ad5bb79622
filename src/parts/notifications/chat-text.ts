import type { AutoRollback } from '../../engine/engine.js';
import type { Status } from '../../engine/status.js';
import { describeMove } from '../../plan/moved.js';
import { withoutQuotes } from '../../sync/checks/describe.js';
import type { EnvironmentResult } from '../../sync/run.js';
import type { Problem } from '../../system/errors.js';
import { oneLine, shorten } from './text.js';

export interface Failing {
  /** `<target>/<environment>`, or `<target>/` for the target as a whole. */
  readonly key: string;
  readonly code: string;
  readonly message: string;
}

/** Of failures, and of recoveries. It keeps a message within Mattermost's 16,383 characters. */
const mostShown = 5;
const mostForMoves = 400;

/** Markup that Slack and Mattermost read alike. All of users' text is inside code, where neither formats or mentions. */
export function chatText(
  name: string,
  news: readonly Failing[],
  recovered: readonly string[],
  status: Status,
  results: readonly EnvironmentResult[] = [],
): string {
  const subject = (key: string): string => `${code(key.replace(/\/$/, ''))} on ${code(name)}`;
  const withMoves = news.length + recovered.length <= mostShown ? results : [];
  const moves = (key: string): string => movesText(withMoves.find((one) => `${one.target}/${one.name}` === key));
  const failure = ({ key, message }: Failing): string =>
    `:x: ${subject(key)} failed:\n\`\`\`\n${escape(shorten(message, 400))}\n\`\`\`${moves(key)}`;
  const recovery = (key: string): string => `:white_check_mark: ${subject(key)} ${outcome(key, status)}.${moves(key)}`;
  return [...some(news, failure, 'failed'), ...some(recovered, recovery, 'recovered')].join('\n');
}

export function deploysText(name: string, results: readonly EnvironmentResult[]): string {
  const deploy = (one: EnvironmentResult): string =>
    `:rocket: ${code(`${one.target}/${one.name}`)} on ${code(name)} was ${one.action}.${movesText(one)}`;
  return some(results, deploy, 'were deployed').join('\n');
}

export function rollbackText(name: string, { target, environment, reason, to }: AutoRollback): string {
  const outcome =
    to === undefined
      ? `could not be rolled back; see ${code('gitroots status')}`
      : `was rolled back to ${code(to.slice(0, 8))}, and is pinned until ${code(`gitroots unpin ${environment}`)}`;
  return `:rewind: ${code(`${target}/${environment}`)} on ${code(name)} ${outcome}. ${reason}`;
}

/** For deploys that went live with files that do not parse. */
export function brokenText(name: string, warnings: readonly Problem[]): string {
  const warning = (one: Problem): string =>
    `:warning: ${code(`${one.target}/${one.environment}`)} on ${code(name)} has broken code:\n` +
    `\`\`\`\n${escape(shorten(withoutQuotes(one), 400))}\n\`\`\``;
  return some(warnings, warning, 'have broken code').join('\n');
}

function movesText({ moved = [] }: Partial<EnvironmentResult> = {}): string {
  let text = '';
  for (const [at, move] of moved.entries()) {
    const line = `\n• ${code(describeMove(move), 120)}`;
    if (text.length + line.length > mostForMoves) return `${text}\n• and ${moved.length - at} more`;
    text += line;
  }
  return text;
}

function outcome(key: string, status: Status): string {
  if (key.endsWith('/')) return 'has recovered';
  const environment = status.environments.find(({ target, name }) => `${target}/${name}` === key);
  if (environment === undefined) return 'no longer fails: it is gone';
  const at = environment.commit === null ? '' : ` at ${code(environment.commit.slice(0, 8))}`;
  return `has recovered, and is ${environment.state}${at}`;
}

function some<T>(items: readonly T[], show: (item: T) => string, verb: string): string[] {
  const more = items.length - mostShown;
  const shown = items.slice(0, mostShown).map(show);
  return more > 0 ? [...shown, `${more} more ${verb}; see ${code('gitroots status')}.`] : shown;
}

function code(text: string, most = 80): string {
  return `\`${escape(oneLine(text, most))}\``;
}

/** Both read `<…>` as a link or a mention even inside code, and a backtick would end the code. */
function escape(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('`', "'")
    .replace(/@(?=channel|here|all|everyone)/gi, '@\u200b');
}
