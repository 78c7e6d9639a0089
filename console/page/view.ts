import { codeOf, messageOf } from '../../src/base/errors.ts';
import { failure, loading } from '../parts/widgets.ts';
import type { Api } from './api.ts';
import { type Child, el, fill, whenChanged } from './dom.ts';
import { type Live, pause } from './live.ts';

export interface Context {
  readonly api: Api;
  readonly live: Live;
  /** What the address names within the section. */
  readonly id: string | undefined;
  /** Aborted when the person goes elsewhere. */
  readonly signal: AbortSignal;
}

export type View = (context: Context) => Child;

const REFRESH_MS = 2000;
/** A slow read is repeated less often, so that an open page takes at most this share of the service's time. */
const BUSIEST = 0.05;

/** Shows that it is loading, then the data, or the fault until a retry succeeds. With `refresh` it keeps up to date. */
export function loaded<T>(
  signal: AbortSignal,
  read: () => Promise<T>,
  draw: (data: T) => Child,
  { refresh = false } = {},
) {
  const fault = el('div');
  const content = el('div', { class: 'stack' }, loading());
  const show = whenChanged((data: T) => fill(content, draw(data)));
  const showFault = whenChanged((message: string | undefined) =>
    fill(fault, message !== undefined && failure(message)),
  );

  async function keepReading(): Promise<void> {
    while (!signal.aborted) {
      const started = performance.now();
      try {
        const data = await read();
        if (signal.aborted) return;
        show(data);
        showFault(undefined);
        if (!refresh) return;
      } catch (cause) {
        content.querySelector(':scope > .loading')?.remove();
        showFault(messageOf(cause));
        if (!refresh && codeOf(cause)?.startsWith('no_such_')) return;
      }
      const rest = Math.max(REFRESH_MS, (performance.now() - started) / BUSIEST);
      do await pause(rest);
      while (document.hidden && !signal.aborted);
    }
  }
  void keepReading();
  return el('div', { class: 'stack' }, fault, content);
}

/** A place whose content is replaced now and then. Each content gets a signal that ends with it. */
export function slot(outer: AbortSignal): { element: HTMLElement; show(draw: (signal: AbortSignal) => Child): void } {
  const element = el('div', { class: 'stack' });
  let current: AbortController | undefined;
  outer.addEventListener('abort', () => current?.abort(), { once: true });
  return {
    element,
    show(draw) {
      current?.abort();
      current = new AbortController();
      if (!outer.aborted) fill(element, draw(current.signal));
    },
  };
}

/** Single keys, which are left alone while someone types or holds a modifier. */
export function shortcuts(keys: Readonly<Record<string, () => void>>, signal: AbortSignal): void {
  const onKey = (event: KeyboardEvent): void => {
    const typing = event.target instanceof Element && event.target.matches('input, select, textarea');
    if (!typing && !event.ctrlKey && !event.metaKey && !event.altKey && Object.hasOwn(keys, event.key))
      keys[event.key]?.();
  };
  document.addEventListener('keydown', onKey, { signal });
}
