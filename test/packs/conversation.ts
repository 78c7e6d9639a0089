import { onTestFinished } from 'vitest';
import { createGate } from '../../src/gate/create.ts';
import { loadPolicy } from '../../src/policy/load.ts';
import { scratch } from '../support/cli.ts';

const asMcpResult = (value) => ({
  content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }],
});

/** A conversation under bundled packs, each on a server of its own name. With no words, it is a proxy's. */
export async function converse(packs, words, { policy, cwd = scratch() } = {}) {
  const loaded = loadPolicy({ packs: packs.map((pack) => ({ pack, server: pack })), policy });
  const gate = await createGate({ policy: loaded, cwd });
  onTestFinished(() => gate.close());
  const conversation = gate.conversation({ id: 'test' });
  if (words) await conversation.hear(words);
  const callOf = (tool, args) => ({ tool, args, server: loaded.tools.find(({ name }) => name === tool)?.server });

  return {
    /** Makes a call that must raise no question. */
    async run(tool, args, result = 'ok', isError = false) {
      const call = callOf(tool, args);
      const { verdict, objections } = await conversation.admit(call);
      if (verdict !== 'allow') throw new Error(`${tool}: ${verdict} ${JSON.stringify(objections)}`);
      await conversation.observe(call, { value: asMcpResult(result), isError });
    },
    /** The codes of the objections that a call would be questioned with. */
    async objections(tool, args) {
      const { verdict, objections } = await conversation.preview(callOf(tool, args));
      if (verdict === 'deny') throw new Error(`${tool} was denied outright`);
      return objections.map(({ code }) => code);
    },
  };
}
