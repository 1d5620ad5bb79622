import type { Problem } from '../../system/errors.js';
import type { Status } from '../../engine/status.js';
import { withoutQuotes } from '../../sync/checks/describe.js';
import type { Run } from '../../sync/run.js';
import { chatText, type Failing } from './chat-text.js';
import type { Chat } from './destinations.js';
import { post } from '../../system/post.js';
import type { AnnouncedFailures } from './announced.js';

/**
 * Posts a target's new failures and recoveries. They are saved only once posted, so none is announced twice, and a post
 * that fails is tried again after the next run.
 */
export async function tellChat(
  { chat, name, announced }: { readonly chat: Chat; readonly name: string; readonly announced: AnnouncedFailures },
  target: string,
  { status, run }: { readonly status: Status; readonly run: Run },
  signal: AbortSignal,
): Promise<void> {
  const heard = new Map([...announced.read()].filter(([key]) => key.startsWith(`${target}/`)));
  const failing = failuresOf(target, status, run.errors);
  const news = failing.filter(({ key, code }) => !heard.get(key)?.includes(code));
  const recovered = [...heard.keys()].filter((key) => !failing.some((failure) => failure.key === key));
  if (news.length + recovered.length === 0) return;

  await post({ ...chat, body: { text: chatText(name, news, recovered, status, run.environments) } }, signal);
  // Codes pile up until the recovery, so a remote that times out and refuses by turns is not news each time.
  for (const { key, code } of news) heard.set(key, [...(heard.get(key) ?? []), code]);
  for (const key of recovered) heard.set(key, []);
  announced.update(heard);
}

/** The status knows of what a narrow run did not look at, and the run of what a full disk kept out of the status. */
function failuresOf(target: string, status: Status, errors: readonly Problem[]): Failing[] {
  const problems: Partial<Problem>[] = [
    ...(status.targets.find(({ name }) => name === target)?.errors ?? []),
    ...status.environments
      .filter((environment) => environment.target === target && environment.state === 'failed')
      .map(({ name, code, message }) => ({ environment: name, code, message })),
    ...errors,
  ];
  const distinct = new Map<string, Failing>();
  for (const { environment = '', code = '', message = '' } of problems) {
    const key = `${target}/${environment}`;
    if (!isNoFault(code)) distinct.set(`${key} ${code}`, { key, code, message: withoutQuotes({ code, message }) });
  }
  return [...distinct.values()];
}

/** gitroots was told to stop, or an operator mistyped a name. */
export function isNoFault(code: string | undefined): boolean {
  return code === 'stopped' || code === 'unknown_target' || code === 'unknown_branch';
}
