import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readlinkSync } from 'node:fs';
import { lutimesSync, rmSync, writeFileSync } from 'node:fs';
import test from 'ava';
import { healthCommand } from '../../dist/targets/salt/health.js';
import { readTree, until, writeFiles } from '../support/scratch.js';
import { makeSite } from '../support/site.js';
import { makeSalt, runSalt } from './support/salt.js';

// `backend: true` on each supported Salt. The master is not root, and has another backend and another ext_pillar.

const grace = 3600;
let now;

/** The states stop at a gate between an early file and the late ones. Everything in a commit holds its word. */
function commitOf(site, word) {
  const out = site.path('out');
  const copy = (name, source = name) =>
    `${out}/${name}:\n  file.managed: [source: "salt://${source}", makedirs: true]\n`;
  const wait = `touch ${site.path('waiting')}; until test -e ${site.path('open')}; do sleep 0.1; done`;
  return {
    'states/top.sls': "base:\n  '*': ['run.*']\n",
    'states/run/a.sls': `${copy('early', 'word')}gate:\n  cmd.run: [name: "${wait}"]\n`,
    'states/run/b.sls':
      `${copy('late', 'word')}${copy('large')}${copy('other', 'other.txt')}` +
      `${out}/grain:\n  file.managed: [contents: "{{ grains.word }}"]\n` +
      `${out}/pillar:\n  file.managed: [contents_pillar: word]\n` +
      `${out}/tree:\n  file.recurse: [source: "salt://tree", keep_symlinks: true, clean: true]\n`,
    'states/word': word,
    'states/_grains/word.py': `def word():\n    return {'word': '${word}'}\n`,
    'states/large': word.repeat(800_000),
    [`states/tree/${word}`]: word,
    'states/tree/link': { link: word },
    'states/quick.sls': `quick:\n  test.nop: [name: "${word} {{ pillar.word }} {{ pillar.other }}"]\n`,
    'pillar/top.sls': "'{{ saltenv }}':\n  '*': [data]\n",
    'pillar/data.sls': `word: ${word}\nother: loses\n`,
  };
}

async function start(release) {
  await now?.stop();
  const site = makeSite();
  chmodSync(site.root, 0o755);
  const master = { user: 'daemon', ext_pillar: [{ cmd_json: `echo '{"other": "wins"}'` }] };
  const salt = await makeSalt(site.path('salt'), { release, master });
  writeFiles(site.root, {
    'salt/etc/master.d/other.conf': `file_roots: {base: [${site.path('other')}]}`,
    'other/other.txt': 'other',
    'local/own.txt': 'own',
    'states/secret': 'outside of dir',
  });
  site.configure({ ...salt.target, backend: true, slashes: true, group: 'daemon', grace });
  site.configure({ local_roots: { after: { own: site.path('local') } } });
  const deploy = async (word) => {
    const commit = site.remote.commit('main', commitOf(site, word), { from: null });
    await site.push('main');
    return commit;
  };
  const stop = async () => Promise.all([(await site.engine()).close(), salt.stop()]);
  now = { release, site, salt, deploy, stop };
  await deploy('first');
  await salt.start();
  Object.assign(now, { job: salt.client(), beside: salt.client() });
  await now.job('saltutil.sync_modules');
}

/** Starts a run, calls `meanwhile` while it is at the gate, and gives its result and the files that it wrote. */
async function paused({ site }, run, meanwhile) {
  for (const name of ['open', 'waiting', 'out']) rmSync(site.path(name), { recursive: true, force: true });
  let result;
  const ended = run()
    .catch(String)
    .then((returned) => (result = returned));
  await until(() => existsSync(site.path('waiting')) || result !== undefined, 'the gate', 300);
  if (result !== undefined) throw new Error(`The run ended before the gate: ${JSON.stringify(result)}`);
  await meanwhile().finally(() => writeFileSync(site.path('open'), ''));
  await ended;
  const { large, ...files } = readTree(site.path('out'));
  return { failed: Object.values(result).filter((state) => !state.result), files, large };
}

