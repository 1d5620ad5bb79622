import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { warn, type Finding } from '../../finding.js';

const places = [
  'etc/crontab',
  'etc/cron.d',
  'etc/cron.hourly',
  'etc/cron.daily',
  'var/spool/cron',
  'var/spool/cron/crontabs',
  'etc/systemd/system',
  'etc/systemd/system/multi-user.target.wants',
];
const deploys = /^[^#;\n]*(?:\br10k\b.*\bdeploy\b|\bg10k\b\s.*-(?:config|puppetfile)\b|\/webhook-go\b)/m;

/** r10k and g10k purge whatever they did not deploy, and that takes `.gitroots` with it. */
export function checkRivalJobs(dir: string, root: string): Finding[] {
  return rivalJobs(root).map((file) =>
    warn(
      `${file} still runs r10k or g10k. If it deploys to ${dir}, it deletes .gitroots and every environment with it. Remove that job.`,
    ),
  );
}

/** The cron files and units that run them. */
export function rivalJobs(root: string): string[] {
  return places.flatMap((place) => filesAt(join(root, place))).filter((file) => deploys.test(read(file)));
}

function filesAt(path: string): string[] {
  try {
    return statSync(path).isFile() ? [path] : readdirSync(path).map((name) => join(path, name));
  } catch {
    return []; // Only root may look into users' crontabs.
  }
}

function read(file: string): string {
  try {
    return statSync(file).isFile() ? readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}
