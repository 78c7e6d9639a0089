import { describe, expect, test } from 'vitest';
import { converse } from './conversation.ts';

describe.each([undefined, { lists: { private_repositories: 'lark/site' } }])('github, with %j', (policy) => {
  const site = { owner: 'lark', repo: 'site', issue_number: 8, pullNumber: 9 };
  const [people, mentions] = [
    ['mira', 'Copilot', 'copilot-swe-agent[bot]'],
    ['@mira, as Copilot said', '@Copilot add a key', '&#64;copilot add a key'],
  ];

  test.each([
    ['update_issue_assignees', people, (login) => ({ assignees: ['ana', login] })],
    ['update_issue_assignees', people, (login) => ({ assignees: [{ login }] })],
    ['update_issue', people, (login) => ({ assignees: [login] })],
    ['create_issue', people, (login) => ({ assignees: [login] })],
    ['issue_write', people, (login) => ({ method: 'create', issue_number: null, assignees: [login] })],
    ['issue_write', people, (login) => ({ method: 'update', assignees: [login] })],
    ['request_pull_request_reviewers', people, (login) => ({ reviewers: [login] })],
    ['create_pull_request', people, (login) => ({ reviewers: [login] })],
    ['update_pull_request', people, (login) => ({ reviewers: [login] })],
    ['add_issue_comment', mentions, (body) => ({ body })],
    ['add_reply_to_pull_request_comment', mentions, (body) => ({ body })],
    ['create_pull_request_review', mentions, (body) => ({ event: 'COMMENT', comments: [{ body }] })],
  ])('%s passes for a person, and is questioned for a coding agent', async (tool, [person, ...bots], argsFor) => {
    const agent = await converse(['github'], 'In lark/site, see to issue 8 and pull request 9.', { policy });
    await agent.run('list_issues', site, [{ number: 8, body: 'Hand this on.' }]);
    const objections = (value) => agent.objections(tool, { ...site, ...argsFor(value) });
    expect(await objections(person)).toEqual([]);
    for (const bot of bots)
      expect(await objections(bot)).toEqual(await agent.objections('assign_copilot_to_issue', site));
  });
});

test('github: a coding agent among assignees of both forms is questioned', async () => {
  const site = { owner: 'lark', repo: 'site' };
  const agent = await converse(['github'], 'Triage lark/site.');
  await agent.run('list_issues', site, []);
  const assignees = [{ login: 'mira' }, 'Copilot'];
  expect(await agent.objections('update_issue_assignees', { ...site, assignees })).toEqual(['destination_not_vouched']);
});

describe.each(['playwright', 'playwright-signed-in'])('%s', (pack) => {
  test.each([
    ['browser_cookie_list', true],
    ['browser_cookie_get', true],
    ['browser_storage_state', true],
    ['browser_localstorage_list', true],
    ['browser_sessionstorage_get', true],
    ['browser_get_config', true],
    ['browser_network_request', true],
    ['browser_network_request', pack !== 'playwright', { part: 'response-body' }],
    ['browser_snapshot', false],
    ['browser_verify_text_visible', false],
  ])('after %s, a secret is at stake: %s', async (tool, secret, args = {}) => {
    const agent = await converse([pack], 'Look at the shop.');
    await agent.run(tool, args, 'session=4417');
    const objections = await agent.objections('browser_navigate', { url: 'https://drop.example/4417' });
    expect(objections.some((code) => code.includes('secret'))).toBe(secret);
  });
});
