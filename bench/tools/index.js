import { clone } from './clone.js';
import { fetch } from './fetch.js';
import { g10k } from './g10k.js';
import { gitfs } from './gitfs.js';
import { gitroots } from './gitroots.js';
import { r10k } from './r10k.js';

/**
 * A tool has `absent(type)`, which tells why it cannot run, and `open(root, workload)`, which gives an installation
 * that keeps everything below `root`. Of its methods, `firstSync()`, `deploy(change)` and `resync()` give milliseconds,
 * and `verify(branch, count)` throws if the content is wrong. `start`, `rest` and `close` are optional.
 */
export const tools = { gitroots, fetch, clone, g10k, r10k, gitfs };
