import { dirname } from 'node:path';
import { readTypedFile } from '../../system/text.js';

/** Looks up a setting as puppetserver sees it: `[server]` beats `[master]`, which beats `[main]`. */
export type PuppetSettings = (name: string) => string | undefined;

/** Reads puppet.conf without starting Puppet, which is slow and writes files. `defaults` fill in what it leaves out. */
export function readPuppetConf(file: string, defaults: Readonly<Record<string, string>> = {}): PuppetSettings {
  const values = new Map(
    Object.entries({ confdir: dirname(file), ...defaults }).map(([name, value]) => [`.${name}`, value]),
  );
  let section = 'main';
  for (const line of readTypedFile(file).split('\n')) {
    section = /^\s*\[(\w+)]\s*$/.exec(line)?.[1] ?? section;
    const [, name, value = ''] = /^\s*(\w+)\s*=(.*)/.exec(line) ?? [];
    // Braces after a path hold its owner and mode.
    const plain = value
      .replace(/(?<!\$)\{[^}]*}/, '')
      .trim()
      .replace(/^["']|["']$/g, '');
    if (name !== undefined) values.set(`${section}.${name}`, plain);
  }
  const lookUp = (name: string, seen: readonly string[]): string | undefined =>
    ['server', 'master', 'main', '']
      .map((each) => values.get(`${each}.${name}`))
      .find((value) => value !== undefined)
      ?.replace(/\$\{?(\w+)}?/g, (all, inner: string) =>
        seen.includes(inner) ? all : (lookUp(inner, [...seen, inner]) ?? all),
      );
  return (name) => lookUp(name, [name]);
}
