import { homedir } from 'node:os';
import { runCommand } from '../system/command.js';
import { runGit } from './command.js';
import { sshArguments, type SshLogin } from './ssh-access.js';

const limits = { cwd: '/', timeout: 30 };

/**
 * The files that decide who logs in, and to which server. It gives nothing if the operator has set up this login in a
 * way that a connection of ours would bypass.
 */
export async function filesBehind(login: SshLogin): Promise<string[] | undefined> {
  const [git, ssh] = await Promise.all([
    runGit(['config', '--list', '--show-origin'], limits),
    runCommand(sshArguments(login, '-G -v'), limits),
  ]);
  const all = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map((match) => match[1] ?? '');
  const isRewritten = all(git.stdout, /\turl\..*\.insteadof=(.*)/g).some((prefix) => login.url.startsWith(prefix));
  const hasOwnCommand = login.obeysGitConfig && git.stdout.includes('\tcore.sshcommand=');
  if (!ssh.ok || isRewritten || hasOwnCommand || /^controlpath /m.test(ssh.stdout)) return undefined;
  const files = [
    ...login.files,
    ...all(ssh.stdout, /^(?:identity|certificate)file (.*)/gm),
    ...all(ssh.stdout, /^\w+knownhostsfile (.*)/gm).flatMap((list) => list.split(' ')),
    ...all(ssh.stderr, /Reading configuration data (.*)/g),
    ...all(git.stdout, /^file:(.*?)\t/gm),
    '~/.ssh/config',
    '~/.gitconfig',
  ];
  return [...new Set(files.map((file) => file.replace(/^~(?=\/)/, homedir)))];
}
