import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import Ajv from 'ajv/dist/2020.js';

/** Checks answers against docs/openapi.json. Unlike a client, it also refuses a field that the file does not list. */
export function openApiChecker() {
  const document = JSON.parse(readFileSync(new URL('../../docs/openapi.json', import.meta.url), 'utf8'), (_, node) =>
    node?.type === 'object' && node.properties ? { additionalProperties: false, ...node } : node,
  );
  const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(document, 'api');
  return (method, url, { status, headers, body }) => {
    const matches = (path) => new RegExp(`^${path.replace(/\{\w+\}/g, '.+')}$`).test(url.split('?')[0]);
    const path = Object.keys(document.paths).find(matches);
    const type = headers.get('content-type').split(';')[0];
    const steps = ['paths', path, method.toLowerCase(), 'responses', String(status), 'content', type, 'schema'];
    const listed = steps.reduce((node, step) => node?.[step], document);
    assert(listed, `docs/openapi.json lists no ${status} ${type} for ${method} ${url}: ${JSON.stringify(body)}`);
    const validate = ajv.getSchema(
      `api#/${steps.map((step) => encodeURIComponent(step.replaceAll('/', '~1'))).join('/')}`,
    );
    assert(validate(body), `${method} ${url}: ${JSON.stringify(validate.errors)}`);
  };
}
