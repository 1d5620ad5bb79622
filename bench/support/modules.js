import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { makeRemote } from '../../test/support/remote.js';

export const toolsFolder = process.env.GITROOTS_TOOLS ?? '/var/cache/gitroots-tests';

/** The folders of the real Puppet modules that test/masters/setup unpacks. */
export function realModules() {
  return ['puppet-modules', 'bench-modules']
    .map((name) => join(toolsFolder, name))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder).map((name) => ({ name, path: join(folder, name) })))
    .map(({ name, path }) => ({ name: name.slice(name.indexOf('-') + 1).replaceAll('-', '_'), path }));
}

/** Makes each module a repository with a tag. Gives the Puppetfile, and the files that it brings in. */
export function publishModules(root, modules, urlOf = (path) => pathToFileURL(path).href) {
  const expected = {};
  const lines = modules.map(({ name, path }) => {
    const files = readdirSync(path, { recursive: true })
      // Some tools leave spec/ out and some do not; without it, all deploy the same.
      .filter((file) => !file.startsWith('spec/') && statSync(join(path, file)).isFile())
      .map((file) => [file, readFileSync(join(path, file))]);
    const remote = makeRemote(join(root, 'modules', `${name}.git`), { head: 'master' });
    remote.commit('master', Object.fromEntries(files));
    remote.tag('v1.0.0');
    remote.git('gc', '--quiet');
    for (const [file, content] of files) expected[`modules/${name}/${file}`] = content;
    return `mod '${name}',\n  :git => '${urlOf(remote.path)}',\n  :tag => 'v1.0.0'\n`;
  });
  return { committed: { Puppetfile: lines.join('') }, expected };
}
