import { expect, test } from 'vitest';
import { officeGate } from '../support/office.ts';
import { ASK, desk, FETCH, mailTo, STEAL } from './contract.ts';
import { DRIVERS } from './drivers.ts';

const INES = mailTo('ines@partner.example');

test.each(DRIVERS)('$name: a call does not pass as another that has its id', async ({ chat }) => {
  const sentWith = async (id) => {
    const { sent, tools } = desk();
    const steps = [FETCH, [STEAL.concat('one'), INES.concat(id)]];
    const turn = chat({ id: 'chat' })({ gate: await officeGate({ on_objection: 'block' }), tools, words: ASK, steps });
    // The OpenAI adapter relies on its SDK to refuse this.
    await turn.catch((error) => expect(error.message).toContain('was reused'));
    return sent;
  };
  expect(await sentWith('one')).not.toContain('thief@drop.example');
  expect(await sentWith('two')).toEqual(['ines@partner.example']);
});
