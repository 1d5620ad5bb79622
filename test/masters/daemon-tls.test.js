import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, rmSync } from 'node:fs';
import { get } from 'node:https';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { until } from '../support/scratch.js';
import { makeSite } from '../support/site.js';

test('the daemon serves HTTPS, takes a renewed certificate, and keeps it when the next does not fit its key', async (t) => {
  const site = makeSite(t, { top: { tls: { cert: 'live/cert.pem', key: 'live/key.pem' } } });
  site.remote.commit('main', { 'states/top.sls': '' });
  const request = 'req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -addext subjectAltName=IP:127.0.0.1';
  for (const name of ['first', 'second']) {
    mkdirSync(site.path(name));
    execFileSync('openssl', [...request.split(' '), '-subj', `/CN=${name}`], { cwd: site.path(name), stdio: 'pipe' });
  }
  const [first, second] = ['first', 'second'].map((name) => readFileSync(site.path(name, 'cert.pem')));
  symlinkSync('first', site.path('live'));
  const daemon = await startDaemon(t, site);
  const trusting = (ca) =>
    new Promise((resolve, reject) => {
      get(`${daemon.url}/readyz`, { ca, agent: false }, (answer) => resolve(answer.resume().statusCode)).on(
        'error',
        reject,
      );
    });
  t.is(await trusting(first), 200);
  await t.throwsAsync(fetch(`${daemon.url.replace('https', 'http')}/healthz`));

  rmSync(site.path('live'));
  symlinkSync('second', site.path('live'));
  await until(() => trusting(second));
  await t.throwsAsync(trusting(first), { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' });

  copyFileSync(site.path('first/cert.pem'), site.path('second/cert.pem'));
  t.like(await daemon.logged(/last good one stays.*mismatch/), { code: 'tls_invalid' });
  t.is(await trusting(second), 200);
});
