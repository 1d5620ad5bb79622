import { join } from 'node:path';
import { readCatalog } from '../../../../dist/parts/tasks/catalog/catalog.js';
import { scratch, writeFiles } from '../../../support/scratch.js';

/** The catalog of a plain folder that holds `files`. */
export function catalogOf(t, files, { root = scratch(t), basemodulepath = [] } = {}) {
  writeFiles(root, files);
  return readCatalog('production', { root, link: '/code/production', basemodulepath });
}

/**
 * A value for `tasks.ssh` that runs the remote command here, with the host in $HOST, and notes its arguments in
 * `<folder>/calls`. The host `down` refuses. test/masters/tasks.test.js uses real OpenSSH.
 */
export function localSsh(folder) {
  const script = `echo "$*" >> "$0"
while [ "$1" != -- ]; do shift; done
[ "$2" != down ] || { echo 'ssh: connect to host down port 22: Connection refused' >&2; exit 255; }
echo 'Welcome!'; echo 'A banner' >&2
HOST=$2 exec sh -c "$3"`;
  return ['sh', '-c', script, join(folder, 'calls')];
}
