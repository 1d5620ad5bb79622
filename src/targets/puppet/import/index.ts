import { UsageError } from '../../../system/errors.js';
import { enforcingKeys } from '../../checks.js';
import type { Imported } from '../../print-import.js';
import { findRuby } from '../ruby.js';
import { Credentials } from './credentials.js';
import { noteDifferences } from './differences.js';
import { parseR10k, type R10kFile } from './file.js';
import { Notes } from './notes.js';
import { importSource, type ImportedSource } from './sources.js';

/** Turns the text of r10k.yaml, or of g10k's config, into our config. */
export function importR10k(yaml: string, path: string): Imported {
  const file = parseR10k(yaml, path);
  const notes = new Notes();
  notes.add('r10k and g10k', 'stop their cron jobs, timers and webhooks before the first sync: they delete .gitroots');

  const credentials = new Credentials(notes);
  credentials.general(file);
  const sources = Object.entries(file.sources).flatMap(
    ([name, source]) => importSource(name, source, notes, credentials) ?? [],
  );
  if (sources.length === 0) throw new UsageError('import_invalid', `${path} has no git source to import.`);
  const remotes = sources.map(({ source }) => source.remote);
  credentials.token(file.git.oauth_token, remotes);

  const config = { credentials: credentials.list(), targets: targets(sources, sharedKeys(file, notes), notes) };
  noteDifferences(file, sources, notes);
  const header = [
    `Imported from ${path}. For the cut-over, see docs/migrate-from-r10k.md.`,
    'Add "flush" or "restart" to each target if environment_timeout is not 0, and "webhook" to take pushes.',
  ];
  return { header, config, notes: [...notes.all] };
}

/** One target for each `basedir`. */
function targets(all: readonly ImportedSource[], shared: object, notes: Notes): Record<string, object> {
  const dirs = [...new Set(all.map(({ dir }) => dir))];
  const byName = new Map<string, object>();
  for (const dir of dirs) {
    const members = all.filter((member) => member.dir === dir);
    const puppetfile = members[0]?.puppetfile;
    for (const { source } of members.filter((member) => member.puppetfile !== puppetfile)) {
      notes.dropped(`sources.${source.name}.puppetfile_name`, "sources in one basedir share the first one's");
    }
    const sources = members.map(({ source }) => source);
    let name = (dirs.length > 1 && sources[0]?.name.replace(/[^\w.-]/g, '_').replace(/^[_.-]+/, '')) || 'puppet';
    while (byName.has(name)) name += '_';
    byName.set(name, { type: 'puppet', dir, sources, puppetfile, ...shared });
  }
  return Object.fromEntries(byName);
}

/** What r10k sets once, and we set in each target. */
function sharedKeys(file: R10kFile, notes: Notes): object {
  const { sources: _, proxy, postrun, git, forge, deploy, generate_types, puppet_path, forge_base_url, ...rest } = file;
  const { private_key: _key, oauth_token: _token, proxy: _proxy, username: _user, ...gitOthers } = git;
  const { repositories: _repositories, default_ref, ...gitRest } = gitOthers;
  const { baseurl, proxy: forgeProxy, authorization_token, allow_puppetfile_override, ...forgeRest } = forge;
  const { generate_types: types = generate_types, puppet_path: puppet = puppet_path, ...deployOthers } = deploy;
  const { exclude_spec, ...deployRest } = deployOthers;
  notes.leftOver('', rest);
  notes.leftOver('git.', gitRest);
  notes.leftOver('forge.', forgeRest);
  notes.leftOver('deploy.', deployRest);

  const forgeKeys = {
    url: forgeUrl('forge.baseurl', baseurl, notes) ?? forgeUrl('forge_base_url', forge_base_url, notes),
    token_file: authorization_token && forgeTokenFile,
    proxy: notes.url('forge.proxy', forgeProxy, 'http') ?? notes.url('proxy', proxy, 'http'),
    allow_puppetfile_override,
  };
  if (authorization_token) notes.add('forge.authorization_token', `not copied: put it into ${forgeTokenFile}`);
  return {
    default_ref,
    exclude_spec,
    generate_types: types,
    puppet_command: puppet && [puppet],
    ...enforcingKeys('ruby', findRuby({ puppet_command: puppet ? [puppet] : undefined })),
    forge: Object.values(forgeKeys).some((value) => value !== undefined) ? forgeKeys : undefined,
    after: postrun?.length ? after(postrun, notes) : undefined,
  };
}

function forgeUrl(key: string, typed: string | undefined, notes: Notes): string | undefined {
  const url = notes.url(key, typed, 'https');
  if (!/^https?:\/\/(forge\.puppet|forge(api)?\.puppetlabs)\.com\/?$/i.test(url ?? '')) return url;
  return notes.dropped(key, "it is the public Forge's website or old name, and that Forge is the default");
}

const forgeTokenFile = '/etc/gitroots/forge.token';
/** A name for a secret, a login in a URL, curl's options for one, or a long run of letters and digits. */
const looksSecret = /token|passw|secret|auth|bearer|api.?key|\/\/[^/]*@|(^|\s)(-u|--user)|(?=[a-z]*\d)[a-z\d]{20}/i;

function after(postrun: readonly string[], notes: Notes): string[][] | undefined {
  if (postrun.some((argument) => looksSecret.test(argument))) {
    return notes.dropped('postrun', 'it may hold a password or token; copy it to "after" yourself');
  }
  if (postrun.some((argument) => argument.includes('$modifieddirs'))) {
    return notes.dropped('postrun', 'nothing stands for $modifieddirs; write it anew as "after"');
  }
  notes.add('postrun', 'as "after", it runs once for each changed environment, and must not write into it');
  if (!postrun.some((argument) => argument.includes('$modifiedenvs'))) return [[...postrun]];
  const quoted = postrun.map((argument) => `"${argument.replace(/["$\\`]/g, '\\$&')}"`).join(' ');
  return [['sh', '-c', `exec ${quoted.replaceAll('\\$modifiedenvs', '${GITROOTS_ENVIRONMENT}')}`]];
}
