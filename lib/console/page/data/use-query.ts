// A request's last answer, with its age. Nothing that calls AWS runs on a timer: only a job under way is polled, and
// the server answers that from memory.

import { useCallback, useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../util/text';
import type { Requests } from '../../requests';
import { call, type Name, type Reply } from './call';

export interface Query<Data> {
  /** It stays while a later request is under way, or has failed. */
  readonly data: Data | undefined;
  readonly readAt: number | undefined;
  readonly error: string | undefined;
  readonly loading: boolean;
  refresh(): void;
}

interface Entry {
  data?: unknown;
  readAt?: number;
  error?: string | undefined;
  /** The latest request that is under way. An earlier one's answer is ignored. */
  request?: Promise<unknown> | undefined;
  outdated?: boolean;
  readonly listeners: Set<() => void>;
}

/** These are slow or billed, so a view that is opened again shows the last answer. */
const KEPT: ReadonlySet<Name> = new Set(['session', 'overview', 'traffic']);
const POLL_MILLIS = 400;
const entries = new Map<string, Entry>();

/** After a repair, each view reads again when it is next opened. */
export function markOutdated(): void {
  for (const entry of entries.values()) entry.outdated = true;
}

/** While `isUnderWay` holds of the answer, it asks again. */
export function useQuery<N extends Name>(
  name: N,
  input: Requests[N],
  isUnderWay?: (data: Reply<N>) => boolean,
): Query<Reply<N>> {
  const key = JSON.stringify([name, input]);
  const entry = entries.get(key) ?? { listeners: new Set() };
  entries.set(key, entry);
  const redraw = useRedraw();

  function refresh(): void {
    const request = call(name, input);
    const update = (change: Partial<Entry>): void => {
      Object.assign(entry, change);
      for (const listener of entry.listeners) listener();
    };
    update({ request, outdated: false });
    request
      .then(
        (data) => ({ data, readAt: Date.now(), error: undefined }),
        (error) => ({ error: messageOf(error) }),
      )
      .then((change) => entry.request === request && update({ ...change, request: undefined }));
  }

  useEffect(() => {
    entry.listeners.add(redraw);
    if (!entry.request && (entry.readAt === undefined || entry.outdated || entry.error)) refresh();
    else redraw();
    return () => {
      entry.listeners.delete(redraw);
      if (!KEPT.has(name) && entry.listeners.size === 0) entries.delete(key);
    };
  }, [key]);

  const data = entry.data as Reply<N> | undefined;
  const polls = data !== undefined && !entry.request && !entry.error && isUnderWay?.(data);
  useEffect(() => {
    const timer = polls ? setTimeout(refresh, POLL_MILLIS) : undefined;
    return () => clearTimeout(timer);
  });
  return { data, readAt: entry.readAt, error: entry.error, loading: entry.request !== undefined, refresh };
}

export interface Action {
  readonly busy: boolean;
  readonly error: string | undefined;
  run(work: () => Promise<unknown>): void;
}

/** For a button. While its work is under way, another click does nothing. */
export function useAction(): Action {
  const [state] = useState({ busy: false, error: undefined as string | undefined });
  const redraw = useRedraw();
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (state.busy) return;
    Object.assign(state, { busy: true, error: undefined });
    redraw();
    state.error = await work().then(() => undefined, messageOf);
    state.busy = false;
    redraw();
  }
  return { ...state, run };
}

function useRedraw(): () => void {
  const [, setCount] = useState(0);
  return useCallback(() => setCount((count) => count + 1), []);
}
