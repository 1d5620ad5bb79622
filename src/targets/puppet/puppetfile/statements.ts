import { literals, readExpression, readList, sum, variableName, type Scope, type Value } from './expressions.js';
import { Scanner, neverRun } from './scanner.js';

export interface Statement {
  /** `value` is one that stands alone, and so does nothing. */
  readonly name: 'mod' | 'forge' | 'moduledir' | 'value';
  readonly args: readonly Value[];
  readonly line: number;
}

const assignment = new RegExp(String.raw`${variableName.source}[ \t]*\+?=(?![=~>])`, 'y');
const librarianWords = new Set(['metadata', 'modulefile', 'github', 'github_tarball']);

/** The declarations of a Puppetfile, one at a time, so that its first fault is the one that is reported. */
export function* readStatements(text: string): Generator<Statement> {
  const scanner = new Scanner(text);
  const scope = { scanner, variables: new Map<string, Value>(), depth: 0 };
  for (scanner.skipLines(); !scanner.done; scanner.skipLines()) {
    if (scanner.take(/;/y)) continue;
    const statement = scanner.sees(assignment) ? readAssignment(scope) : readStatement(scope);
    scanner.skipSpaces();
    if (scanner.sees(/[:\w]+[ \t]*=>|\w+:\s/y)) throw scanner.refuse('a comma is missing before this option.');
    if (!scanner.done && !scanner.sees(/[\n;]/y)) throw scanner.unexpected('the end of the line');
    if (statement) yield statement;
  }
}

function readAssignment(scope: Scope): undefined {
  const { scanner, variables } = scope;
  const name = scanner.take(variableName) ?? '';
  if (literals.has(name)) throw scanner.refuse(`"${name}" cannot be a variable.`);
  const appends = scanner.takeSign(/\+=/y);
  if (!appends) scanner.takeSign(/=/y);
  const value = readExpression(scope);
  variables.set(name, appends ? sum(scanner, variables.get(name), value) : value);
}

function readStatement(scope: Scope): Statement | undefined {
  const { scanner } = scope;
  const { line } = scanner;
  // These two are g10k's, whose values need no quotes.
  if (scanner.take(/forge\.cacheTtl[ \t]+['"]?\w+['"]?/iy)) return undefined;
  const url = scanner.take(/forge\.baseUrl[ \t]+['"]?([^\s'"]+)['"]?/iy);
  if (url !== undefined) return { name: 'forge', args: [url], line };

  if (scanner.sees(/,?[ \t]*(?::\w+[ \t]*=>|\w+:\s)/y))
    throw scanner.refuse('this option belongs to no "mod". The line before it must end in a comma.');
  if (scanner.sees(/['":]/y)) return { name: 'value', args: [readExpression(scope)], line };
  const name = scanner.take(variableName);
  if (name === undefined) throw scanner.unexpected('mod, forge or moduledir');
  if (name === 'mod' || name === 'forge' || name === 'moduledir') return { name, args: readArguments(scope), line };
  // r10k takes this one of librarian-puppet's. As it resolves no dependencies, it has none to exclude.
  if (name === 'exclusion') return void readArguments(scope);
  if (librarianWords.has(name))
    throw scanner.refuse(`"${name}" is librarian-puppet's, and r10k refuses it too. List each module with "mod".`);
  throw scanner.refuse(`"${name}" is not mod, forge or moduledir. ${neverRun}`);
}

function readArguments(scope: Scope): Value[] {
  // Only a parenthesis with no space before it opens the argument list.
  if (scope.scanner.take(/\(/y)) {
    scope.scanner.skipLines();
    return readList(scope, /\)/y);
  }
  scope.scanner.skipSpaces();
  return readList(scope);
}
