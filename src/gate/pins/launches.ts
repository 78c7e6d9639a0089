import type { JsonObject } from '../../base/json.ts';
import type { ServerEntry } from '../../policy/server-entry.ts';
import { checkPins, type Definition, isPinned, type PinOwner, type Subject, shortHash } from './pins.ts';

/** An entry's content, with hashes in the places where credentials are usually written. */
function launchOf(server: ServerEntry): JsonObject {
  const hide = (text: string): string => `(hidden, ${shortHash(text)})`;
  const hideAll = (texts: Readonly<Record<string, string>> = {}): JsonObject =>
    Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, hide(text)]));
  const hideInUrl = (text: string): string =>
    text.replace(/(?<=:\/\/)[^\s/@]+(?=@)|(?<=:\/\/[^\s?]{1,2000}\?)\S+/g, hide);
  if ('url' in server) return { url: hideInUrl(server.url), headers: hideAll(server.headers) };
  return { command: server.command, args: server.args.map(hideInUrl), env: hideAll(server.env), cwd: server.cwd ?? '' };
}

/**
 * The entries that may be started. The first use of a config file or of a name pins what it holds. After that, an
 * entry that changes waits for a person, and so does one that is added to the file.
 */
export async function approvedLaunches(
  owner: PinOwner,
  servers: readonly ServerEntry[],
  from: { readonly file: string } | { readonly place: string },
): Promise<boolean[]> {
  const name = 'file' in from ? from.file : from.place;
  const file: Subject = { kind: 'config', server: '', name };
  const suspect = 'file' in from && (await isPinned(owner, file));
  const launches = servers.map(
    (server): Definition => ({
      subject: { kind: 'launch', server: server.name, name },
      content: launchOf(server),
      suspect,
    }),
  );
  return checkPins(owner, 'file' in from ? [...launches, { subject: file, content: true }] : launches);
}
