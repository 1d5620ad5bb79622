import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import Handlebars from 'handlebars';
import { builtInTemplate } from '../../targets/template.js';

let page: ReturnType<typeof loadPage> | undefined;

/** The page, and the Content-Security-Policy under which its own scripts and style run, and nothing else does. */
export function renderPage(view: object): { html: string; policy: string } {
  page ??= loadPage();
  return { html: page.template({ ...view, style: page.style, scripts: page.scripts }), policy: page.policy };
}

function loadPage() {
  // A browser hashes the text with its line ends made LF.
  const read = (path: string): string => readFileSync(path, 'utf8').replaceAll('\r\n', '\n');
  const own = (name: string): string => read(builtInTemplate(`page/${name}`));
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const style = own('style.css');
  const idiomorph = read(createRequire(import.meta.url).resolve('idiomorph/dist/idiomorph.min.js'));
  const scripts = [own('filter.js'), `${idiomorph}\n${own('update.js')}`, own('actions.js')];
  const policy = [
    "default-src 'none'",
    `style-src ${hash(style)}`,
    `script-src ${scripts.map(hash).join(' ')}`,
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
  // Unlike the masters' templates, these escape HTML. Indenting a partial would change the messages in it.
  const handlebars = Handlebars.create();
  const compile = (name: string) => handlebars.compile(own(`${name}.hbs`), { preventIndent: true });
  for (const name of ['overview', 'environment', 'runs']) handlebars.registerPartial(name, compile(name));
  return { template: compile('page'), style, scripts, policy };
}
