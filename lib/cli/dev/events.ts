// Formats the runtime's events for `dev`: each as a line for a person, and as an object for `--json`.

import { fromEnveloped, fromRaw } from '../../aws/message';
import type { RuntimeEvent } from '../../local/runtime';
import { REDRIVE_USER_AGENT } from '../../operations/connection/aws';
import { readParked } from '../../router/parked';
import { type EnvelopeAttributes, toEnvelopeAttributes } from '../../routes/attributes';
import { quote } from '../../util/text';
import { type DevRouter, reachesNoQueue } from './routers';

interface FormattedEvent {
  readonly text: string;
  readonly json: Readonly<Record<string, unknown>>;
}

type EventOf<Type> = Extract<RuntimeEvent, { type: Type }>;

const SENDERS = { sns: 'SNS', function: 'the router Lambda', client: 'a client' };

/** The formatter of one deployment. It gives each alarm once, as one on a count fires again with each new period. */
export function eventFormatter(routers: readonly DevRouter[]): (event: RuntimeEvent) => FormattedEvent[] {
  const alarms = new Set<string>();
  const label = (router: DevRouter, { text, json }: FormattedEvent): FormattedEvent => {
    const { routerName } = router.manifest;
    return routers.length > 1
      ? { text: `${text}  [${routerName}]`, json: { ...json, router: routerName } }
      : { text, json };
  };
  const forEachRouter = (format: (router: DevRouter) => FormattedEvent[]): FormattedEvent[] =>
    routers.flatMap((router) => format(router).map((formatted) => label(router, formatted)));

  return (event) => {
    switch (event.type) {
      case 'published':
        return forEachRouter((router) => formatPublished(event, router));
      case 'enqueued':
        if (event.sender === 'dead-letter')
          return [problem(`A message moved to the dead-letter queue ${event.queueName}.`)];
        return forEachRouter((router) => formatEnqueued(event, router));
      case 'delivery-failed':
        return [problem(`SNS could not deliver to ${event.queueName}: ${event.reason}`)];
      case 'unsupported':
        return [problem(event.reason)];
      case 'denied':
        return [
          problem(`${event.principal} may not call ${event.action} on ${event.resource}. Grant it in the stack.`),
        ];
      case 'invoked':
        return event.error === undefined ? [] : [problem(`The function ${event.functionName} failed: ${event.error}`)];
      case 'log': {
        const { line, functionName } = event;
        return line.includes('"_aws"') ? [] : [{ text: `log  ${line}`, json: { event: 'log', line, functionName } }];
      }
      case 'metric':
        return formatMetric(event);
      case 'alarm': {
        const description = event.description || event.logicalId;
        if (event.state !== 'ALARM' || alarms.has(description)) return [];
        alarms.add(description);
        return [{ text: `ALARM  ${description}`, json: { event: 'alarm', description } }];
      }
      default:
        return [];
    }
  };
}

function formatPublished(event: EventOf<'published'>, router: DevRouter): FormattedEvent[] {
  if (event.topicArn !== router.manifest.topicArn) return [];
  const attributes = toEnvelopeAttributes(event.attributes);
  const headers = headersOf(attributes);
  const matched = router.routes?.matchMessage(event).routes ?? [];
  const queueless = router.routes?.definition.routes.filter(
    (route) => reachesNoQueue(route) && matched.includes(route.name),
  );
  return [
    { text: `published  ${formatAttributes(attributes)}`, json: { event: 'published', headers } },
    ...(queueless ?? []).map(({ name, split }) => {
      const outcome = split ? 'split' : 'external';
      const text = `  ${typeOf(headers, router)} -> ${outcome} (route ${quote(name)})`;
      return { text, json: { event: outcome, route: name, headers } };
    }),
  ];
}

function formatEnqueued(event: EventOf<'enqueued'>, router: DevRouter): FormattedEvent[] {
  const { sender: by, queueUrl } = event;
  const redrive = event.userAgent?.includes(REDRIVE_USER_AGENT) || undefined;
  const received = { id: event.messageId, body: event.body, attributes: event.attributes, system: {} };
  const isParked = (by === 'function' || redrive) && queueUrl === router.manifest.unmatched;
  const parked = isParked ? readParked(received) : undefined;
  const to = Object.keys(router.queues).find((name) => router.queues[name] === queueUrl);
  if (by === 'dead-letter' || (!parked && to === undefined)) return [];

  const message = parked?.message ?? fromEnveloped(event.body, {}) ?? fromRaw(received);
  const headers = headersOf(message.envelope.MessageAttributes);
  const type = typeOf(headers, router);
  if (parked) {
    const text = `  ${type} -> unmatched (${parked.reason})${redrive ? ', by redrive' : ''}`;
    return [{ text, json: { event: 'unmatched', reason: parked.reason, redrive, headers } }];
  }
  const text = `  ${type} -> ${to}, by ${redrive ? 'redrive' : SENDERS[by]}`;
  return [{ text, json: { event: 'delivered', to, by, redrive, headers } }];
}

function formatMetric({ name, value, dimensions }: EventOf<'metric'>): FormattedEvent[] {
  // Unroutable is written twice, and the one by type says more.
  if (name === 'Unroutable' && dimensions.Type === undefined) return [];
  const text = `  metric ${name} +${value}${dimensions.Type === undefined ? '' : `, type ${dimensions.Type}`}`;
  return [{ text, json: { event: 'metric', name, value, type: dimensions.Type } }];
}

function typeOf(headers: Readonly<Record<string, string>>, { manifest: { typeHeader } }: DevRouter): string {
  return Object.hasOwn(headers, typeHeader) ? quote(headers[typeHeader]) : '(no type)';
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
