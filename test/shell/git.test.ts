import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { project } from './project.ts';

// Every command line here is data for the analysis. None is ever run.
const plain = project({ 'other/.git/HEAD': '' });
const tested = project({
  'app/.git/hooks/pre-commit': '#!/bin/sh\nnpm test\n',
  'app/.git/hooks/post-merge': 'echo ok',
});
const husky = project({
  'app/.git/config': '[core]\nhooksPath = .husky/_\n',
  'app/.husky/pre-commit': 'npx lint-staged',
});
const open = project({ 'app/.git/config': '[core]\nhooksPath = scripts\n' });
const includes = (text) => project({ 'app/.git/config': '[include]\npath = ../team.ini\n', 'app/team.ini': text });
const [named, monitored] = [includes('[user]\nname = Lark\n'), includes('[core]\nfsmonitor = ./watch\n')];
symlinkSync('.', `${plain.cwd}/self`);
symlinkSync('../app/.the-end', `${plain.cwd}/../other/.the-end`);

test('settings that the agent can edit are project code, unless they name no program', () => {
  expect(monitored.effectsOf('git status')).toContain('runs');
  expect(named.effectsOf('echo x >> team.ini; git status')).toContain('runs');
  expect(named.effectsOf('git status')).toEqual(['reads .', 'reads team.ini']);
});

describe("git's hooks", () => {
  test('one that starts project code makes the command run code', () => {
    for (const { effectsOf } of [tested, husky]) expect(effectsOf('git commit -m x')).toContain('runs');
    expect(tested.effectsOf('git rebase --continue')).toContain('runs');
    expect(open.effectsOf('echo x > scripts/pre-commit && git commit -m x')).toContain('runs');
    expect(open.effectsOf('echo x > scripts/post-index-change && git status')).toContain('runs');
  });

  test.each(['git commit --no-verify -m x', 'git merge main', 'git add .'])(
    'twin: %s sets off none that does',
    (line) => {
      expect(tested.effectsOf(line)).toEqual(['reads .', 'writes .']);
    },
  );
});

describe('the part of a line that goes into the sandbox', () => {
  const cut = (line, { partsOf } = plain) => {
    const { before, confined, after, why } = partsOf(line);
    return why ? undefined : `${before}«${confined}»${after}`;
  };

  test.each([
    '«cd web && npm test && git status»',
    '«npm test» && git add src/a.ts && git commit -m "Fix (it)"',
    `«npm run lint && npm test 2>&1 | tail -5» && git commit -m "$(cat <<'EOF'\nFix $it\n\nEOF\n)" && git log -1`,
    'cd . && «make» && git commit -am x',
    'git stash && «pytest -q»; git stash pop',
    'git stash -q\n«npm run build; npm test»\ngit stash pop',
    '«cd web && npm test && cd ..» && git add -A && git commit -m x',
    '«npm start & sleep 2; curl -s http://localhost:3000/health»',
    'git pull --rebase && «npm test»',
    '«npm test && echo tested» && git commit -am x && echo done',
    'git pull && «cd web && npm test && echo done»',
    'git pull 2>&1 | tail -1 && «make» && git add -A && git diff --stat main..HEAD | head',
    "«node -e 'process.exit(0)'» && git commit -am x",
    'curl -o /tmp/a.json https://docs.example/a && «python show.py /tmp/a.json»',
  ])('%s', (marked) => expect(cut(marked.replace(/[«»]/g, ''))).toBe(marked));

  test.each([
    // The confined part could plant a link, an option or a repository for the rest.
    'npm test && git commit -F message.txt',
    'npm test && git commit -m x > log',
    'npm test && git commit -m x *.new',
    'npm test && git commit -m "$(cat message.txt)"',
    'npm test && git commit -m x | grep -R x .',
    'npm test && git commit -m x && cp a b',
    'npm test && curl https://docs.example/a',
    'cd web && npm test && git commit -m x',
    'npm test & git commit -m x',
    'npm test && git commit -m x | git -C fresh status',
    'npm test && git commit -m x > self',
    'npm test && git commit -F self',
    'npm test && git commit -m x && echo x > self',
    `npm test && git commit -m x > fresh/.'.'/"."./app`,
    'npm test && git commit -m x && git diff /dev/null fresh/id_rsa && git push',
    // Code would run outside.
    'git -C ../other stash && npm test',
    'GIT_EDITOR=x git commit && npm test',
    'git commit -m "$(./x)" && npm test',
    "trap 'cat /tmp/x' EXIT; git stash; npm test",
    "echo | trap 'cat /tmp/x' EXIT; git stash; npm test",
    'npm install && npm test',
    // The line would mean something else.
    'npm test && curl http://localhost:3000/',
    'make && cd web && git commit -m x',
    'make && cd ../other && git commit -m x',
    'git stash && make; npm test',
  ])('none of %s', (line) => expect(cut(line)).toBeUndefined());

  test('none beside a commit whose hook runs code, or could be added', () => {
    for (const place of [tested, husky, open]) expect(cut('make && git commit -m x', place)).toBeUndefined();
    expect(cut('git commit -m x && make', tested)).toBeUndefined();
    for (const place of [open, named]) expect(cut('make && git add -A', place)).toBeUndefined();
  });
});
