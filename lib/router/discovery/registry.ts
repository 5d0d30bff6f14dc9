// What the topic's other subscriptions mean for a message that has just been published.

import { nameOf, type Subscriber } from '../../formats/discovery';
import { fieldTest } from '../../routes/condition';
import { reason } from '../../routes/match';
import type { Reading } from '../../routes/read-message';
import type { Field, FieldValue, Table } from '../../routes/table';
import { inLine } from '../../util/text';
import type { Action } from '../action';
import type { SubscriberRegistry } from '../registrations';
import { refusalBy, type Subscribers } from './subscribers';

/** In a parked message's note, which shares the message's size limit. */
const MAX_NAMED = 10;
const TAKEN: readonly Action[] = [];

export function subscriberRegistry(subscribers: Subscribers, table: Table): SubscriberRegistry {
  const routeMayWant = routeMayWantTest(table);
  return (message, reading, unmatched) => {
    const { envelope } = message;
    if (reading.malformed && routeMayWant(reading)) return undefined;
    const existed = ({ from }: Subscriber): boolean => from <= Date.parse(envelope.Timestamp);
    const park = (why: string, named: readonly Subscriber[]): Action[] => {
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
    const doubt = reason('no-route', `no route matches, and SNS may not have delivered it to ${namesOf(wanting)}`);
    return park(refusal ?? doubt, wanting);
  };
}

export function namesOf(subscribers: readonly Subscriber[]): string {
  return inLine(subscribers.map(nameOf), 3);
}

/**
 * Whether a malformed message could be for one of the table's destinations, going by the headers that are in order.
 * That someone else has such a message does not make up for the delivery that the table could not decide.
 */
export function routeMayWantTest({ headers, rules }: Table): (reading: Reading) => boolean {
  const fields = new Map(headers.map((field) => [field.name, field]));
  let clauses: ((reading: Reading) => boolean)[][] | undefined;
  return (reading) => {
    clauses ??= rules
      .filter(({ tap, outcome, split }) => split || (!tap && outcome === 'routed'))
      .flatMap((rule) => rule.clauses)
      .map((clause) =>
        [...clause].map(([name, condition]) => {
          const field = fields.get(name) as Field;
          const holds = fieldTest(field, condition);
          return ({ values: { [name]: value } }) =>
            field.list || typeof value !== field.type || Number.isNaN(value) || holds(value as FieldValue);
        }),
      );
    return clauses.some((tests) => tests.every((test) => test(reading)));
  };
}
