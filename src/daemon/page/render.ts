import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import Handlebars from 'handlebars';
import { builtInTemplate } from '../../targets/template.js';

let page: ReturnType<typeof loadPage> | undefined;

/** The page, and the Content-Security-Policy under which its own script and style run, and nothing else does. */
export function renderPage(view: object): { html: string; policy: string } {
  page ??= loadPage();
  return { html: page.template({ ...view, style: page.style, script: page.script }), policy: page.policy };
}

function loadPage() {
  // A browser hashes the text with its line ends made LF.
  const read = (name: string): string => readFileSync(builtInTemplate(`page/${name}`), 'utf8').replaceAll('\r\n', '\n');
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const [style, script] = [read('style.css'), read('script.js')];
  const policy = [
    "default-src 'none'",
    `style-src ${hash(style)}`,
    `script-src ${hash(script)}`,
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
  // Unlike the masters' templates, this one escapes HTML. Indenting a partial would change the messages in it.
  return { template: Handlebars.compile(read('page.hbs'), { preventIndent: true }), style, script, policy };
}