const written = (word) => ({
  early: word,
  late: word,
  grain: `${word}\n`,
  other: 'other',
  pillar: `${word}\n`,
  [`tree/${word}`]: word,
  'tree/link': { link: word },
});
const said = (result) => Object.values(result)[0]?.name ?? JSON.stringify(result);

test.after.always(() => now?.stop());

for (const [series, release] of Object.entries({ 3008: 'salt', 3007: 'salt-3007', 3006: 'salt-3006' })) {
  const story = (title, run) =>
    test.serial(`${series}: ${title}`, async (t) => {
      if (now?.release !== release) await start(release);
      await run(t, now);
    });

  story('20 branches come and go during a highstate and a stream of pings, with no restart', async (t, world) => {
    const { site, salt, job, beside, deploy } = world;
    await deploy('one');
    const { failed, files } = await paused(
      world,
      () => job('state.apply'),
      async () => {
        for (let at = 0; at < 20; at++) {
          site.remote.commit(`b/${at}`, { 'states/word': `b${at}` }, { from: 'main' });
          if (at > 0) site.remote.remove(`b/${at - 1}`);
          const [run, ping] = await Promise.all([site.push(`b/${at}`, `b/${at - 1}`), beside('test.ping')]);
          t.deepEqual([run.ok, ping], [true, true]);
          if (at % 5 === 0) t.is(await beside('cp.get_file_str', ['salt://word'], { saltenv: `b/${at}` }), `b${at}`);
        }
      },
    );
    t.deepEqual([failed, files], [[], written('one')]);
    t.deepEqual(await salt.run('fileserver.envs'), ['b/19', 'base', 'own']);
    t.is(salt.restarts, 0);
    const [program, ...args] = healthCommand(`${salt.configDir}/master`);
    t.is(execFileSync(program, args, { encoding: 'utf8' }), 'The master answers.\n');
  });

  story('a paused gitroots.apply sees one commit through a switch and a sync_all, and runs alone', async (t, world) => {
    const { site, job, beside, deploy } = world;
    await deploy('two');
    const { failed, files, large } = await paused(
      world,
      () => job('gitroots.apply'),
      async () => {
        await deploy('three');
        await beside('saltutil.sync_all');
        t.is(await beside('cp.get_file_str', ['salt://word']), 'three');
        for (const name of ['state.apply', 'gitroots.apply'])
          t.regex(String(await beside(name, ['quick'])), /is running/);
      },
    );
    t.deepEqual([failed, files], [[], written('two')]);
    t.true(large === 'two'.repeat(800_000));

    t.is(said(await job('gitroots.apply', ['quick'])), 'three three wins');
    const cached = readdirSync(site.path('salt/minion/cache/files')).filter((name) => name.includes('~'));
    t.is(cached.length, 1);
  });

  story("gitroots.apply holds one commit with salt-call, and runs from the minion's schedule", async (t, world) => {
    const { site, salt, job, deploy } = world;
    await deploy('four');
    const { failed, files } = await paused(
      world,
      () => salt.call('gitroots.apply'),
      () => deploy('five'),
    );
    t.deepEqual([failed, files], [[], written('four')]);
    const absent = ['-c', salt.configDir, '--retcode-passthrough', 'gitroots.apply', 'absent'];
    t.like(await runSalt('salt-call', absent, { release }), { code: 1 });

    rmSync(site.path('out'), { recursive: true });
    await job('schedule.add', ['held'], { function: 'gitroots.apply', seconds: 86400, run_on_start: true });
    await until(() => existsSync(site.path('out/tree/five')), 'the scheduled run', 300);
    await until(async () => (await job('state.running')).length === 0, 'its end', 300);
    t.like(readTree(site.path('out')), written('five'));
  });

  story('base~<commit or generation> serves a replaced generation until its grace ends', async (t, world) => {
    const { site, job, deploy } = world;
    const commit = await deploy('six');
    const generation = readlinkSync(`${site.dir}/base`).split('/').at(-1);
    const next = await deploy('seven');
    const [short, exact] = [`base~${commit.slice(0, 7)}`, `base~${generation}`];
    const pillar = (pillarenv) => job('pillar.items', [], { pillarenv, ...(series === '3008' && { unmask: true }) });
    t.is(said(await job('state.apply', ['quick'], { saltenv: short, pillarenv: exact })), 'six six wins');
    t.deepEqual(await pillar(short), { word: 'six', other: 'wins', gitroots: { environment: 'base', commit } });
    t.like(await pillar(), { word: 'seven', gitroots: { commit: next } });

    // As if the switch were an hour ago, with gitroots down ever since.
    const then = Date.now() / 1000 - grace;
    lutimesSync(`${site.dir}/base`, then, then);
    t.true(existsSync(`${site.dir}/.gitroots/generations/${generation}/pillar/data.sls`));
    t.regex(String((await pillar(exact))._errors), /is not live/);
    t.deepEqual(await job('cp.list_master', [], { saltenv: short }), []);
    t.like(await pillar(`base~${next}`), { word: 'seven' });
  });

  story('an unknown pillarenv is an error, and no name leads out of dir', async (t, { site, job }) => {
    const read = (path, saltenv) => job('cp.get_file_str', [`salt://${path}`], { saltenv });
    t.is(await read('own.txt', 'own'), 'own');
    t.regex(String(await job('state.apply', ['quick'], { pillarenv: 'bsae' })), /no environment 'bsae'/);
    const live = readlinkSync(`${site.dir}/base`);
    for (const saltenv of ['..', site.root, live, 'b_19'])
      t.deepEqual(await job('cp.list_master', [], { saltenv }), [], saltenv);
    t.falsy(await read('../pillar/data.sls', 'base'));
    const foreign = execFileSync('find', [site.dir, '-user', 'daemon'], { encoding: 'utf8' });
    t.is(foreign, '', 'Salt wrote nothing into dir');
  });

  story('pillar targeting matches the live pillar of base, and a branch stays out of it', async (t, world) => {
    const { site, salt, job, deploy } = world;
    await deploy('eight');
    site.remote.commit(
      'greedy',
      { 'pillar/top.sls': "base: {'*': [evil]}\ngreedy: {'*': [evil]}", 'pillar/evil.sls': 'word: evil' },
      { from: 'main' },
    );
    await site.push('greedy');
    await job('saltutil.refresh_pillar', [], { wait: true });
    t.deepEqual(await salt.byPillar('word:eight'), { minion: true });
  });

  if (series !== '3008') continue;
  story(
    "without isolate, every branch's top files count once, and the site's own pillar key stays",
    async (t, world) => {
      const { site, salt, job } = world;
      const files = (name) => ({
        'states/top.sls': "'{{ saltenv }}':\n  '*': [own]\n",
        'states/own.sls': `${name}:\n  test.nop: [name: "${name} {{ pillar.gitroots }} {{ pillar.dev }}"]\n`,
        'pillar/top.sls': "'{{ saltenv }}':\n  '*': [own]\n",
        'pillar/own.sls': `gitroots: mine\n${name}: here\n`,
      });
      for (const branch of ['b/19', 'greedy']) site.remote.remove(branch);
      for (const branch of ['main', 'dev']) site.remote.commit(branch, files(branch), { from: null });
      site.configure({ isolate: false });
      t.like(await site.sync(), { ok: true, restarted: ['salt'] });
      await salt.ready();
      const names = (result) => Object.values(result).map(({ name }) => name);
      t.deepEqual(names(await job('state.apply')).sort(), ['dev mine here', 'main mine here']);
      t.regex(String(await job('gitroots.apply')), /states from base and dev, which are different commits/);
      t.deepEqual(names(await job('gitroots.apply', [], { saltenv: 'dev' })), ['dev mine here']);
    },
  );
}
