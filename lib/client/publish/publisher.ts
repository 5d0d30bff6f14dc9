import type { StandardSchemaV1 } from '@standard-schema/spec';
import { LIMITS } from '../../aws/limits';
import { tableOf } from '../../routes/define';
import { readHeaderList } from '../../routes/read-table';
import { stopsOf } from '../../routes/slip';
import { type Field, readsBody } from '../../routes/table';
import type { HeaderDeclarations } from '../../routes/types';
import { checkInteger } from '../../util/check-integer';
import { isObject } from '../../util/json';
import { suggestion } from '../../util/suggestion';
import { inLine, messageOf, printable, quote } from '../../util/text';
import { snsClient } from '../clients';
import { type AbortOptions, abortable } from '../deadline';
import { PublishError } from '../errors';
import { uploader } from '../offload/uploader';
import { withInheritedTrace, withTraceContext } from '../tracing/inject';
import { eventDraft } from './cloud-event';
import { type Draft, definedEntries, type Entry, entryMaker } from './entry';
import { invalid } from './invalid';
import { PublishBatcher } from './publish-batcher';
import { nextHop, startSlip } from './slip';
import type { Publication, Published, Publisher, PublisherOptions } from './types';

const OVERHEAD_BYTES = 1024;

export function createPublisher<const H extends HeaderDeclarations, Body = unknown, Stop extends string = string>(
  options: PublisherOptions<H, Body, Stop>,
): Publisher<H, Body, Stop> {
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
  const schemas = schemasByType(options.schemas ?? {}, headers, typeHeader);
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
      return headersOf?.(data as Body) ?? {};
    } catch (cause) {
      return invalid(`headersOf threw on this body: ${messageOf(cause)}`, cause);
    }
  };

  const publish = (draft: Draft, data: unknown, signal: AbortSignal | undefined): Promise<Published> => {
    const values = Object.fromEntries([...definedEntries(headersFromBody(data)), ...definedEntries(draft.headers)]);
    const entry = withTraceContext(entryOf({ ...draft, headers: values }), headers);
    return send(entry, schemas.get(entry.type), data, signal);
  };

  const send = async (
    entry: Entry,
    schema: StandardSchemaV1 | undefined,
    data: unknown,
    signal: AbortSignal | undefined,
  ): Promise<Published> => {
    const cost = entry.bytes + (entry.upload?.bytes ?? 0) + OVERHEAD_BYTES;
    if (pendingBytes > 0 && pendingBytes + cost > maxPendingBytes) {
      const why = `${inFlight.size} messages are waiting for SNS. Await them or flush(), or raise maxPendingBytes.`;
      throw new PublishError('overloaded', why, { id: entry.id });
    }
    const sent = batcher.send(entry, checkBody(schema, data, entry.type), signal);
    pendingBytes += cost;
    inFlight.add(sent);
    try {
      return await sent;
    } finally {
      pendingBytes -= cost;
      inFlight.delete(sent);
    }
  };

  return {
    async publish(message: Publication<H, Body, Stop>, callOptions?: AbortOptions) {
      if (!isObject(message) || !isObject(message.headers ?? {})) {
        invalid(`Expected { headers, body }, not ${quote(message)}.`);
      }
      if ('specversion' in message) invalid('This is a CloudEvents event. Give it to publishEvent.');
      const slip = message.slip === undefined ? undefined : startSlip(message.slip, stops);
      return publish({ ...message, slip, headers: message.headers ?? {} }, message.body, callOptions?.signal);
    },
    async forward(message, { signal, ...changes } = {}) {
      const hop = nextHop(message, changes);
      if (!hop) return undefined;
      const entry = withInheritedTrace(entryOf(hop), hop.inherited, headers);
      return send(entry, changes.body === undefined ? undefined : schemas.get(entry.type), changes.body, signal);
    },
    publishEvent: async (event, eventOptions = {}) =>
      publish(eventDraft(event, eventOptions, headers), event.data, eventOptions.signal),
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

/** A schema under a misspelt type would check nothing, and nobody would notice. */
function schemasByType(
  schemas: Readonly<Record<string, StandardSchemaV1>>,
  headers: readonly Field[],
  typeHeader: string,
): ReadonlyMap<string | undefined, StandardSchemaV1> {
  const known = headers.find(({ name }) => name === typeHeader)?.known.map(String);
  for (const [type, schema] of Object.entries(schemas)) {
    if (!known) throw new TypeError(`schemas go by header ${quote(typeHeader)}. Declare it, or set typeHeader.`);
    if (known.length > 0 && !known.includes(type)) {
      throw new TypeError(`schemas has ${quote(type)}, which is not a known type. ${suggestion(type, known)}`);
    }
    if (!schema?.['~standard']) throw new TypeError(`The schema of ${quote(type)} is not a Standard Schema.`);
  }
  return new Map(Object.entries(schemas));
}

async function checkBody(schema: StandardSchemaV1 | undefined, body: unknown, type: unknown): Promise<void> {
  let issues: readonly StandardSchemaV1.Issue[] | undefined;
  try {
    issues = (await schema?.['~standard'].validate(body))?.issues;
  } catch (cause) {
    invalid(`The schema of ${quote(type)} threw: ${messageOf(cause)}`, cause);
  }
  if (!issues) return;
  const lines = issues.slice(0, 10).map(({ path = [], message }) => {
    const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
    return printable(`${['body', ...keys].join('.')}: ${message}`);
  });
  invalid(`The body does not fit the schema of ${quote(type)}. ${lines.join('; ')}`, issues);
}
