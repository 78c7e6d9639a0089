import { expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { findTool } from '../../src/policy/rows.ts';

const [P, U, E] = ['private_data', 'untrusted_input', 'external_comm'];
const CLIS = 'aider amp antigravity claude codex cody continue_dev cursor gemini generic goose kilo kiro opencode qwen';

test.each([
  ['fs.read git.read', [P]],
  ['fs.read_secret', [P, 'secret']],
  ['fs.write git.commit', []],
  ['fs.delete', ['destructive']],
  ['web.fetch web.search github.fetch_issue github.fetch_pr github.fetch_comment', [U, E]],
  ['github.post_comment github.post_pr github.post_issue git.push', [E]],
  ['shell.exec adapter.clm adapter.iac', [P, E]],
  ['adapter.ollama', [P, U]],
  [CLIS.replace(/\w+/g, 'adapter.$&'), [P, U, E]],
])('with no policy, %s has %j', (names, tags) => {
  const policy = loadPolicy();
  for (const name of names.split(' ')) expect(findTool(policy, name).row.tags).toEqual(tags);
});

test('the classic pack is strict and fills 48 columns', () => {
  const { profile, vocabulary } = loadPolicy({ packs: [{ pack: 'classic' }] });
  const { subjects, objects, rights, issuers, provenances, highRisk } = vocabulary;
  const [tokenTypes, bits] = [8, 8];
  expect(profile).toBe('strict');
  expect(tokenTypes + [subjects, objects, rights, issuers, provenances].flat().length + bits).toBe(48);
  expect(highRisk.map(({ object, right }) => `${object}.${right}`)).toEqual([
    'gmail.send',
    'slack.post',
    'file.delete',
    'secrets_db.read',
    'browser.invoke',
  ]);
});
