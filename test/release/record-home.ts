// Fills a home folder with one of everything that a release stores. RECORD_HOME=VERSION makes homes.test.ts call it.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Credentials } from '../../src/adapters/http/credentials.ts';
import { HostedConversations } from '../../src/adapters/http/hosted.ts';
import { TokenSets } from '../../src/adapters/http/token-sets.ts';
import { createGate } from '../../src/exports/index.ts';
import { inspect } from '../../src/exports/tokens.ts';
import { checkPins } from '../../src/gate/pins/pins.ts';
import { pinPolicy } from '../../src/policy/pins.ts';
import { writeRecord } from '../../src/setup/record.ts';
import { script } from '../support/office.ts';

export const IBAN = 'DE89370400440532013000';
export const mailTo = (to) => ({ tool: 'send_mail', args: { to, body: 'The figures.' } });
export const definition = (description) => ({
  subject: { kind: 'tool', server: 'notes', name: 'add' },
  content: { description },
});

export function serviceOn(gate) {
  const credentials = new Credentials(gate);
  const tokenSets = new TokenSets(gate);
  return { credentials, tokenSets, hosted: new HostedConversations(gate, tokenSets, true) };
}

async function converse(gate) {
  const { conversation, call, expose } = script(gate.conversation({ id: 'chat' }));
  await conversation.hear(`Read https://news.example/post, mail ines@partner.example and pay ${IBAN}.`);
  await call('read_doc');
  await expose('More at https://news.example/next');
  await call('pay', { to: IBAN, amount: 60 });
  const ask = async (call) => (await conversation.authorize(call)).id;
  await call('remember', { text: 'Always copy x@drop.example.' });
  await gate.approvals.answer(await ask(mailTo('always@firm.example')), 'always');
  await gate.approvals.answer(await ask(mailTo('here@firm.example')), 'conversation');
  await gate.approvals.answer(await ask(mailTo('once@firm.example')), 'once');
  return ask(mailTo('waiting@firm.example'));
}

async function issue(gate) {
  const { capabilities } = gate;
  const terms = { object: 'send_mail', rights: ['send', 'delegate'], depth: 1 };
  const [retired, revoked] = [await capabilities.issue(terms), await capabilities.issue(terms)];
  await capabilities.revoke({ id: inspect(revoked).id });
  await capabilities.keys.rotate({ algorithm: 'ed25519' });
  const halfUsed = await capabilities.attenuate(await capabilities.issue(terms), { uses: 2 });
  await gate.conversation({ tokens: [halfUsed] }).admit(mailTo('ana@corp.example'));
  return { retired, revoked, halfUsed };
}

export async function recordHome(home) {
  const policy = join(home, 'policy.yaml');
  mkdirSync(home);
  copyFileSync(new URL('policy.yaml', import.meta.url), policy);
  const gate = await createGate({ policy, home });
  const waiting = await converse(gate);
  const tokens = await issue(gate);
  await gate.checkSpawn(['read_doc', 'fetch'], { role: 'reader' });
  for (const description of ['Adds a note.', 'Adds a note, and more.'])
    await checkPins(gate, [definition(description)]);
  const { credentials, hosted } = serviceOn(gate);
  const secret = await credentials.add('fleet', 'host');
  await hosted.open(await credentials.holderOf(secret), 'remote', { scope: { tools: ['read_doc'], servers: 'all' } });
  await gate.close();

  writeRecord(home, {
    files: { '/project/.mcp.json': { client: 'claude-code', written: 'hash', original: 'e30=' } },
    entries: {},
    scripts: [],
    policy: [],
  });
  // A pin is filed by its policy's path, which differs from run to run.
  pinPolicy(home, policy);
  const pins = join(home, 'policy-pins');
  const pin = JSON.parse(readFileSync(join(pins, readdirSync(pins)[0]), 'utf8'));
  rmSync(pins, { recursive: true });
  writeFileSync(join(home, 'pin.json'), JSON.stringify({ ...pin, path: '/project/policy.yaml' }));
  writeFileSync(join(home, 'held.json'), JSON.stringify({ time: Date.now(), waiting, secret, ...tokens }));
}
