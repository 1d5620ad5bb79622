import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import semver from 'semver';
import { read, run } from './support.js';

const onEveryLinux = /^(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so.*)$/;

/** What there is to know of the Node that is to be packed. It throws if that Node would not run on a bare master. */
export function inspectNode(program) {
  const path = realpathSync(program);
  const [version, arch] = run(path, ['--print', 'process.versions.node + " " + process.arch']).split(' ');
  const { engines } = JSON.parse(read('package.json'));
  if (!semver.satisfies(version, engines.node))
    throw new Error(`${path} is Node ${version}, and gitroots needs ${engines.node}. Name another with --node.`);

  // A Node that has a folder of its own, as conda's has, may keep libraries there.
  const home = join(path, '../..');
  const needed = [...run('ldd', [path]).matchAll(/^\s*(\S+) => (\S+)/gm)].map(([, name, file]) => ({ name, file }));
  const libraries = needed.filter(({ file }) => home !== '/usr' && file.startsWith(`${home}/`));
  const missing = needed.filter((one) => !libraries.includes(one) && !onEveryLinux.test(basename(one.name)));
  if (missing.length > 0) {
    const names = missing.map(({ name }) => name).join(', ');
    throw new Error(`${path} needs ${names}, which a master may lack. Name one of Node's official builds with --node.`);
  }
  const licence = ['LICENSE', 'share/doc/nodejs/LICENSE'].map((file) => join(home, file)).find(existsSync);
  return { path, version, arch, libraries, licence: licence && readFileSync(licence, 'utf8') };
}

/** Even releases come out each April and have three years; the odd ones between them have eight months. */
export function endOfSupport(version) {
  const major = semver.major(version);
  // From 27 on there is one release a year, and each has the long support.
  if (major > 26) return new Date(Date.UTC(2003 + major, 3, 30));
  return new Date(major % 2 === 0 ? Date.UTC(2016 + major / 2, 3, 30) : Date.UTC(2014 + (major - 1) / 2, 5, 1));
}
