import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * An HTTP server on loopback that keeps each request in `requests`, with its JSON `body`. `answer` gives a status or
 * `[status, body, headers]`, and may take its time.
 */
export async function listener(t, answer = async () => 202) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = { path: incoming.url, headers: incoming.headers, body: JSON.parse(await text(incoming)) };
    requests.push(request);
    const [status, body = '{}', headers] = [await answer(request, requests.length)].flat();
    response.writeHead(status, headers).end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.teardown(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, port, requests };
}

export const never = () => new Promise(() => {});
