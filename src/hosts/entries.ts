import { join } from 'node:path';
import { type Json, type JsonObject, listIn } from '../base/json.ts';
import { objectOr, textOr } from './event.ts';
import type { HookEntry } from './host.ts';
import { HOSTS, type HostName } from './hosts.ts';

/** The user's own settings file that holds the host's hooks. */
export const hookFile = (host: HostName, env: NodeJS.ProcessEnv = process.env): string =>
  join(HOSTS[host].settings.folder(env), HOSTS[host].installation.file);

const objectsIn = (value: Json | undefined): JsonObject[] => listIn(value).map(objectOr);

export function entriesIn(host: HostName, settings: JsonObject): HookEntry[] {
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
