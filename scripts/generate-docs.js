// Writes docs/openapi.json and docs/config.schema.json from the built code. A test fails while they are out of date.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { parseConfig } from '../dist/config/load.js';
import { configSchema } from '../dist/config/schema.js';
import { version } from '../dist/daemon/version.js';
import { openApi } from '../dist/http/openapi.js';
import { allRoutes } from '../dist/daemon/routes/index.js';
import { startWebhooks } from '../dist/daemon/routes/webhooks.js';
import { startParts } from '../dist/parts/index.js';
import { createEngine } from '../dist/engine/create.js';

/** The text of each file, by its name. */
export async function generateDocs() {
  const files = { 'openapi.json': openApi(await routes(), version), 'config.schema.json': jsonSchema() };
  return Object.fromEntries(Object.entries(files).map(([name, data]) => [name, `${JSON.stringify(data, null, 2)}\n`]));
}

/** Parts give the same routes whatever the config, so the smallest will do. */
async function routes() {
  const folder = mkdtempSync(join(tmpdir(), 'gitroots-'));
  const config = 'state_dir: state\ntargets: { docs: { type: plain, dir: live, sources: [{ remote: ./none.git }] } }';
  const engine = createEngine(parseConfig(config, join(folder, 'gitroots.yaml')));
  const parts = await startParts(engine, 'daemon');
  try {
    return allRoutes({ engine, parts: [startWebhooks({ engine, mode: 'daemon' }), ...parts.all] });
  } finally {
    await engine.close();
    await parts.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

function jsonSchema() {
  const schema = z.toJSONSchema(configSchema, {
    io: 'input',
    target: 'draft-7',
    override({ jsonSchema: node }) {
      // The loader reads a number or a boolean as the text that was typed, as in `ref: 1.10` or `[sleep, 5]`.
      if (node.type === 'string' && !node.enum && !node.const && !node.format)
        node.type = ['string', 'number', 'boolean'];
    },
  });
  return { $schema: schema.$schema, title: 'gitroots.yaml', ...schema };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [name, text] of Object.entries(await generateDocs())) {
    writeFileSync(new URL(`../docs/${name}`, import.meta.url), text);
  }
}
