import { parseDocument, readPolicyText } from './document.ts';
import { type Launch, type LaunchRule, matchLaunch } from './launch-match.ts';
import { packNames, packPath } from './packs.ts';

export type { Launch };

// Only this section is parsed, since all the packs together would slow the start of every proxy.
const SECTION = /^launch:.*(?:\r?\n(?![^\s#]).*)*/m;

/** What the bundled packs say about the servers that they fit. */
export const launchRules = (): LaunchRule[] =>
  packNames().flatMap((pack) => {
    const section = SECTION.exec(readPolicyText(packPath(pack)))?.[0];
    return section ? { ...parseDocument(section, `packs/${pack}.yaml, from launch`).written.launch, pack } : [];
  });

export const packForLaunch = (launch: Launch): string | undefined => matchLaunch(launchRules(), launch)?.rule.pack;

export const servedFolders = (launch: Launch): readonly string[] => matchLaunch(launchRules(), launch)?.folders ?? [];

export const servesFolders = (launch: Launch): boolean => !!matchLaunch(launchRules(), launch)?.rule.serves_folders;
