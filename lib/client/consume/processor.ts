import { quote } from '../../util/text';
import { ID_ATTRIBUTE } from '../attributes';
import { type Once, runOnce } from '../idempotency/once';
import type { Opened } from './message';
import type { HandlerOptions, Message } from './types';

/** `busy`: a duplicate is in progress elsewhere. A failure is thrown. */
export type Process = (opened: Opened, lost: AbortController) => Promise<'done' | 'busy'>;

export function checkHandler(handler: unknown): void {
  if (typeof handler !== 'function') throw new TypeError(`handler is ${quote(handler)}. Give a function.`);
}

/** What `consume` and the Lambda wrapper both do with a message. */
export function processor<Body>(options: HandlerOptions<Body>, timing: Omit<Once, 'store'>): Process {
  const { reporter } = timing;
  const { handler, parse, idOf, idempotency: store } = options;

  return async ({ message: sent, stable, receiveCount, groupId }, lost) => {
    const parsed = (parse ? { ...sent, body: await parse(sent.body) } : sent) as Message<Body>;
    const given = idOf?.(parsed);
    if (given !== undefined && (typeof given !== 'string' || given === '')) {
      throw reporter.error('no-id', `idOf gave ${quote(given)}. Return a string that is not empty`, sent.id);
    }
    const message = { ...parsed, id: given ?? sent.id };
    const work = async (): Promise<undefined> =>
      void (await handler(message, { signal: lost.signal, receiveCount, groupId }));
    if (!store) return work().then(() => 'done');

    if (given === undefined && !stable) {
      const why = `It has no ${ID_ATTRIBUTE} attribute, so its duplicates cannot be told. Give an idOf that finds its id`;
      throw reporter.error('no-id', why, sent.id);
    }
    return (await runOnce({ ...timing, store }, message.id, lost, work)).state;
  };
}
