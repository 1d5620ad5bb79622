import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { parse } from 'yaml';
import { startDaemon } from '../support/daemon.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

const file = fileURLToPath(new URL('../../docs/alerts.yml', import.meta.url));
const rules = parse(readFileSync(file, 'utf8')).groups.flatMap((group) => group.rules);

function promtool(t, args, input) {
  const { status, stdout, stderr } = spawnSync('promtool', args, { input, encoding: 'utf8' });
  t.is(status, 0, stdout + stderr);
}

const instance = { instance: 'master:8421' };
const salt = { target: 'salt' };
const bucket = (le) => `gitroots_push_to_live_seconds_bucket{target="salt",le="${le}"}`;

/** For each alert: series by the minute, a time when it is quiet, one when it fires, and what it then says. */
const cases = {
  GitrootsDown: [
    { 'up{job="gitroots",instance="master:8421"}': '1 0x10' },
    '4m',
    '7m',
    { job: 'gitroots', ...instance },
  ],
  GitrootsStale: [{ 'gitroots_last_success_timestamp_seconds{target="salt"}': '0+60x20 1200x60' }, '50m', '58m', salt],
  GitrootsTargetFailing: [{ 'gitroots_target_errors{target="salt"}': '1x9 0 1x30' }, '20m', '28m', salt],
  GitrootsEnvironmentsStuck: [
    {
      'gitroots_environments{target="salt",state="held"}': '2x40',
      'gitroots_environments{target="salt",state="live"}': '9x40',
    },
    '20m',
    '31m',
    { ...salt, state: 'held' },
  ],
  GitrootsPinForgotten: [
    { 'gitroots_environments{target="salt",state="pinned"}': '1x1500' },
    '23h',
    '25h',
    { ...salt, state: 'pinned' },
  ],
  GitrootsRestartOwed: [{ 'gitroots_restart_owed{target="salt"}': '1 0x10 1x20' }, '15m', '25m', salt],
  GitrootsDrift: [{ 'gitroots_drift_total{target="salt",repaired="true"}': '0x10 1x90' }, '90m', '15m', salt],
  GitrootsConfigRejected: [{ 'gitroots_config_ok{instance="master:8421"}': '1x5 0x20' }, '10m', '20m', instance],
  GitrootsWebhooksRefused: [
    {
      'gitroots_http_requests_total{instance="master:8421",route="/webhook",status="401"}': '1x20 2+1x10',
      'gitroots_http_requests_total{instance="master:8421",route="/webhook",status="202"}': '0+9x30',
    },
    '19m',
    '29m',
    { ...instance, route: '/webhook' },
  ],
  GitrootsSlow: [
    { [bucket('60')]: '0+1x60 60x60', [bucket('300')]: '0+1x120', [bucket('+Inf')]: '0+1x120' },
    '60m',
    '100m',
    salt,
  ],
};

test('promtool accepts the alert rules', (t) => {
  promtool(t, ['check', 'rules', file]);
});

test('each alert is quiet when it should be, and fires when it should', (t) => {
  const tests = rules.map(({ alert: alertname, labels: { severity }, annotations }) => {
    const [series, quietAt, firingAt, labels] = cases[alertname];
    const summary = annotations.summary.replace(/\{\{ \$(?:labels\.(\w+)|value) \}\}/g, (_, name) => labels[name] ?? 2);
    return {
      interval: '1m',
      input_series: Object.entries(series).map(([name, values]) => ({ series: name, values })),
      alert_rule_test: [
        { alertname, eval_time: quietAt, exp_alerts: [] },
        {
          alertname,
          eval_time: firingAt,
          exp_alerts: [{ exp_labels: { ...labels, severity }, exp_annotations: { summary } }],
        },
      ],
    };
  });
  const folder = scratch(t);
  writeFiles(folder, { 'tests.yml': JSON.stringify({ rule_files: [file], tests }) });
  promtool(t, ['test', 'rules', join(folder, 'tests.yml')]);
});

test("promtool accepts the daemon's metrics, which hold every series that a rule names", async (t) => {
  const site = makeSite(t);
  site.remote.commit('main', { 'states/top.sls': '' });
  const daemon = await startDaemon(t, site);
  await daemon.get('/healthz');
  const { text } = await daemon.get('/metrics', { token: null });
  promtool(t, ['check', 'metrics'], text);
  for (const name of rules.flatMap(({ expr }) => expr.match(/gitroots_\w+/g) ?? [])) {
    t.regex(text, new RegExp(`^${name}[{ ]`, 'm'));
  }
});
