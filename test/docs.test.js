import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';

const top = fileURLToPath(new URL('..', import.meta.url));
const read = (file) => readFileSync(join(top, file), 'utf8');
const filesIn = (folder, ending) =>
  readdirSync(join(top, folder), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, part]) => part);
const without = (all, others) => [...new Set(all)].filter((one) => !others.includes(one)).sort();

/** The ways in which the source names a code. */
const codePatterns = [
  /\b(?:Failure|UsageError|HttpError|failure|runOrFail|super|passOver|hold|await run)\(\s*(?:\w+,\s*)?'([a-z_]+)',/g,
  /\bcode(?::| =) '([a-z_]+)'/g,
  /\bcode = [^;]*\? '([a-z_]+)' : '/g,
  /\bcode = [^;]*\? '\w+' : '([a-z_]+)'/g,
  /(?:return|[?:]) \[\s*'([a-z]+_[a-z_]+)',\s+(?:`|'[^']* )/g,
  /\['([a-z]+_failed)' as const\]/g,
];
/** The source builds these from `unknown_` and a word. */
const builtCodes = ['unknown_stack', 'unknown_group', 'unknown_task', 'unknown_plan'];
/** One is zod's. The others are defaults for a state that lacks its code. */
const otherCodes = ['custom', 'failed', 'held'];

test('the troubleshooting page explains each code of the source once, and no other', (t) => {
  const source = filesIn('src', '.ts').map(read).join('\n');
  const codes = without([...codePatterns.flatMap((pattern) => found(source, pattern)), ...builtCodes], otherCodes);
  const explained = found(read('docs/troubleshooting.md'), /^\| (`[^|]+)\|/gm).flatMap((cell) =>
    found(cell, /`(\w+)`/g),
  );
  t.deepEqual(without(codes, explained), [], 'Add these codes to docs/troubleshooting.md.');
  t.deepEqual(explained.sort(), codes);
});

const prose = (page) => read(page).replace(/^```.*?^```/gms, '');

/** As GitHub makes them. */
const anchorsOf = (page) =>
  found(prose(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link between the pages leads somewhere, and the README leads to every page', (t) => {
  const pages = filesIn('docs', '.md');
  const links = ['README.md', 'bench/README.md', ...pages].flatMap((page) =>
    found(prose(page), /\]\((?!\w+:)([^)]+)\)/g).map((link) => {
      const [path, anchor] = link.split('#');
      return { page, link, anchor, file: path ? join(dirname(page), path) : page };
    }),
  );
  const leadsSomewhere = ({ file, anchor }) =>
    existsSync(join(top, file)) && (anchor === undefined || anchorsOf(file).includes(anchor));
  const broken = links.filter((link) => !leadsSomewhere(link)).map(({ page, link }) => `${page}: ${link}`);
  const fromReadme = links.filter(({ page }) => page === 'README.md').map(({ file }) => file);
  t.deepEqual({ broken, unlisted: without(pages, fromReadme) }, { broken: [], unlisted: [] });
});
