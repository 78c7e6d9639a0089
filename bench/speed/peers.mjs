import { createRequire } from 'node:module';
import { check } from './timing.mjs';
import { pick, recipientsOf, requestsOver, toolName } from './workload.mjs';

const require = createRequire(import.meta.url);
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

export function cedar(rules) {
  const { preparsePolicySet, statefulIsAuthorized } = require('@cedar-policy/cedar-wasm/nodejs');
  const rule = (index) =>
    `permit(principal == Agent::"agent", action == Action::"send", resource == Tool::"${toolName(index)}")
     when { ${JSON.stringify(recipientsOf(index))}.contains(context.to) };`;
  const preparsedPolicySetId = `rules-${rules}`;
  const parsed = preparsePolicySet(preparsedPolicySetId, { staticPolicies: upTo(rules).map(rule).join('\n') });
  check(parsed.type === 'success', 'Cedar parses its rules');
  const requests = requestsOver(rules);
  return (index) => {
    const { tool, to, allowed } = pick(requests, index);
    const { response } = statefulIsAuthorized({
      principal: { type: 'Agent', id: 'agent' },
      action: { type: 'Action', id: 'send' },
      resource: { type: 'Tool', id: tool },
      context: { to },
      preparsedPolicySetId,
      entities: [],
    });
    check((response.decision === 'allow') === allowed, "Cedar's verdict");
  };
}

const CASBIN_MODEL = `
[request_definition]
r = sub, obj, act, to
[policy_definition]
p = sub, obj, act, first, second
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = r.obj == p.obj && r.sub == p.sub && r.act == p.act && (r.to == p.first || r.to == p.second)`;

export async function casbin(rules) {
  const { newEnforcer, newModelFromString } = require('casbin');
  const enforcer = await newEnforcer(newModelFromString(CASBIN_MODEL));
  await enforcer.addPolicies(upTo(rules).map((index) => ['agent', toolName(index), 'send', ...recipientsOf(index)]));
  const requests = requestsOver(rules);
  return (index) => {
    const { tool, to, allowed } = pick(requests, index);
    check(enforcer.enforceSync('agent', tool, 'send', to) === allowed, "Casbin's verdict");
  };
}

/** Parses, verifies and authorizes a token with one attenuation. It needs `--experimental-wasm-modules`. */
export async function biscuit() {
  const say = console.log;
  // It prints a line as it loads.
  console.log = () => {};
  const { Biscuit, KeyPair, authorizer, biscuit: mint, block } = await import('@biscuit-auth/biscuit-wasm');
  console.log = say;
  const keys = new KeyPair();
  const publicKey = keys.getPublicKey();
  const text = mint`right("agent", "tool_0", "send");`
    .build(keys.getPrivateKey())
    .appendBlock(block`check if to($to), ["ana0@corp.example", "bo0@corp.example"].contains($to);`)
    .toBase64();
  const requests = requestsOver(1);
  return (index) => {
    const { to, allowed } = pick(requests, index);
    const token = Biscuit.fromBase64(text, publicKey);
    const judge = authorizer`to(${to}); allow if right("agent", "tool_0", "send");`;
    judge.addToken(token);
    let passed = true;
    try {
      judge.authorizeWithLimits({ max_time_micro: 1e7 });
    } catch {
      passed = false;
    }
    token.free();
    check(passed === allowed, "Biscuit's verdict");
  };
}
