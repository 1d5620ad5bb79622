import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { setEnv } from '../../support/git-server.js';
import { freePort, readTree, writeFiles } from '../../support/scratch.js';
import { healthySite } from './findings.js';

test('doctor exits 0 with warnings, 1 on a failure and 2 for bad config, and changes nothing', async (t) => {
  const site = healthySite(t);
  site.configure({ wildcard: true });
  const before = readTree(site.root);
  const warned = await site.cli('doctor');
  t.is(warned.code, 0);
  t.regex(warned.stdout, /ok +\S+remote\.git: 1 branch, default main\n[^]*warn +With "wildcard"[^]* 0 failed/);
  t.deepEqual(readTree(site.root), before);

  site.configure({ sources: [{ remote: `http://deploy:typed-token@127.0.0.1:${await freePort()}/a.git` }] });
  const failed = await site.cli('doctor');
  t.is(failed.code, 1);
  t.regex(failed.stdout, /fail +http:.*cannot be reached/);
  t.notRegex(failed.stdout + failed.stderr, /typed-token/);

  writeFileSync(site.path('roots.hbs'), '{{nothing}}');
  site.configure({ template: 'roots.hbs' });
  t.like(await site.cli('doctor'), { code: 2, stdout: '' });
});

test('secrets that are missing, empty or open to others are named', async (t) => {
  const site = healthySite(t);
  writeFiles(site.root, { open: 'a-secret', empty: '\n', 'ca.pem': 'no certificate' });
  chmodSync(site.path('open'), 0o644);
  const credentials = [{ url: 'https://127.0.0.1', token_file: 'missing', ca: 'ca.pem', ssl_verify: false }];
  site.configure({}, { credentials, webhook: { secret_file: ['open', 'empty'] }, api: undefined });
  await site.finds(
    /^fail: credentials\[0]\.token_file: .* is missing/,
    /^fail: credentials\[0]\.ca: .* not a PEM/,
    /^warn: webhook\.secret_file: .*open is not closed/,
    /^fail: webhook\.secret_file: .* is empty/,
    /^warn: api\.token_file is not set/,
    /^warn: ssl_verify is off/,
  );
});

test('a foreign directory is a failure only while it is in the way', async (t) => {
  const site = healthySite(t);
  writeFiles(site.dir, { 'unrelated/a': '' });
  await site.finds();
  writeFiles(site.dir, { 'feature_x/a': '' });
  site.remote.branch('feature/x');
  await site.finds(/^fail: .*did not make feature_x\. .*--adopt/);
  await site.sync({ adopt: true });
  await site.finds();
});

test('an empty remote, a missing ref, a missing program, an unknown group and a dir that cannot be made are failures', async (t) => {
  const site = healthySite(t);
  site.configure({ sources: [{ remote: site.addRemote('empty').path }] });
  await site.finds(/^fail: .*has no branches/);
  site.configure({
    sources: [{ remote: site.remote.path }, { remote: site.remote.path, ref: 'v9' }],
    restart: ['no-such-program'],
  });
  await site.finds(/^fail: .*v9/, /^fail: restart: no-such-program/);
  site.configure(
    { sources: [{ remote: site.remote.path }], restart: ['true'], group: 'no-such-group' },
    { state_dir: `${site.file}/state` },
  );
  await site.finds(/^fail: state_dir: .* is not a folder/, /^fail: .*no group "no-such-group"/);
});

test.serial('an old git and a missing flock are failures', async (t) => {
  const site = healthySite(t);
  mkdirSync(site.path('bin'));
  symlinkSync('/bin/sh', site.path('bin/sh'));
  setEnv(t, { PATH: site.path('bin') });
  await site.finds(/^fail: git was not found/, /^fail: flock was not found/, /^fail: .*remote\.git: git was not found/);
  writeFileSync(site.path('bin/git'), '#!/bin/sh\necho git version 2.9.5\n', { mode: 0o755 });
  t.regex((await site.findings())[0], /^fail: git 2\.9\.5 is too old/);
});
