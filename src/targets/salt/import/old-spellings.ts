import type { Settings } from './master-config.js';

/** Turns `env_whitelist` into `saltenv_whitelist`, and the blacklist likewise. `prefix` is `gitfs_` for global options. */
export function withNewListNames(
  options: Settings,
  prefix: string,
  where: string,
  note: (text: string) => void,
): Settings {
  const renamed = { ...options };
  for (const list of ['whitelist', 'blacklist']) {
    const [old, current] = [`${prefix}env_${list}`, `${prefix}saltenv_${list}`];
    if (!(old in renamed)) continue;
    const outcome =
      current in renamed
        ? `was left out, as ${current} is set too.`
        : `was read as ${current}. Today's Salt ignores the old name, so check "applies_to".`;
    note(`${old}${where} ${outcome}`);
    renamed[current] ??= renamed[old];
    delete renamed[old];
  }
  return renamed;
}

/** git_pillar's old form has its options in the line itself: `BRANCH[:ENV] URL [root=FOLDER]`. */
export function readPillarLine(words: readonly string[]): { branch?: string; url: string; options: Settings } {
  const isOption = (word: string, at: number): boolean => at > 0 && /^\w+=/.test(word);
  const options = words.filter(isOption).map((word): [string, string] => {
    const at = word.indexOf('=');
    return [word.slice(0, at), word.slice(at + 1)];
  });
  const rest = words.filter((word, at) => !isOption(word, at));
  const [branch, env] = (rest.length > 1 ? rest.shift()?.split(':') : undefined) ?? [];
  return { branch, url: rest.join(' '), options: { ...Object.fromEntries(options), ...(env && { env }) } };
}
