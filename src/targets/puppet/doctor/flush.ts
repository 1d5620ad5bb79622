import type { Master } from '../../master.js';
import { fail, ok, type Finding } from '../../finding.js';

/** Flushes an environment that does not exist: that takes the same road and the same rights, and changes nothing. */
export async function* checkFlush(master: Master): AsyncIterable<Finding> {
  const faults: string[] = [];
  await master.notify(['gitroots_doctor'], ({ message }) =>
    faults.push(message.replace(/ It is restarted instead\.$/, '')),
  );
  yield faults.length === 0
    ? ok("puppetserver's cache can be flushed.")
    : fail(`${faults.join(' ')} Until that works, each push restarts it.`);
}
