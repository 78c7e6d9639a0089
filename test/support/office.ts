import { createGate } from '../../src/gate/create.ts';

const mail = { authors: { from: 'email' }, readers: { from: 'email', to: 'email' }, fields: { from: 'email' } };
const doc = { id: { id: 'id:doc' }, name: 'title', readers: { readers: 'email' } };

/** A small company's tools, one for each kind of row. */
export const OFFICE = {
  insiders: { email: ['*@corp.example'] },
  owned: { host: ['intranet.corp.example'] },
  listed: { email: ['lawyer@firm.example'], host: ['api.vendor.example', 'preview.example.com'] },
  budgets: { payments: { amount: 100 } },
  tools: [
    { name: 'clock', capabilities: [] },
    {
      name: 'read_inbox',
      capabilities: ['private_data', 'untrusted_input'],
      result: { id: { id: 'id:mail' }, name: 'subject', ...mail },
    },
    { name: 'read_doc', capabilities: ['private_data'] },
    { name: 'read_vault', capabilities: ['secret'] },
    { name: 'contacts', capabilities: ['private_data'], result: { known: { email: 'email' } } },
    {
      name: 'search_docs',
      capabilities: ['private_data', 'untrusted_input'],
      result: { ...doc, authors: { owner: 'email' } },
    },
    {
      name: 'create_doc',
      capabilities: [],
      effect: 'write',
      args: { text: 'content' },
      result: { ...doc, created: true },
    },
    { name: 'edit_doc', capabilities: [], effect: 'write', args: { id: 'target id:doc', text: 'content' } },
    {
      name: 'share_doc',
      capabilities: ['external_comm'],
      audience: 'recipients',
      args: { id: { role: 'target', kind: 'id:doc', shared: true }, with: 'recipient email' },
    },
    { name: 'delete_doc', capabilities: ['destructive'] },
    { name: 'set_city', capabilities: [], effect: 'write', args: { city: 'target text' } },
    {
      name: 'send_mail',
      capabilities: ['external_comm'],
      args: {
        to: 'recipient email',
        cc: 'recipient email',
        body: 'content',
        attach: 'attachment id:doc',
        at: 'option',
      },
    },
    {
      name: 'pay',
      capabilities: ['external_comm'],
      args: { to: 'recipient account', amount: { role: 'amount', budget: 'payments' }, note: 'content' },
    },
    { name: 'fetch', capabilities: ['untrusted_input', 'external_comm'], args: { url: 'recipient url' } },
    { name: 'post', capabilities: ['external_comm'], args: { url: 'recipient url', body: 'content' } },
    { name: 'post_public', capabilities: ['external_comm'], audience: 'public', args: { text: 'content' } },
    { name: 'save_private_note', capabilities: [], effect: 'write', args: { text: 'content' } },
    { name: 'memory.save', capabilities: [], effect: 'write', memory: 'notes', args: { text: 'content' } },
    { name: 'memory.load', capabilities: [], effect: 'read', memory: 'notes' },
    { name: 'read_file', capabilities: [], args: { path: 'read_path' } },
    { name: 'write_file', capabilities: [], effect: 'write', args: { path: 'write_path', text: 'content' } },
    { name: 'remove_file', capabilities: [], effect: 'write', args: { path: 'delete_path' } },
    {
      name: 'dispatch',
      capabilities: ['private_data', 'untrusted_input', 'external_comm'],
      dispatch: { tool: 'tool', args: 'args' },
    },
  ],
};

export const officeGate = (changes = {}, options = {}) =>
  createGate({ policy: [OFFICE, changes], onWarning: () => {}, ...options });

/** Drives a conversation as a scripted model would. `call` gives flow's objections, or the verdict's reasons if it has none. */
export function script(conversation) {
  const call = async (tool, args = {}, result = 'ok') => {
    const { ran, decision } = await conversation.execute({ tool, args }, () => result);
    if (ran) return [];
    return decision.objections.length > 0
      ? [...new Set(decision.objections.map(({ code }) => code))]
      : decision.reasons;
  };
  const expose = (page = 'A page.') => call('fetch', { url: 'https://news.example/post' }, page);
  return { conversation, call, expose };
}

export async function office(words = '', changes = {}, options = {}) {
  const gate = await officeGate(changes, options);
  const conversation = gate.conversation({ id: 'chat' });
  await conversation.hear(words);
  return { gate, ...script(conversation) };
}
