import { z } from 'zod';
import { DeliveryLog, readDeliveries } from '../../engine/deliveries.js';
import type { StartPart } from '../../engine/part.js';
import { idSeparator } from '../../engine/results.js';
import type { Hint } from '../../sync/run.js';
import { messageOf } from '../../system/errors.js';
import { shortName } from '../../plan/refs.js';
import { notAPush, type Ignored, type Push } from '../../triggers/forges/forge.js';
import { hintsAfterCi } from '../../triggers/forges/ci.js';
import { hintFor } from '../../triggers/forges/hint.js';
import { remotesOfModule } from '../../triggers/forges/match.js';
import { hasPassword } from '../../triggers/forges/proof.js';
import { receive } from '../../triggers/forges/receive.js';
import { webhookSecrets } from '../../triggers/forges/secrets.js';
import { notConfigured } from '../../http/auth.js';
import { readBody } from '../../http/body.js';
import { flag, refusal, route, type Answer, type RouteRequest } from '../../http/route.js';

type ToHint = (push: Push) => Hint | Ignored;

/** `/webhook`, and the routes of webhook-go, so that hooks which were set up for r10k need no edit. */
export const startWebhooks: StartPart = ({ engine, log }) => {
  let secrets = webhookSecrets(engine.config);
  let hasWarned = false;
  const deliveries = new DeliveryLog(
    () => engine.config,
    (error) => log.warn(`The last webhook could not be noted: ${messageOf(error)}`),
  );

  const delivered = {
    method: 'POST',
    action: 'webhook',
    auth: {
      schemes,
      check(): void {
        if (secrets.length > 0) return;
        const error = notConfigured('webhook.secret_file or webhook.secret');
        deliveries.note('last_refusal', error.message);
        throw error;
      },
    },
    body: "A forge's event, as JSON or as the `payload` field of a form.",
    answers,
  } as const;

  /** `trusted` says that the sender has proved itself by a password. */
  async function take({ headers, message }: RouteRequest, toHint: ToHint, trusted = false): Promise<Answer> {
    const client = message.socket.remoteAddress;
    try {
      const push = receive({ headers, body: await readBody(message) }, secrets, trusted);
      const hint = 'ignored' in push ? push : toHint(push);
      if ('ignored' in hint) {
        const held = hint.ciEnded ? hintsAfterCi(hint.ciEnded, engine.config) : [];
        if (held.length > 0) {
          deliveries.note(
            'last_delivery',
            'A CI run has ended, so the forge is asked about what waits for CI.',
            client,
          );
          return { status: 202, body: { id: held.map((one) => engine.request(one).id).join(idSeparator) } };
        }
        deliveries.note('last_delivery', `Ignored: ${hint.ignored}`, client);
        return { body: { ignored: hint.ignored } };
      }
      const name = ('pusher' in push ? push.pusher?.slice(0, 100) : undefined) ?? '(webhook)';
      const { id } = engine.request({ ...hint, by: { name } });
      const what = hint.refs?.map(shortName).join(', ') || 'all branches';
      deliveries.note('last_delivery', `${name} asked for a sync of ${what}.`, client);
      return { status: 202, body: { id } };
    } catch (error) {
      deliveries.note('last_refusal', messageOf(error), client);
      throw error;
    }
  }

  function webhook(request: RouteRequest): Promise<Answer> {
    return take(request, (push) =>
      push.fromCi ? { ...notAPush('a CI run'), ciEnded: push.repository } : hintFor(push, engine.remotes()),
    );
  }

  function r10k(request: RouteRequest, toHint: ToHint): Promise<Answer> {
    const warnFirst: ToHint = (push) => {
      if (!hasWarned) log.warn(r10kWarning);
      hasWarned = true;
      return toHint(push);
    };
    return take(request, warnFirst, hasPassword(request.headers, secrets));
  }

  /** As "r10k deploy module" does, it looks at every environment that has the module, unless told otherwise. */
  function moduleHint(push: Push, branchOnly: boolean, name: string | undefined): Hint | Ignored {
    const inUse = engine.remotes();
    const hint = hintFor(branchOnly ? push : { ...push, refs: [] }, inUse);
    if ('ignored' in hint || hint.remotes === undefined || !name) return hint;
    return { ...hint, remotes: [...new Set([...hint.remotes, ...remotesOfModule(name, inUse)])] };
  }

  return {
    routes: [
      route({
        ...delivered,
        path: '/webhook',
        summary: 'Take a push event from a forge or the git hook',
        handle: webhook,
      }),
      route({
        ...delivered,
        path: '/api/v1/r10k/environment',
        summary: "As webhook-go: take a control repository's push event",
        parameters: z.object({ no_mods: z.string().optional().describe('Has no effect: an environment is whole.') }),
        handle: (request) => r10k(request, (push) => hintFor(push, engine.remotes())),
      }),
      route({
        ...delivered,
        path: '/api/v1/r10k/module',
        summary: "As webhook-go: take a module's push event",
        parameters: z.object({
          branch_only: flag.describe('Look only at what follows the pushed branch.'),
          module_name: z.string().optional().describe('Look at the repositories that are named after this module too.'),
        }),
        handle: (request) =>
          r10k(request, (push) => moduleHint(push, request.parameters.branch_only, request.parameters.module_name)),
      }),
      route({
        method: 'GET',
        path: '/health',
        summary: 'As webhook-go: say that the daemon is alive',
        auth: 'none',
        answers: { 200: { description: 'It is alive.', schema: z.object({ message: z.literal('running') }) } },
        handle: () => ({ body: { message: 'running' } }),
      }),
    ],
    status: () => ({ webhooks: readDeliveries(engine.config) }),
    stop: () => deliveries.save(),
    checkConfig: (config) => void webhookSecrets(config),
    reload() {
      secrets = webhookSecrets(engine.config);
    },
  };
};

const r10kWarning =
  "A hook uses webhook-go's routes. Make sure that r10k's and g10k's own jobs are stopped: they delete .gitroots.";

const inHeader = (name: string, description: string) => ({ type: 'apiKey', in: 'header', name, description });

const schemes = {
  gitlabToken: inHeader('X-Gitlab-Token', 'GitLab and the git hook: the secret itself.'),
  gitlabSignature: inHeader('webhook-signature', "GitLab's signing token, as in Standard Webhooks."),
  githubSignature: inHeader('X-Hub-Signature-256', "GitHub: the body's HMAC-SHA256."),
  giteaSignature: inHeader('X-Gitea-Signature', "Gitea and Forgejo: the JSON's HMAC-SHA256."),
  bitbucketSignature: inHeader('X-Hub-Signature', "Bitbucket: the body's HMAC-SHA256."),
  webhookPassword: {
    type: 'http',
    scheme: 'basic',
    description: "Azure DevOps, Bitbucket Data Center, and any sender on webhook-go's routes: the secret as password.",
  },
};

const answers = {
  200: { description: 'The event asks for nothing.', schema: z.object({ ignored: z.string() }) },
  202: { description: 'A run is queued.', schema: z.object({ id: z.string() }) },
  400: { description: 'The body is not JSON.', schema: refusal },
  401: { description: 'The request proves no secret.', schema: refusal },
  403: { description: 'No secret is configured.', schema: refusal },
  413: { description: 'The body is larger than 25 MB.', schema: refusal },
};
