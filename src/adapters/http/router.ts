import { shorten } from '../../base/text.ts';
import { Problem } from './problem.ts';
import type { Route } from './route.ts';

export interface Match {
  readonly route: Route;
  /** Still percent-encoded. */
  readonly params: Readonly<Record<string, string>>;
}

const patternOf = (path: string): RegExp =>
  new RegExp(`^${path.replaceAll('.', '\\.').replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);

export class Router {
  readonly #patterns: readonly (readonly [RegExp, Route])[];

  constructor(routes: readonly Route[]) {
    this.#patterns = routes.map((route) => [patternOf(route.path), route]);
  }

  find(method: string, path: string): Match | undefined {
    for (const [pattern, route] of this.#patterns) {
      const found = route.method === method && pattern.exec(path);
      if (found) return { route, params: found.groups ?? {} };
    }
    return undefined;
  }

  methodsAt(path: string): string[] {
    return this.#patterns.filter(([pattern]) => pattern.test(path)).map(([, { method }]) => method);
  }
}

export function decodeParams(params: Match['params']): Record<string, string> {
  const decoded: Record<string, string> = {};
  for (const [name, text] of Object.entries(params)) {
    try {
      decoded[name] = decodeURIComponent(text);
    } catch {
      throw new Problem('invalid_input', `${name} is not percent-encoded UTF-8: ${shorten(text, 60)}`, name);
    }
    if (text.length > 4096 || /\p{Cc}/u.test(decoded[name])) {
      throw new Problem('invalid_input', `${name} is too long, or holds a control character`, name);
    }
  }
  return decoded;
}
