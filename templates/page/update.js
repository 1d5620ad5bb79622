// The server renders the page. This asks for it again every few seconds, and tells times as ages. render.ts puts the
// Idiomorph library in front of it.

const refreshMs = 3000;
/** A tab in the background still shows the verdict in its title. */
const backgroundMs = 15_000;
const [verdict, offline, content] = ['verdict', 'offline', 'content'].map((id) => document.getElementById(id));
const icon = document.querySelector('link[rel=icon]');
const ages = new Intl.RelativeTimeFormat('en', { style: 'short' });
const units = [
  ['day', 86400],
  ['hour', 3600],
  ['minute', 60],
];
let tag = '';
let lastHeard = new Date();
/** How far the daemon's clock is ahead of ours. */
let skew = 0;
let timer;
let latest;

async function refresh() {
  clearTimeout(timer);
  // Built from its parts, as fetch refuses an address that holds the user and password.
  const request = (latest = fetch(location.origin + location.pathname + location.search, {
    headers: { 'If-None-Match': tag, 'X-Gitroots-Page': '1' },
    signal: AbortSignal.timeout(10_000),
  }));
  try {
    const response = await request;
    const html = await response.text();
    if (request !== latest) return;
    // To go on asking would fill the daemon's log with refusals.
    if (response.status === 401 || response.status === 403)
      return showOffline('Signed out', 'The daemon no longer takes your token. Reload the page to sign in.');
    if (response.status !== 200 && response.status !== 304) throw new Error(`it answers ${response.status}`);
    skew = Date.parse(response.headers.get('Date')) - Date.now() || 0;
    if (response.status === 200) show(new DOMParser().parseFromString(html, 'text/html'));
    tag = response.headers.get('ETag') ?? '';
    lastHeard = new Date();
    offline.hidden = true;
  } catch (error) {
    if (request !== latest) return;
    showOffline('No contact', `No word from the daemon (${error.message}).`);
  }
  showTimes(document);
  timer = setTimeout(refresh, document.hidden ? backgroundMs : refreshMs);
}

function showOffline(text, why) {
  tag = '';
  verdict.textContent = text;
  verdict.className = 'pill bad';
  document.title = document.title.replace(/^[^·]*/, `${text} `);
  offline.textContent = `${why} What you see is from ${lastHeard.toLocaleString()}.`;
  offline.hidden = false;
  paintIcon();
}

function show(next) {
  showTimes(next);
  document.dispatchEvent(new CustomEvent('incoming', { detail: next }));
  document.title = next.title;
  const callbacks = { beforeAttributeUpdated: (name) => name !== 'open' };
  keepPlace(() => {
    for (const old of [verdict, content]) Idiomorph.morph(old, next.getElementById(old.id), { callbacks });
  });
  paintIcon();
}

/** Idiomorph keeps each element, but one that it moves loses the selection, and in some browsers the focus. */
function keepPlace(change) {
  const focused = document.activeElement;
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = getSelection();
  const inView = [...content.querySelectorAll('[data-row], h2')]
    .map((element) => ({ element, top: element.getBoundingClientRect().top }))
    .filter(({ top }) => top > 0 && top < innerHeight && scrollY > 0);
  change();
  if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
  const isThere = (node, offset) => content.contains(node) && offset <= (node.length ?? node.childNodes.length);
  if (!isCollapsed && isThere(anchorNode, anchorOffset) && isThere(focusNode, focusOffset))
    getSelection().setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  // The view follows most of its rows, and not the one that has failed and gone to the top.
  const shifts = inView
    .filter(({ element }) => element.isConnected && !element.hidden)
    .map(({ element, top }) => element.getBoundingClientRect().top - top)
    .sort((a, b) => a - b);
  const shift = shifts[shifts.length >> 1];
  if (shift) scrollBy(0, shift);
}

function showTimes(root) {
  for (const time of root.querySelectorAll('time')) {
    const seconds = (Date.now() + skew - Date.parse(time.dateTime)) / 1000;
    const [unit, size] = units.find(([, size]) => seconds >= size) ?? [];
    let text = unit ? ages.format(-Math.floor(seconds / size), unit) : 'just now';
    if (time.className === 'clock') text = `${new Date(time.dateTime).toLocaleTimeString()} (${text})`;
    if (time.textContent !== text) time.textContent = text;
  }
}

/** The tab's icon has the verdict's colour. */
function paintIcon() {
  const href = icon.href.replace(/stroke='.*?'/, `stroke='${encodeURIComponent(getComputedStyle(verdict).color)}'`);
  if (icon.href !== href) icon.href = href;
}

document.addEventListener('acted', refresh);
document.addEventListener('visibilitychange', () => document.hidden || refresh());
showTimes(document);
paintIcon();
timer = setTimeout(refresh, refreshMs);
