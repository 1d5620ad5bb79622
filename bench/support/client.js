import { Agent, request } from 'node:http';

/** A light client for a daemon, on kept-alive connections. Each call gives `{ status, body }`. */
export function makeClient({ url, token, secret }) {
  const agent = new Agent({ keepAlive: true });
  const send = (method, path, headers = { authorization: `Bearer ${token}` }, body = '') =>
    new Promise((resolve, reject) => {
      const sent = request(url + path, { method, headers, agent }, (response) => {
        let text = '';
        response.setEncoding('utf8').on('data', (part) => (text += part));
        response.on('error', reject).on('end', () => resolve({ status: response.statusCode, body: JSON.parse(text) }));
      });
      sent.on('error', reject).end(body);
    });
  return {
    send,
    /** GitLab's push hook. */
    webhook: (remote, branch) =>
      send(
        'POST',
        '/webhook',
        { 'content-type': 'application/json', 'x-gitlab-event': 'Push Hook', 'x-gitlab-token': secret },
        JSON.stringify({ object_kind: 'push', ref: `refs/heads/${branch}`, project: { git_http_url: remote } }),
      ),
    close: () => agent.destroy(),
  };
}
