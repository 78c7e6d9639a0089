import { codedError, messageOf } from '../../base/errors.ts';
import { isLoopback, parseUrl, resolveLink } from '../../values/url.ts';
import { guarded, MAX_BYTES, type ToolContext, textArgument, tooLarge } from './guarded.ts';

const MAX_REDIRECTS = 10;

export interface Page {
  /** Where the redirects ended. */
  readonly url: string;
  readonly status: number;
  readonly text: string;
}

async function textOf(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_BYTES) throw tooLarge(`the page at ${response.url}`);
    chunks.push(chunk);
  }
  const charset = /charset="?(utf-16le|iso-8859-1|windows-1252)/i.exec(response.headers.get('content-type') ?? '')?.[1];
  return new TextDecoder(charset).decode(Buffer.concat(chunks));
}

/** One request. A redirect's address is its result, so that the gate sees the link before it is followed. */
async function request(spelt: string, signal: AbortSignal): Promise<Page | { redirect: string }> {
  const url = parseUrl(spelt);
  if (!url) throw codedError('invalid_input', `${JSON.stringify(spelt)} is not a plain http or https URL`);
  const response = await fetch(url.href, { redirect: 'manual', signal }).catch((error) => {
    throw codedError('fetch_failed', `cannot fetch ${url.href}: ${messageOf(error.cause ?? error)}`);
  });
  const location = [301, 302, 303, 307, 308].includes(response.status) ? response.headers.get('location') : null;
  if (location === null) return { url: url.href, status: response.status, text: await textOf(response) };
  await response.body?.cancel();
  const next = resolveLink(location, url.href);
  // A direct request to the user's own machine passes, but no stranger may aim one.
  if (!next || (isLoopback(next.host) && !isLoopback(url.host))) {
    throw codedError('bad_redirect', `${url.href} redirects to an address that is not followed`);
  }
  return { redirect: next.href };
}

/** Each redirect is a call of its own, judged before it is sent. */
export async function fetchPage(context: ToolContext, first: unknown): Promise<Page> {
  let args = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const answer = await guarded(context, { tool: 'http_get', args }, (judged) =>
      request(textArgument(judged, 'url'), AbortSignal.timeout(context.timeoutMs)),
    );
    if (!('redirect' in answer)) return answer;
    args = { url: answer.redirect };
  }
  throw codedError('bad_redirect', `there are over ${MAX_REDIRECTS} redirects`);
}
