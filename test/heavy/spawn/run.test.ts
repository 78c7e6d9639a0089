import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { createGate } from '../../../src/gate/create.ts';
import { capabilityOf } from '../../../src/tokens/examine.ts';
import { parseToken } from '../../../src/tokens/format.ts';
import { BIN, scratch, tidegate } from '../../support/cli.ts';

const POLICY = `
tools:
  - {name: pay, capabilities: [external_comm], scope: {amount: {at_most: 5}}}
  - {name: wipe, capabilities: [destructive], deny: true}
agents:
  - {role: reader, tools: [fs.read, git.read], credentials: [READER_KEY]}
  - {role: poster, tools: [git.push], credentials: [POSTER_KEY]}
`;
const node = (code) => ['--', process.execPath, '-e', code];
const SHOW_ENV = node('console.log(JSON.stringify(process.env))');
const capabilitiesIn = (env) => env.TIDEGATE_TOKEN.split(',').map((token) => capabilityOf(parseToken(token)));

function machine(policy = POLICY) {
  const [home, cwd] = [scratch(), scratch({ 'p.yaml': policy })];
  const env = { READER_KEY: 'r', POSTER_KEY: 'p', UNLISTED: 'u', HTTPS_PROXY: 'http://me:pw@127.0.0.1:1' };
  const call = (...args) => tidegate(args, { home, cwd, env });
  const paths = () => readdirSync(join(home, 'manifests')).map((name) => join(home, 'manifests', name));
  return {
    home,
    cwd,
    call,
    paths,
    run: (...args) => call('run', '--policy', 'p.yaml', ...args),
    audit: () => call('audit', 'capabilities', '--policy', 'p.yaml', '--json'),
    manifests: () => paths().map((path) => JSON.parse(readFileSync(path, 'utf8'))),
  };
}

