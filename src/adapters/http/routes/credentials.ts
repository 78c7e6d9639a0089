import { z } from 'zod';
import { bindingOf, checkRole } from '../binding.ts';
import { CREDENTIAL_NAME, KINDS } from '../credentials.ts';
import { Problem } from '../problem.ts';
import { BINDING } from '../requests.ts';
import { CREDENTIAL, DONE } from '../responses.ts';
import { ADMINS, route } from '../route.ts';

export const NEW_CREDENTIAL = z.strictObject({
  name: z.string().regex(CREDENTIAL_NAME, 'must be a-z, then up to 39 of a-z, 0-9 and -'),
  kind: z.enum(KINDS),
  binding: BINDING.optional(),
});

export const CREDENTIAL_ROUTES = [
  route({
    name: 'whoAmI',
    method: 'GET',
    path: '/v1/me',
    summary: "The caller's credential, and whether the service is in demo mode.",
    access: KINDS,
    gives: CREDENTIAL.extend({ demo: z.boolean() }),
    handle: ({ service, caller }) => ({ ...caller, demo: service.demo }),
  }),
  route({
    name: 'listCredentials',
    method: 'GET',
    path: '/v1/credentials',
    summary: 'Every credential, without its secret.',
    access: ADMINS,
    gives: z.looseObject({ credentials: z.array(CREDENTIAL) }),
    handle: async ({ service }) => ({ credentials: await service.credentials.list() }),
  }),
  route({
    name: 'addCredential',
    method: 'POST',
    path: '/v1/credentials',
    summary: 'Add a credential. Its secret is shown this once.',
    access: ADMINS,
    body: NEW_CREDENTIAL,
    gives: z.looseObject({ name: z.string(), kind: z.enum(KINDS), secret: z.string() }),
    async handle({ service, body: { name, kind, binding } }) {
      if (binding && kind !== 'host') throw new Problem('invalid_input', 'only a host has a binding', 'binding');
      checkRole(service.gate.policy, binding?.role);
      const secret = await service.credentials.add(name, kind, await bindingOf(service.tokenSets, binding ?? {}));
      return { name, kind, secret };
    },
  }),
  route({
    name: 'bindCredential',
    method: 'PUT',
    path: '/v1/credentials/{name}/binding',
    summary: "Set the role, scope, subject or tokens of all a host's conversations, from its next call on.",
    access: ADMINS,
    body: BINDING,
    gives: CREDENTIAL,
    async handle({ service, params, body }) {
      checkRole(service.gate.policy, body.role);
      return service.credentials.bind(params.name, await bindingOf(service.tokenSets, body));
    },
  }),
  route({
    name: 'withdrawCredential',
    method: 'DELETE',
    path: '/v1/credentials/{name}',
    summary: 'Withdraw a credential, on every instance.',
    access: ADMINS,
    gives: DONE,
    handle: ({ service, params }) => service.credentials.withdraw(params.name),
  }),
];
