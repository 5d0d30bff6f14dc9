// What the topic's other subscriptions mean for a message that has been published.

import { nameOf, type Track } from '../../formats/timeline';
import type { Action } from '../../router/action';
import type { SubscriberRegistry } from '../../router/registrations';
import { refusalBy, type Subscribers } from '../../router/subscribers';
import { reason } from '../../routes/match';
import { inLine } from '../../util/text';

/** In a parked message's note, which shares the message's size limit. */
const MAX_NAMED = 10;
const TAKEN: readonly Action[] = [];

export function subscriberRegistry(subscribers: Subscribers): SubscriberRegistry {
  return (message, reading, unmatched, dropped) => {
    const { envelope } = message;
    const existed = ({ spans }: Track): boolean => spans.some(({ from }) => from <= Date.parse(envelope.Timestamp));
    const park = (why: string, named: readonly Track[]): Action[] => {
      const subscriptions = named.slice(0, MAX_NAMED).map(({ id }) => `${envelope.TopicArn}:${id}`);
      return [{ kind: 'park', message, reason: why, subscriptions }];
    };
    if (reading.visibility === 'no') {
      const blind = subscribers.blindTo(reading).filter(existed);
      if (blind.length > 0)
        return park(reason('unseen', `SNS's filters could not see it, so it did not reach ${namesOf(blind)}`), blind);
    }
    if (!unmatched) return undefined;
    if (subscribers.isTaken(envelope, reading)) return TAKEN;

    const wanting = reading.malformed ? [] : subscribers.wanting(reading);
    if (wanting.length === 0) return undefined;
    const refusal = wanting.map((each) => refusalBy(each, envelope, reading)).find(Boolean);
    if (dropped && !refusal) return undefined;
    const doubt = reason('no-route', `no route delivers it, and SNS may not have delivered it to ${namesOf(wanting)}`);
    return park(refusal ?? doubt, wanting);
  };
}

function namesOf(subscribers: readonly Track[]): string {
  return inLine(subscribers.map(nameOf), 3);
}
