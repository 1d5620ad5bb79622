import { writeFileSync } from 'node:fs';
import type { Log } from '../engine/part.js';
import { runCommand } from '../system/command.js';

/**
 * Gives a function that tells systemd a state such as `READY=1`. The shipped unit waits for a file: before version 246,
 * systemd drops a message from `systemd-notify` if that has ended first. A unit of `Type=notify` gets the message.
 */
export function systemdNotifier(log: Log): (state: string) => Promise<void> {
  const { NOTIFY_SOCKET: socket, GITROOTS_READY_FILE: file } = process.env;
  // With NotifyAccess=all, any command that inherited this could speak for the unit.
  delete process.env.NOTIFY_SOCKET;
  return async (state) => {
    if (file) writeFileSync(file, `${state}\n`);
    if (!socket) return;
    const result = await runCommand(['systemd-notify', state], { timeout: 10, env: { NOTIFY_SOCKET: socket } });
    if (!result.ok) log.warn(`"systemd-notify ${state}" ${result.ending}. ${result.stderr}`.trim());
  };
}
