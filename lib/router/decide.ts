// The function's one rule: send a message to each destination that the table names for it, unless SNS is certain to
// have delivered it there.

import type { Envelope } from '../aws/envelope';
import type { Delivery } from '../formats/settings';
import { MAX_ATTRIBUTES, sqsForbids } from '../routes/attributes';
import { tableOf } from '../routes/define';
import { reason } from '../routes/match';
import type { Header } from '../routes/table';
import type { RouteTable } from '../routes/types';
import type { SnsHistory } from './history';
import { inspect } from './inspect';

export interface Decision {
  readonly send: readonly string[];
  /** Why the message goes to the unmatched queue, if it does. Destinations that can take it still get it. */
  readonly park?: string;
  /** The destinations that have the message once the sends are done. */
  readonly reaches?: readonly string[];
  readonly dropped?: boolean;
  /** It is sent, and SNS's filters could not see it. */
  readonly rescued?: boolean;
  /** How many of the sends may repeat a delivery by SNS, because a rule change is settling. */
  readonly repeats?: number;
}

export const NOTHING_TO_DO: Decision = { send: [] };
const DROPPED: Decision = { send: [], dropped: true };

export type Decide = (envelope: Envelope, history: SnsHistory) => Decision;

export function decider(routes: RouteTable, deliveries: ReadonlyMap<string, Delivery>): Decide {
  const declared = new Map<string, Header>(tableOf(routes).headers.map((header) => [header.name, header]));

  return (envelope, history) => {
    const message = inspect(envelope.MessageAttributes, declared);
    if (message.malformed) return { send: [], park: message.malformed };
    const match = routes.match(message.headers);
    if (match.outcome === 'unmatched') return { send: [], park: match.reason };
    if (match.outcome === 'dropped') return DROPPED;

    const anyRaw = match.to.some((name) => deliveries.get(name)?.raw);
    const park = anyRaw ? rawRefusal(envelope, message.count) : undefined;
    const reaches = park ? match.to.filter((name) => !deliveries.get(name)?.raw) : match.to;
    const send: string[] = [];
    let repeats = 0;
    for (const name of reaches) {
      const delivered = history.delivered(name, message, envelope.Timestamp);
      if (delivered !== 'yes') send.push(name);
      if (delivered === 'maybe') repeats++;
    }
    if (send.length === 0 && !park) return NOTHING_TO_DO;
    return { send, park, reaches, repeats, rescued: send.length > 0 && !message.visible };
  };
}

/** Why SQS would refuse the message outside an envelope, if it would. */
export function rawRefusal({ Message, MessageAttributes: attributes }: Envelope, count: number): string | undefined {
  if (count > MAX_ATTRIBUTES) {
    return reason('too-many-attributes', `it has ${count} attributes, and raw delivery carries ${MAX_ATTRIBUTES}`);
  }
  let forbidden = sqsForbids(Message);
  for (const name in attributes) forbidden ||= sqsForbids(attributes[name]?.Value ?? '');
  return forbidden ? reason('forbidden-characters', 'it holds a character that SQS does not allow') : undefined;
}
