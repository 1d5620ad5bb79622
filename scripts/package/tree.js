import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { completionScript } from '../../dist/cli/completion.js';
import { manPages } from './man.js';
import { checkout, read, run, write } from './support.js';

const completions = {
  bash: 'bash-completion/completions/gitroots',
  zsh: 'zsh/vendor-completions/_gitroots',
  fish: 'fish/vendor_completions.d/gitroots.fish',
};
const isLicence = /^(licen[cs]e|copying|notice)/i;
/** What a library ships that Node never loads. */
const isUnused = /^(tests?|docs|benchmarks?)\/|(^|\/)(node_modules\/|\.)|\.(map|md|markdown|[cm]?ts)$/i;

/** Fills `home` with what the tarball holds: all that npm would install, a Node, and `share/`. */
export async function buildTree(home, { node, version, date }) {
  const [{ files }] = JSON.parse(run('npm', ['pack', '--dry-run', '--json', '--ignore-scripts'], { cwd: checkout }));
  for (const { path } of files) copy(join(checkout, path), join(home, path));
  write(join(home, 'package.json'), `${JSON.stringify({ ...JSON.parse(read('package.json')), version }, null, 2)}\n`);
  copy(join(checkout, 'packaging/gitroots'), join(home, 'bin/gitroots'));
  copy(node.path, join(home, 'node/bin/node'));
  for (const { name, file } of node.libraries) copy(file, join(home, 'node/lib', name));

  const licences = [`Node.js ${node.version}\n\n${node.licence ?? 'MIT. This build came without the text.'}`];
  for (const [folder, { dev }] of Object.entries(JSON.parse(read('package-lock.json')).packages)) {
    if (folder === '' || dev || !existsSync(join(checkout, folder))) continue;
    for (const file of readdirSync(join(checkout, folder), { recursive: true })) {
      const from = join(checkout, folder, file);
      if (!isUnused.test(file) && statSync(from).isFile()) copy(from, join(home, folder, file));
    }
    const library = JSON.parse(read(folder, 'package.json'));
    const texts = readdirSync(join(checkout, folder)).flatMap((file) =>
      isLicence.test(file) ? read(folder, file) : [],
    );
    licences.push([`${library.name} ${library.version} (${library.license})`, ...texts].join('\n\n'));
  }
  write(join(home, 'THIRD-PARTY-LICENSES'), `${licences.join(`\n\n${'='.repeat(80)}\n`)}\n`);

  for (const [file, page] of await manPages(version, date))
    write(join(home, 'share/man/man1', `${file}.gz`), gzipSync(page, { level: 9 }));
  for (const [shell, file] of Object.entries(completions))
    write(join(home, 'share', file), await completionScript(shell));
}

/** Turns that tree into a system's `/usr`, for the .deb, the .rpm and the image. */
export function buildRoot(root, home) {
  const place = (path) => {
    mkdirSync(dirname(join(root, 'usr', path)), { recursive: true });
    return join(root, 'usr', path);
  };
  renameSync(join(home, 'share'), place('share'));
  for (const name of ['docs', 'README.md']) renameSync(join(home, name), place(`share/doc/gitroots/${name}`));
  write(place('share/doc/gitroots/copyright'), read('packaging/copyright'));
  renameSync(home, place('lib/gitroots'));
  symlinkSync('../lib/gitroots/bin/gitroots', place('bin/gitroots'));
  // An older gitroots from npm may come first on the PATH.
  const unit = read('systemd/gitroots.service').replaceAll('/usr/bin/env gitroots', '/usr/bin/gitroots');
  write(place('lib/systemd/system/gitroots.service'), unit);
  write(place('lib/sysusers.d/gitroots.conf'), read('systemd/gitroots.sysusers'));
  write(place('lib/tmpfiles.d/gitroots.conf'), read('systemd/gitroots.tmpfiles'));
  write(place('share/polkit-1/rules.d/50-gitroots.rules'), read('systemd/50-gitroots.rules'));
}

/** Only programs and scripts are executable. A script for Node is not, as the PATH has no Node. */
function copy(from, to) {
  const content = readFileSync(from);
  const isProgram = /^#!(?!.*node)/.test(content.toString('latin1', 0, 80)) || to.endsWith('/bin/node');
  write(to, content, isProgram ? 0o755 : 0o644);
}
