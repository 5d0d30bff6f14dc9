// The router Lambda's one rule: send a message to each destination that the table names for it, unless SNS is certain
// to have delivered it there.

import { rawRefusal } from '../aws/envelope';
import { fromEnveloped, fromRaw, type ReceivedMessage, type SnsMessage } from '../aws/message';
import { reachesRawQueue } from '../formats/settings';
import { NO_ROUTE_REASON, reason } from '../routes/match';
import { mayMatchTest } from '../routes/may-match';
import type { Reading } from '../routes/read-message';
import { readsOnlyAttributes } from '../routes/table';
import type { Match } from '../routes/types';
import { type Action, type Job, parkJob } from './action';
import type { RouterDescription } from './description';
import type { SnsHistory } from './history';
import { publishedAt } from './published-at';
import type { Registrations } from './registrations';
import { splitAction } from './split/parts';

/** Pure. A caller that has read the message gives its `reading`. */
export type Decide = (
  message: SnsMessage,
  history: SnsHistory,
  registrations?: Registrations,
  reading?: Reading,
) => Job;

const NO_REGISTRATIONS: Registrations = {};
const NOTHING: readonly Action[] = [];
const NOT_TAKEN = reason('no-route', 'its route is external, and no subscription took it');
const NOT_FROM_SNS = reason('not-from-sns', 'it reached the fallback queue without an SNS envelope');

export function decider({ routes, table, read, destinations, discoverSubscriptions }: RouterDescription): Decide {
  const { headers, rules } = table;
  const taps = [...new Set(rules.flatMap(({ tap, to }) => (tap ? to : [])))];
  const splits = new Map(rules.flatMap(({ name, split }) => (split ? [[name, split] as const] : [])));
  const delivering = rules.filter(({ tap, outcome, split }) => split || (!tap && outcome === 'routed'));
  const routeMayWant = mayMatchTest(
    headers,
    delivering.flatMap(({ clauses }) => clauses),
  );
  const onlyAttributes = readsOnlyAttributes({ headers });
  const rawNames = new Set([...destinations.values()].filter(reachesRawQueue).map(({ name }) => name));
  const isRaw = (name: string): boolean => rawNames.has(name);

  /** Its other subscribers can take what SQS refuses raw. */
  function isPartlyRaw(name: string): boolean {
    const { subscribers = 0, rawSubscribers = 0 } = destinations.get(name) ?? {};
    return rawSubscribers < subscribers;
  }

  /** A table that reads the body expects messages with no attributes, except where a policy is on attributes. */
  function expectsAttributes(destination: string): boolean {
    const subscription = destinations.get(destination)?.subscription;
    return onlyAttributes || (subscription !== undefined && subscription.scope !== 'MessageBody');
  }

  /** The table says nothing of a malformed message, and filters may do anything with it. A tap with none has it. */
  function decideMalformed(message: SnsMessage, reading: Reading, history: SnsHistory, others: Registrations): Job {
    const { envelope } = message;
    const unseen: Reading = { ...reading, visibility: 'no', irregular: true };
    const delivered = taps.filter(
      (name) =>
        history.delivered(name, unseen, publishedAt(envelope)) === 'yes' &&
        !(isRaw(name) && rawRefusal(envelope, reading.attributeCount)),
    );
    // That a subscriber has it does not make up for a delivery that could not be decided.
    const ours = !others.subscribers || routeMayWant(reading) || others.claims?.mayWant(reading);
    const subscribed = ours ? undefined : others.subscribers?.(message, reading, true);
    const { actions } = parkJob(message, reading.malformed as string);
    return { message, actions: subscribed ?? actions, delivered, external: subscribed?.length === 0 };
  }

  /** What becomes of a message beside its destinations. Someone who registered comes before the table's last word. */
  function outcomeOf(message: SnsMessage, reading: Reading, match: Match, others: Registrations): readonly Action[] {
    const noRoute = match.reason === NO_ROUTE_REASON;
    const claimed = noRoute ? others.claims?.claim(message, reading) : undefined;
    const dropped = match.outcome === 'dropped';
    const theirs = (noRoute && !claimed) || match.outcome === 'external' || dropped;
    const subscribed = others.subscribers?.(message, reading, theirs, dropped);
    const registered = claimed && subscribed ? [...claimed, ...subscribed] : (claimed ?? subscribed);

    if (match.outcome === 'split') {
      const split = splits.get(match.routes.at(-1) as string);
      return [...(split ? [splitAction(message, split)] : []), ...(registered ?? [])];
    }
    if (match.reason && !noRoute) return [{ kind: 'park', message, reason: match.reason }, ...(registered ?? [])];
    if (registered) return registered;
    if (noRoute) return [{ kind: 'park', message, reason: NO_ROUTE_REASON }];
    if (dropped) return [{ kind: 'drop', message }];
    if (match.outcome === 'external' && discoverSubscriptions) return [{ kind: 'park', message, reason: NOT_TAKEN }];
    return NOTHING;
  }

  return (message, history, others = NO_REGISTRATIONS, reading = read(message.envelope)) => {
    const { envelope } = message;
    if (reading.malformed) return decideMalformed(message, reading, history, others);
    const match = routes.match(reading.values);
    const outcome = outcomeOf(message, reading, match, others);
    const external = outcome.length === 0 && match.outcome !== 'routed' && match.outcome !== 'split';

    // V8 takes five times as long to go through a frozen array.
    const to = [...match.to];
    const refusal = to.some(isRaw) ? rawRefusal(envelope, reading.attributeCount) : undefined;
    const actions = refusal ? outcome.filter(({ kind }) => kind !== 'drop') : outcome.slice();
    if (refusal && !actions.some(({ kind }) => kind === 'park'))
      actions.push({ kind: 'park', message, reason: refusal });
    // Whatever the outcome, there may be taps to deliver to.
    const delivered: string[] = [];
    for (const destination of to) {
      if (refusal && isRaw(destination)) {
        if (isPartlyRaw(destination)) actions.push({ kind: 'deliver', message, destination, partial: true });
        continue;
      }
      const bySns = history.delivered(destination, reading, publishedAt(envelope));
      if (bySns === 'yes') delivered.push(destination);
      else {
        const rescue = reading.visibility === 'no' && expectsAttributes(destination);
        actions.push({ kind: 'deliver', message, destination, repeat: bySns === 'maybe', rescue });
      }
    }
    return { message, actions, delivered, match, external };
  };
}

/** For a message from the fallback queue, or from its dead-letter queues. */
export function decideFallback(
  received: ReceivedMessage,
  decide: Decide,
  history: SnsHistory,
  registrations?: Registrations,
): Job {
  const message = fromEnveloped(received.body, received.system);
  return message ? decide(message, history, registrations) : notFromSns(received);
}

export function notFromSns(received: ReceivedMessage): Job {
  return parkJob(fromRaw(received), NOT_FROM_SNS);
}
