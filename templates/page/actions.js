// A button asks for a confirmation, posts to the API, and shows what came of it. Updates leave the dialog alone, so
// what is sent is what was confirmed.

const dialog = document.getElementById('confirm');
const [form, fields] = ['form', 'fieldset'].map((name) => dialog.querySelector(name));
const [question, consequences, outcome, cancel, proceed] = [
  'question',
  'consequences',
  'outcome',
  'cancel',
  'proceed',
].map((id) => document.getElementById(id));
let asked;

function ask(button) {
  asked = { ...button.dataset };
  question.textContent = asked.question;
  consequences.textContent = asked.details;
  form.reset();
  fields.hidden = fields.disabled = asked.route !== 'freeze';
  showOutcome('', '', true);
  dialog.showModal();
  if (!fields.hidden) form.elements.reason.focus();
}

async function send() {
  const action = asked;
  const typed = [...new FormData(form)].filter(([, value]) => value !== '');
  showOutcome('muted', 'Working… It goes on if you close this.', false);
  const result = await post(action.route, { ...JSON.parse(action.parameters), ...Object.fromEntries(typed) }).catch(
    (error) => ['bad', `No answer came (${error.message}). Look at the audit trail before you try again.`, false],
  );
  if (action === asked) showOutcome(...result);
  document.dispatchEvent(new Event('acted'));
}

async function post(route, parameters) {
  // The daemon takes the browser's password for a POST only with this header, which no other site can send.
  const response = await fetch(`${location.origin}${location.pathname.replace(/\/?$/, '/')}${route}`, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'X-Gitroots-Page': '1' },
    body: JSON.stringify(parameters),
  });
  if (response.status === 401) return ['bad', 'The daemon no longer takes your token. Reload the page.', false];
  const { message, freezes, environments = [], errors = [], warnings = [] } = await response.json();
  if (message !== undefined) return ['bad', message, true];
  if (freezes) return ['good', 'It is frozen.', false];
  const news = environments.filter(({ action }) => action !== 'unchanged' && action !== 'failed');
  const lines = [...errors, ...warnings, ...news].map(
    (one) =>
      one.message ??
      `${one.target}/${one.name}: ${one.rolled_back ? 'rolled back to' : one.action} ${one.commit?.slice(0, 8) ?? ''}`,
  );
  const needsLook = warnings.length > 0 || news.some(({ action }) => action === 'held');
  return [
    response.ok ? (needsLook ? 'warn' : 'good') : 'bad',
    lines.join('\n') || 'Done. No environment changed.',
    false,
  ];
}

function showOutcome(tone, text, isOpen) {
  outcome.className = tone;
  outcome.textContent = text;
  if (!isOpen) cancel.focus();
  proceed.hidden = proceed.disabled = !isOpen;
  cancel.textContent = isOpen ? 'Cancel' : 'Close';
}

document.addEventListener('click', ({ target }) => target.dataset?.route && ask(target));
cancel.addEventListener('click', () => dialog.close());
form.addEventListener('submit', (event) => {
  event.preventDefault();
  void send();
});
