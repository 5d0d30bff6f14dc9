import type { SpanContext } from '@opentelemetry/api';
import { messageOf } from '../../util/text';
import type { DecodedMessage } from '../consume/message';
import { openTelemetry } from './api';

/** Runs `work` in a span of the publisher's trace. A message with no context gets no span. */
export function inMessageSpan<T>(decoded: DecodedMessage, queue: string, work: () => Promise<T>): Promise<T> {
  const api = openTelemetry();
  if (!api || api.propagation.fields().length === 0) return work();
  const { message, metadata } = decoded;
  const parent = [message.headers, metadata.transportAttributes, { 'x-amzn-trace-id': metadata.traceHeader }]
    .map((values) => api.propagation.extract(api.ROOT_CONTEXT, carrierOf(values)))
    .find((context) => api.trace.getSpanContext(context));
  if (!parent) return work();

  // The span that is active, such as that of a Lambda invocation, is in another trace.
  const linked = [parent, api.context.active()].flatMap(
    (context): SpanContext | [] => api.trace.getSpanContext(context) ?? [],
  );
  const name = queue.replace(/^.*\//, '');
  const options = {
    kind: api.SpanKind.CONSUMER,
    links: linked.map((context) => ({ context })),
    attributes: {
      'messaging.system': 'aws_sqs',
      'messaging.operation.type': 'process',
      'messaging.destination.name': name,
      'messaging.message.id': message.id,
    },
  };
  return api.trace.getTracer('sns-router').startActiveSpan(`process ${name}`, options, parent, async (span) => {
    try {
      return await work();
    } catch (error) {
      span.recordException(error instanceof Error ? error : messageOf(error));
      span.setStatus({ code: api.SpanStatusCode.ERROR, message: messageOf(error) });
      throw error;
    } finally {
      span.end();
    }
  });
}

/** Propagators expect HTTP headers: text, under names in lower case. */
function carrierOf(values: object = {}): Record<string, string> {
  const texts = Object.entries(values).filter(([, value]) => typeof value === 'string');
  return Object.fromEntries(texts.map(([name, value]) => [name.toLowerCase(), value]));
}
