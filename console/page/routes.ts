export const SECTIONS = {
  approvals: 'Approvals',
  conversations: 'Conversations',
  decisions: 'Decisions',
  matrix: 'Matrix',
  log: 'Log',
} as const;

export type Section = keyof typeof SECTIONS;

export interface Route {
  readonly section: Section;
  readonly id: string | undefined;
}

// A query carries any id, where a path would choke on a stray percent sign or half a surrogate pair.
const encode = (id: string): string => new URLSearchParams({ id }).toString().slice('id='.length);
const decode = (text: string): string => new URLSearchParams(`id=${text}`).get('id') ?? '';

export const linkTo = (section: Section, id?: string): string =>
  `#/${section}${id === undefined ? '' : `/${encode(id)}`}`;

export function currentRoute(): Route {
  const [, name = '', id] = /^#\/([a-z]+)(?:\/(.+))?/.exec(location.hash) ?? [];
  return Object.hasOwn(SECTIONS, name)
    ? { section: name as Section, id: id && decode(id) }
    : { section: 'approvals', id: undefined };
}
