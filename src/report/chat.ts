import type { Problem } from '../errors.js';
import type { Status } from '../sync/status.js';
import { chatText, type Failing } from './chat-text.js';
import type { Chat } from './destinations.js';
import { post } from './post.js';
import type { Told } from './told.js';

/**
 * Tells the channel how a target differs from what it last heard. So nothing is said twice, and what could not be
 * delivered is still owed after the next run.
 */
export async function tellChat(
  { chat, name, told }: { readonly chat: Chat; readonly name: string; readonly told: Told },
  target: string,
  status: Status,
  signal: AbortSignal,
): Promise<void> {
  const heard = new Map([...told.read()].filter(([key]) => key.startsWith(`${target}/`)));
  const failing = failuresOf(target, status);
  const news = failing.filter(({ key, code }) => !heard.get(key)?.includes(code));
  const recovered = [...heard.keys()].filter((key) => !failing.some((failure) => failure.key === key));
  if (news.length + recovered.length === 0) return;

  await post({ ...chat, body: { text: chatText(name, news, recovered, status) } }, signal);
  // Codes pile up until the recovery, so a remote that times out and refuses by turns is not news each time.
  for (const { key, code } of news) heard.set(key, [...(heard.get(key) ?? []), code]);
  for (const key of recovered) heard.set(key, []);
  told.update(heard);
}

function failuresOf(target: string, status: Status): Failing[] {
  const failing = (environment: string, { code = '', message = '' }: Partial<Problem>): Failing => ({
    key: `${target}/${environment}`,
    code,
    message,
  });
  return [
    ...(status.targets.find(({ name }) => name === target)?.errors ?? []).map((error) => failing('', error)),
    ...status.environments
      .filter((environment) => environment.target === target && environment.state === 'failed')
      .map((environment) => failing(environment.name, environment)),
  ];
}
