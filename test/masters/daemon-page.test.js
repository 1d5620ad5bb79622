import { execFileSync } from 'node:child_process';
import { createServer, request as send } from 'node:http';
import test from 'ava';
import { chromium } from 'playwright-core';
import { gatedSite, job } from '../support/ci-forge.js';
import { startDaemon } from '../support/daemon.js';
import { remoteGate } from '../support/gates.js';
import { listen } from '../support/git-server.js';
import { makeSite } from '../support/site.js';
import { saltBin } from './support/salt.js';

const branch = `x"><svg/onload=alert(1)>&amp;'`;
const subject = '</td><img src=x onerror=alert(2)><script>alert(3)</script> {{this}} &lt;';
const output = '</pre><h1 id=injected>the validator says no</h1>';

const site = makeSite(undefined, { target: { validate: [['sh', '-c', '! cat refuse 2>/dev/null']] } });
const commit = (name, message, files = {}) =>
  site.remote.commit(name, { 'states/top.sls': message, ...files }, { message, author: 'Ops & "Co"' });
let browser;
let daemon;
let tip;

test.before(async () => {
  tip = commit('main', 'Install nginx');
  commit(branch, subject);
  commit('refused', 'Break it', { refuse: output });
  commit(`long/${'n'.repeat(120)}`, 'w'.repeat(300));
  daemon = await startDaemon(undefined, site);
  browser = await chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
  });
});
test.after.always(() => Promise.all([browser?.close(), daemon?.stop()]));

