import { renameSync, rmSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { startPart } from '../../dist/parts/notifications/part.js';
import { listener } from '../support/listener.js';
import { until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

// git reads the remotes on this host from the disk.
const host = 'git@forge.test:';

/** A site whose validator refuses a tree with a file `broken`, or any tree while the site has such a file. */
function reportingSite(t, report) {
  const site = makeSite(t, { top: { report: { name: 'master1', ...report } } });
  const check = '[ ! -e broken ] && [ ! -e "$0" ] || { echo "it is <broken>"; exit 1; }';
  site.configure({ validate: [['sh', '-c', check, site.path('broken')]] });
  site.remote.commit('main', { 'states/a.sls': 'one' });
  const warnings = [];
  /** One sync as the command line makes it: the part starts anew, and is stopped after the run. */
  async function sync(hint) {
    const engine = await site.engine();
    const part = startPart({ engine, mode: 'command', log: { warn: (text) => warnings.push(text) } });
    const run = await site.sync(hint);
    await part.stop();
    return run;
  }
  return { ...site, sync, warnings };
}

function onForge(site, forge, more = []) {
  const rewrite = { GIT_CONFIG_KEY_0: `url.${site.root}/.insteadOf`, GIT_CONFIG_VALUE_0: `${host}ops/` };
  Object.assign(process.env, { GIT_CONFIG_COUNT: '1', ...rewrite });
  const status = { forge: 'gitlab', url: forge.url, remote_host: 'forge.test', token: 'forge-token' };
  site.configure(
    { sources: [{ remote: `${host}ops/remote.git` }, ...more] },
    { report: { ...site.config.report, commit_status: status } },
  );
}

test.serial('chat hears of a failure once and of its recovery once, and of nothing else', async (t) => {
  const chat = await listener(t, () => 200);
  const site = reportingSite(t, { chat: { url: `${chat.url}/hooks/key` } });
  const heard = () => chat.requests.splice(0).map(({ body }) => body.text);
  await site.sync();
  site.remote.commit('main', { broken: '' });
  await site.sync({ dryRun: true });
  t.false((await site.sync({ branch: 'mistyped' })).ok);
  t.deepEqual(heard(), []);

  await site.sync();
  t.regex(
    heard().join('§'),
    /^:x: `salt\/base` on `master1` failed:\n```\n[^§]*\nit is &lt;broken&gt;\n```\n• `remote \w{8} → \w{8} Change \(Tester\)`$/,
  );
  await site.sync({ trigger: 'schedule' });
  site.remote.commit('other', { 'states/a.sls': 'fine' });
  t.true((await site.sync({ trigger: 'webhook', refs: ['refs/heads/other'] })).ok);
  t.deepEqual(heard(), []);

  const fixed = site.remote.commit('main', { broken: null });
  await site.sync();
  await site.sync();
  t.deepEqual(heard(), [
    `:white_check_mark: \`salt/base\` on \`master1\` has recovered, and is live at \`${fixed.slice(0, 8)}\`.\n` +
      `• \`remote ${site.remote.git('rev-parse', '--short=8', 'main~2')} → ${fixed.slice(0, 8)} Change (Tester)\``,
  ]);
  t.deepEqual(site.warnings, []);
});

test.serial('chat hears what each deploy has moved, for the environments that "deploys" names', async (t) => {
  const chat = await listener(t, () => 200);
  const site = reportingSite(t, { chat: { url: chat.url, deploys: 'base' } });
  await site.sync();
  const [from, to] = [site.remote.tip('main'), site.remote.commit('main', { b: '' }, { message: 'Ask @channel' })];
  site.remote.branch('topic');
  await site.sync();
  await site.sync();
  t.deepEqual(
    chat.requests.slice(1).map(({ body }) => body.text),
    [
      `:rocket: \`salt/base\` on \`master1\` was updated.\n• \`remote ${from.slice(0, 8)} → ${to.slice(0, 8)} Ask @\u200bchannel (Tester)\``,
    ],
  );
});

test.serial('a remote that is down is one message, which stays pending until chat takes it', async (t) => {
  const chat = await listener(t, (_, count) => (count === 1 ? 404 : 200));
  const site = reportingSite(t, { chat: { url: `${chat.url}/hooks/key` } });
  await site.sync();
  renameSync(site.remote.path, site.path('away'));
  for (let run = 0; run < 3; run++) await site.sync();
  renameSync(site.path('away'), site.remote.path);
  await site.sync();
  t.deepEqual(
    chat.requests.map(({ body }) => body.text.split('\n')[0]),
    [...Array(2).fill(':x: `salt` on `master1` failed:'), ':white_check_mark: `salt` on `master1` has recovered.'],
  );
  t.regex(site.warnings.join(), /^Chat message not sent: it answered HTTP 404 \([^/]*$/);
});

test.serial('a restart or an after command that fails is told, though the environment is live', async (t) => {
  const chat = await listener(t, () => 200);
  const site = reportingSite(t, { chat: { url: chat.url } });
  site.configure({ restart: ['false'] });
  await site.sync();
  site.configure({ restart: ['true'], after: [['false']] });
  site.remote.commit('main', { 'states/a.sls': 'two' });
  await site.sync();
  t.deepEqual(
    chat.requests.map(({ body }) => body.text.match(/^:\w+: `[^`]+`/gm)),
    [[':x: `salt`'], [':x: `salt/base`', ':white_check_mark: `salt`']],
  );
});

test.serial('each pushed commit gets its status once: live, or failed and why', async (t) => {
  const forge = await listener(t, () => 201);
  const site = reportingSite(t);
  const pillar = site.addRemote('pillar');
  pillar.commit('main', { 'pillar/a.sls': 'one' });
  onForge(site, forge, [{ remote: `${host}ops/pillar.git` }]);
  const statuses = () => forge.requests.splice(0).map(({ path, body }) => `${path.slice(17)} ${body.state}`);
  const on = (project, commit, state) => `ops%2F${project}/statuses/${commit} ${state}`;

  await site.sync({ dryRun: true });
  await site.sync();
  await site.sync();
  t.like(forge.requests[0], {
    headers: { 'private-token': 'forge-token' },
    body: { ref: 'main', name: 'gitroots/master1/salt/base', description: 'Live in base' },
  });
  t.deepEqual(statuses(), [
    on('remote', site.remote.tip('main'), 'success'),
    on('pillar', pillar.tip('main'), 'success'),
  ]);

  const second = site.remote.commit('main', { 'states/a.sls': 'two' });
  writeFileSync(site.path('broken'), '');
  await site.sync();
  await site.sync();
  t.regex(forge.requests[0].body.description, /^Not live: validate\[0\], "sh .*with 1. it is <broken>$/);
  t.deepEqual(statuses(), [on('remote', second, 'failed')]);

  rmSync(site.path('broken'));
  const pushed = pillar.commit('main', { 'pillar/a.sls': 'two' });
  await site.sync();
  t.deepEqual(statuses(), [on('remote', second, 'success'), on('pillar', pushed, 'success')]);

  // A bad push to the second source is not the fault of the first.
  const bad = pillar.commit('main', { broken: '' });
  t.regex((await site.sync()).errors[0].message, new RegExp(`^salt/base: pillar ${bad.slice(0, 12)} is not live: `));
  t.regex(forge.requests[0].body.description, /^Not live: validate/);
  const worse = pillar.commit('main', { more: '' });
  await site.sync();
  pillar.git('update-ref', 'refs/heads/main', pushed);
  await site.sync();
  await site.sync();
  t.deepEqual(statuses(), [on('pillar', bad, 'failed'), on('pillar', worse, 'failed')]);
  t.like((await site.engine()).history('base')[0].moved, [{ name: 'remote' }, { name: 'pillar', to: pushed }]);
  t.deepEqual(site.warnings, []);
});

test.serial('a source on its fallback gets a status only when it moves, and with a ref that it has', async (t) => {
  const forge = await listener(t, () => 201);
  const site = reportingSite(t);
  const pillar = site.addRemote('pillar');
  pillar.commit('main', { 'pillar/a.sls': 'one' });
  onForge(site, forge, [{ remote: `${host}ops/pillar.git` }]);
  site.configure({ sources: site.config.targets.salt.sources.map((one) => ({ ...one, fallback: 'main' })) });
  const statuses = () =>
    forge.requests
      .splice(0)
      .map(({ path, body }) => `${path.split('/')[4]} ${body.ref} ${body.description}`)
      .sort();
  await site.sync();
  statuses();
  pillar.branch('topic');
  await site.sync();
  t.deepEqual(statuses(), ['ops%2Fpillar topic Live in topic']);
  site.remote.commit('main', { 'states/a.sls': 'two' });
  await site.sync();
  t.deepEqual(statuses(), ['ops%2Fremote main Live in base', 'ops%2Fremote main Live in topic']);
});

test.serial("a broken push to a module's branch fails the module's commit", async (t) => {
  const forge = await listener(t, () => 201);
  const site = makeSite(t, { type: 'puppet', target: { validate: [['test', '!', '-e', 'modules/app/broken']] } });
  const app = site.addRemote('app');
  app.commit('main', { a: '' });
  site.remote.commit('production', { Puppetfile: `mod 'app', git: '${host}ops/app.git', branch: 'main'` });
  onForge(site, forge);
  await site.sync();
  const bad = app.commit('main', { broken: '' });
  const part = startPart({ engine: await site.engine(), mode: 'command', log: { warn: (text) => t.fail(text) } });
  t.regex((await site.sync()).errors[0].message, new RegExp(`app ${bad.slice(0, 12)} is not live`));
  await part.stop();
  t.deepEqual(
    forge.requests.map(({ path, body }) => [path, body.ref, body.state]),
    [[`/api/v4/projects/ops%2Fapp/statuses/${bad}`, 'main', 'failed']],
  );
});

test.serial('a forge that hangs holds up no run', async (t) => {
  let release;
  const answer = new Promise((resolve) => (release = resolve));
  const forge = await listener(t, () => answer);
  const site = reportingSite(t);
  onForge(site, forge);
  const engine = await site.engine();
  const part = startPart({ engine, mode: 'daemon', log: { warn: (text) => t.fail(text) } });
  await site.push('main');
  await until(() => forge.requests.length === 1);
  site.remote.commit('main', { 'states/a.sls': 'two' });
  t.true((await site.push('main')).ok);
  t.is(site.read('base/states/a.sls'), 'two');
  t.is(forge.requests.length, 1);
  release(201);
  await until(() => forge.requests.length === 2);
  await part.stop();
});

test.serial('gitroots sync reports before it exits, and deploys even if it cannot read the secret', async (t) => {
  const chat = await listener(t, () => 200);
  const site = reportingSite(t, { chat: { url_file: 'chat.url' } });
  const unreadable = await site.cli('sync');
  t.is(unreadable.code, 0);
  t.regex(unreadable.stderr, /Nothing is reported: report.chat.url_file: cannot read/);

  writeFileSync(site.path('chat.url'), `\ufeff${chat.url}/hooks/key\r\n`);
  site.remote.commit('main', { broken: '' });
  t.is((await site.cli('sync')).code, 1);
  t.like(chat.requests, [{ path: '/hooks/key' }]);
});
