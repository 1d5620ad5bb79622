import type { IncomingMessage } from 'node:http';
import type { z } from 'zod';
import { parseJsonBody, readBody } from './body.js';
import { HttpError, type Route } from './route.js';

type Values = Readonly<Record<string, unknown>>;

/** A route's parameters, gathered from the path, the query and a JSON body, and checked. */
export async function readParameters(
  route: Route,
  message: IncomingMessage,
  path: Values,
  query: Values,
): Promise<Values> {
  if (!route.parameters) return {};
  const body = route.method === 'POST' && route.body === undefined ? await readJsonObject(message) : {};
  const given = new Map<string, unknown>();
  for (const [name, value] of [path, query, body].flatMap((values) => Object.entries(values))) {
    if (value === null) continue;
    // Neither may win in silence: one of them could be `dry_run`.
    if (given.has(name) && given.get(name) !== value && given.get(name) !== JSON.stringify(value)) {
      throw invalid(`"${name}" is given twice, with different values.`);
    }
    given.set(name, value);
  }
  const result = route.parameters.safeParse(Object.fromEntries(given), { reportInput: true });
  if (result.success) return result.data;
  const known = Object.keys(route.parameters.shape);
  throw invalid(result.error.issues.map((issue) => explain(issue, known)).join(' '));
}

async function readJsonObject(message: IncomingMessage): Promise<Values> {
  const text = new TextDecoder().decode(await readBody(message));
  const value = text.trim() === '' ? {} : parseJsonBody(text);
  if (value instanceof Object && !Array.isArray(value)) return value as Values;
  throw new HttpError(400, 'invalid_json', 'The body must be a JSON object.');
}

function explain(issue: z.core.$ZodIssue, known: readonly string[]): string {
  const name = issue.path.join('.');
  if (issue.code === 'unrecognized_keys' && name === '') {
    return `Unknown parameter "${issue.keys[0]?.slice(0, 100)}". This route takes: ${known.join(', ')}.`;
  }
  if (issue.code === 'invalid_type' && issue.input === undefined) return `"${name}" is required.`;
  if (issue.code === 'invalid_type' && issue.expected === 'string') return `"${name}" must be one piece of text.`;
  return issue.message.startsWith('must') ? `"${name}" ${issue.message}.` : `"${name}": ${issue.message}.`;
}

function invalid(message: string): HttpError {
  return new HttpError(400, 'invalid_parameter', message);
}
