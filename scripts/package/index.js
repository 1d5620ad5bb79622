// Writes the .deb, the .rpm, the tarball and the OCI image. See docs/install.md.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { isProgram } from '../../dist/system/access.js';
import { deb, image, rpm, tarball } from './formats.js';
import { endOfSupport, inspectNode } from './node.js';
import { checkout, read, run, write } from './support.js';
import { buildRoot, buildTree } from './tree.js';

const formats = { tarball, deb, rpm, image };
const options = new Command('npm run package --')
  .option('--node <program>', 'the Node to pack', process.execPath)
  .option('--out <folder>', 'where the packages go', join(checkout, 'release'))
  .addOption(new Option('--only <formats...>', 'build only these').choices(Object.keys(formats)))
  .option('--image-base <tar>', "the image's first layer, from an earlier run of packaging/image-base")
  .option('--quick', 'compress little')
  .parse()
  .opts();
const wanted = options.only ?? Object.keys(formats);

/** By format, with Debian's package for each. */
const tools = {
  deb: { 'dpkg-deb': 'dpkg' },
  rpm: { rpmbuild: 'rpm' },
  image: { umoci: 'umoci', ...(options.imageBase === undefined && { mmdebstrap: 'mmdebstrap' }) },
};

async function build(work) {
  const missing = wanted.flatMap((name) => Object.entries(tools[name] ?? {})).filter(([tool]) => !isProgram(tool));
  if (missing.length > 0)
    throw new Error(`Run "apt install ${missing.map(([, name]) => name).join(' ')}" first, or choose with --only.`);
  const node = inspectNode(options.node);
  const { version } = JSON.parse(read('package.json'));
  const release = { ...options, out: resolve(options.out), work, node, version, date: new Date() };
  mkdirSync(release.out, { recursive: true });

  const [home, root] = [join(work, `gitroots-${version}-linux-${node.arch}`), join(work, 'root')];
  await buildTree(home, release);
  const files = wanted.includes('tarball') ? [tarball(home, release)] : [];
  buildRoot(root, home);
  for (const name of wanted) if (name !== 'tarball') files.push(formats[name](root, release));
  write(join(release.out, 'SHA256SUMS'), `${run('sha256sum', files, { cwd: release.out })}\n`);
  for (const file of [...files, 'SHA256SUMS']) console.log(join(release.out, file));

  const end = endOfSupport(node.version);
  if (end < release.date) {
    console.error(
      `\nWARNING: these packages hold Node ${node.version}, which is OUT OF SUPPORT since ${end.toDateString()}.`,
    );
    console.error('WARNING: it gets no security fixes. Do not release them: name the current LTS with --node.');
  }
  if (node.licence === undefined || node.libraries.length > 0)
    console.error("WARNING: this Node's licences are not all in the packages. Release one of Node's official builds.");
}

process.umask(0o022);
const work = mkdtempSync(join(tmpdir(), 'gitroots-package-'));
try {
  await build(work);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true });
}
