import { compile } from '../../src/machine/compile/compile.ts';
import { vocabularyOf } from '../../src/machine/vocabulary.ts';
import { loadPolicy } from '../../src/policy/load.ts';

export const CLASSIC = loadPolicy({ packs: [{ pack: 'classic' }] });

export function compiled(policy) {
  const words = vocabularyOf(policy);
  return { words, circuit: compile(words) };
}

/** A policy with its own words in every field, and `count` tools. */
export const widePolicy = (count) =>
  loadPolicy({
    policy: {
      tools: Array.from({ length: count }, (_, at) => ({
        name: `tool_${at}`,
        capabilities: ['external_comm'],
        right: `right_${at % 12}`,
      })),
      vocabulary: {
        subjects: ['planner', '__proto__'],
        issuers: ['partner', 'stranger'],
        trusted_issuers: ['partner'],
        high_risk: Array.from({ length: Math.ceil(count / 3) }, (_, at) => ({
          object: `tool_${3 * at}`,
          right: `right_${(3 * at) % 12}`,
        })),
      },
    },
  });

export const request = (changes = {}) => ({
  subject: 'agent',
  object: 'file',
  right: 'write',
  provenance: 'trusted_user',
  objections: [],
  blocking: false,
  confirm: false,
  ...changes,
});

export const capabilityFor = ({ subject, object, right }, changes = {}) => ({
  subject,
  object,
  rights: [right],
  issuer: 'trusted_user',
  unexpired: true,
  revoked: false,
  inScope: true,
  delegatable: true,
  signed: true,
  chainValid: true,
  attenuated: true,
  ...changes,
});

export const confirmationFor = ({ subject, object, right }, changes = {}) => ({
  subject,
  object,
  right,
  issuer: 'trusted_user',
  signed: true,
  bound: true,
  ...changes,
});

export const bundleOf = (asked, capabilities = [capabilityFor(asked)], confirmations = []) => ({
  request: asked,
  capabilities,
  confirmations,
});

export const OBJECTIONS = [
  'destination_not_vouched',
  'not_a_reader',
  'secret_would_leave',
  'target_not_vouched',
  'irreversible',
  'over_limit',
  'link_not_vouched',
  'effects_unknown',
  'protected_target',
];

/** Valid bundles with a few faults each, since uniform noise is nearly always denied. Some names are unknown. */
export function* seededBundles(words, count, seed) {
  let state = seed;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const chance = (odds) => random() < odds;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const some = (sizes, make) => Array.from({ length: pick(sizes) }, make);
  const name = (list) => (chance(0.15) ? pick(['unknown', 'Unknown', '', 'constructor']) : pick(list));
  const mostly = (right, list) => (chance(0.9) ? right : name(list));
  const issuer = () => mostly(pick(words.trustedIssuers), words.issuers);
  const usually = () => chance(0.95);

  for (let made = 0; made < count; made++) {
    const action = chance(0.2) ? pick(words.highRisk) : { object: name(words.objects), right: name(words.rights) };
    const asked = {
      subject: name(words.subjects),
      object: action.object,
      right: chance(0.1) ? 'delegate' : action.right,
      handsOn: chance(0.8) ? name(words.rights) : undefined,
      provenance: chance(0.6) ? pick(words.trustedProvenances) : name(words.provenances),
      objections: some([0, 0, 0, 0, 0, 0, 1, 3], () => pick(OBJECTIONS)),
      blocking: chance(0.3),
      confirm: chance(0.1),
    };
    const about = () => ({
      subject: mostly(asked.subject, words.subjects),
      object: mostly(asked.object, words.objects),
    });
    const capabilities = some([0, 1, 1, 1, 1, 2, 2, 2, 3, 6], () => ({
      ...about(),
      rights: [
        mostly(asked.right, words.rights),
        ...(chance(0.7) && asked.handsOn !== undefined ? [asked.handsOn] : []),
        ...some([0, 0, 1, 9], () => name(words.rights)),
      ],
      issuer: issuer(),
      unexpired: usually(),
      revoked: !usually(),
      inScope: usually(),
      delegatable: chance(0.8),
      signed: usually(),
      chainValid: usually(),
      attenuated: usually(),
    }));
    const confirmations = some([0, 0, 0, 0, 1, 2], () => ({
      ...about(),
      right: chance(0.1) ? (asked.handsOn ?? 'read') : mostly(asked.right, words.rights),
      issuer: issuer(),
      signed: chance(0.9),
      bound: chance(0.9),
    }));
    yield { request: asked, capabilities, confirmations };
  }
}
