import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { until, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

const site = makeSite(undefined, {
  top: { api: { token_file: 'api.token' }, webhook: { secret_file: 'webhook.secret' } },
});
const report = async () => (await daemon.get('/status')).body;
const refused = (pattern) => until(async () => pattern.test((await report()).daemon.errors[0]?.message ?? ''));
const recovered = () => until(async () => (await report()).daemon.errors.length === 0);
const roots = () => readFileSync(site.path('roots.conf'), 'utf8');
let daemon;

test.before(async () => {
  writeFiles(site.root, { 'api.token': 'first-token\n', 'webhook.secret': 'first-secret\n' });
  site.remote.commit('main', { 'states/top.sls': 'one' });
  site.remote.branch('dev');
  site.configure({ branches: { exclude: 'dev' } });
  daemon = await startDaemon(undefined, site);
  daemon.token = 'first-token';
});
test.after.always(() => daemon.stop());

test.serial('SIGHUP reloads and resyncs', async (t) => {
  site.remote.commit('main', { 'states/top.sls': 'two' });
  daemon.signal('SIGHUP');
  t.deepEqual((await daemon.logged(/^run finished/, 2)).triggers, ['reload']);
  t.is(site.read('base/states/top.sls'), 'two');
});

test.serial('a config that an editor renames into place is applied', async (t) => {
  writeFileSync(`${site.file}~`, readFileSync(site.file, 'utf8').replace('exclude: dev', 'exclude: other'));
  renameSync(`${site.file}~`, site.file);
  site.config.targets.salt.branches.exclude = 'other';
  await until(() => site.environments().includes('dev'));
  t.deepEqual(site.environments(), ['base', 'dev']);
});

test.serial('a broken edit is reported, and the last good config goes on working', async (t) => {
  writeFileSync(site.file, 'shedule: off\n', { flag: 'a' });
  await refused(/gitroots\.yaml:\d+: unknown key "shedule"/);
  t.false((await report()).ok);
  t.like(await daemon.logged(/last good one stays/), { level: 'error', code: 'config_invalid' });
  t.regex((await daemon.get('/metrics')).text, /^gitroots_config_ok 0$/m);
  t.regex((await daemon.get('/')).text, /The config was not reloaded/);
  t.is((await daemon.post('/sync?wait=true')).status, 200);
  site.configure();
  await recovered();
  t.true((await report()).ok);
});

test.serial('a template is followed from the moment that the config names it, even before it exists', async (t) => {
  site.configure({ template: 'templates/roots.hbs' });
  await refused(/Cannot read the template/);
  writeFiles(site.root, { 'templates/roots.hbs': '# mine\nfile_roots: {}\n' });
  await until(() => roots().includes('# mine'));
  writeFiles(site.root, { 'templates/roots.hbs': '# torn\n{{#each environments}}' });
  await refused(/roots\.hbs/);
  t.is((await daemon.post('/sync?wait=true')).status, 200);
  t.regex(roots(), /# mine/);
  writeFiles(site.root, { 'templates/roots.hbs': '# mended\nfile_roots: {}\n' });
  await until(() => roots().includes('# mended'));
});

test.serial('secrets change together or not at all', async (t) => {
  const push = async (secret) => {
    const headers = { 'x-gitlab-token': secret, 'x-gitlab-event': 'Push Hook' };
    return (await daemon.post('/webhook', { ref: 'refs/heads/main' }, { headers })).status;
  };
  writeFiles(site.root, { 'webhook.secret': '', 'api.token': '\ufeffsecond-token\r\n' });
  await refused(/webhook\.secret is empty/);
  t.is(await push('first-secret'), 202);
  t.is((await daemon.get('/status', { token: 'second-token' })).status, 401);

  writeFiles(site.root, { 'webhook.secret': 'second-secret' });
  await until(async () => (await push('second-secret')) === 202);
  t.is(await push('first-secret'), 401);
  t.is((await daemon.get('/status')).status, 401);
  daemon.token = 'second-token';
  t.is((await daemon.get('/status')).status, 200);
});

test.serial('a new address waits for a restart and says so, while the schedule and log level apply', async (t) => {
  site.configure({}, { listen: '127.0.0.1:1', schedule: '* * * * * *', log_level: 'debug' });
  await until(() => daemon.logs().some(({ triggers }) => triggers?.includes('schedule')));
  t.like((await report()).daemon.warnings, [{ code: 'daemon_restart_needed' }]);
  t.like(await daemon.logged(/^request$/), { level: 'debug' });
});

test.serial('no secret is in the log, even where a client puts one in a path', async (t) => {
  await daemon.get('/runs/second-token?token=first-token');
  await until(() => daemon.logs().some(({ path }) => path === '/runs/***'));
  t.notRegex(daemon.stderr(), /(first|second)-(token|secret)/);
  t.is(daemon.logs().length, daemon.stderr().split('\n').length - 1);
});
