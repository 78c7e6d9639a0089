import { basename, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { dig, isList, isObject, type Json, type JsonObject, listIn, tryParse } from '../../base/json.ts';
import { shellQuoted } from '../../base/text.ts';
import { objectOr, outsideContent, promptEvents, textOr, UNKNOWN_HISTORY } from '../event.ts';
import { readPrompt } from '../prompt.ts';
import { textsIn } from '../settings.ts';
import { badLine, type Entry, type Format, type Reader, spelt } from '../transcript.ts';
import { codexUse } from './tools.ts';

const SHELLS = ['exec_command', 'shell_command', 'shell', 'local_shell', 'container.exec'];
/** No hook sees these. The first two drive a script whose own calls are recorded apart; the last polls a command. */
const UNHOOKED = ['exec', 'wait', 'write_stdin'];
const PATCH_ACTIONS: Readonly<Record<string, string>> = { add: 'Add', delete: 'Delete' };

function lineOf(command: Json | undefined): string {
  if (!isList(command)) return textOr(command) ?? '';
  const words = textsIn(command);
  if (words.length === 3 && /(?:^|\/)(?:ba|z)?sh$/.test(words[0] ?? '') && /^-l?c$/.test(words[1] ?? ''))
    return words[2] ?? '';
  return words.map(shellQuoted).join(' ');
}

function argumentsOf({ arguments: written, input, action }: JsonObject): JsonObject {
  if (typeof written !== 'string') return objectOr(action ?? written ?? { command: input ?? '' });
  const args = tryParse(written);
  return args === undefined ? { unparsed: written } : objectOr(args);
}

const textOf = (output: Json | undefined): string =>
  isList(output)
    ? output.map((part) => textOr(dig(part, 'text')) ?? '').join('\n')
    : (textOr(output) ?? JSON.stringify(output ?? ''));

function patchOf(changes: JsonObject): string {
  const lines = Object.entries(changes).flatMap(([path, change]) => [
    `*** ${PATCH_ACTIONS[spelt(dig(change, 'type'))] ?? 'Update'} File: ${path}`,
    ...textsIn(dig(change, 'move_path')).map((target) => `*** Move to: ${target}`),
  ]);
  return lines.join('\n');
}

function folderOf(cwd: Json | undefined): string | undefined {
  const folder = textOr(cwd);
  try {
    return folder?.startsWith('file:///') ? fileURLToPath(folder) : folder;
  } catch {
    throw badLine(`cwd is not a file URL: ${folder}`);
  }
}

class Rollout {
  readonly #file: string;
  readonly #unhooked = new Set<string>();
  #cwd: string | undefined;
  #started = false;
  #isSubAgent = false;

  constructor(file: string) {
    this.#file = file;
  }

  read: Reader = ({ type, payload }) => {
    if (!isObject(payload)) throw badLine('a line of a Codex transcript must have a payload');
    if (type === 'session_meta' || type === 'turn_context') this.#cwd = textOr(payload.cwd) ?? this.#cwd;
    if (type === 'session_meta') return this.#start(payload);
    if (type === 'event_msg' && payload.type === 'item_completed') return this.#scripted(objectOr(payload.item));
    return type === 'response_item' ? this.#item(payload) : [];
  };

  #start({ id, source }: JsonObject): Entry[] {
    if (this.#started) return [];
    this.#started = true;
    this.#isSubAgent = dig(source, 'subagent') !== undefined;
    return [
      { kind: 'start', id: textOr(id) ?? basename(this.#file), cwd: this.#cwd },
      ...(this.#isSubAgent ? [UNKNOWN_HISTORY] : []),
    ];
  }

  #item(item: JsonObject): Entry[] {
    const [type, id] = [textOr(item.type) ?? '', spelt(item.call_id)];
    if (type === 'message') return item.role === 'user' && !this.#isSubAgent ? this.#prompt(item) : [];
    if (type === 'web_search_call') return [{ kind: 'content', name: 'web_search', tags: ['untrusted_input'] }];
    if (type.endsWith('_call_output')) {
      return this.#unhooked.has(id) ? [] : [{ kind: 'result', id, result: { value: textOf(item.output) } }];
    }
    if (!['function_call', 'custom_tool_call', 'local_shell_call'].includes(type)) return [];
    const [name, namespace] = [textOr(item.name) ?? 'local_shell', textOr(item.namespace) ?? ''];
    if (namespace.startsWith('mcp__'))
      return [this.#use(id, `${namespace.replace(/__$/, '')}__${name}`, argumentsOf(item))];
    if (UNHOOKED.includes(name)) {
      this.#unhooked.add(id);
      return [];
    }
    const args = argumentsOf(item);
    if (SHELLS.includes(name))
      return [this.#use(id, 'Bash', { command: lineOf(args.cmd ?? args.command) }, textOr(args.workdir))];
    // What a sub-agent read is in a file of its own.
    return [this.#use(id, name, args), ...(name === 'spawn_agent' ? [outsideContent('a sub-agent')] : [])];
  }

  /** Codex sends its own notes in the user's role. Newer versions say which part is which. */
  #prompt({ content, internal_chat_message_metadata_passthrough: details }: JsonObject): Entry[] {
    const kinds = textsIn(dig(details, 'content_item_kinds'));
    const texts = listIn(content).map((part) => textOr(dig(part, 'text')) ?? '');
    const typed = texts.filter(
      (text, at) => (kinds[at] ?? 'user.').startsWith('user.') && !text.startsWith('# AGENTS.md instructions'),
    );
    return promptEvents(readPrompt(typed.join('\n')));
  }

  /** A call that a script made. It is recorded once, with its result. */
  #scripted(item: JsonObject): Entry[] {
    const id = textOr(item.id) ?? '';
    if (!id.startsWith('exec-')) return [];
    const result: Entry = { kind: 'result', id, result: { value: item.aggregated_output ?? item.result ?? '' } };
    if (item.type === 'CommandExecution') {
      return [this.#use(id, 'Bash', { command: lineOf(item.command) }, folderOf(item.cwd)), result];
    }
    if (item.type === 'FileChange')
      return [this.#use(id, 'apply_patch', { command: patchOf(objectOr(item.changes)) }), result];
    if (item.type === 'McpToolCall')
      return [this.#use(id, `mcp__${spelt(item.server)}__${spelt(item.tool)}`, objectOr(item.arguments)), result];
    return [outsideContent('another call that a script made')];
  }

  #use(id: string, name: string, input: JsonObject, folder = ''): Entry {
    return { kind: 'use', id, use: codexUse(name, input), cwd: resolve(this.#cwd ?? '', folder) };
  }
}

/** The files under ~/.codex/sessions: one conversation each. */
export const codexTranscript: Format = {
  name: 'Codex',
  packs: ['coding'],
  recognises: (line) => typeof line.type === 'string' && isObject(line.payload),
  reader: (file) => new Rollout(file).read,
};
