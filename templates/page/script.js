// The server renders the page. This asks for it again every few seconds, tells times as ages, and filters the rows.

const refreshMs = 3000;
const filter = document.getElementById('filter');
const offline = document.getElementById('offline');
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

async function refresh() {
  try {
    // Built from its parts, as fetch refuses an address that holds the user and password.
    const response = await fetch(location.origin + location.pathname + location.search, {
      headers: { 'If-None-Match': tag },
      signal: AbortSignal.timeout(15_000),
    });
    if (response.status !== 200 && response.status !== 304) throw new Error(`it answers ${response.status}`);
    skew = Date.parse(response.headers.get('Date')) - Date.now() || 0;
    if (response.status === 200) show(new DOMParser().parseFromString(await response.text(), 'text/html'));
    tag = response.headers.get('ETag') ?? '';
    lastHeard = new Date();
    offline.hidden = true;
  } catch (error) {
    const since = lastHeard.toLocaleTimeString();
    offline.textContent = `No word from the daemon since ${since} (${error.message}). This page may be out of date.`;
    offline.hidden = false;
  }
  showAges(document);
}

function show(next) {
  const open = new Set([...document.querySelectorAll('details[open]')].map(({ dataset }) => dataset.key));
  for (const details of next.querySelectorAll('details')) details.open = open.has(details.dataset.key);
  showAges(next);
  applyFilter(next);
  document.title = next.title;
  for (const id of ['verdict', 'content']) patch(document.getElementById(id), next.getElementById(id));
}

/** Touches only what differs, so that the reader keeps focus, selection and scroll position. */
function patch(old, next) {
  if (old.isEqualNode(next)) return;
  if (old.nodeType !== Node.ELEMENT_NODE || old.nodeName !== next.nodeName) return old.replaceWith(next);
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) old.setAttribute(name, value);
  const [before, after] = [[...old.childNodes], [...next.childNodes]];
  after.forEach((child, at) => (at < before.length ? patch(before[at], child) : old.append(child)));
  for (const child of before.slice(after.length)) child.remove();
}

function showAges(root) {
  for (const time of root.querySelectorAll('time')) {
    const seconds = (Date.now() + skew - Date.parse(time.dateTime)) / 1000;
    const [unit, size] = units.find(([, size]) => seconds >= size) ?? [];
    const text = unit ? ages.format(-Math.floor(seconds / size), unit) : 'just now';
    if (time.textContent !== text) time.textContent = text;
  }
}

/** A row stays if it holds every word. */
function applyFilter(root) {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of root.querySelectorAll('[data-row]')) {
    const text = `${row.textContent} ${row.querySelector('code')?.title ?? ''}`.toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  for (const empty of root.querySelectorAll('.empty')) {
    empty.hidden = empty.parentElement.querySelector('[data-row]:not([hidden])') !== null;
  }
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, refreshMs);
}

filter.hidden = false;
filter.value = new URLSearchParams(location.hash.slice(1)).get('filter') ?? '';
filter.addEventListener('input', () => {
  applyFilter(document);
  const address = new URL(document.URL);
  address.hash = filter.value && new URLSearchParams({ filter: filter.value });
  history.replaceState(null, '', address);
});
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === filter) return;
  event.preventDefault();
  filter.focus();
});
showAges(document);
applyFilter(document);
setTimeout(poll, refreshMs);
