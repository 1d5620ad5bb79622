import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { startDaemon } from '../support/daemon.js';
import { makeStackSite, outcomes } from '../support/stacks.js';

process.env.PATH = `${join(process.env.GITROOTS_TOOLS, 'tofu/bin')}:${process.env.PATH}`;

/** A module whose output `value` is this expression, which can use `local.inputs`. */
const moduleOf = (expression) => `
variable "inputs" { type = string }
locals { inputs = jsondecode(file(var.inputs)) }
resource "terraform_data" "it" { input = ${expression} }
output "value" { value = terraform_data.it.output }
output "id" { value = terraform_data.it.id }
terraform {
  backend "local" {}
}
`;

const tofu = (keys) => ({
  run: [
    ['sh', '-c', 'tofu init -backend-config=path="$GITROOTS_STATE/terraform.tfstate"'],
    ['sh', '-c', 'tofu apply -auto-approve -var inputs="$GITROOTS_INPUTS"'],
  ],
  outputs: ['tofu', 'output', '-json'],
  on_push: true,
  ...keys,
});

test('OpenTofu stacks in two repositories pass outputs along: from nothing, alone, by group and by push', async (t) => {
  const site = makeStackSite(
    t,
    () => ({
      app: tofu({ target: 'shop', path: 'deploy', depends_on: 'data', groups: 'shop' }),
      data: tofu({ target: 'plain', path: 'data', depends_on: 'network', groups: 'shop' }),
      network: tofu({ target: 'plain', path: 'network' }),
    }),
    {
      files: {
        'network/main.tf': moduleOf('"10.1.0.0/16"'),
        'data/main.tf': moduleOf('cidrhost(local.inputs.network.value.value, 5)'),
      },
    },
  );
  const shop = site.addRemote('shop');
  const app = (scheme) => ({ 'deploy/main.tf': moduleOf(`"${scheme}://\${local.inputs.data.value.value}"`) });
  shop.commit('main', app('pg'));
  site.config.targets.shop = { type: 'plain', dir: site.path('shop'), sources: [{ remote: shop.path }] };
  site.configure();
  const state = () => JSON.parse(readFileSync(site.path('state/stacks/app/main/state/terraform.tfstate'))).outputs;
  const apply = async (...args) => {
    const { code, stdout, stderr } = await site.cli('apply', '--json', ...args);
    t.is(code, 0, stderr);
    return outcomes(JSON.parse(stdout));
  };

  t.deepEqual(await apply('--all'), ['network/main applied', 'data/main applied', 'app/main applied']);
  const first = state();
  t.is(first.value.value, 'pg://10.1.0.5');

  shop.commit('main', app('mysql'));
  await site.sync();
  t.deepEqual(await apply('app'), ['app/main applied']);
  t.like(state(), { value: { value: 'mysql://10.1.0.5' }, id: first.id });

  site.remote.commit('main', { 'data/main.tf': moduleOf('cidrhost(local.inputs.network.value.value, 6)') });
  await site.sync();
  t.deepEqual(await apply('--group', 'shop'), ['data/main applied', 'app/main applied']);
  t.is(state().value.value, 'mysql://10.1.0.6');

  const daemon = await startDaemon(t, site);
  site.remote.commit('main', { 'network/main.tf': moduleOf('"10.2.0.0/16"') });
  const headers = { 'x-gitlab-token': daemon.secret, 'x-gitlab-event': 'Push Hook' };
  t.is((await daemon.post('/webhook', { ref: 'refs/heads/main' }, { headers, token: null })).status, 202);
  await daemon.logged(/^app\/main: applied/);
  t.is(state().value.value, 'mysql://10.2.0.6');
  t.is(daemon.logs().filter(({ action }) => action === 'applied').length, 3);
  t.notRegex(daemon.stderr() + readFileSync(site.path('state/stacks/app/main/last.log')), /10\.2\.0/);
});
