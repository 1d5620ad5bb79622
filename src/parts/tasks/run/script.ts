import { posix } from 'node:path';
import { shellQuote } from '../../../system/shell-quote.js';
import { variableText, type Job } from './job.js';

// One connection does everything, and needs only a POSIX shell at the far end: `sh` reads this script from its input.
// Files and parameters are in it as printf formats in which every byte that could mean something is an octal escape.
// printf is built in, so no value shows in a process list, and none is written to disk.

export interface Script {
  readonly mark: string;
  /** Prints `<mark>:start` on both streams, which sets the task's output apart from a login banner. */
  readonly greeting: string;
  /** Prints `<mark>:<exit code>` after cleaning up, which tells a task's exit 255 from ssh's own. */
  readonly work: readonly (string | Buffer)[];
}

/** Writes the job's files below `$dir`. It is the same for every machine, and may be large. */
export function copyScript(job: Job): Buffer {
  const folders = new Set(job.files.map(({ path }) => posix.dirname(path)));
  const lines = [
    ...[...folders].map((folder) => `mkdir -p "$dir"/${shellQuote(folder)}`),
    ...job.files.flatMap(({ path, content, executable }) => [
      ...printing(content).map((print) => `${print} >> "$dir"/${shellQuote(path)}`),
      ...(executable ? [`chmod u+x "$dir"/${shellQuote(path)}`] : []),
    ]),
  ];
  return Buffer.from(lines.map((line) => `${line} || exit 1\n`).join(''));
}

export function sessionScript(job: Job, copy: Buffer, dir: string, mark: string): Script {
  const parameters = { ...job.parameters, ...(job.needsInstalldir && { _installdir: dir }) };
  const print = (text: string): string => printing(Buffer.from(text)).join('; ');
  // The dot keeps a value's last line feeds, which $(…) would drop.
  const variables = Object.entries(job.inVariables ? parameters : {}).map(
    ([name, value]) => `PT_${name}=$(${print(`${variableText(value)}.`)}); export PT_${name}="\${PT_${name}%.}"`,
  );
  const greeting = `say() { printf '%s:%s\\n' ${mark} "$1"; printf '%s:%s\\n' ${mark} "$1" >&2; }; say start\n`;
  // The shell runs nothing in braces before it has read them to the end, so a script that is cut short starts no task.
  const opening = `{
clean() { rm -rf "$dir" 2>/dev/null || { chmod -R u+rwx "$dir"; rm -rf "$dir"; }; }
dir=${shellQuote(dir)}
mkdir -m 700 "$dir" || exit 1
trap clean EXIT
trap 'exit 1' HUP PIPE TERM
}
`;
  // sshd signals nobody when a connection without a terminal ends. But the input ends, and the watcher waits for that.
  const closing = `{
exec 3<&0
{ read -r ignored <&3; trap '' TERM; kill -TERM -$$; sleep 2; clean; kill -KILL -$$; } >/dev/null 2>&1 &
watcher=$!
exec 3<&-
{ ${job.onStdin ? print(JSON.stringify(parameters)) : ':'}; } 2>/dev/null | (
${variables.join('\n')}
exec "$dir"/${shellQuote(job.executable)}
)
code=$?
{ kill -KILL "$watcher"; wait "$watcher"; clean; } 2>/dev/null
say "$code"
exit 0
}
`;
  return { mark, greeting, work: [opening, copy, closing] };
}

const chunkSize = 16 * 1024;
const escapes = Array.from({ length: 256 }, (_, byte) => `\\${byte.toString(8).padStart(3, '0')}`);

/** Commands that print these bytes; at least one. */
function printing(bytes: Buffer): string[] {
  return Array.from({ length: Math.max(1, Math.ceil(bytes.length / chunkSize)) }, (_, chunk) => {
    const text = bytes.toString('latin1', chunk * chunkSize, (chunk + 1) * chunkSize);
    return `printf '${text.replace(/[^\w .,:/=]/g, (character) => escapes[character.charCodeAt(0)] ?? '')}'`;
  });
}
