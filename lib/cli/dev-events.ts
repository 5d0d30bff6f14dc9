// Formats the runtime's events for `dev`: each as a line for a person, and as an object for `--json`.

import { fromEnveloped, fromRaw } from '../aws/message';
import type { RuntimeEvent } from '../local/runtime';
import { readParked } from '../router/parked';
import { type EnvelopeAttributes, toEnvelopeAttributes } from '../routes/attributes';
import { quote } from '../util/text';
import type { DevStack } from './dev-stack';

interface FormattedEvent {
  readonly text: string;
  readonly json: Readonly<Record<string, unknown>>;
}

const SENDERS = { sns: 'SNS', function: 'the router Lambda', client: 'a client' };

export function formatEvent(event: RuntimeEvent, stack: DevStack): FormattedEvent | undefined {
  switch (event.type) {
    case 'published': {
      const attributes = toEnvelopeAttributes(event.attributes);
      return {
        text: `published  ${formatAttributes(attributes)}`,
        json: { event: 'published', headers: headersOf(attributes) },
      };
    }
    case 'enqueued':
      return formatEnqueued(event, stack);
    case 'delivery-failed':
      return problem(`SNS could not deliver to ${event.queueName}: ${event.reason}`);
    case 'invoked':
      return event.error === undefined ? undefined : problem(`The function failed: ${event.error}`);
    case 'log':
      return event.line.includes('"_aws"')
        ? undefined
        : { text: `log  ${event.line}`, json: { event: 'log', line: event.line } };
    case 'metric': {
      const { name, value, dimensions } = event;
      // Unroutable is written twice, and the one by type says more.
      if (name === 'Unroutable' && dimensions.Type === undefined) return undefined;
      const text = `  metric ${name} +${value}${dimensions.Type === undefined ? '' : `, type ${dimensions.Type}`}`;
      return { text, json: { event: 'metric', name, value, type: dimensions.Type } };
    }
    case 'alarm': {
      const { state, description } = event;
      return state === 'ALARM' ? { text: `ALARM  ${description}`, json: { event: 'alarm', description } } : undefined;
    }
    default:
      return undefined;
  }
}

function formatEnqueued(
  event: Extract<RuntimeEvent, { type: 'enqueued' }>,
  stack: DevStack,
): FormattedEvent | undefined {
  const { sender: by, queueUrl, queueName } = event;
  if (by === 'dead-letter') return problem(`A message moved to the dead-letter queue ${queueName}.`);
  const received = { id: event.messageId, body: event.body, attributes: event.attributes, system: {} };
  const parked = by === 'function' && queueUrl === stack.unmatched ? readParked(received) : undefined;
  const to = Object.keys(stack.queues).find((name) => stack.queues[name] === queueUrl);
  if (!parked && to === undefined) return undefined;

  const headers = headersOf(
    (parked?.message ?? fromEnveloped(event.body, {}) ?? fromRaw(received)).envelope.MessageAttributes,
  );
  const type = Object.hasOwn(headers, stack.typeHeader) ? quote(headers[stack.typeHeader]) : '(no type)';
  return parked
    ? {
        text: `  ${type} -> unmatched (${parked.reason})`,
        json: { event: 'unmatched', reason: parked.reason, headers },
      }
    : { text: `  ${type} -> ${to}, by ${SENDERS[by]}`, json: { event: 'delivered', to, by, headers } };
}

function problem(message: string): FormattedEvent {
  return { text: message, json: { event: 'problem', message } };
}

function headersOf(attributes: EnvelopeAttributes = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(attributes).map(([name, { Value }]) => [name, Value]));
}

function formatAttributes(attributes: EnvelopeAttributes = {}): string {
  const pairs = Object.entries(attributes).map(
    ([name, { Type, Value }]) => `${name}=${Type.startsWith('Number') ? Value : quote(Value)}`,
  );
  return pairs.join(' ') || '(no attributes)';
}
