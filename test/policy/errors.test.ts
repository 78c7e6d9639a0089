import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadPolicy } from '../../src/policy/load.ts';
import { scratch } from '../support/cli.ts';

function faultOf(policy) {
  try {
    loadPolicy({ policy });
  } catch (error) {
    expect(error.code).toBe('invalid_policy');
    return error.message;
  }
  return expect.unreachable('the policy loaded');
}

const faultOfText = (text) => faultOf(join(scratch({ 'p.yaml': text }), 'p.yaml'));
const row = (...lines) => `tools:\n  - name: a\n${lines.map((line) => `    ${line}\n`).join('')}`;

describe('a fault names the file, the line and the fix', () => {
  test.each([
    ['a misspelt tag', row('capabilities: [privat_data]'), 3, 'Did you mean "private_data"?'],
    ['a tag in capitals', row('capabilities:', '  - egress', '  - SECRET'), 5, 'Did you mean "secret"?'],
    ['a misspelt key', row('capabilites: []'), 3, 'Did you mean "capabilities"?'],
    ['a likely synonym', row('tags: []'), 3, 'Did you mean "capabilities"?'],
    ['a misspelt section', '# rules\ntool: []', 2, 'Did you mean "tools"?'],
    ['a no-break space', 'start_exposed:\u00a0true\ntools: []', 1, 'no-break space'],
    ['no tags', row(), 2, 'write [] if it is harmless'],
    ['tags left blank', row('capabilities:'), 3, 'write [] if it is harmless'],
    ['a key given twice', row('capabilities: [egress]', 'capabilities: []'), 4, 'appears twice'],
    ['a tool given twice', `${row('capabilities: []')}  - {name: a, capabilities: []}`, 4, 'p.yaml:2'],
    ['a misspelt role', row('capabilities: [egress]', 'args: {to: recipent email}'), 4, '"recipient"?'],
    ['a role with no kind', row('capabilities: [egress]', 'args: {to: recipient}'), 4, 'needs a kind'],
    ['a misspelt kind', row('capabilities: [egress]', 'args: {to: recipient emial}'), 4, '"email"?'],
    ['a read that sends', row('capabilities: [egress]', 'effect: read'), 4, 'a read cannot be external_comm'],
    ['an unknown budget', row('capabilities: []', 'budget: calls'), 4, 'no budget is named "calls"'],
    ['an empty scope', row('capabilities: []', 'scope: {}'), 4, 'would always hold'],
    ['a wildcard in a name', 'tools:\n  - {name: "export_*", capabilities: []}', 2, 'no wildcards'],
    ['a brace pattern', 'files:\n  secret: ["*.{crt,cer}"]', 2, 'List each path'],
    ['a variable in a path', 'files:\n  secret: [$HOME/keys]', 2, 'leading ~/'],
    ['a wildcard with no boundary', 'insiders:\n  email: ["*corp.example"]', 2, '"*@corp.example"'],
    ['an unquoted wildcard', 'insiders:\n  email:\n    - *@corp.example', 3, 'in quotes'],
    ['an invisible character', 'tools:\n  - {name: "a\u200b", capabilities: []}', 2, 'invisible'],
    ['an unknown pack', 'packs: [githib]', 1, 'Did you mean "github"?'],
    ['two packs with one tool', 'packs: [github, sentry]', 1, 'Give each its own server'],
    ['a time with no unit', 'idle_reset: 30', 1, '30m'],
    ['a quoted number', 'link_budget: {secret: "3"}', 1, 'Remove the quotes'],
    ['a no-break space', 'link_budget:\n  secret:\u00a03', 1, 'no-break space'],
    ['a Markdown fence', '```yaml\ntools: []\n```', 1, 'Markdown fence'],
    ['a tab', 'tools:\n\t- name: a', 2, 'Indent with spaces'],
    ['a second document', 'tools: []\n---\ntools: []', 3, 'its own file'],
    ['an empty file', '# nothing yet\n', 1, 'tools: []'],
    ['a bare list', '- name: a\n  capabilities: []', 1, '"tools:"'],
    ['a newer version', 'new_section: {}\nversion: 2', 2, 'Upgrade Tidegate'],
    ['a prototype key', 'budgets:\n  __proto__: {calls: 1}', 2, 'cannot be used as a key'],
    ['another encoding', Buffer.from('tools: []\n# caf\xe9', 'latin1'), 2, 'Save it as UTF-8'],
  ])('%s', (_name, text, line, fix) => {
    const message = faultOfText(text);
    expect(message).toContain(`p.yaml:${line}: `);
    expect(message).toContain(fix);
  });

  test('control characters from the file never reach the terminal', () => {
    expect(faultOfText('"\\e[2J": 1')).toContain('\\u{1b}[2J');
  });
});

describe('a folder', () => {
  test.each([
    ['with one broken file', { 'a.yaml': 'tools: []', 'b.yaml': 'tools: [' }, 'b.yaml:1'],
    ['whose files disagree', { 'a.yaml': 'profile: strict', 'b.yml': 'profile: standard' }, 'differs from'],
    ['with no policy', { 'notes.txt': '' }, 'holds no .yaml'],
    ['with rules in a folder inside it', { 'a.yaml': 'tools: []', 'more/b.yaml': 'profile: strict' }, 'is not read'],
  ])('%s does not load', (_name, files, problem) => {
    expect(faultOf(scratch(files))).toContain(problem);
  });

  test('that is missing does not load', () => {
    expect(faultOf(join(scratch(), 'absent'))).toContain('no such file or folder');
  });
});

describe('limits', () => {
  const times = (count, item) => Array.from({ length: count }, (_, index) => item(index)).join(', ');
  const doubling = Array.from({ length: 9 }, (_, n) => `x-${n + 1}: &a${n + 1} [${times(10, () => `*a${n}`)}]`);
  const manyNames = `name: [${times(3000, (n) => `t${n}`)}]`;
  const manyArguments = `args: {${times(30, (n) => `${'a'.repeat(900)}${n}: query`)}}`;

  test.each([
    ['size', `#${' '.repeat(2 ** 21)}`, 'larger than the limit'],
    ['depth', `x-a: ${'['.repeat(40)}${']'.repeat(40)}`, 'nested deeper'],
    ['depth that would overflow the stack', `x-a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'nested deeper'],
    ['an alias of itself', 'x-a: &a [*a]', 'refers to itself'],
    ['aliases of aliases', ['x-0: &a0 x', ...doubling].join('\n'), 'expands to more than'],
    ['aliases of long text', `x-a: &a ${'x'.repeat(2 ** 20)}\nphases: [${times(20, () => '*a')}]`, 'characters'],
    ['cases', row('capabilities: []', `cases: [${times(33, (n) => `{when: {a: {equals: ${n}}}}`)}]`), 'more than 32'],
    ['one row under many names', `tools: [{${manyNames}, capabilities: [], ${manyArguments}}]`, 'too large'],
  ])('%s', (_name, text, problem) => {
    expect(faultOfText(text)).toContain(problem);
  });
});
