import { digest } from '../../base/signing.ts';
import { shorten, visible } from '../../base/text.ts';
import type { Answer, Decision } from '../../gate/contract.ts';
import type { Gate } from '../../gate/gate.ts';
import { QUESTION_LIFETIME_MS } from '../../gate/questions.ts';
import { keyOf, textOf, type Use } from './entries.ts';

const ASKED = 'framework-question';

export type Asked = {
  readonly version: 1;
  readonly question: string;
  readonly args: string;
  readonly answered: boolean;
};

/** For the person who is asked. The doubtful values are an attacker's text, so they are made visible. */
export function explain({ id, reasons, objections }: Decision): string {
  const details = objections.slice(0, 3).map(({ detail }) => visible(shorten(detail, 300)));
  return [`Tidegate asks (${reasons[0]}, question ${id}).`, ...details].join(' ');
}

/** The questions that went to a framework's own approval. An approval that matches none of them is worth nothing. */
export class Questions {
  readonly #gate: Gate;
  readonly #conversation: string;

  constructor(gate: Gate, conversation: string) {
    this.#gate = gate;
    this.#conversation = conversation;
  }

  find(use: Use): Promise<Asked | undefined> {
    return this.#gate.store.transact((tx) => {
      const asked = tx.get(ASKED, this.#keyOf(use)) as Asked | undefined;
      return asked?.version === 1 ? asked : undefined;
    });
  }

  keep(use: Use, question: string, answered = false): Promise<void> {
    const expires = this.#gate.now() + QUESTION_LIFETIME_MS;
    const row: Asked = { version: 1, question, args: this.#argsOf(use), answered };
    return this.#gate.store.transact((tx) => tx.put(ASKED, this.#keyOf(use), row, expires));
  }

  forget(use: Use): Promise<void> {
    return this.#gate.store.transact((tx) => tx.delete(ASKED, this.#keyOf(use)));
  }

  /** A yes becomes the gate's signed confirmation, once: a second one for the same question does nothing. */
  async answer(use: Use, answer: Answer): Promise<void> {
    const asked = await this.find(use);
    if (!asked || asked.answered || (answer !== 'refuse' && asked.args !== this.#argsOf(use))) return;
    await this.keep(use, asked.question, true);
    const { approvals } = this.#gate;
    if ((await approvals.get(asked.question))?.status === 'waiting') await approvals.answer(asked.question, answer);
  }

  #argsOf({ args }: Use): string {
    return this.#gate.hash(digest('framework-arguments', textOf(args)));
  }

  #keyOf(use: Use): string {
    return this.#gate.hash(digest('framework-question', JSON.stringify(this.#conversation) + keyOf(use)));
  }
}
