import { INTERNAL_ERROR, INVALID_REQUEST, ProtocolError } from '@modelcontextprotocol/server';
import { messageOf } from '../../base/errors.ts';
import { isObject, type Json, type JsonObject } from '../../base/json.ts';
import type { Call, ToolResult } from '../../gate/contract.ts';
import type { Conversation } from '../../gate/conversation.ts';
import type { Tag } from '../../policy/policy.ts';
import type { Backchannel, Running } from './backchannel.ts';
import type { Checkpoint } from './checkpoint.ts';
import type { Exchange } from './exchange.ts';
import { statedLabels } from './rows.ts';
import type { Errand, Upstream } from './upstream.ts';

/** A request of the client's, as the gate is to judge it and as the server is to get it. */
export interface Crossing {
  readonly upstream: Upstream;
  readonly tool: string;
  readonly args: JsonObject;
  readonly hints?: readonly Tag[] | undefined;
  /** Labels of the result, besides its row's. */
  readonly labels?: readonly Tag[] | undefined;
  /** Gets the arguments that were judged. Returns nothing if the server's reply is not passed on. */
  send(args: JsonObject, errand: Errand, meta: JsonObject): Promise<JsonObject | undefined>;
}

/** A tool's refusal is a result, which the model reads. A successful one would have to fit the output schema. */
export function refusal({ method }: Exchange, text: string): JsonObject {
  if (method === 'tools/call') return { content: [{ type: 'text', text }], isError: true };
  throw new ProtocolError(INVALID_REQUEST, text);
}

/** The one path of every request that brings text in or takes data out: judge, send, label, answer. */
export class Passage {
  /** The level that an old client has set, for servers that want it on each request. */
  logLevel = 'debug';
  readonly #checkpoint: Checkpoint;
  readonly #back: Backchannel;

  constructor(checkpoint: Checkpoint, back: Backchannel) {
    this.#checkpoint = checkpoint;
    this.#back = back;
  }

  async cross(exchange: Exchange, crossing: Crossing): Promise<JsonObject> {
    const { upstream, tool, hints, labels = [] } = crossing;
    if (upstream.gone) throw new Error(upstream.gone);
    const conversation = await this.#checkpoint.enter(exchange);
    await this.#back.catchUp(upstream, exchange);
    const { name: server, folders } = upstream;
    const call: Call = {
      tool,
      server,
      args: folders.settle(crossing.args),
      hints,
      cwd: folders.start,
      holdsResult: true,
    };
    // A completion comes with each key that the user presses, which is no time for a dialog.
    const decision = await this.#checkpoint.admit(
      conversation,
      call,
      tool === 'completion/complete' ? undefined : exchange,
    );
    if (decision.verdict !== 'allow') return refusal(exchange, decision.message);

    const running = { upstream, exchange, conversation, tool };
    const { _meta } = exchange.params;
    const { progressToken, ...meta } = isObject(_meta) ? _meta : ({} as JsonObject);
    const extras = Object.keys(meta).length > 0 ? { _meta: meta } : ({} as JsonObject);
    this.#back.running.add(running);
    let result: JsonObject | undefined;
    try {
      result = await crossing.send(decision.args, this.#errand(running, progressToken), extras);
    } catch (cause) {
      if (exchange.signal.aborted || upstream.gone) throw cause;
      const error = cause instanceof ProtocolError ? cause : new ProtocolError(INTERNAL_ERROR, messageOf(cause));
      const value = error.data === undefined ? error.message : { message: error.message, data: error.data };
      await observe(conversation, call, { value, isError: true, tags: labels });
      throw error;
    } finally {
      this.#back.running.delete(running);
      await this.#back.drained;
    }
    if (result === undefined) return {};
    const tags = [...labels, ...statedLabels(result)];
    await observe(conversation, call, { value: result, isError: result.isError === true, tags });
    return result;
  }

  #errand(running: Running, progressToken: Json | undefined): Errand {
    const { upstream, exchange } = running;
    const onprogress: Errand['onprogress'] = (progress) => {
      const notice = { method: 'notifications/progress', params: { ...progress, progressToken } as JsonObject };
      this.#back.notice(upstream, notice, progress.message === undefined ? undefined : { labels: [] }, running);
    };
    return {
      signal: exchange.signal,
      logLevel: exchange.logLevel ?? this.logLevel,
      answer: (request) => this.#back.request(upstream, request, exchange.signal, running),
      ...(progressToken !== undefined && { onprogress }),
    };
  }
}

async function observe(conversation: Conversation, call: Call, result: ToolResult): Promise<void> {
  try {
    await conversation.observe(call, result);
  } catch (cause) {
    throw new Error(
      `${call.tool} ran, but Tidegate withholds its result, which it could not label: ${messageOf(cause)}`,
    );
  }
}
