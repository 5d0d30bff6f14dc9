// What SNS has done with a message for the topic's other subscriptions. A subscriber has taken a message only if it
// was seen before the publish, was still seen about then, and every filter that it may then have had is certain to match.

import { type Envelope, rawRefusal } from '../../aws/envelope';
import { FilterIndex } from '../../filter/filter-index';
import type { Delivered, FilterScope } from '../../filter/match';
import { filterTest } from '../../filter/subscription';
import { doubtTest } from '../../filter/unrecorded';
import type { Discovery, Subscriber, SubscriberFilter } from '../../formats/discovery';
import { DISCOVERY_STALE_MILLIS } from '../../formats/live-parameter';
import type { Reading } from '../../routes/read-message';

interface Compiled {
  readonly subscriber: Subscriber;
  readonly filters: readonly (SubscriberFilter & {
    test(message: Reading): Delivered;
    inDoubt(message: Reading): boolean;
  })[];
}

export class Subscribers {
  private readonly onAttributes: FilterIndex<Compiled>;
  private readonly onBody: FilterIndex<Compiled>;

  constructor(
    { subscribers }: Discovery,
    /** When the check last found them so. */
    public checkedAt: number,
  ) {
    const compiled = subscribers.map((subscriber) => ({
      subscriber,
      filters: subscriber.filters.map((filter) => ({
        ...filter,
        test: filterTest(filter),
        inDoubt: doubtTest(filter),
      })),
    }));
    const indexOf = (wanted: FilterScope): FilterIndex<Compiled> =>
      new FilterIndex(
        wanted,
        compiled.flatMap((each) =>
          each.filters.flatMap(({ policy, scope = 'MessageAttributes' }) =>
            scope === wanted ? [[policy, each] as const] : [],
          ),
        ),
      );
    this.onAttributes = indexOf('MessageAttributes');
    this.onBody = indexOf('MessageBody');
  }

  /** The body is parsed only if no filter on attributes has taken the message. */
  isTaken(envelope: Envelope, reading: Reading): boolean {
    const took = this.tookTest(envelope, reading);
    return this.onAttributes.some(reading, took) || this.onBody.some(reading, took);
  }

  takers(envelope: Envelope, reading: Reading): Subscriber[] {
    return this.candidates(reading)
      .filter(this.tookTest(envelope, reading))
      .map(({ subscriber }) => subscriber);
  }

  /** Those of today whose latest filter matches the message, whether or not SNS could see it. */
  wanting(reading: Reading): Subscriber[] {
    return wanting(this.candidates(reading), reading);
  }

  /** Those among them from which the message was hidden. A filter on the body does not need to see attributes. */
  blindTo(reading: Reading): Subscriber[] {
    if (reading.visibility !== 'no') return [];
    const candidates = this.onAttributes.candidates(reading);
    return wanting(
      candidates.filter(({ filters }) => filters.at(-1)?.scope !== 'MessageBody'),
      reading,
    );
  }

  private candidates(reading: Reading): Compiled[] {
    return [...new Set([...this.onAttributes.candidates(reading), ...this.onBody.candidates(reading)])];
  }

  private tookTest(envelope: Envelope, reading: Reading): (candidate: Compiled) => boolean {
    const time = Date.parse(envelope.Timestamp);
    let fitsRaw: boolean | undefined;
    return ({ subscriber, filters }) => {
      if (!(subscriber.from <= time && time < (subscriber.until ?? this.checkedAt + DISCOVERY_STALE_MILLIS)))
        return false;
      for (const { from = 0, until = Infinity, raw, test, inDoubt } of filters) {
        if (time < from || time >= until) continue;
        if (test(reading) !== 'yes' || inDoubt(reading)) return false;
        if (!raw || subscriber.protocol !== 'sqs') continue;
        fitsRaw ??= !rawRefusal(envelope, reading.attributeCount);
        if (!fitsRaw) return false;
      }
      return true;
    };
  }
}

function wanting(candidates: readonly Compiled[], reading: Reading): Subscriber[] {
  const inPlainSight: Reading = { ...reading, visibility: 'yes', irregular: false };
  return candidates
    .filter(({ subscriber, filters }) => subscriber.until === undefined && filters.at(-1)?.test(inPlainSight) === 'yes')
    .map(({ subscriber }) => subscriber);
}

/** Why the subscriber's queue cannot take the message in the form that it subscribed for, if it cannot. */
export function refusalBy({ protocol, filters }: Subscriber, envelope: Envelope, reading: Reading): string | undefined {
  return protocol === 'sqs' && filters.at(-1)?.raw ? rawRefusal(envelope, reading.attributeCount) : undefined;
}
