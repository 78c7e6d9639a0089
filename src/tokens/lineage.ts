import { DELEGATE_RIGHT } from '../machine/vocabulary.ts';
import type { Chain, Link } from './format.ts';
import { widenedArgument } from './scope.ts';

/** Why `parent` may not be handed to another subject as `child`, if it may not. */
export function delegationFault(parent: Link, child: Link): string | undefined {
  if (!parent.rights.includes(DELEGATE_RIGHT)) return 'the parent does not hold the right "delegate"';
  if (parent.depth === 0) return 'the parent has no delegation depth left';
  return child.depth < parent.depth ? undefined : `the depth must be less than the parent's ${parent.depth}`;
}

/** Narrowing a token for the same subject hands nothing on, so it needs no right and spends no depth. */
function stepFault(parent: Link, child: Link): string | undefined {
  if (child.subject !== parent.subject) return delegationFault(parent, child);
  return child.depth <= parent.depth ? undefined : `the depth must be at most the parent's ${parent.depth}`;
}

function widening(ancestor: Link, child: Link): string | undefined {
  const right = child.rights.find((name) => !ancestor.rights.includes(name));
  if (right !== undefined) return `the parent does not hold the right "${right}"`;
  if (child.expires > ancestor.expires) return `the parent expires at ${new Date(ancestor.expires).toISOString()}`;
  if ((child.uses ?? 0) > (ancestor.uses ?? Infinity)) return `the parent allows only ${ancestor.uses} uses`;
  const argument = widenedArgument(child.scope ?? {}, ancestor.scope ?? {});
  return argument === undefined ? undefined : `the scope of "${argument}" is wider than the parent's`;
}

/** The first breach of the rules of delegation. */
export function chainFault([root, ...children]: Chain): string | undefined {
  return children.map((child, place) => stepFault(children[place - 1] ?? root, child)).find(Boolean);
}

/** The first way in which a link is wider than one before it. */
export function attenuationFault(links: Chain): string | undefined {
  return links.flatMap((child, place) => links.slice(0, place).map((older) => widening(older, child))).find(Boolean);
}
