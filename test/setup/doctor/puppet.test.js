import { createServer } from 'node:http';
import test from 'ava';
import { listen } from '../../support/git-server.js';
import { writeFiles } from '../../support/scratch.js';
import { healthySite } from './findings.js';

const conf = (site, lines) =>
  writeFiles(site.root, { 'etc/puppet/puppet.conf': `versioned_environment_dirs=true\n${lines}\n` });

test('a restart that Puppet does not need, and a cache that nothing empties, are named', async (t) => {
  const site = healthySite(t, 'puppet');
  await site.finds();
  conf(site, '[server]\nenvironment_timeout = unlimited');
  await site.finds(/^fail: environment_timeout is unlimited/);
  site.configure({ restart: ['true'] });
  await site.finds(/^warn: Every push restarts.*Set "flush"/);
  conf(site, '[agent]\nenvironment_timeout = unlimited');
  await site.finds(/^warn: Every push restarts.*remove "restart"/);
});

test('dir has to be in environmentpath, with nothing in front that hides it', async (t) => {
  const site = healthySite(t, 'puppet');
  conf(site, 'environmentpath = /srv/other\nversioned_environment_dirs = false');
  await site.finds(/^fail: Puppet reads environments from \/srv\/other/, /^warn: .*versioned_environment_dirs/);
  conf(site, 'environmentpath = $confdir/first:$codedir/environments/');
  await site.finds();
  writeFiles(site.root, {
    'etc/puppet/first/production/a': '',
    'etc/puppet/code/environments/old/environment.conf': 'oops\n',
  });
  await site.finds(/^warn: .*old\/environment\.conf breaks/, /^fail: .*first comes first .* hides production/);
});

test('the flush is tried on an environment that does not exist', async (t) => {
  const site = healthySite(t, 'puppet');
  const requests = [];
  let status = 204;
  const server = createServer((request, response) => response.writeHead(status).end(() => requests.push(request.url)));
  site.configure({ flush: { url: `http://127.0.0.1:${await listen(t, server)}` }, restart: ['true'] });
  await site.finds();
  t.deepEqual(requests, ['/puppet-admin-api/v1/environment-cache?environment=gitroots_doctor']);
  status = 403;
  await site.finds(/^fail: .*403.*auth\.conf/);
});

test('leftover r10k and g10k jobs are warnings, unless commented out', async (t) => {
  const site = healthySite(t, 'puppet');
  writeFiles(site.root, {
    'etc/cron.d/old': '# */5 * * * * root r10k deploy environment\n',
    'var/spool/cron/crontabs/root': 'MAILTO=""\n*/5 * * * * /opt/puppetlabs/puppet/bin/r10k deploy environment -p\n',
    'etc/systemd/system/code.service': '[Service]\nExecStart=/usr/bin/g10k -config /etc/g10k.yaml\n',
  });
  await site.finds(/^warn: .*crontabs\/root still runs/, /^warn: .*code\.service still runs/);
});

test('a control repository with no production branch is a warning', async (t) => {
  const site = healthySite(t, 'puppet');
  site.remote.git('branch', '--move', 'production', 'main');
  await site.finds(/^warn: No branch becomes "production"/);
});
