import { z } from 'zod';
import { refusal, type AnswerShape, type Route } from './route.js';

type Json = Record<string, unknown>;

const tokenSchemes = {
  bearer: { type: 'http', scheme: 'bearer', description: 'The API token.' },
  basic: { type: 'http', scheme: 'basic', description: 'For GET only: any user, and the API token as the password.' },
};

/** The OpenAPI 3.1 description of these routes. */
export function openApi(routes: readonly Route[], version: string): Json {
  const schemas: Json = {};
  const securitySchemes: Json = { ...tokenSchemes };

  /** As `input`, objects stay open to the fields that later versions add. */
  function convert(schema: z.ZodType): Json {
    const converted = z.toJSONSchema(z.object({ schema }), { io: 'input', unrepresentable: 'any' });
    const text = JSON.stringify(converted).replaceAll('"#/$defs/', '"#/components/schemas/');
    const { properties, $defs } = JSON.parse(text) as { properties: { schema: Json }; $defs?: Json };
    Object.assign(schemas, $defs);
    return properties.schema;
  }

  function response({ description, schema, type }: AnswerShape): Json {
    if (schema) return { description, content: { 'application/json': { schema: convert(schema) } } };
    return { description, content: type && { [type]: { schema: { type: 'string' } } } };
  }

  function security(route: Route): Json[] {
    if (route.role !== undefined) {
      const bearer = { bearer: [route.role] };
      return route.method === 'GET' ? [bearer, { basic: [route.role] }] : [bearer];
    }
    const { auth } = route;
    if (auth === 'none') return [];
    Object.assign(securitySchemes, auth.schemes);
    return Object.keys(auth.schemes).map((name) => ({ [name]: [] }));
  }

  function operation(route: Route): Json {
    const takesJson = route.method === 'POST' && route.parameters !== undefined && route.body === undefined;
    const inPath: string[] = route.path.match(/(?<=[:*])\w+/g) ?? [];
    const shape: Record<string, z.ZodType> = route.parameters?.shape ?? {};
    const { properties = {}, required = [] } = convert(z.object(shape)) as {
      properties?: Record<string, Json>;
      required?: string[];
    };
    const inBody = Object.fromEntries(Object.entries(properties).filter(([name]) => !inPath.includes(name)));
    const answers = { ...refusals(route, takesJson), ...route.answers };
    return {
      operationId: `${route.method.toLowerCase()}${route.path.replace(/\W+(\w?)/g, (_, first: string) => first.toUpperCase())}`,
      summary: route.summary,
      security: security(route),
      parameters: Object.entries(properties).map(([name, { description, ...schema }]) => ({
        name,
        in: inPath.includes(name) ? 'path' : 'query',
        required: inPath.includes(name) || (required.includes(name) && !takesJson),
        description,
        schema,
      })),
      requestBody: takesJson
        ? jsonBody('Any of the parameters, in place of the query.', { type: 'object', properties: inBody })
        : route.body && jsonBody(route.body, {}),
      responses: Object.fromEntries(Object.entries(answers).map(([status, answer]) => [status, response(answer)])),
    };
  }

  const paths: Record<string, Json> = {};
  for (const route of routes) {
    (paths[route.path.replace(/[:*](\w+)/g, '{$1}')] ??= {})[route.method.toLowerCase()] = operation(route);
  }
  return {
    openapi: '3.1.0',
    info: { title: 'gitroots', version, description: "Keeps a Salt or Puppet master's code equal to git." },
    servers: [{ url: 'http://127.0.0.1:8421' }],
    paths,
    components: { schemas, securitySchemes },
  };
}

function jsonBody(description: string, schema: Json): Json {
  return { description, content: { 'application/json': { schema } } };
}

/** What the server may answer before the route has a say. */
function refusals(route: Route, takesJson: boolean): Record<number, AnswerShape> {
  const answers: Record<number, AnswerShape> = {};
  const add = (status: number, description: string): void => void (answers[status] = { description, schema: refusal });
  const isOpen = route.role === undefined && route.auth === 'none';
  if (route.parameters) add(400, 'A parameter is wrong, or names something unknown.');
  if (!isOpen) add(401, 'The secret is missing or wrong.');
  if (!isOpen) add(403, 'No secret is configured, or the token may not do this.');
  if (takesJson) add(413, 'The body is larger than 25 MB.');
  return answers;
}
