import { digest } from '../../base/signing.ts';
import type { Answer, Decision } from '../../gate/contract.ts';
import type { Conversation } from '../../gate/conversation.ts';
import type { Gate } from '../../gate/gate.ts';
import type { NoteKind } from '../../gate/notes.ts';
import { QUESTION_LIFETIME_MS } from '../../gate/questions.ts';
import { detailsOf } from '../../gate/refusal.ts';
import { keyOf, textOf, type Use } from './entries.ts';

type OpenQuestion = { readonly question: string; readonly args: string; readonly answered: boolean };

const QUESTIONS: NoteKind<OpenQuestion> = { space: 'framework-question', what: "a framework's question" };

/** For the person who is asked. */
export const explain = ({ id, reasons, objections }: Decision): string =>
  [`Tidegate asks (${reasons[0]}, question ${id}).`, ...detailsOf(objections)].join(' ');

/** The questions that went to a framework's own approval. An approval that matches none of them is worth nothing. */
export class Questions {
  readonly #gate: Gate;
  readonly #conversation: Conversation;

  constructor(gate: Gate, conversation: Conversation) {
    this.#gate = gate;
    this.#conversation = conversation;
  }

  find(use: Use): Promise<OpenQuestion | undefined> {
    return this.#gate.notes.get(QUESTIONS, this.#keyOf(use));
  }

  keep(use: Use, question: string, answered = false): Promise<void> {
    const expires = this.#gate.now() + QUESTION_LIFETIME_MS;
    return this.#gate.notes.put(QUESTIONS, this.#keyOf(use), { question, args: this.#argsOf(use), answered }, expires);
  }

  forget(use: Use): Promise<void> {
    return this.#gate.notes.delete(QUESTIONS, this.#keyOf(use));
  }

  /** A yes becomes the gate's signed confirmation, once: a second one for the same question does nothing. */
  async answer(use: Use, answer: Answer): Promise<void> {
    const asked = await this.find(use);
    if (!asked || asked.answered || (answer !== 'refuse' && asked.args !== this.#argsOf(use))) return;
    await this.keep(use, asked.question, true);
    await this.#conversation.session.take({ kind: 'answer', question: asked.question, answer });
  }

  #argsOf({ args }: Use): string {
    return this.#gate.hash(digest('framework-arguments', textOf(args)));
  }

  #keyOf(use: Use): string {
    return this.#gate.hash(digest('framework-question', JSON.stringify(this.#conversation.id) + keyOf(use)));
  }
}
