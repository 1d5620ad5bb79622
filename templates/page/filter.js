// Keeps the rows that hold every word of the filter, and keeps the filter in the address.

const filter = document.getElementById('filter');

function applyFilter(root) {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of root.querySelectorAll('[data-row]')) {
    const commits = [...row.querySelectorAll('code')].map(({ title }) => title);
    const text = [row.textContent, ...commits].join(' ').toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  for (const empty of root.querySelectorAll('.empty')) {
    const has = (rows) => empty.parentElement.querySelector(rows) !== null;
    empty.hidden = has('[data-row]:not([hidden])');
    empty.textContent = has('[data-row][hidden]')
      ? `Nothing matches the filter "${filter.value.trim()}".`
      : empty.dataset.text;
  }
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
  if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  filter.focus();
});
document.addEventListener('incoming', ({ detail }) => applyFilter(detail));
applyFilter(document);
