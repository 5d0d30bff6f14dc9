// The router Lambda's one rule: send a message to each destination that the table names for it, unless SNS is certain
// to have delivered it there.

import { rawRefusal } from '../aws/envelope';
import { fromEnveloped, fromRaw, type ReceivedMessage, type SnsMessage } from '../aws/message';
import type { DestinationSettings } from '../formats/settings';
import { tableOf } from '../routes/define';
import { NO_ROUTE_REASON, reason } from '../routes/match';
import { messageReader, type ReaderOptions, type Reading } from '../routes/read-message';
import { readsOnlyAttributes } from '../routes/table';
import type { RouteTable } from '../routes/types';
import { type Action, type Job, parkJob } from './action';
import type { SnsHistory } from './history';
import type { Registrations } from './registrations';
import { splitAction } from './split/parts';

/** Pure. It gives no job for a message that needs nothing. */
export type Decide = (message: SnsMessage, history: SnsHistory, registrations?: Registrations) => Job | undefined;

const NO_REGISTRATIONS: Registrations = {};
const NOT_FROM_SNS = reason('not-from-sns', 'it reached the fallback queue without an SNS envelope');

export function decider(
  routes: RouteTable,
  deliveries: ReadonlyMap<string, Omit<DestinationSettings, 'name'>>,
  options?: ReaderOptions,
): Decide {
  const { headers, rules } = tableOf(routes);
  const read = messageReader(headers, options);
  const taps = [...new Set(rules.flatMap(({ tap, to }) => (tap ? to : [])))];
  const splits = new Map(rules.flatMap(({ name, split }) => (split ? [[name, split] as const] : [])));

  const onlyAttributes = readsOnlyAttributes({ headers });

  /** A table that reads the body expects messages with no attributes, except where a policy is on attributes. */
  function expectsAttributes(destination: string): boolean {
    const subscription = deliveries.get(destination)?.subscription;
    return onlyAttributes || (subscription !== undefined && subscription.scope !== 'MessageBody');
  }

  /** The table says nothing of a malformed message, and filters may do anything with it. A tap with none has it. */
  function parkMalformed(message: SnsMessage, reading: Reading, why: string, history: SnsHistory): Job {
    const { envelope } = message;
    const delivered = taps.filter(
      (name) =>
        history.delivered(name, { ...reading, visibility: 'no', irregular: true }, envelope.Timestamp) === 'yes' &&
        !(deliveries.get(name)?.raw && rawRefusal(envelope, reading.attributeCount)),
    );
    return { ...parkJob(message, why), delivered };
  }

  return (message, history, { claims, subscribers } = NO_REGISTRATIONS) => {
    const { envelope } = message;
    const reading = read(envelope);
    if (reading.malformed) {
      const job = parkMalformed(message, reading, reading.malformed, history);
      const actions = subscribers?.(message, reading, true) ?? job.actions;
      return actions.length > 0 ? { ...job, actions } : undefined;
    }
    const match = routes.match(reading.values);

    const anyRaw = match.to.some((name) => deliveries.get(name)?.raw);
    const refusal = anyRaw ? rawRefusal(envelope, reading.attributeCount) : undefined;
    const noRoute = match.reason === NO_ROUTE_REASON;
    const claimed = noRoute ? claims?.(message, reading) : undefined;
    const subscribed = subscribers?.(message, reading, noRoute && !claimed);
    const why = noRoute && (claimed || subscribed) ? refusal : (match.reason ?? refusal);
    const actions: Action[] = [];
    if (why) actions.push({ kind: 'park', message, reason: why });
    else if (match.outcome === 'dropped' && !subscribed) actions.push({ kind: 'drop', message });
    const split = match.outcome === 'split' && splits.get(match.routes.at(-1) as string);
    if (split) actions.push(splitAction(message, split));
    if (claimed) actions.push(...claimed);
    if (subscribed) actions.push(...subscribed);
    // Whatever the outcome, there may be taps to deliver to.
    const delivered: string[] = [];
    for (const destination of match.to) {
      if (refusal && deliveries.get(destination)?.raw) continue;
      const bySns = history.delivered(destination, reading, envelope.Timestamp);
      if (bySns === 'yes') delivered.push(destination);
      else {
        const rescue = reading.visibility === 'no' && expectsAttributes(destination);
        actions.push({ kind: 'deliver', message, destination, repeat: bySns === 'maybe', rescue });
      }
    }
    return actions.length > 0
      ? { message, actions, delivered, external: subscribed ? subscribed.length === 0 : match.outcome === 'external' }
      : undefined;
  };
}

/** For a message from the fallback queue, or from its dead-letter queues. */
export function decideFallback(
  received: ReceivedMessage,
  decide: Decide,
  history: SnsHistory,
  registrations?: Registrations,
): Job | undefined {
  const message = fromEnveloped(received.body, received.system);
  return message ? decide(message, history, registrations) : parkJob(fromRaw(received), NOT_FROM_SNS);
}
