import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import { parseDocument } from 'yaml';
import { loadConfig, parseConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { readTokens } from '../../config/secret.js';
import { resolveOwner, serviceUser } from '../../system/accounts.js';
import { UsageError } from '../../system/errors.js';
import { makeFolder, readText, writeAtomically } from '../../system/files.js';
import { shellWord } from '../../system/shell-quote.js';
import { readTypedFile } from '../../system/text.js';
import { loadSetup } from '../../targets/index.js';
import type { Reporter } from '../../targets/takeover.js';
import { exists, writeDraft } from '../init/draft.js';
import { mustRun } from '../must-run.js';
import { handOver } from '../service/hand-over.js';
import { hasSystemd } from '../service/unit.js';
import { editFile } from './master-files.js';
import type { SetupOptions } from './plan.js';
import type { Step } from './steps.js';
import type { Terminal } from './terminal.js';

const entry = { name: 'reports', role: 'report', token_file: 'reports.token' };
const tokenOf = ({ api }: Config) => api.tokens.find(({ role, targets }) => role === 'report' && !targets);

/** One for each kind of master. Unless they are `required`, one that setup cannot add is left out. */
async function findReporters(config: Config, { required = false } = {}): Promise<Reporter[]> {
  const { host = '127.0.0.1', port } = config.listen;
  const address = /^(0\.0\.0\.0|::)$/.test(host) ? '127.0.0.1' : host.includes(':') ? `[${host}]` : host;
  const url = config.tls ? `https://${hostname()}:${port}` : `http://${address}:${port}`;
  const targets = new Map(Object.values(config.targets).map((target) => [target.type, target]));
  const each = [...targets].map(async ([type, target]) => {
    try {
      return (await loadSetup(type))?.takeover.reporter(target, url) ?? [];
    } catch (error) {
      if (required || !(error instanceof UsageError)) throw error;
      return [];
    }
  });
  return (await Promise.all(each)).flat();
}

/** The step that makes the masters report their nodes' runs. Without `--reports`, it is an offer. */
export async function reportSteps(config: Config, { reports, yes }: SetupOptions, terminal: Terminal): Promise<Step[]> {
  if (!(reports ?? !(yes || tokenOf(config)))) return [];
  const reporters = await findReporters(config, { required: reports });
  if (reporters.length === 0) return [];
  const lines = [
    `${reports ? 'Make' : 'If you agree, make'} the master report each node's run, for "gitroots nodes".`,
    ...(tokenOf(config) ? [] : [`Add the token "${entry.name}" to ${config.file}.`]),
    ...reporters.flatMap(({ files, token, edits, reload }) => [
      ...[...files.keys(), token.path].map((path) => `Write ${path}.`),
      ...edits.map(({ path, summary }) => `In ${path}, ${summary}.`),
      `Run "${reload.join(' ')}".`,
    ]),
    ...(config.tls ? [`The master has to trust the daemon's certificate for ${hostname()}; see docs/nodes.md.`] : []),
  ];
  async function take(): Promise<void> {
    if (!reports && (await terminal.choose('Set up these reports?', ['yes', 'no'], '--reports')) !== 'yes') return;
    const token = await ensureToken(config);
    for (const reporter of reporters) {
      if (!install(reporter, token, config)) continue;
      if (hasSystemd()) await mustRun(...reporter.reload);
      else terminal.say('Restart the master, so that it loads these files.');
    }
  }
  return [{ lines, take }];
}

/** Shell commands that remove the files of that step, from this run or an earlier one. */
export async function removeReporters(config: Config): Promise<string[]> {
  const paths = (await findReporters(config)).flatMap(({ files, token }) => [...files.keys(), token.path]);
  return paths.filter(exists).map((path) => `rm ${shellWord(path)}`);
}

async function ensureToken(before: Config): Promise<string> {
  const { file } = before;
  if (!tokenOf(before)) {
    writeDraft({ secrets: new Map([[entry.token_file, `${randomBytes(32).toString('hex')}\n`]]) }, file);
    const document = parseDocument(readTypedFile(file));
    // The key may stand there with nothing behind it.
    if (!document.get('api')) document.delete('api');
    if (before.api.tokens.length === 0) document.setIn(['api', 'tokens'], document.createNode([entry]));
    else document.addIn(['api', 'tokens'], entry);
    const text = document.toString({ lineWidth: 0, flowCollectionPadding: false });
    // A token may have that name already.
    parseConfig(text, file);
    editFile({ path: file, text, summary: '' }, before);
  }
  const config = loadConfig(file);
  await handOver(config, serviceUser);
  return readTokens('api.tokens', tokenOf(config) ?? { token: [], token_file: [] })[0] ?? '';
}

/** Says whether anything has changed. */
function install({ files, token, edits }: Reporter, secret: string, config: Config): boolean {
  const changed = [...files, [token.path, `${secret}\n`] as const].filter(([path, text]) => readText(path) !== text);
  for (const [path, text] of changed) {
    makeFolder(dirname(path));
    const owner = path === token.path ? resolveOwner('the master', { owner: token.user }) : undefined;
    writeAtomically(path, text, owner && { mode: 0o600, owner });
  }
  for (const edit of edits) editFile(edit, config);
  return changed.length + edits.length > 0;
}
