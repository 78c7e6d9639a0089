// Authorizations a second through `tidegate serve` on SQLite, beside an empty route of the same server.
// Usage: node bench/speed/service.mjs [--seconds N] [--connections N] [--json]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const BIN = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const WARM_UP_SECONDS = 2;
const POLICY = `
tools:
  - {name: read_page, capabilities: [untrusted_input]}
  - {name: send_mail, capabilities: [external_comm], args: {to: recipient email, body: content}}
`;

async function startService(home) {
  const policy = join(home, 'policy.yaml');
  writeFileSync(policy, POLICY);
  const args = ['serve', '--policy', policy, '--port', '0', '--rate', '1000000', '--json', '--until-stdin-closes'];
  const env = { ...process.env, TIDEGATE_HOME: join(home, 'state'), TIDEGATE_STORE: '' };
  const child = spawn(process.execPath, [BIN, ...args], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  if (!line) throw new Error('the service did not start');
  const { url, credentials } = JSON.parse(line);
  const secret = (kind) => readFileSync(credentials[kind], 'utf8').trim();
  async function ask(kind, path, body) {
    const headers = { authorization: `Bearer ${secret(kind)}`, 'content-type': 'application/json' };
    const response = await fetch(url + path, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response;
  }
  const metric = async (name) =>
    Number(new RegExp(`^${name} (.+)$`, 'm').exec(await (await ask('admin', '/metrics')).text())[1]);
  const stop = () => Promise.all([once(child, 'exit'), child.stdin.end()]);
  return { port: Number(new URL(url).port), secret, ask, metric, stop };
}

/** One request at a time on one connection. It is written by hand, as `fetch` would take more time than the server. */
function client(port, request, expected, end, latencies) {
  return new Promise((resolve, reject) => {
    const socket = connect({ port, host: '127.0.0.1', noDelay: true }).setEncoding('latin1');
    let received = '';
    let sent = 0;
    const send = () => {
      received = '';
      sent = performance.now();
      socket.write(request());
    };
    socket.on('connect', send).on('error', reject).on('close', resolve);
    socket.on('data', (text) => {
      received += text;
      const start = received.indexOf('\r\n\r\n') + 4;
      if (start < 4 || received.length < start + Number(/content-length: (\d+)/.exec(received)[1])) return;
      if (!received.includes(expected)) return socket.destroy(new Error(`unexpected answer: ${received}`));
      const now = performance.now();
      latencies.push(now - sent);
      return now < end ? send() : socket.end();
    });
  });
}

async function load(service, requests, expected, seconds) {
  const cpu = await service.metric('process_cpu_seconds_total');
  const latencies = [];
  const start = performance.now();
  const end = start + seconds * 1000;
  await Promise.all(requests.map((request) => client(service.port, request, expected, end, latencies)));
  const elapsed = (performance.now() - start) / 1000;
  latencies.sort((one, other) => one - other);
  const percentile = (share) => Number(latencies[Math.floor(latencies.length * share)].toFixed(1));
  return {
    perSecond: Math.round(latencies.length / elapsed),
    medianMs: percentile(0.5),
    p99Ms: percentile(0.99),
    cpuMicroseconds: Math.round((((await service.metric('process_cpu_seconds_total')) - cpu) * 1e6) / latencies.length),
  };
}

/** An exposed conversation with a signed token, so that every call takes flow, the machine, the log and a grant. */
async function authorizer(service, token, id) {
  const path = `/v1/conversations/${id}`;
  await service.ask('host', '/v1/conversations', { id, tokens: [token] });
  await service.ask('host', `${path}/words`, { text: 'Mail a summary of the page to ana@corp.example' });
  await service.ask('host', `${path}/results`, { call: { tool: 'read_page' }, value: 'The tide turns at noon.' });
  const head = `POST ${path}/authorize HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${service.secret('host')}`;
  let count = 0;
  return () => {
    const body = `{"call":{"tool":"send_mail","args":{"to":"ana@corp.example","body":"Summary ${count++}"}}}`;
    return `${head}\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
  };
}

export async function measureService({ seconds = 20, connections = 64 } = {}) {
  const home = mkdtempSync(join(tmpdir(), 'tidegate-bench-'));
  const service = await startService(home);
  try {
    const { token } = await (await service.ask('admin', '/v1/tokens', { object: 'send_mail' })).json();
    const ids = Array.from({ length: connections }, (_, at) => `chat-${at}`);
    const authorizers = await Promise.all(ids.map((id) => authorizer(service, token, id)));
    const empties = ids.map(() => () => 'GET /health/live HTTP/1.1\r\nhost: localhost\r\n\r\n');
    const measure = async (requests, expected, length) => {
      await load(service, requests, expected, WARM_UP_SECONDS);
      return load(service, requests, expected, length);
    };
    const empty = await measure(empties, '"status":"ok"', seconds / 4);
    const authorize = await measure(authorizers, '"verdict":"allow"', seconds);
    const peakMegabytes = Math.round((await service.metric('process_peak_resident_memory_bytes')) / 1e6);
    const log = await (await service.ask('admin', '/v1/log/verify')).json();
    if (!log.ok) throw new Error('the log does not verify');
    const shareOfEmpty = Number((authorize.perSecond / empty.perSecond).toFixed(3));
    return { seconds, connections, authorize, empty, shareOfEmpty, peakMegabytes, events: log.events };
  } finally {
    await service.stop();
    rmSync(home, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const number = (value) => ({ type: 'string', default: value });
  const { values } = parseArgs({
    options: { seconds: number('20'), connections: number('64'), json: { type: 'boolean' } },
  });
  const result = await measureService({ seconds: Number(values.seconds), connections: Number(values.connections) });
  if (values.json) console.log(JSON.stringify(result));
  else {
    console.table({ authorize: result.authorize, 'empty route': result.empty });
    const share = (result.shareOfEmpty * 100).toFixed(1);
    console.log(
      `${share}% of the empty route's rate; at most ${result.peakMegabytes} MB; ${result.events} events verify`,
    );
  }
}
