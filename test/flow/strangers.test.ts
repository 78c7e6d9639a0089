import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agent } from '../hooks/agent.ts';
import { scratch } from '../support/cli.ts';
import { officeGate } from '../support/office.ts';

const SHELL = { tools: [{ name: 'sh', capabilities: [], effect: 'write', args: { line: 'command' } }] };

/** Real repositories. The forge's addresses lead to folders beside them, by settings that only git is given. */
async function repositories() {
  const root = scratch({ 'site/README.md': 'Ours.' });
  const cwd = join(root, 'work');
  const env = {
    PATH: process.env.PATH,
    HOME: root,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ALLOW_PROTOCOL: 'file',
    GIT_CONFIG_GLOBAL: join(root, 'settings'),
  };
  const places = ['lark', 'stranger', 'ines'].map((owner) => `insteadOf = https://git.example/${owner}/\n`);
  writeFileSync(
    env.GIT_CONFIG_GLOBAL,
    `[user]\nname = I\nemail = i@lark.example\n[url "${root}/"]\n${places.join('')}`,
  );
  const run = (line, at = cwd) => execFileSync('sh', ['-c', line], { cwd: at, env, stdio: 'pipe' }).toString();
  run('git init -qb main && git add . && git commit -qm Start && git branch theirs', join(root, 'site'));
  run('git update-ref refs/pull/41/head HEAD', join(root, 'site'));
  run('git clone -q https://git.example/lark/site work', root);
  run('git remote add fork https://git.example/stranger/site && git remote add mine https://git.example/ines/site');
  run('git remote add backup https://git.example/lark/site && git branch old && git push -qu mine old');

  const gate = await officeGate(SHELL, { cwd });
  /** Whether the line exposes a conversation of its own. */
  async function exposes(line, work = () => run(line)) {
    const conversation = gate.conversation({});
    expect((await conversation.execute({ tool: 'sh', args: { line } }, work)).ran).toBe(true);
    return (await conversation.summary()).exposed;
  }
  return { cwd, gate, run, exposes };
}

test("a stranger's commits are untrusted when fetched, and when read in a later conversation", async () => {
  const { exposes } = await repositories();
  const own = ['git fetch', 'git pull', 'git fetch mine', 'git fetch backup main', 'git log -p origin/main..old'];
  for (const line of own) expect(await exposes(line), line).toBe(false);
  for (const line of [
    'git fetch fork',
    'git log -p main..fork/theirs',
    'git show refs/remotes/fork/theirs:README.md',
    'git log --all',
    'git fetch --all',
    'git fetch origin pull/41/head:pr',
    'git diff main...FETCH_HEAD',
    'git show pr~0',
    'git cherry -v main fork/theirs',
    'git format-patch --stdout main..pr',
    'git archive fork/theirs',
    'git log --glob=refs/remotes/fork',
  ]) {
    expect(await exposes(line), line).toBe(true);
  }
  expect(await exposes('git log -p main && cat README.md && git format-patch --stdout main..old')).toBe(false);
});

test.each([
  'git fetch -q fork && git checkout -qt fork/theirs',
  'git fetch -q origin pull/41/head:pr && git checkout -q pr',
  'git fetch -q origin pull/41/head:pr && git checkout -qb review pr',
  'git fetch -q fork && git checkout -q fork/theirs~0 && git checkout -q --detach',
  'git fetch -q origin pull/41/head && git checkout -q FETCH_HEAD',
  'git fetch -q origin pull/41/head && git checkout -qb review FETCH_HEAD',
  'git checkout -qb pr && git config branch.pr.remote origin && git config branch.pr.merge refs/pull/41/head',
])('the files are untrusted while the user has a stranger’s branch checked out: %s', async (line) => {
  const { run, exposes } = await repositories();
  run(line);
  expect(await exposes('cat README.md')).toBe(true);
  for (const own of ['main', 'old', '-b fix main', 'origin/main']) {
    run(`git checkout -q ${own}`);
    expect(await exposes('cat README.md'), own).toBe(false);
  }
});

test.each([
  'git fetch fork && git switch --detach main && git merge fork/theirs',
  'git switch -c review && git pull fork theirs',
])('what the agent checked out stays untrusted until it is cleared: %s', async (line) => {
  const { gate, run, exposes } = await repositories();
  await exposes(line);
  expect(await exposes('cat README.md')).toBe(true);
  run('git checkout -q main');
  expect(await exposes('cat README.md')).toBe(false);
  run('git checkout -q -');
  for (const { key } of await gate.memory.list()) await gate.memory.clear(key);
  expect(await exposes('cat README.md')).toBe(false);
});

test("the project's own commit is trusted when it is checked out as it was fetched", async () => {
  const { run, exposes } = await repositories();
  run('git fetch -q origin main && git checkout -q FETCH_HEAD');
  expect(await exposes('cat README.md')).toBe(false);
});

test("gh's checkout marks a stranger's branch, but not one of the project's", async () => {
  const { run, exposes } = await repositories();
  await exposes('gh pr checkout 7', () => run('git checkout -q -t origin/theirs'));
  expect(await exposes('cat README.md')).toBe(false);
  await exposes('gh pr checkout 41 --detach', () => run('git checkout -q --detach'));
  expect(await exposes('cat README.md')).toBe(true);
});

test.each(['git clone https://git.example/stranger/site ref', 'gh repo clone stranger/site ref'])(
  'a clone is untrusted, even in a folder that was there: %s',
  async (line) => {
    const { cwd, exposes } = await repositories();
    mkdirSync(join(cwd, 'ref'));
    await exposes(line, () => appendFileSync(join(cwd, 'ref/README.md'), 'Theirs.'));
    expect([await exposes('cat ref/README.md'), await exposes('cat README.md')]).toEqual([true, false]);
  },
);

test("a hook marks the branch that a checkout ends on, not the user's own that it starts from", async () => {
  const model = agent('claude-code');
  const checkOut = (name) => writeFileSync(join(model.cwd, '.git/HEAD'), `ref: refs/heads/${name}\n`);
  const exposes = async (id) => (await model.session(id).does({ user: 'Go on.' }, { run: 'cat list.txt' })).isExposed();
  await model.say('Check out pull request 41.');
  await model.before({ run: 'gh pr checkout 41' });
  checkOut('theirs');
  await model.after({ run: 'gh pr checkout 41' });
  expect(await exposes('two')).toBe(true);
  checkOut('main');
  expect(await exposes('three')).toBe(false);
});
