import { quote } from '../../util/text';
import { ID_ATTRIBUTE } from '../attributes';
import { type RunOnceOptions, runOnce } from '../idempotency/run-once';
import type { DecodedMessage } from './message';
import type { HandlerOptions, Message } from './types';

/** `busy`: a duplicate is in progress elsewhere. A failure is thrown. */
export type Processor = (decoded: DecodedMessage, lost: AbortController) => Promise<'done' | 'busy'>;

export function checkHandler(handler: unknown): void {
  if (typeof handler !== 'function') throw new TypeError(`handler is ${quote(handler)}. Give a function.`);
}

/** What `consume` and the Lambda wrapper both do with a message. */
export function processor<Body>(options: HandlerOptions<Body>, onceOptions: Omit<RunOnceOptions, 'store'>): Processor {
  const { reporter } = onceOptions;
  const { handler, parse, idOf, idempotency: store } = options;

  return async ({ message: sent, hasStableId, receiveCount, groupId }, lost) => {
    const parsed = (parse ? { ...sent, body: await parse(sent.body) } : sent) as Message<Body>;
    const customId = idOf?.(parsed);
    if (customId !== undefined && (typeof customId !== 'string' || customId === '')) {
      throw reporter.error('no-id', `idOf gave ${quote(customId)}. Return a string that is not empty`, sent.id);
    }
    const message = { ...parsed, id: customId ?? sent.id };
    const work = async (): Promise<undefined> =>
      void (await handler(message, { signal: lost.signal, receiveCount, groupId }));
    if (!store) return work().then(() => 'done');

    if (customId === undefined && !hasStableId) {
      const why = `It has no ${ID_ATTRIBUTE} attribute, so duplicates cannot be detected. Give an idOf that finds its id`;
      throw reporter.error('no-id', why, sent.id);
    }
    return (await runOnce({ ...onceOptions, store }, message.id, lost, work)).state;
  };
}
