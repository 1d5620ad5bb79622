// Holds the cases of the quick tests to the real r10k and Puppet, so that they cannot encode a misunderstanding.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { scratch, writeFiles } from '../support/scratch.js';
import { readable, unreadable } from '../targets/puppet/environment-conf-cases.js';
import { mistakes, readings } from '../targets/puppet/puppetfile-cases.js';
import { runIsolated } from './support/puppet.js';

const ruby = async (...args) => {
  const { code, stdout, stderr } = await runIsolated('ruby', args, { env: { ...process.env, LC_ALL: 'C.UTF-8' } });
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
};

test('r10k reads and refuses the same Puppetfiles', async (t) => {
  const root = scratch(t);
  const cases = Object.entries({ ...readings, ...mistakes });
  writeFiles(root, Object.fromEntries(cases.map(([, [text]], index) => [index, text])));
  const script = fileURLToPath(new URL('support/r10k-reading.rb', import.meta.url));
  const results = await ruby(script, ...cases.map((_, index) => join(root, String(index))));
  for (const [index, [title, [, expected]]] of cases.entries())
    t.deepEqual(results[index], title in readings ? expected : null, title);
});

test("Puppet's list of environments breaks on the same environment.conf files", async (t) => {
  const root = scratch(t);
  const texts = [...readable, ...unreadable.map(([text]) => text)];
  writeFiles(root, Object.fromEntries(texts.map((text, index) => [`${index}/e${index}/environment.conf`, text])));
  const results = await ruby(
    '-rpuppet',
    '-rjson',
    '-e',
    `Puppet.initialize_settings(['--confdir', ARGV.shift])
    puts(JSON.generate(ARGV.map do |path|
      loader = Puppet::Environments::Directories.new(path, [])
      Puppet.override(environments: loader) { loader.list.each { loader.get_conf(_1.name).environment_timeout } }
      true
    rescue StandardError, SystemStackError
      false
    end))`,
    root,
    ...texts.map((_, index) => join(root, String(index))),
  );
  for (const [index, text] of texts.entries()) t.is(results[index], readable.includes(text), text);
});
