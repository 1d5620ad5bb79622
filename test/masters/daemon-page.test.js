import { execFileSync } from 'node:child_process';
import test from 'ava';
import { chromium } from 'playwright-core';
import { startDaemon } from '../support/daemon.js';
import { makeSite } from '../support/site.js';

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
  page.on(
    'request',
    (request) => new URL(request.url()).host === new URL(daemon.url).host || faults.push(request.url()),
  );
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
  t.true(await page.getByText('No environments.').isVisible());
  t.deepEqual(await found(tip), ['base']);
  await page.reload();
  t.is(await rows(page).count(), 1);
});

test.serial('a push shows by itself, and leaves the filter and an opened run as they were', async (t) => {
  // As from a bookmark that holds the token.
  const page = await open(t, { httpCredentials: undefined }, daemon.url.replace('//', `//me:${daemon.token}@`));
  await page.getByLabel('Filter').fill('base');
  await page.locator('summary:visible').last().click();
  const opened = () => page.locator('details[open]').getAttribute('data-key');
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

test.serial('the page says so when the daemon has gone', async (t) => {
  const page = await open(t);
  await daemon.stop();
  t.regex(await page.getByRole('alert').innerText(), /No word from the daemon/);
});