describe('tidegate run', () => {
  test('a refused agent never starts, and leaves a manifest and an event', () => {
    const { run, call, cwd, manifests, paths } = machine();
    const tools = ['fs.read', 'web.fetch', 'adapter.codex'];
    expect(run('--tools', tools.join(), ...node('fs.writeFileSync("ran", "")')).status).toBe(1);
    expect(existsSync(join(cwd, 'ran'))).toBe(false);
    expect(manifests()).toMatchObject([
      {
        role: 'agent',
        mode: 'enforce',
        decision: 'refused',
        reason: 'lethal_trifecta',
        tools,
        evaluated: ['fs.read', 'web.fetch'],
        held_out: [{ tool: 'adapter.codex', reason: 'outer-envelope' }],
        triggered: ['private_data', 'untrusted_input', 'external_comm'],
        offending: ['fs.read', 'web.fetch'],
      },
    ]);
    expect(statSync(paths()[0]).mode & 0o777).toBe(0o600);
    const event = JSON.parse(call('audit', 'log', '--type', 'capability_matrix_refusal', '--json').stdout);
    expect([event].flat()).toMatchObject([{ role: 'agent', reason: 'lethal_trifecta', chain: tools }]);
  });

  test("the agent gets its tools, their tokens and only its role's credentials", () => {
    const env = JSON.parse(machine().run('--role', 'reader', '--tools', 'fs.read,git.push', ...SHOW_ENV).stdout);
    expect(env).toMatchObject({ TIDEGATE_TOOLS: 'fs.read', READER_KEY: 'r', PATH: process.env.PATH });
    expect(['POSTER_KEY', 'UNLISTED', 'HTTPS_PROXY'].filter((name) => name in env)).toEqual([]);
    expect(capabilitiesIn(env)).toMatchObject([{ object: 'fs.read', rights: ['read'], depth: 0 }]);
  });

  test("a token keeps its row's scope, and a denied tool gets none", () => {
    const env = JSON.parse(machine().run('--tools', 'pay,wipe', ...SHOW_ENV).stdout);
    expect(capabilitiesIn(env)).toMatchObject([{ object: 'pay', lineage: [{ scope: { amount: { atMost: 5 } } }] }]);
  });

  test("the agent may emit its own phase's artefact, and no other", async () => {
    const policy = 'agents: [{role: planner, tools: [fs.read], phase: plan}]';
    const { run, home, cwd } = machine(policy);
    const env = JSON.parse(run('--role', 'planner', ...SHOW_ENV).stdout);
    for (const name of ['TIDEGATE_TOKEN', 'TIDEGATE_TOOLS']) vi.stubEnv(name, env[name]);
    const gate = await createGate({ policy: join(cwd, 'p.yaml'), home }).finally(() => vi.unstubAllEnvs());
    const emit = async (phase) =>
      (await gate.conversation({ phase }).admit({ tool: `phase_emit:${phase}`, args: {} })).verdict;
    expect([await emit('plan'), await emit('implement')]).toEqual(['allow', 'deny']);
    await gate.close();
  });

  test('child-outranks-parent: a nested run keeps only what its parent has', () => {
    const inner = [process.execPath, BIN, 'run', '--tools', 'fs.read,git.push', ...SHOW_ENV];
    const env = JSON.parse(machine().run('--role', 'reader', '--', ...inner).stdout);
    expect([env.TIDEGATE_TOOLS, env.READER_KEY]).toEqual(['fs.read', undefined]);
    expect(capabilitiesIn(env).map(({ object, lineage }) => [object, lineage.length])).toEqual([['fs.read', 2]]);
  });

  test('the manifest is there before the agent, whose exit code comes back', () => {
    const code =
      'const {TIDEGATE_HOME: h, TIDEGATE_SPAWN: id} = process.env; fs.statSync(h + "/manifests/" + id + ".json"); process.exit(7)';
    const { run } = machine();
    expect(run('--tools', 'fs.read', ...node(code)).status).toBe(7);
    expect(run('--tools', 'fs.read', ...node('process.kill(process.pid, "SIGKILL")')).status).toBe(137);
    expect(run('--tools', 'fs.read', '--', 'no-such-agent')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no such program'),
    });
  });

  test('an agent whose manifest cannot be written does not start', () => {
    const { run, home } = machine();
    writeFileSync(join(home, 'manifests'), '');
    expect(run('--tools', 'fs.read', ...SHOW_ENV)).toMatchObject({ status: 2, stdout: '' });
  });

  test('with no sandbox to be had, --sandbox never runs the agent unconfined', (context) => {
    context.skip(process.platform !== 'linux', 'hides bubblewrap, which only Linux uses');
    const result = tidegate(['run', '--sandbox', '--tools', 'fs.read', ...SHOW_ENV], { env: { PATH: '' } });
    expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('bubblewrap') });
  });

  test.each(['SIGTERM', 'SIGINT'])('%s reaches the agent', async (signal) => {
    const code = `process.on("${signal}", () => process.exit(42)); console.log("ready"); setTimeout(() => {}, 60000)`;
    const env = { ...process.env, TIDEGATE_HOME: scratch() };
    const child = spawn(process.execPath, [BIN, 'run', '--tools', 'fs.read', ...node(code)], { env });
    await once(child.stdout, 'data');
    child.kill(signal);
    expect(await once(child, 'exit')).toEqual([42, null]);
  });

  test('validation and start-up always agree', async () => {
    const rule = fc.record({
      mode: fc.constantFrom('enforce', 'enforce', 'warn'),
      undeclared: fc.constantFrom('hold_out', 'refuse'),
    });
    const lists = fc.subarray(['fs.read', 'web.fetch', 'shell.exec', 'mystery', 'adapter.claude'], { minLength: 1 });
    const seen = new Set();
    const agree = async (rule_of_two, tools) => {
      const { call, run, manifests } = machine(JSON.stringify({ rule_of_two }));
      const checked = call('check', '--policy', 'p.yaml', '--tools', tools.join(), '--json');
      const { decision } = JSON.parse(checked.stdout);
      expect([run('--tools', tools.join(), ...node('')).status, manifests()[0].decision]).toEqual([
        checked.status,
        decision,
      ]);
      const gate = await createGate({ policy: { rule_of_two } });
      const inLibrary = await gate.checkSpawn(tools, { guarded: false }).catch(() => ({ decision: 'refused' }));
      expect(inLibrary.decision).toBe(decision);
      seen.add(decision);
    };
    await fc.assert(fc.asyncProperty(rule, lists, agree), { seed: 4, numRuns: 6 });
    expect(seen).toEqual(new Set(['pass', 'warned', 'refused']));
  });
});

describe('tidegate audit capabilities', () => {
  const outcome = ({ status, stdout }) => [status, ...JSON.parse(stdout).manifests.map((manifest) => manifest.status)];

  test('held-out names count on replay', () => {
    const { run, audit } = machine();
    for (const tools of ['fs.read', 'adapter.claude', 'mystery'])
      expect(run('--tools', tools, ...node('')).status).toBe(0);
    expect(outcome(audit())).toEqual([1, 'ok', 'violation', 'violation']);
  });

  test("a manifest is replayed by today's tags, and must match the log", () => {
    const { run, audit, paths, cwd } = machine();
    run('--tools', 'fs.read,pay', ...node(''));
    const [path] = paths();
    const text = readFileSync(path, 'utf8');
    expect(outcome(audit())).toEqual([0, 'ok']);
    writeFileSync(join(cwd, 'p.yaml'), POLICY.replace('[external_comm]', '[external_comm, untrusted_input]'));
    expect(outcome(audit())).toEqual([1, 'violation']);
    writeFileSync(join(cwd, 'p.yaml'), POLICY);
    writeFileSync(path, text.replaceAll('"pay"', '"fs.write"'));
    expect(outcome(audit())).toEqual([1, 'does_not_match_log']);
    writeFileSync(path, text.replace('{', '{"role": "admin",'));
    expect(outcome(audit())).toEqual([1, 'corrupt']);
    writeFileSync(path, text.slice(0, 40));
    expect(outcome(audit())).toEqual([1, 'corrupt']);
    rmSync(path);
    writeFileSync(join(path, '../forged.json'), text);
    expect(outcome(audit())).toEqual([1, 'missing', 'not_in_log']);
  });
});
