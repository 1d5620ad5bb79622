import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { PuppetTarget } from '../../../config/sections/puppet.js';
import { generationPath, homeOf, readLive, readMasterState } from '../../../store/index.js';
import { Failure } from '../../../system/errors.js';
import { parseJson } from '../../../system/files.js';
import { builtInTemplate } from '../../../targets/template.js';
import type { Compiled, Compiler, Request, Tree } from '../compiler.js';
import { runScript } from '../script.js';
import { catalogReader, catalogShape } from './catalog.js';
import { serverSettings } from './places.js';
import { askServer } from './server.js';
import { extensionReader, requireRuby, trustedFacts } from './trusted.js';

/** The settings of puppet.conf that bear on a compile. */
const compiling = 'basemodulepath hiera_config node_terminus external_nodes default_manifest strict'.split(' ');
const noCertificate = 'This master does not have its certificate, so $trusted has no extensions.';

/** A live tree is compiled by puppetserver. A staged one, which puppetserver cannot see, by Puppet's library. */
export function puppetCompiler(target: PuppetTarget, stateDir: string): Compiler {
  const setting = serverSettings(target);
  const extensionsOf = extensionReader(target);
  const withTrusted = async ({ nodes, signal }: Request) => {
    const extensions = await extensionsOf(
      nodes.map(({ certificate = '' }) => certificate),
      signal,
    );
    return nodes.map((node, at) => ({ ...node, trusted: trustedFacts(node.name, extensions[at]) }));
  };

  /** puppetserver compiles what it was last told of. */
  function requireServed({ generation: { environment, id } }: Tree): void {
    const told = readMasterState(homeOf(stateDir, target.dir)).environments.get(environment);
    if (told === id && readLive(target.dir).get(environment)?.id === id) return;
    throw new Failure('impact_unavailable', `${environment} has just changed, or its flush is pending. Ask again.`);
  }

  return {
    batch: 5,
    seesName: true,
    settings: target.flush,

    certifiedTraits: async (certificates, signal) =>
      (await extensionsOf(certificates, signal)).map((extensions) =>
        Object.entries(extensions).flatMap(([name, value]) => (/id$|name$|key$/.test(name) ? [] : `${name}=${value}`)),
      ),

    async compile(request) {
      const { tree, signal, onNode } = request;
      const { environment, id } = tree.generation;
      const link = join(target.dir, environment);
      const read = catalogReader(target.dir, tree);
      const results: Compiled[] = [];
      for (const { name, facts, trusted, certificate } of await withTrusted(request)) {
        const body = {
          ...{ certname: name, environment, facts: { values: facts }, trusted_facts: { values: trusted } },
          ...{ persistence: { facts: false, catalog: false }, options: { prefer_requested_environment: true } },
        };
        requireServed(tree);
        const answer = await askServer(target, body, signal);
        requireServed(tree);
        const { status } = answer;
        const text = answer.text.replaceAll(generationPath(target.dir, id), () => link);
        const { catalog } = catalogShape.safeParse(parseJson(text)).data ?? {};
        let result: Compiled;
        if (catalog?.environment === environment) result = read(catalog.resources);
        else if (status === 500) result = { status: 'failed', reason: reasonOf(text, link) };
        else
          result = {
            status: 'unchecked',
            reason: `puppetserver answered ${status}, with no catalog of ${environment}.`,
          };
        results.push({ ...result, notes: certificate === undefined ? [noCertificate] : [] });
        onNode?.();
      }
      return results;
    },

    async compileStaged(request) {
      const settings = Object.fromEntries(compiling.map((name) => [name, setting(name)]));
      const tree = generationPath(target.dir, request.tree.generation.id);
      const strict = setting('strict_variables');
      const input = {
        ...{ tree, environment: request.as, nodes: await withTrusted(request), settings },
        strict_variables: strict && strict === 'true',
      };
      const hiera = settings.hiera_config ?? '';
      const named = Object.values(settings).flatMap((value) => value?.match(/\/[^\s:]+/g) ?? []);
      const reads = [...named, join(dirname(hiera), 'data')];
      const answer = z
        .object({ status: z.enum(['ok', 'failed']), reason: z.string().optional() })
        .transform(({ status, reason }) => ({ status, reason: reason && reasonOf(reason, tree) }));
      return runScript(
        {
          interpreter: requireRuby(target),
          command: [builtInTemplate('impact/puppet_compile.rb')],
          input,
          reads,
          answer,
        },
        target,
        request,
      );
    },
  };
}

/** Without what differs from node to node, and without the value that a type's mismatch quotes. */
function reasonOf(text: string, tree: string): string {
  return (text.split('\n')[0] ?? '')
    .replace(/^.*?(?=Evaluation Error|Could not |Syntax error)/, '')
    .replace(/ on node \S+$/, '')
    .replace(/, got '.*'/, ', got another value')
    .replaceAll(`${tree}/`, '');
}
