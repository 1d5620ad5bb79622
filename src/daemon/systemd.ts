import type { Log } from '../engine/part.js';
import { runCommand } from '../system/command.js';

/** Gives a function that tells systemd a state such as `READY=1`. Outside a `Type=notify` unit, it does nothing. */
export function systemdNotifier(log: Log): (state: string) => Promise<void> {
  const socket = process.env.NOTIFY_SOCKET;
  // With NotifyAccess=all, any command that inherited this could speak for the unit.
  delete process.env.NOTIFY_SOCKET;
  return async (state) => {
    if (!socket) return;
    const result = await runCommand(['systemd-notify', state], { timeout: 10, env: { NOTIFY_SOCKET: socket } });
    if (!result.ok) log.warn(`"systemd-notify ${state}" ${result.ending}. ${result.stderr}`.trim());
  };
}
