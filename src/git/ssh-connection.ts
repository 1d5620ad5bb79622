import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listFolder } from '../system/files.js';
import { keepAlive, killGroup, spawnGroup, type Child } from '../system/process-group.js';
import { shellQuote } from '../system/shell-quote.js';
import { sshArguments, type SshLogin } from './ssh-access.js';
import { filesBehind } from './ssh-settings.js';

const loginLimitMs = 60_000;
const masterOptions = [
  'ControlMaster=yes',
  'ControlPersist=no', // It stays our child, and so ends with us, even after a kill -9.
  'ClearAllForwardings=yes',
  'SendEnv=GIT_PROTOCOL', // A session may send only the variables that its master may.
  'ServerAliveInterval=30',
];

/** One `ssh` that stays logged in, and carries the sessions of others: OpenSSH's control master. */
export class SshConnection {
  readonly startedAt = performance.now();
  /** Resolves once it has logged in, or will not. */
  readonly settled: Promise<void>;
  hasLoggedIn = false;
  /** It takes no new session, and ends with its last one. */
  isRetired = false;
  /** The option with which an `ssh` finds it. */
  option = '';
  private master: Child | undefined;
  private folder: string | undefined;
  private stamps: ReadonlyMap<string, string> = new Map();
  private users = 0;

  constructor(login: SshLogin) {
    // Whatever goes wrong here, a command connects by itself, and then says what is wrong.
    this.settled = this.logIn(login)
      .catch(() => {})
      .then(() => (this.hasLoggedIn ? undefined : this.end()));
  }

  get pid(): number | undefined {
    return this.master?.pid;
  }

  /** Whether a key, a known-hosts file or a config file has changed since the login. */
  isOutdated(): boolean {
    return [...this.stamps].some(([file, stamp]) => stampOf(file) !== stamp);
  }

  async use<T>(work: () => Promise<T>): Promise<T> {
    this.users++;
    try {
      return await work();
    } finally {
      if (--this.users === 0 && this.isRetired) this.end();
    }
  }

  retire(): void {
    this.isRetired = true;
    if (this.users === 0) this.end();
  }

  private async logIn(login: SshLogin): Promise<void> {
    const files = await filesBehind(login);
    if (files === undefined || this.isRetired) return;
    this.stamps = new Map(files.map((file) => [file, stampOf(file)]));
    // The path of a socket has room for about 100 bytes.
    const folder = (this.folder = mkdtempSync(join(/^[\w/]{1,12}$/.test(tmpdir()) ? tmpdir() : '/tmp', 'gitroots-')));
    // An ssh that git sends to another place finds no socket of that name, and connects by itself.
    this.option = `-o ${shellQuote(`ControlPath=${folder}/%r@%n:%p`)}`;
    const options = `-N ${this.option} -o ${masterOptions.join(' -o ')}`;
    const [shell = '', ...args] = sshArguments(login, options);
    const master = (this.master = spawnGroup(shell, args, { cwd: '/', env: { ...process.env, ...login.env } }));
    master.on('error', () => this.end()).on('exit', () => this.end());
    master.stdout.resume();
    master.stderr.resume();
    keepAlive(master, false);
    // ssh makes its socket after the login.
    while (!this.isRetired && performance.now() - this.startedAt < loginLimitMs) {
      if ((this.hasLoggedIn = listFolder(folder).length > 0)) return;
      await sleep(10);
    }
  }

  private end(): void {
    this.isRetired = true;
    if (this.master) killGroup(this.master);
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
    this.master = this.folder = undefined;
  }
}

function stampOf(file: string): string {
  try {
    // A device, such as /dev/null, has a new time after each write.
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
  } catch {
    return '';
  }
}
