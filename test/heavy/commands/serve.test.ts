import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLOCK, clientOf, eventually, READ, serveCommand, THEFT } from '../../service/support.ts';
import { scratch, tidegate } from '../../support/cli.ts';

test('credentials are added and withdrawn beside a running service, and a signal answers what is under way', async () => {
  const { url, home, approver, child, ended } = await serveCommand();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  const added = tidegate(['serve', 'add', 'mailer', '--tools', 'clock, send_mail', '--json'], { home });
  const mailer = clientOf(url, readFileSync(JSON.parse(added.stdout).file, 'utf8').trim());
  const chat = await mailer.open();
  expect([await chat.verdict(CLOCK), await chat.verdict(READ)]).toEqual(['allow', 'deny']);
  await chat.expose();
  const waiting = chat.admit(THEFT, { wait: 300 });
  await eventually(async () => (await approver.get('/v1/approvals')).total);
  expect(tidegate(['serve', 'withdraw', 'mailer'], { home }).status).toBe(0);
  expect((await mailer.raw('GET', '/v1/me')).status).toBe(401);

  await once(
    connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {}),
    'connect',
  );
  child.kill('SIGTERM');
  expect((await waiting).verdict).toBe('escalate');
  expect(await ended).toEqual({ code: 0, stderr: '' });
});

test('demo mode is loud and leaves nothing behind, and the service can end with its parent', async () => {
  const { started, home, child, ended } = await serveCommand(['--demo', '--until-stdin-closes']);
  expect(started.demo).toBe(true);
  child.stdin.end();
  expect(await ended).toEqual({ code: 0, stderr: expect.stringContaining('DEMO MODE') });
  expect(readdirSync(home)).toEqual([]);
  expect(existsSync(started.credentials.admin)).toBe(false);
});

test("on a network, a host learns nothing of the service's files outside the policy's workspace", async () => {
  const repository = (name) => ({
    '.git/HEAD': 'ref: refs/heads/main\n',
    '.git/config': `[remote "origin"]\nurl = https://git.example/${name}-remote\n`,
    [`.git/hooks/${name}-file`]: '',
  });
  const [shared, other] = [scratch(repository('shared')), scratch(repository('other'))];
  symlinkSync(other, join(shared, 'link'));
  const policy = join(scratch({ 'files.yaml': JSON.stringify({ files: { workspace: [shared] } }) }), 'files.yaml');
  const toldOf = async ({ host }, cwd) => {
    const chat = await host.open({ cwd });
    await chat.expose();
    const commands = ['git push origin main', 'rm .git/hooks/*'];
    const decisions = await Promise.all(commands.map((command) => chat.authorize({ tool: 'Bash', args: { command } })));
    expect(decisions.map(({ verdict }) => verdict)).not.toContain('allow');
    return [...new Set(JSON.stringify(decisions).match(/(?:shared|other)-(?:file|remote)/g))].sort();
  };
  const options = ['--issue', '--pack', 'coding', '--policy', policy];
  expect(await toldOf(await serveCommand(options), other)).toEqual(['other-file', 'other-remote']);
  const onNetwork = await serveCommand([...options, '--public-url', 'https://gate.example']);
  expect(await toldOf(onNetwork, other)).toEqual([]);
  expect(await toldOf(onNetwork, join(shared, 'link'))).toEqual([]);
  expect(await toldOf(onNetwork, shared)).toEqual(['shared-file', 'shared-remote']);
});

test.each([
  [['--demo', '--address', '0.0.0.0'], 'only on loopback'],
  [['--port', '70000'], '--port must be a whole number'],
  [['--tls-cert', 'package.json', '--tls-key', 'package.json'], 'a certificate and its key'],
  [['--role', 'reader'], '--role does not go with "serve"'],
])('serve %j is refused', (args, message) => {
  expect(tidegate(['serve', ...args], { timeout: 60_000 })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
