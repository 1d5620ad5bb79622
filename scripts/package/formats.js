import { readdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { checkout, fill, run, write } from './support.js';

// Each of these packs a finished tree into `out`, and gives the file's name. `work` is a folder for what is in between.

const architectures = { x64: { debian: 'amd64', rpm: 'x86_64' }, arm64: { debian: 'arm64', rpm: 'aarch64' } };
const asRoot = ['--owner=0', '--group=0', '--numeric-owner', '--sort=name'];

export function tarball(home, { out, quick }) {
  const file = `${basename(home)}.tar.gz`;
  run('tar', [...asRoot, '-I', `gzip -${quick ? 1 : 9}`, '-cf', join(out, file), '-C', dirname(home), basename(home)]);
  return file;
}

export function deb(root, { out, work, quick, node, version, date }) {
  const architecture = architectures[node.arch].debian;
  const file = `gitroots_${version}_${architecture}.deb`;
  const tree = join(work, 'deb');
  run('cp', ['-al', root, tree]);
  const maintainer = run('git', ['log', '-1', '--format=%cn <%ce>'], { cwd: checkout });
  const control = fill('deb/control', { version, architecture, maintainer, size: parseInt(run('du', ['-sk', tree])) });
  const signature = `${maintainer}  ${date.toUTCString().replace('GMT', '+0000')}`;
  const changelog = `gitroots (${version}) stable; urgency=medium\n\n  * Release ${version}.\n\n -- ${signature}\n`;
  write(join(tree, 'usr/share/doc/gitroots/changelog.gz'), gzipSync(changelog, { level: 9 }));
  write(join(tree, 'DEBIAN/control'), control);
  write(join(tree, 'DEBIAN/md5sums'), `${run('sh', ['-c', 'find usr -type f -exec md5sum {} +'], { cwd: tree })}\n`);
  for (const script of ['postinst', 'prerm']) write(join(tree, 'DEBIAN', script), fill(`deb/${script}`), 0o755);
  run('dpkg-deb', ['--root-owner-group', ...(quick ? ['-Zgzip', '-z1'] : ['-Zxz']), '--build', tree, join(out, file)]);
  rmSync(tree, { recursive: true });
  return file;
}

export function rpm(root, { out, work, quick, node, version }) {
  const architecture = architectures[node.arch].rpm;
  const file = `gitroots-${version}-1.${architecture}.rpm`;
  const tree = join(work, 'rpm');
  run('cp', ['-al', root, tree]);
  renameSync(join(tree, 'usr/share/zsh/vendor-completions'), join(tree, 'usr/share/zsh/site-functions'));
  // The package owns its two folders, and only its files in the system's.
  const files = run('find', ['usr', '-type', 'd', '-name', 'gitroots', '-prune', '-o', '!', '-type', 'd', '-print'], {
    cwd: tree,
  });
  const spec = join(work, 'gitroots.spec');
  write(spec, fill('gitroots.spec', { version, root: tree, files: files.replace(/^/gm, '/') }));
  const macros = [`_topdir ${work}/rpmbuild`, `_binary_payload ${quick ? 'w1.gzdio' : 'w6.xzdio'}`];
  run('rpmbuild', ['-bb', '--target', architecture, ...macros.flatMap((macro) => ['--define', macro]), spec]);
  const built = join(work, 'rpmbuild/RPMS', architecture);
  run('mv', [join(built, readdirSync(built)[0]), join(out, file)]);
  return file;
}

export function image(root, { out, work, node, version, imageBase }) {
  const architecture = architectures[node.arch].debian;
  const file = `gitroots-${version}-${architecture}.oci.tar`;
  const [layout, layer, base = join(work, 'base.tar')] = [join(work, 'oci'), join(work, 'layer.tar'), imageBase];
  if (imageBase === undefined) run(join(checkout, 'packaging/image-base'), [base]);
  run('tar', [...asRoot, '-cf', layer, '-C', root, 'usr']);
  const tagged = ['--image', `${layout}:${version}`];
  run('umoci', ['init', '--layout', layout]);
  run('umoci', ['new', ...tagged]);
  for (const each of [base, layer]) run('umoci', ['raw', 'add-layer', ...tagged, each]);
  const settings = [
    `--architecture=${architecture}`,
    '--config.user=8421:8421',
    '--config.entrypoint=gitroots',
    '--config.cmd=serve',
    '--config.env=PATH=/usr/local/bin:/usr/bin:/bin',
    '--config.env=HOME=/var/lib/gitroots',
    '--config.exposedports=8421/tcp',
    `--config.label=org.opencontainers.image.version=${version}`,
  ];
  run('umoci', ['config', ...tagged, ...settings]);
  run('umoci', ['gc', '--layout', layout]);
  run('tar', [...asRoot, '-cf', join(out, file), '-C', layout, ...readdirSync(layout)]);
  return file;
}
