import { join } from 'node:path';
import { isList, type Json, type JsonObject } from '../../base/json.ts';
import { objectOr, textOr } from './event.ts';
import type { HostName } from './host.ts';
import { HOSTS } from './hosts.ts';

/** One of our handlers in a host's settings: `hooks[event][group].hooks[index]`. */
export interface Entry {
  readonly event: string;
  readonly group: number;
  readonly index: number;
  /** Set if it is confined to some tools. */
  readonly matcher: string | undefined;
  readonly handler: JsonObject;
}

/** The user's own settings file that holds the host's hooks. */
export const hookFile = (host: HostName, env: NodeJS.ProcessEnv = process.env): string =>
  join(HOSTS[host].folder(env), host === 'codex' ? 'hooks.json' : 'settings.json');

const objectsIn = (value: Json | undefined): JsonObject[] => (isList(value) ? value.map(objectOr) : []);

export function entriesIn(host: HostName, settings: JsonObject): Entry[] {
  const ours = new RegExp(
    `(?:\\btidegate(?:@[\\w.-]+|\\.cmd)?|[/\\\\]dist[/\\\\]cli\\.c?js)['"]? hook ${host}\\b| hook ${host} --home `,
  );
  return Object.entries(objectOr(settings.hooks)).flatMap(([event, groups]) =>
    objectsIn(groups).flatMap(({ hooks, matcher: spelt }, group) => {
      const matcher = ['', '*', '.*'].includes(textOr(spelt) ?? '') ? undefined : textOr(spelt);
      const entries = objectsIn(hooks).map((handler, index) => ({ event, group, index, matcher, handler }));
      return entries.filter(({ handler }) => ours.test(textOr(handler.command) ?? ''));
    }),
  );
}
