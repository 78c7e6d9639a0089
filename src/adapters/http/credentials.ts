import { randomBytes } from 'node:crypto';
import type { Json } from '../../base/json.ts';
import { digest } from '../../base/signing.ts';
import { checkVersion } from '../../gate/conversations.ts';
import type { Journal } from '../../gate/log/journal.ts';
import type { ToolScope } from '../../policy/policy.ts';
import type { Transaction } from '../../store/store.ts';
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

type Stored = { readonly version: 1; readonly credential: Credential; readonly hash: string };

export const CREDENTIAL_NAME = /^[a-z][a-z0-9-]{0,39}$/;

const CREDENTIALS = 'service-credential';
const SETUP = 'service';

export const newSecret = (name: string): string => `tg_${name}_${randomBytes(32).toString('hex')}`;

export const nameInSecret = (secret: string): string | undefined =>
  /^tg_([a-z][a-z0-9-]{0,39})_[0-9a-f]{64}$/.exec(secret)?.[1];

export const hashOfSecret = (secret: string): string => digest('service-credential', secret);

function storedOf(row: Json | undefined): Stored | undefined {
  checkVersion(row, 'a credential');
  return row as Stored | undefined;
}

function existing(tx: Transaction, name: string): Stored {
  const stored = storedOf(tx.get(CREDENTIALS, name));
  if (!stored) throw new Problem('no_such_credential', `there is no credential named ${JSON.stringify(name)}`, 'name');
  return stored;
}

const put = (tx: Transaction, credential: Credential, hash: string): void =>
  tx.put(CREDENTIALS, credential.name, JSON.parse(JSON.stringify({ version: 1, credential, hash })));

/** Who may call the service. The store holds only hashes, and every instance on it reads them anew at each request. */
export class Credentials {
  readonly #journal: Journal;
  readonly #now: () => number;

  constructor(journal: Journal, now: () => number) {
    this.#journal = journal;
    this.#now = now;
  }

  async holderOf(secret: string): Promise<Credential | undefined> {
    const name = nameInSecret(secret);
    if (name === undefined) return undefined;
    const stored = storedOf(await this.#journal.store.transact((tx) => tx.get(CREDENTIALS, name)));
    return stored && sameSecret(stored.hash, hashOfSecret(secret)) ? stored.credential : undefined;
  }

  /** A credential that passed earlier, as it is now. Undefined if it was withdrawn. */
  async current({ name, created }: Credential): Promise<Credential | undefined> {
    const stored = storedOf(await this.#journal.store.transact((tx) => tx.get(CREDENTIALS, name)));
    return stored?.credential.created === created ? stored.credential : undefined;
  }

  async list(): Promise<Credential[]> {
    const all: Credential[] = [];
    for await (const [, row] of this.#journal.store.list(CREDENTIALS)) all.push((storedOf(row) as Stored).credential);
    return all;
  }

  /** Gives the secret, which cannot be had again. */
  async add(name: string, kind: Kind, binding: Binding = {}, secret = newSecret(name)): Promise<string> {
    const created = this.#now();
    await this.#journal.transact(created, (tx, record) => {
      if (tx.get(CREDENTIALS, name)) throw new Problem('conflict', `a credential named "${name}" exists`, 'name');
      put(tx, { name, kind, created, binding }, hashOfSecret(secret));
      record({ type: 'credential_added', credential: name, kind });
    });
    return secret;
  }

  isSetUp(): Promise<boolean> {
    return this.#journal.store.transact((tx) => tx.get(SETUP, 'set-up') !== undefined);
  }

  /** Adds a store's first credentials, each named after its kind. It happens once, so a withdrawn one never returns. */
  setUp(secrets: ReadonlyMap<Kind, string>): Promise<void> {
    const created = this.#now();
    return this.#journal.transact(created, (tx, record) => {
      if (tx.get(SETUP, 'set-up')) return;
      tx.put(SETUP, 'set-up', { version: 1 });
      for (const [kind, secret] of secrets) {
        put(tx, { name: kind, kind, created, binding: {} }, hashOfSecret(secret));
        record({ type: 'credential_added', credential: kind, kind });
      }
    });
  }

  bind(name: string, binding: Binding): Promise<Credential> {
    return this.#journal.transact(this.#now(), (tx, record) => {
      const { credential, hash } = existing(tx, name);
      if (credential.kind !== 'host')
        throw new Problem('invalid_input', `"${name}" is not a host's credential`, 'name');
      put(tx, { ...credential, binding }, hash);
      record({ type: 'credential_bound', credential: name, role: binding.role, subject: binding.subject });
      return { ...credential, binding };
    });
  }

  withdraw(name: string): Promise<void> {
    return this.#journal.transact(this.#now(), (tx, record) => {
      const { kind } = existing(tx, name).credential;
      tx.delete(CREDENTIALS, name);
      record({ type: 'credential_withdrawn', credential: name, kind });
    });
  }
}
