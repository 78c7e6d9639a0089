import { randomBytes } from 'node:crypto';
import { digest } from '../../base/signing.ts';
import type { Gate } from '../../gate/gate.ts';
import type { NoteKind, NotesTx } from '../../gate/notes.ts';
import type { ToolScope } from '../../policy/policy.ts';
import { sameSecret } from '../../tokens/primitives.ts';
import { Problem } from './problem.ts';

export const KINDS = ['host', 'approver', 'admin', 'monitor'] as const;

export type Kind = (typeof KINDS)[number];

/** What an administrator gave a host. With a role or a scope and no tokens, the gate issues the capabilities in it. */
export interface Binding {
  readonly role?: string | undefined;
  readonly scope?: ToolScope | undefined;
  readonly subject?: string | undefined;
  /** Names a stored set of tokens. */
  readonly tokenSet?: string | undefined;
}

export interface Credential {
  readonly name: string;
  readonly kind: Kind;
  readonly created: number;
  readonly binding: Binding;
}

type Stored = { readonly credential: Credential; readonly hash: string };

export const CREDENTIAL_NAME = /^[a-z][a-z0-9-]{0,39}$/;

const CREDENTIALS: NoteKind<Stored> = { space: 'service-credential', what: 'a credential' };
const SETUP: NoteKind<object> = { space: 'service', what: "the service's set-up" };

export const newSecret = (name: string): string => `tg_${name}_${randomBytes(32).toString('hex')}`;

export const nameInSecret = (secret: string): string | undefined =>
  /^tg_([a-z][a-z0-9-]{0,39})_[0-9a-f]{64}$/.exec(secret)?.[1];

export const hashOfSecret = (secret: string): string => digest('service-credential', secret);

function existing(tx: NotesTx, name: string): Stored {
  const stored = tx.get(CREDENTIALS, name);
  if (!stored) throw new Problem('no_such_credential', `there is no credential named ${JSON.stringify(name)}`, 'name');
  return stored;
}

/** Who may call the service. The store holds only hashes, and every instance on it reads them anew at each request. */
export class Credentials {
  readonly #gate: Gate;

  constructor(gate: Gate) {
    this.#gate = gate;
  }

  async holderOf(secret: string): Promise<Credential | undefined> {
    const name = nameInSecret(secret);
    if (name === undefined) return undefined;
    const stored = await this.#gate.notes.get(CREDENTIALS, name);
    return stored && sameSecret(stored.hash, hashOfSecret(secret)) ? stored.credential : undefined;
  }

  /** A credential that passed earlier, as it is now. Undefined if it was withdrawn. */
  async current({ name, created }: Credential): Promise<Credential | undefined> {
    const stored = await this.#gate.notes.get(CREDENTIALS, name);
    return stored?.credential.created === created ? stored.credential : undefined;
  }

  async list(): Promise<Credential[]> {
    const all: Credential[] = [];
    for await (const [, { credential }] of this.#gate.notes.list(CREDENTIALS)) all.push(credential);
    return all;
  }

  /** Gives the secret, which cannot be had again. */
  async add(name: string, kind: Kind, binding: Binding = {}, secret = newSecret(name)): Promise<string> {
    const created = this.#gate.now();
    await this.#gate.notes.updateAndLog((tx, record) => {
      if (tx.get(CREDENTIALS, name)) throw new Problem('conflict', `a credential named "${name}" exists`, 'name');
      tx.put(CREDENTIALS, name, { credential: { name, kind, created, binding }, hash: hashOfSecret(secret) });
      record({ type: 'credential_added', credential: name, kind });
    });
    return secret;
  }

  async isSetUp(): Promise<boolean> {
    return (await this.#gate.notes.get(SETUP, 'set-up')) !== undefined;
  }

  /** Adds a store's first credentials, each named after its kind. It happens once, so a withdrawn one never returns. */
  setUp(secrets: ReadonlyMap<Kind, string>): Promise<void> {
    const created = this.#gate.now();
    return this.#gate.notes.updateAndLog((tx, record) => {
      if (tx.get(SETUP, 'set-up')) return;
      tx.put(SETUP, 'set-up', {});
      for (const [kind, secret] of secrets) {
        tx.put(CREDENTIALS, kind, {
          credential: { name: kind, kind, created, binding: {} },
          hash: hashOfSecret(secret),
        });
        record({ type: 'credential_added', credential: kind, kind });
      }
    });
  }

  bind(name: string, binding: Binding): Promise<Credential> {
    return this.#gate.notes.updateAndLog((tx, record) => {
      const { credential, hash } = existing(tx, name);
      if (credential.kind !== 'host')
        throw new Problem('invalid_input', `"${name}" is not a host's credential`, 'name');
      tx.put(CREDENTIALS, name, { credential: { ...credential, binding }, hash });
      record({ type: 'credential_bound', credential: name, role: binding.role, subject: binding.subject });
      return { ...credential, binding };
    });
  }

  withdraw(name: string): Promise<void> {
    return this.#gate.notes.updateAndLog((tx, record) => {
      const { kind } = existing(tx, name).credential;
      tx.delete(CREDENTIALS, name);
      record({ type: 'credential_withdrawn', credential: name, kind });
    });
  }
}
