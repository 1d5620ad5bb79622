import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Makes in `folder` a CA, `tls` for a server on 127.0.0.1 that it has signed, and a CA that has signed nothing. */
export function makeCertificates(folder) {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
  const openssl = (args) =>
    execFileSync('/usr/bin/openssl', `${request} ${args}`.split(' '), { cwd: folder, stdio: 'pipe' });
  openssl('-subj /CN=ca -keyout ca.key -out ca.pem');
  openssl('-subj /CN=other -keyout other.key -out other.pem');
  openssl(
    '-subj /CN=git -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout git.key -out git.pem',
  );
  const tls = { key: readFileSync(join(folder, 'git.key')), cert: readFileSync(join(folder, 'git.pem')) };
  return { ca: join(folder, 'ca.pem'), otherCa: join(folder, 'other.pem'), tls };
}
