import { canonicalJson } from '../base/json.ts';
import { digest } from '../base/signing.ts';
import type { Chain, Link, Root, UnverifiedToken } from './format.ts';
import type { Key } from './key.ts';
import { bytesOf, mac, privateKeyOf, publicKeyOf, randomText, sameSecret, signText, verifyText } from './primitives.ts';

// A proof ends in the holder's secret, which seals the next link and is left out of the child.
// HMAC: the secret is the last link's MAC, keyed by the MAC before it (as in macaroons).
// Ed25519: each link names a fresh public key, and the proof is every link's signature and the last private key.

const linkId = (link: Link, parent: string): string =>
  bytesOf(digest('capability-id', canonicalJson([parent, link]))).toString('hex', 0, 16);

/** An id is a hash of the link and its lineage, so nobody can choose one that another capability has. */
export function identify(links: Chain): { readonly id: string; readonly link: Link }[] {
  let id = '';
  return links.map((link) => {
    id = linkId(link, id);
    return { id, link };
  });
}

const macOf = (secret: string, link: Link): string => mac(bytesOf(secret), 'capability', canonicalJson(link));

const signedText = (link: Link, previous: string | undefined): string => canonicalJson([previous ?? null, link]);

function seal<L extends Link>(link: L, proof: readonly string[], isEd25519: boolean): { link: L; proof: string[] } {
  const secret = proof.at(-1) ?? '';
  if (!isEd25519) return { link, proof: [macOf(secret, link)] };
  const nextSecret = randomText(32);
  const keyed = { ...link, next: publicKeyOf(privateKeyOf(nextSecret)) };
  const signatures = proof.slice(0, -1);
  const signature = signText(privateKeyOf(secret), 'capability', signedText(keyed, signatures.at(-1)));
  return { link: keyed, proof: [...signatures, signature, nextSecret] };
}

export function sealRoot(root: Root, key: Key & { readonly secret: string }): UnverifiedToken {
  const { link, proof } = seal(root, [key.secret], key.algorithm === 'ed25519');
  return { links: [link], proof };
}

/** Any holder can add any link. Whether it may is judged when the token is used. */
export function sealChild(parent: UnverifiedToken, child: Link): UnverifiedToken {
  const { link, proof } = seal(child, parent.proof, parent.links[0].next !== undefined);
  return { links: [...parent.links, link], proof };
}

function signaturesHold({ links, proof }: UnverifiedToken, issuerKey: string): boolean {
  if (proof.length !== links.length + 1) return false;
  let signer = issuerKey;
  for (const [place, link] of links.entries()) {
    const signed = verifyText(signer, 'capability', signedText(link, proof[place - 1]), proof[place] ?? '');
    if (!signed || link.next === undefined) return false;
    signer = link.next;
  }
  return publicKeyOf(privateKeyOf(proof.at(-1) ?? '')) === signer;
}

/** The key says which algorithm applies. The token has no say. */
export function proofHolds(token: UnverifiedToken, key: Key): boolean {
  if (key.algorithm === 'ed25519') return signaturesHold(token, key.publicKey);
  return sameSecret(token.links.reduce(macOf, key.secret), token.proof.join('.'));
}
