import { LIMITS } from '../../aws/limits';
import { definedEntries } from '../../routes/attributes';
import { tableOf } from '../../routes/define';
import { readHeaderList } from '../../routes/read-table';
import { stopsOf } from '../../routes/slip';
import { readsBody } from '../../routes/table';
import type { HeaderDeclarations } from '../../routes/types';
import { checkInteger } from '../../util/check-integer';
import { isObject } from '../../util/json';
import { inLine, messageOf, quote } from '../../util/text';
import { snsClient } from '../clients/sns';
import { type AbortOptions, abortable } from '../deadline';
import { PublishError } from '../errors';
import { uploader } from '../offload/uploader';
import type { Schemas } from '../schemas';
import { withInheritedTrace, withTraceContext } from '../tracing/inject';
import { eventDraft, eventGroup } from './cloud-event';
import { type Draft, type Entry, entryMaker } from './entry';
import { invalid } from './invalid';
import { type Check, PublishBatcher } from './publish-batcher';
import { bodyCheck } from './schemas';
import { hopGroup, nextHop, slipGuard, startSlip } from './slip';
import type { TypedPublisher } from './typed';
import type { Publication, Published, Publisher, PublisherOptions } from './types';

const OVERHEAD_BYTES = 1024;

export function createPublisher<
  const H extends HeaderDeclarations,
  Body = unknown,
  Stop extends string = string,
  S extends Schemas = Schemas,
  TypeHeader extends string = string,
>(
  options: PublisherOptions<H, Body, Stop, S, TypeHeader>,
): string extends keyof S ? Publisher<H, Body, Stop> : TypedPublisher<H, Body, Stop, S, TypeHeader>;
export function createPublisher(options: PublisherOptions<HeaderDeclarations>): Publisher {
  const { topicArn, headersOf, timeoutSeconds, maxPendingBytes = 128 * 2 ** 20, maxAttempts = 8 } = options;
  const maxBytes = options.maxMessageBytes ?? LIMITS.topicBytes;
  const region = /^arn:[\w-]+:sns:([\w-]+):\d+:[\w.-]+$/.exec(topicArn)?.[1];
  if (!region) throw new TypeError(`topicArn is ${quote(topicArn)}. Give the TopicArn output of the router's stack.`);
  const table = options.routes && tableOf(options.routes);
  const stops = table && stopsOf(table);
  const { headers, typeHeader } = table ?? {
    headers: readHeaderList(options.headers),
    typeHeader: options.typeHeader ?? 'type',
  };
  const checkSlip = options.routes && slipGuard(options.routes);
  const checkBody = bodyCheck(options.schemas ?? {}, headers, typeHeader);
  const fifo = topicArn.endsWith('.fifo');
  checkInteger('maxMessageBytes', maxBytes, 1024, LIMITS.queueBytes);
  checkInteger('maxPendingBytes', maxPendingBytes, 1024, Number.MAX_SAFE_INTEGER);
  checkInteger('maxAttempts', maxAttempts, 1, 100);
  if (timeoutSeconds !== undefined) checkInteger('timeoutSeconds', timeoutSeconds, 1, 86_400);
  if (options.offload !== undefined && readsBody({ headers })) {
    throw new TypeError(
      'The table reads headers from the body, which the router cannot see in S3. Send those headers as attributes, or leave out offload.',
    );
  }

  const offload = options.offload === undefined ? undefined : uploader(options.offload, region);
  const sns = options.sns ?? snsClient({ region });
  const batcher = new PublishBatcher({ sns, topicArn, fifo, maxBytes, maxAttempts, timeoutSeconds });
  const entryOf = entryMaker({ headers, typeHeader, fifo, maxBytes, offload });
  const inFlight = new Set<Promise<unknown>>();
  let pendingBytes = 0;

  const headersFromBody = (data: unknown): object => {
    try {
      return headersOf?.(data) ?? {};
    } catch (cause) {
      return invalid(`headersOf threw on this body: ${messageOf(cause)}`, cause);
    }
  };

  const publish = (draft: Draft, data: unknown, signal: AbortSignal | undefined): Promise<Published> => {
    const all = headersOf && [...definedEntries(headersFromBody(data)), ...definedEntries(draft.headers)];
    const entry = withTraceContext(entryOf(all ? { ...draft, headers: Object.fromEntries(all) } : draft), headers);
    return send(entry, checkBody && (() => checkBody(entry.types, data)), signal);
  };

  const send = (entry: Entry, check: Check | undefined, signal: AbortSignal | undefined): Promise<Published> => {
    checkSlip?.(entry);
    const cost = entry.bytes + (entry.upload?.bytes ?? 0) + OVERHEAD_BYTES;
    if (pendingBytes > 0 && pendingBytes + cost > maxPendingBytes) {
      const why = `${inFlight.size} messages are waiting for SNS. Await them or flush(), or raise maxPendingBytes.`;
      throw new PublishError('overloaded', why, { id: entry.id });
    }
    const sent = batcher.send(entry, check, signal).finally(() => {
      pendingBytes -= cost;
      inFlight.delete(sent);
    });
    pendingBytes += cost;
    inFlight.add(sent);
    return sent;
  };

  /** What `start` refuses leaves a gap in its FIFO group. */
  const inGroup = <T>(groupId: string | undefined, start: () => Promise<T> | T): Promise<T> => {
    try {
      return Promise.resolve(start());
    } catch (error) {
      batcher.noteRefusal(groupId, error);
      return Promise.reject(error);
    }
  };

  return {
    publish: (message: Publication<HeaderDeclarations>, callOptions?: AbortOptions) =>
      inGroup(message?.groupId, () => {
        if (!isObject(message) || !isObject(message.headers ?? {})) {
          invalid(`Expected { headers, body }, not ${quote(message)}.`);
        }
        if ('specversion' in message) invalid('This is a CloudEvents event. Give it to publishEvent.');
        const { id, groupId, attributes, body } = message;
        const slip = message.slip === undefined ? undefined : startSlip(message.slip, stops);
        return publish(
          { id, groupId, attributes, body, slip, headers: message.headers ?? {} },
          body,
          callOptions?.signal,
        );
      }),
    forward: (message, { signal, ...changes } = {}) =>
      inGroup(hopGroup(message, changes), () => {
        const hop = nextHop(message, changes, headers);
        if (!hop) return undefined;
        const entry = withInheritedTrace(entryOf(hop), hop.inherited, headers);
        const { changed } = hop;
        return send(entry, changed && checkBody && (() => checkBody(entry.types, changed.body)), signal);
      }),
    publishEvent: (event, eventOptions = {}) =>
      inGroup(eventGroup(event, eventOptions), () =>
        publish(eventDraft(event, eventOptions, headers), event.data, eventOptions.signal),
      ),
    async flush(callOptions?: AbortOptions) {
      const giveUp = batcher.snapshot();
      await abortable(Promise.allSettled(inFlight), callOptions?.signal).catch((cause: unknown) => {
        const ids = giveUp(cause);
        if (ids.length === 0) return;
        const message = `flush() was aborted before ${topicArn} confirmed ${inLine(ids.map((id) => quote(id)))}.`;
        throw new PublishError('unconfirmed', message, { ids, cause });
      });
    },
  };
}
