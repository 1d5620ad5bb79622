import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { loadConfig, parseConfig } from '../../dist/config/load.js';
import { readSecret } from '../../dist/config/secret.js';
import { readTypedFile } from '../../dist/system/text.js';
import { parseR10k } from '../../dist/targets/puppet/import/file.js';
import { readPuppetConf } from '../../dist/targets/puppet/puppet-conf.js';
import { readMasterConfig } from '../../dist/targets/salt/import/master-config.js';
import { loadTemplate } from '../../dist/targets/template.js';
import { scratch } from '../support/scratch.js';

const minimal = 'targets:\n  salt:\n    type: salt\n    dir: envs\n    sources:\n      - remote: ../salt.git\n';
const parse = (more = '') => parseConfig(minimal + more, '/etc/gitroots/gitroots.yaml');

test("relative paths start at the file's folder, and URLs stay", (t) => {
  const { dir, sources, restart } = parse('      - remote: git@example.com:a/b.git\n    restart: [./restart, now]\n')
    .targets.salt;
  t.deepEqual(
    [dir, ...sources.map(({ remote }) => remote)],
    ['/etc/gitroots/envs', '/etc/salt.git', 'git@example.com:a/b.git'],
  );
  t.deepEqual(restart, ['/etc/gitroots/restart', 'now']);
});

test('a duration is seconds or text', (t) => {
  const grace = (value) => parse(`    grace: ${value}\n`).targets.salt.grace;
  t.deepEqual(['90', '"90"', '5m', '1h 30m', '500ms', '0'].map(grace), [90, 90, 300, 5400, 0.5, 0]);
});

test('where text is expected, a number stays as it was typed', (t) => {
  const {
    sources,
    restart,
    protected: names,
    isolate,
  } = parse(
    '        ref: 1.10\n        overrides: {1.20: {ref: 0123456}}\n    restart: [sleep, 1.0, true]\n    protected: [1.10]\n    isolate: no\n',
  ).targets.salt;
  t.like(sources[0], { ref: '1.10', overrides: { '1.20': { ref: '0123456' } } });
  t.deepEqual([restart, names, isolate], [['sleep', '1.0', 'true'], ['1.10'], false]);
});

const savedAs = {
  'BOM and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  CR: (text) => text.replaceAll('\n', '\r'),
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

for (const [kind, text, read] of [
  ['config', minimal, (file) => loadConfig(file).targets],
  ['secret', 'gehéim\n', (file) => readSecret('key', undefined, file)],
  ['template', 'a: é\n{{#if b}}\nb: 1\n{{/if}}\n', (file) => loadTemplate(file).render({ b: true })],
  ['master config', 'gitfs_remotes:\n  - /é.git\ngitfs_base: main\n', (file) => readMasterConfig(file).settings],
  ['r10k.yaml', ':sources:\n  :é:\n    :remote: /a.git\n', (file) => parseR10k(readTypedFile(file), file)],
  ['puppet.conf', '[main]\ncodedir = /a\n[server]\ncodedir = /é\n', (file) => readPuppetConf(file)('codedir')],
]) {
  test(`a ${kind} reads the same however an editor saved it`, (t) => {
    const file = join(scratch(t), 'typed');
    const reading = (bytes) => (writeFileSync(file, bytes), read(file));
    const clean = reading(text);
    for (const [name, save] of Object.entries(savedAs)) t.deepEqual(reading(save(text)), clean, name);
  });
}

test('bytes that are not text are refused with their line, unless they are in a comment', (t) => {
  const file = join(scratch(t), 'gitroots.yaml');
  const read = (text, encoding) => (writeFileSync(file, text, encoding), loadConfig(file).targets.salt);
  t.is(read(`# für alle\n${minimal}    keep: 5 # fünf\n`, 'latin1').keep, 5);
  t.throws(() => read(`${minimal}        root: für\n`, 'latin1'), { message: /yaml \(line 7 is not UTF-8 text/ });
  t.throws(() => read(minimal, 'utf16le'), { message: /yaml \(line 1 is not UTF-8 text/ });
});

for (const [more, message] of [
  ['    restrat: [x]\n', ':7: unknown key "targets.salt.restrat". The nearest known key is "restart".'],
  ['        mont: x\n', ':7: unknown key "targets.salt.sources[0].mont". The nearest known key is "mount".'],
  ['    restart: systemctl restart x\n', ':7: targets.salt.restart must be a list of arguments'],
  ['    grace: soon\n', ':7: targets.salt.grace must be a number of seconds'],
  ['    link: soft\n', ':7: targets.salt.link must be one of: hard, copy.'],
  ['        mount: ../x\n', ':7: targets.salt.sources[0].mount "../x" must stay inside'],
  ['    branches: {include: ["/(/"]}\n', ':7: targets.salt.branches.include[0] is not a valid pattern'],
  ['      - ref: x\n', ':7: targets.salt.sources[1].remote is required.'],
  ['  other: {type: chef}\n', ':7: targets.other.type must be salt, puppet or plain.'],
  ['  b: {type: plain, dir: envs/b, sources: [{remote: x}]}\n', ':7: targets.b.dir overlaps that of the target "salt"'],
  ['state_dir: envs/state\n', ':4: targets.salt.dir holds state_dir'],
  ['    dir: twice\n', ':7: not valid YAML'],
]) {
  test(`"${more.trim()}" is refused with its file, line and key`, (t) => {
    const error = t.throws(() => parse(more), { code: 'config_invalid' });
    t.true(error.message.startsWith(`/etc/gitroots/gitroots.yaml${message}`), error.message);
  });
}

for (const [more, message] of [
  ['        ref:\n', /:7: ref has no value/],
  ['    signed_by:\n    # ssh: keys\n', /:7: signed_by has no value/],
  ['    protected: staging, qa\n', /:7: .*write a list/],
  ['    config_file: ~/roots.conf\n', /:7: .*cannot start with ~/],
  ['    restart: [systemctl restart salt-master]\n', /:7: .*an item of its own/],
  ['api:\n  token: *hunter2\n', /:8: .*in quotes/],
  ['api:\n  token: >hunter2\n', /:8: .*in quotes/],
  ['api: {token:hunter2}\n', /:7: unknown key "api.token:…"/],
]) {
  test(`${JSON.stringify(more)} cannot be meant, and its refusal quotes no secret`, (t) => {
    t.notRegex(t.throws(() => parse(more), { message }).message, /hunter2/);
  });
}

test('a key with nothing behind it is absent, and a quoted number is a number', (t) => {
  t.like(parse('    validate:\n    keep: "5"\n').targets.salt, { validate: [], keep: 5 });
});