/** Opens the page as a person does, with the token as the password. Any dialog, error or outside load fails the test. */
async function open(t, options, url = daemon.url) {
  const context = await browser.newContext({ httpCredentials: { username: '', password: daemon.token }, ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults = [];
  page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`) && void dialog.dismiss());
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).host === new URL(url).host || faults.push(request.url()));
  t.teardown(async () => {
    await context.close();
    if (faults.length > 0) throw new Error(faults.join('\n'));
  });
  await page.goto(url);
  return page;
}

const rows = (page) => page.locator('#environments tbody tr:visible');
const row = (page, text) => rows(page).filter({ hasText: text });

test.serial('a row has the state, branch, commit, subject, author and age, and failures come first', async (t) => {
  const page = await open(t);
  const cells = await row(page, 'Install nginx').locator('td').allInnerTexts();
  t.deepEqual(cells.slice(0, 5), ['base', 'live', 'main', `${tip.slice(0, 8)} Install nginx`, 'Ops & "Co"']);
  t.regex(cells[5], /^(just now|\d+ min\. ago)$/);
  t.regex(await rows(page).first().innerText(), /^refused\s+failed/);
  t.is(await page.locator('#verdict').innerText(), 'Failing');
});

test.serial("HTML in a branch name, a subject and a validator's output is shown as typed, on both pages", async (t) => {
  const page = await open(t);
  const markup = () => page.locator('main img, main script, main [onload], #injected').count();
  t.is(await row(page, 'onerror').locator('.branch').innerText(), branch);
  t.is(await row(page, 'onerror').locator('bdi').innerText(), subject);
  t.true((await row(page, 'refused').innerText()).includes(output));
  t.is(await markup(), 0);

  await row(page, 'onerror').getByRole('link').click();
  await page.waitForURL(/environment=/);
  t.true((await page.locator('h1').innerText()).includes(branch.replace('/', '_')));
  t.is(await page.locator('#history bdi').innerText(), subject);
  t.is(await markup(), 0);
});

test.serial('the policy stops a script that did get into the page', async (t) => {
  const page = await browser.newPage({ httpCredentials: { username: '', password: daemon.token } });
  t.teardown(() => page.close());
  await page.goto(daemon.url);
  await t.throwsAsync(page.addScriptTag({ content: 'document.title = "taken"' }), {
    message: /Content.Security.Policy/,
  });
});

test.serial('the filter finds rows by each word, or by a full commit id, and outlasts a reload', async (t) => {
  const page = await open(t);
  const found = async (text) => {
    await page.getByLabel('Filter').fill(text);
    return rows(page).locator('.name').allInnerTexts();
  };
  t.deepEqual(await found('NGINX live'), ['base']);
  t.deepEqual(await found('nginx failed'), []);
  t.is(await page.locator('#environments .empty').innerText(), 'Nothing matches the filter "nginx failed".');
  t.deepEqual(await found(tip), ['base']);
  await page.reload();
  t.is(await rows(page).count(), 1);
});

test.serial('a push shows by itself, and leaves the filter and an opened run as they were', async (t) => {
  // As from a bookmark that holds the token.
  const page = await open(t, { httpCredentials: undefined }, daemon.url.replace('//', `//me:${daemon.token}@`));
  await page.getByLabel('Filter').fill('base');
  await page.locator('summary:visible').last().click();
  const opened = () => page.locator('details[open]').getAttribute('id');
  const before = await opened();
  t.regex(await page.locator('details[open] .steps').innerText(), /fetch [\d.]+ m?s/);
  t.true((await page.locator('details[open]').innerText()).includes(output));

  commit('main', `again ${subject}`);
  await daemon.post('/sync?wait=true');
  await row(page, `again ${subject}`).waitFor();
  t.is(await rows(page).count(), 1);
  t.is(await opened(), before);
  t.is(await page.locator('main img').count(), 0);
});

test.serial('nothing scrolls sideways on a phone, and the colours follow the system', async (t) => {
  const backgrounds = [];
  for (const [colorScheme, query] of [
    ['light', ''],
    ['dark', '?environment=base'],
  ]) {
    const page = await open(t, { viewport: { width: 360, height: 700 }, colorScheme }, `${daemon.url}/${query}`);
    const tooWide = () =>
      [...document.querySelectorAll('html, .card')].filter((box) => box.scrollWidth > box.clientWidth).length;
    t.is(await page.evaluate(tooWide), 0);
    backgrounds.push(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  t.deepEqual(backgrounds, ['rgb(245, 246, 244)', 'rgb(17, 21, 19)']);
});

const tokens = [
  { name: 'maria', role: 'admin', token: 'token-of-maria' },
  { name: 'ci', role: 'sync', token: 'token-of-the-pipeline' },
  { name: 'wallboard', role: 'read', token: 'token-of-the-wallboard' },
];
const as = (password, more) => ({ httpCredentials: { username: '', password }, ...more });

/** A site of the test's own, whose `main` is live at "One". `prepare` runs before its daemon starts. */
async function ownSite(t, { target, type = 'plain' } = {}, prepare) {
  const own = makeSite(t, { type, target, top: { api: { token: daemon.token, tokens } } });
  const one = own.remote.commit('main', { 'states/v': '1' }, { message: 'One' });
  await prepare?.(own);
  const served = await startDaemon(t, own);
  return Object.assign(own, {
    one,
    daemon: served,
    /** Commits, sends the webhook, waits for its run, and gives the commit's short id. */
    async deploy(name, message, files = { 'states/v': message }, { remote = own.remote, author = 'Ada' } = {}) {
      const id = remote.commit(name, files, { message, author, from: remote.tip(name) ?? 'main' });
      await served.run(await served.webhook(name, remote.path));
      return id.slice(0, 8);
    },
    open: (query = '', options = as('token-of-maria')) => open(t, options, `${served.url}/${query}`),
  });
}

const verdictIs = (page, text) => page.locator('#verdict').getByText(text, { exact: true }).waitFor();
const addBranches = (own, count) => Array.from({ length: count }, (_, at) => own.remote.branch(`m${10 + at}`));

/** Presses a button, and gives the text of the confirmation. */
async function ask(page, name) {
  await page.getByRole('button', { name, exact: true }).first().click();
  return page.getByRole('dialog').innerText();
}

/** Confirms, and gives what came of it. */
async function confirm(page) {
  await page.getByRole('button', { name: 'Confirm' }).click();
  const outcome = await page.locator('#outcome:not(.muted)').innerText();
  await page.getByRole('button', { name: /Close|Cancel/ }).click();
  return outcome;
}

test.serial(
  'the header and the tab say so when the token has changed or the daemon has gone, however far down',
  async (t) => {
    const own = await ownSite(t, {}, (s) => addBranches(s, 12));
    const phone = { viewport: { width: 360, height: 500 } };
    const pages = [await own.open('', as('token-of-maria', phone)), await own.open('?environment=main', phone)];
    const icon = (page) => page.locator('link[rel=icon]').getAttribute('href');
    async function turnsTo(page, text, why, change) {
      await verdictIs(page, 'In sync');
      const green = await icon(page);
      await page.locator('footer').scrollIntoViewIfNeeded();
      await change();
      await verdictIs(page, text);
      t.true((await page.title()).startsWith(`${text} · `));
      t.not(await icon(page), green);
      t.regex(await page.getByRole('alert').innerText(), why);
      t.true(await page.evaluate(() => scrollY > 500));
      for (const id of ['#verdict', '#offline']) t.true((await page.locator(id).boundingBox()).y > 0);
    }
    await turnsTo(pages[0], 'Signed out', /no longer takes your token/, () =>
      own.configure({}, { api: { token: daemon.token }, listen: new URL(own.daemon.url).host }),
    );
    await own.daemon.stop();
    const again = await startDaemon(t, own);
    await pages[1].reload();
    await turnsTo(pages[1], 'No contact', /No word from the daemon/, () => again.stop());
    await startDaemon(t, own);
    await verdictIs(pages[1], 'In sync');
    t.true(await pages[1].locator('#offline').isHidden());
  },
);

test.serial('while the remote hangs, the page says what is running and queued, and since when', async (t) => {
  let gate;
  const own = await ownSite(t, {}, async (s) => {
    gate = await remoteGate(t, s.root);
    s.configure({ sources: [{ remote: `${gate.url}/remote.git` }] });
  });
  const page = await own.open();
  gate.shut();
  own.remote.commit('main', { v: '2' }, { message: 'Two' });
  const push = () => own.daemon.webhook('main', `${gate.url}/remote.git`);
  await push();
  await gate.reached();
  await push();
  await page.locator('#work').getByText('an earlier run').waitFor();
  const text = await page.locator('#work').innerText();
  t.regex(text, /running\s+plain waits for .*remote\.git.*\s+since \d+:\d\d:\d\d/);
  t.regex(text, /queued\s+plain waits for an earlier run\s+since /);
  t.regex(await page.title(), /^Syncing/);
  gate.open();
  await verdictIs(page, 'In sync');
  t.is(await row(page, 'Two').count(), 1);
});

test.serial(
  'after a rollback and a push, the row has the commit that waits, who pinned it, and how to unpin',
  async (t) => {
    const own = await ownSite(t);
    await own.deploy('main', 'Two');
    await own.daemon.post('/rollback', { environment: 'main' }, { token: 'token-of-maria' });
    const three = await own.deploy('main', 'Three');
    const page = await own.open();
    await verdictIs(page, 'Pinned');
    t.is(await page.locator('.not-live').innerText(), `Waiting: ${three} Three by Ada`);
    t.regex(await page.locator('.pin').innerText(), /^Pinned by maria .* gitroots unpin main$/);
    t.regex((await own.cli('status')).stdout, new RegExp(`Not live: .* → ${three} Three \\(Ada\\)`));
  },
);

test.serial(
  "a bad push to a second source shows that commit and its author, and the end of the validator's output",
  async (t) => {
    const script =
      'test ! -e pillar/bad || { seq -f "checked %g" 60; printf "\\033[1;31mError: no\\033[0m\\n"; false; }';
    let pillar;
    const own = await ownSite(t, {}, (s) => {
      pillar = s.addRemote('pillar');
      pillar.commit('main', { good: '' });
      const sources = [{ remote: s.remote.path }, { name: 'pillar', remote: pillar.path, mount: 'pillar' }];
      s.configure({ sources, validate: [['sh', '-c', script]] });
    });
    const bad = await own.deploy('main', 'Rotate the keys', { bad: '' }, { remote: pillar, author: 'Grace' });
    for (const query of ['', '?environment=main']) {
      const page = await own.open(query);
      t.is(await page.locator('.not-live').innerText(), `Not live: pillar ${bad} Rotate the keys by Grace`);
      t.regex(await page.locator('.message').first().innerText(), new RegExp(`^pillar ${bad}\\w+ is not live`));
      const box = page.locator('.output').first();
      t.regex(await box.innerText(), /checked 60\nError: no$/);
      const [outer, inner] = [await box.boundingBox(), await box.locator('pre').boundingBox()];
      t.true(inner.y < outer.y, 'the start is scrolled away');
      t.true(Math.abs(inner.y + inner.height - outer.y - outer.height) < 1, 'the end is in view');
    }
  },
);

test.serial("an after command's failure stays until that environment deploys again", async (t) => {
  const own = await ownSite(t, { target: { after: [['sh', '-c', '! cat "$GITROOTS_PATH/refuse" 2>/dev/null']] } });
  await own.deploy('dev', 'Break the hook', { refuse: 'The cache is down' });
  await own.deploy('main', 'Two');
  await own.daemon.post('/sync?wait=true');
  const page = await own.open();
  await verdictIs(page, 'Failing');
  t.regex(await rows(page).first().innerText(), /^dev\s+live after failed[^]*exited with 1\.\s+The cache is down/);
  await own.deploy('dev', 'Mend the hook', { refuse: null });
  await verdictIs(page, 'In sync');
  t.notRegex(await page.locator('#environments').innerText(), /The cache is down/);
});

test.serial('focus, selection and scroll survive a new branch, and a row that moves to the top', async (t) => {
  const own = await ownSite(t, { target: { validate: [['test', '!', '-e', 'refuse']] } }, (s) => addBranches(s, 30));
  const page = await own.open('', { viewport: { width: 1200, height: 500 } });
  const link = page.getByRole('link', { name: 'm30', exact: true });
  await link.evaluate((element) => element.scrollIntoView({ block: 'center' }));
  await link.focus();
  const place = async () => ({
    top: Math.round((await link.boundingBox()).y / 4),
    focus: await page.evaluate(() => document.activeElement.textContent),
    selection: await page.evaluate(() => [
      String(getSelection()),
      getSelection().anchorNode.parentElement.closest('tr')?.id,
    ]),
  });
  await row(page, 'm31')
    .locator('code')
    .evaluate((code) => getSelection().selectAllChildren(code));
  const before = await place();
  t.like(before, { focus: 'm30', selection: [own.one.slice(0, 8)] });
  await own.deploy('a-new-one', 'New');
  await row(page, 'a-new-one').waitFor();
  t.deepEqual(await place(), before);
  await own.deploy('m32', 'Break it', { refuse: '' });
  await rows(page).first().getByText('Break it').waitFor();
  t.deepEqual(await place(), before);
  await page.keyboard.press('Enter');
  await page.waitForURL(/environment=m30$/);
});

test.serial('an environment has its own runs and history after 20 other runs, and once it is removed', async (t) => {
  const own = await ownSite(t);
  await own.deploy('dev', 'Try it');
  await own.deploy('gone', 'Short-lived');
  own.remote.remove('gone');
  await own.daemon.post('/sync?wait=true');
  const page = await own.open();
  await page.locator('summary').getByText('gone removed').click();
  await page.locator('details[open]').getByRole('link', { name: 'gone' }).click();
  await page.waitForURL(/environment=gone/);
  for (let at = 0; at < 21; at++) await own.daemon.post('/sync?wait=true&branch=main');
  const runs = (one) => one.locator('#runs .what').allInnerTexts();
  t.deepEqual(await runs(await own.open('?environment=dev')), ['dev created']);
  await page.reload();
  t.regex(await page.locator('h1').innerText(), /gone\s+removed/);
  t.deepEqual(await runs(page), ['gone removed', 'gone created']);
  t.deepEqual(await page.locator('#history [data-column=Change]').allInnerTexts(), ['removed', 'created']);
});

test.serial('the last webhook refusal and the last delivery show on the page, in /status and in status', async (t) => {
  const own = await ownSite(t);
  await own.deploy('main', 'Two');
  const headers = { 'x-gitlab-token': 'wrong', 'x-gitlab-event': 'Push Hook' };
  await own.daemon.post('/webhook', {}, { token: null, headers });
  const page = await own.open();
  await page.locator('#notices').getByText('The last webhook was refused').waitFor();
  const line = (text) => page.locator('#tables tr').filter({ hasText: text }).innerText();
  t.regex(await line('Last refusal'), /\(GitLab\) proves none of the secrets.*\s127\.0\.0\.1/);
  t.regex(await line('Last delivery'), /asked for a sync of main\./);
  t.like((await own.daemon.get('/status')).body.webhooks, { last_refusal: { client: '127.0.0.1' } });
  t.regex((await own.cli('status')).stdout, /last delivered .* ago\.[^]*last refused .* ago\. This request/);
  await own.deploy('main', 'Three');
  await page.locator('#notices').getByText('The last webhook was refused').waitFor({ state: 'detached' });
});

test.serial("a held twin's row opens its own page", async (t) => {
  const own = await ownSite(t);
  await own.deploy('feature/x', 'The first');
  await own.deploy('feature_x', 'The twin');
  const page = await own.open();
  await row(page, 'nothing is live').getByRole('link').click();
  await page.waitForURL(/branch=/);
  t.regex(await page.locator('#details').innerText(), /held[^]*Branch\s+feature_x/);
  t.is(await page.locator('#history, main button').count(), 0);
  t.deepEqual(await page.locator('#runs .what').allInnerTexts(), ['feature_x held']);
  await page.goBack();
  await row(page, 'The first').getByRole('link').click();
  t.regex(await page.locator('#details').innerText(), /live[^]*Branch\s+feature\/x/);
});

test.serial("an environment's page shows what each deploy changed, a rollback too", async (t) => {
  const own = await ownSite(t);
  const two = await own.deploy('main', 'Two', { 'states/v': '2', added: '' });
  const three = await own.deploy('main', 'Three', { added: null });
  await own.daemon.post('/rollback', { environment: 'main', to: own.one });
  const page = await own.open('?environment=main');
  async function changes() {
    await page.locator('#changes').getByText('file modified').waitFor();
    return (await page.locator('#changes li').allInnerTexts()).map((line) => line.replace(/\s+/g, ' '));
  }
  t.deepEqual(await changes(), [
    `commit removed remote ${three} Three by Ada`,
    `commit removed remote ${two} Two by Ada`,
    'file modified states/v',
  ]);
  await page.locator('#history tr').filter({ hasText: 'Two' }).getByRole('link').click();
  await page.waitForURL(/generation=/);
  t.deepEqual(await changes(), [`commit added remote ${two} Two by Ada`, 'file added added', 'file modified states/v']);
});

test.serial("the built-in checks' warnings and errors have the file, the line and the parser's words", async (t) => {
  const own = await ownSite(t, { type: 'salt', target: { checks: 'warn', python: saltBin('python') } });
  await own.deploy('main', 'Warned', { 'states/a.sls': 'a: 1\n{% iff x %}\n' });
  const page = await own.open();
  await verdictIs(page, 'Needs a look');
  t.regex(await page.locator('#environments .message.warn').innerText(), /It is live, but[^]*states\/a\.sls:2: .*iff/);
  own.configure({ checks: 'enforce' });
  await own.daemon.logged(/^config reloaded/);
  await own.deploy('main', 'Refused', { 'states/b.sls': 'a: 1\nb: 2\na: 3\n' });
  t.regex(
    await page.locator('#environments .message.bad').innerText(),
    /is not live[^]*states\/b\.sls:3: .*onflicting ID/,
  );
});

test.serial('a commit that CI holds has the reason and a link', async (t) => {
  const { forge, site: gated, commit: push } = await gatedSite(t);
  const [red, url] = [push('two', 'main', { message: 'Two' }), 'https://ci.example.com/7?a=1&b="2"'];
  forge.set(red, { statuses: [job({ status: 'failed', target_url: url })] });
  const served = await startDaemon(t, gated);
  const page = await open(t, {}, served.url);
  await verdictIs(page, 'Needs a look');
  const reason = new RegExp(`held[^]*Waiting: ${red.slice(0, 8)} Two[^]*has failed: test`);
  t.regex(await rows(page).innerText(), reason);
  const href = await page.getByRole('link', { name: 'See the CI run' }).getAttribute('href');
  t.is(new URL(href).href, new URL(url).href);
});

test.serial('an admin rolls back to what the confirmation named, and unpins; the audit trail has both', async (t) => {
  const own = await ownSite(t);
  const [one, two] = [own.one.slice(0, 8), await own.deploy('main', 'Two')];
  const page = await own.open('?environment=main');
  await ask(page, 'Roll back');
  await page.getByRole('button', { name: 'Cancel' }).click();
  t.regex(await ask(page, 'Roll back'), new RegExp(`^Roll back plain/main\\?\\s+From: ${two} Two.*\\nTo: ${one} One`));
  t.is(own.read('main/states/v'), 'Two');
  const three = await own.deploy('main', 'Three');
  await page.locator('#details').getByText('Three').waitFor();
  t.is(await confirm(page), `plain/main: rolled back to ${one}`);
  t.is(own.read('main/states/v'), '1');

  t.regex(await ask(page, 'Unpin'), new RegExp(`^Unpin plain/main\\?\\s+Live: ${one} One[^]*${three} Three`));
  await confirm(page);
  t.is(own.read('main/states/v'), 'Three');
  await page.locator('#tables').getByText('unpin plain/main').waitFor();
  t.regex(await page.locator('#tables').innerText(), /maria\s+api\s+unpin[^]*maria\s+api\s+rollback plain\/main --to/);

  await page.locator('#history tr').filter({ hasText: 'Two' }).getByRole('button').click();
  await confirm(page);
  t.is(own.read('main/states/v'), 'Two');
});

test.serial('an admin freezes with a reason and an end, sees what waits, and thaws', async (t) => {
  const own = await ownSite(t);
  for (const [query, all, subject] of [
    ['?environment=main', '', 'plain/main'],
    ['', ' all', 'all of plain'],
  ]) {
    const page = await own.open(query);
    const live = own.read('main/states/v');
    t.true((await ask(page, `Freeze${all}`)).startsWith(`Freeze ${subject}?`));
    await page.keyboard.type('A/B <b>test</b>');
    await page.getByLabel('Until').fill('soon');
    await page.keyboard.press('Enter');
    t.regex(await page.locator('#outcome.bad').innerText(), /soon/);
    await page.getByLabel('Until').fill('2h');
    await confirm(page);
    const waiting = await own.deploy('main', `Wait${all}`);
    await page.locator('.not-live').getByText(waiting).waitFor();
    await verdictIs(page, 'Frozen');
    t.regex(await page.locator('#notices').innerText(), /frozen by maria until 2.*: A\/B <b>test<\/b>/);
    t.is(own.read('main/states/v'), live);
    t.regex(await ask(page, `Thaw${all}`), new RegExp(`^Thaw ${subject}\\?[^]*${waiting} Wait`));
    await confirm(page);
    t.is(own.read('main/states/v'), `Wait${all}`);
    await verdictIs(page, 'In sync');
  }
});

test.serial('a sync token may sync from the page, also from a bookmark, and a read token has no button', async (t) => {
  const own = await ownSite(t, { target: { validate: [['test', '!', '-e', 'refuse']] } });
  const buttons = (page) => page.locator('main button').allInnerTexts();
  const bookmark = own.daemon.url.replace('//', '//me:token-of-the-pipeline@');
  const page = await open(t, { httpCredentials: undefined }, `${bookmark}/?environment=main`);
  const two = own.remote.commit('main', { 'states/v': '2' });
  t.regex(await ask(page, 'Sync'), new RegExp(`^Sync plain/main\\?\\s+Live: ${own.one.slice(0, 8)} One`));
  t.is(await confirm(page), `plain/main: updated ${two.slice(0, 8)}`);
  await page.locator('#changes').waitFor();
  t.deepEqual(await buttons(page), ['Sync']);

  own.remote.commit('main', { refuse: '' });
  await page.goto(bookmark);
  await ask(page, 'Sync all');
  t.regex(await confirm(page), /is not live: validate/);
  for (const query of ['', '?environment=main'])
    t.deepEqual(await buttons(await own.open(query, as('token-of-the-wallboard'))), []);
});

test.serial("behind a proxy's path the buttons work, and another site's form or script does not", async (t) => {
  const own = await ownSite(t);
  await own.deploy('main', 'Two');
  const posts = [];
  // The worst proxy: it grants every CORS preflight.
  const proxy = createServer((request, response) => {
    const { url, method, headers } = request;
    response.setHeader('Access-Control-Allow-Origin', headers.origin ?? '*');
    response.setHeader('Access-Control-Allow-Credentials', 'true');
    response.setHeader('Access-Control-Allow-Headers', 'X-Gitroots-Page');
    if (method === 'OPTIONS' || !url.startsWith('/gitroots/')) return response.end();
    const onward = send(own.daemon.url + url.slice('/gitroots'.length), { method, headers, agent: false }, (answer) => {
      if (method === 'POST') posts.push(`${headers.authorization?.split(' ')[0]} ${answer.statusCode}`);
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });
  const base = `http://127.0.0.1:${await listen(t, proxy)}/gitroots`;
  const action = `${base}/rollback?environment=main`;
  const form = `<form method="post" action="${action}"><button>Go</button></form>`;
  const other = createServer((_, response) => response.setHeader('Content-Type', 'text/html').end(form));
  const page = await browser.newPage(as('token-of-maria'));
  t.teardown(() => page.close());
  page.setDefaultTimeout(60_000);
  const elsewhere = `http://127.0.0.1:${await listen(t, other)}`;
  const init = { method: 'POST', credentials: 'include', headers: { 'X-Gitroots-Page': '1' } };
  const script = (mode) => () =>
    page.evaluate(([url, options]) => fetch(url, options).then(String, String), [action, { ...init, mode }]);
  const submit = () => Promise.all([page.waitForURL(action), page.getByRole('button').click()]);
  for (const attempt of [submit, script('cors'), script('no-cors')]) {
    // Chromium forgets a password that was refused.
    await page.goto(`${base}/`);
    await page.goto(elsewhere);
    await attempt();
  }
  t.deepEqual(posts, ['Basic 401', 'Basic 401', 'Basic 401']);
  t.is(own.read('main/states/v'), 'Two');

  await page.goto(`${base}/?environment=main`);
  await ask(page, 'Roll back');
  await confirm(page);
  t.is(own.read('main/states/v'), '1');
});

test.serial('a token that is limited to a target sees nothing of another, not even its work or webhooks', async (t) => {
  let gate;
  const own = await ownSite(t, {}, async (s) => {
    const secret = s.addRemote('secret');
    for (const name of ['main', 'secret-plan']) secret.commit(name, { v: '1' });
    gate = await remoteGate(t, s.root);
    s.config.targets.secret = { type: 'plain', dir: s.path('secret'), sources: [{ remote: `${gate.url}/secret.git` }] };
    s.config.api.tokens = [{ ...tokens[0], targets: ['plain'] }];
  });
  await own.daemon.post('/freeze', { target: 'secret', reason: 'secret move' });
  gate.shut();
  await own.daemon.webhook('secret-plan', `${gate.url}/secret.git`);
  await gate.reached();
  const whole = await own.open('', {});
  await whole.locator('#tables').getByText('a sync of secret-plan').waitFor();
  t.regex(await whole.locator('#work').innerText(), /secret/);
  for (const query of ['', '?environment=main']) t.notRegex(await (await own.open(query)).content(), /secret/);
  t.regex(await (await own.open('?environment=secret-plan')).locator('main').innerText(), /There is no environment/);
  gate.open();
});
