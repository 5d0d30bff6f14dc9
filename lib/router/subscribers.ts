// What SNS has done with a message for the topic's other subscriptions, by the same rule as for the router's own.

import { type Envelope, rawRefusal } from '../aws/envelope';
import { FilterIndex } from '../filter/filter-index';
import type { FilterPolicy, FilterScope } from '../filter/match';
import { filterTest } from '../filter/subscription';
import { COUNT_LIMITS, subscribersReceiver } from '../formats/counts';
import {
  latestState,
  nameOf,
  type Subscribed,
  type Timeline,
  type Track,
  type UnfilteredSubscription,
} from '../formats/timeline';
import type { Reading } from '../routes/read-message';
import { bodySieve } from './body-sieve';
import { cautiousTest, trackTest } from './history';
import { KindCache } from './kind-cache';
import { publishedAt } from './published-at';

interface Compiled {
  readonly track: Track;
  readonly receiver: string;
  /** The end of the last time in which its queue took messages raw. */
  readonly rawUntil: number;
  readonly delivered: ReturnType<typeof trackTest>;
  /** By its latest filter, if it is still subscribed. */
  readonly wants: ReturnType<typeof filterTest> | undefined;
}

export interface Audience {
  /** A subscription with a filter is among them. */
  readonly taken: boolean;
  /** As the counts name them. */
  readonly receivers: readonly string[];
}

/** What is remembered of messages that the filters on attributes, or all filters, cannot tell apart. */
interface Kind {
  /** By those filters. */
  readonly audience: Audience;
  /** A filter on the body took the last such message, so the next is not worth sieving. */
  takenByBody: boolean;
}

const NO_AUDIENCE: Audience = { taken: false, receivers: [] };

export class Subscribers {
  private readonly onAttributes: FilterIndex<Compiled>;
  private readonly onBody: FilterIndex<Compiled>;
  private readonly mayMatchBody: (text: string) => boolean;
  private readonly unfiltered: Unfiltered;
  private readonly anyRaw: boolean;
  private readonly known: KindCache<Kind> | undefined;

  constructor(
    { tracks, discovery }: Timeline,
    /** They vouch for no message that was published later. */
    public listedUntil: number,
  ) {
    const compiled = tracks.flatMap((track) => {
      if (track.destination) return [];
      const filter = filterOf(track);
      const ends = track.spans.map(({ until = Infinity, state }) =>
        typeof state === 'object' && state.raw ? until : 0,
      );
      const rawUntil = track.protocol === 'sqs' ? Math.max(...ends) : 0;
      const receiver = subscribersReceiver([nameOf(track)]);
      return {
        track,
        receiver,
        rawUntil,
        delivered: trackTest(track, cautiousTest),
        wants: filter && filterTest(filter),
      };
    });
    const policiesIn = (wanted: FilterScope): (readonly [FilterPolicy, Compiled])[] =>
      compiled.flatMap((each) =>
        each.track.spans.flatMap(({ state }) =>
          typeof state === 'object' && state.scope === wanted ? [[state.policy, each] as const] : [],
        ),
      );
    const [onAttributes, onBody] = [policiesIn('MessageAttributes'), policiesIn('MessageBody')];
    const unfiltered = discovery?.unfiltered ?? [];
    this.onAttributes = new FilterIndex('MessageAttributes', onAttributes);
    this.onBody = new FilterIndex('MessageBody', onBody);
    const bodyPolicies = onBody.map(([policy]) => policy);
    this.mayMatchBody = bodySieve(bodyPolicies);
    this.unfiltered = new Unfiltered(unfiltered);
    this.anyRaw = compiled.some(({ rawUntil }) => rawUntil > 0) || unfiltered.some(isRawQueue);
    // Of a subscription that has had both scopes, the attributes alone do not tell.
    const readsBody = new Set(onBody.map(([, each]) => each));
    const rescoped = onAttributes.some(([, each]) => readsBody.has(each));
    const spans = [...compiled.flatMap(({ track }) => track.spans), ...unfiltered];
    this.known = rescoped
      ? undefined
      : new KindCache(
          onAttributes.map(([policy]) => policy),
          bodyPolicies,
          spans,
        );
  }

  /** The body is parsed only if no filter on attributes has taken the message. */
  isTaken(envelope: Envelope, reading: Reading): boolean {
    const took = this.tookTest(envelope, reading);
    return this.onAttributes.some(reading, took) || this.onBody.some(reading, took);
  }

  takers(envelope: Envelope, reading: Reading): Track[] {
    return this.candidates(reading)
      .filter(this.tookTest(envelope, reading))
      .map(({ track }) => track);
  }

  /** All to which SNS is certain to have delivered the message, with a filter or without. */
  audienceOf(envelope: Envelope, reading: Reading): Audience {
    const time = publishedAt(envelope);
    if (!(time <= this.listedUntil)) return NO_AUDIENCE;
    const refused = this.anyRaw && rawRefusal(envelope, reading.attributeCount) !== undefined;
    const slot = refused ? undefined : this.known?.slotOf(envelope, reading, time);
    const kind = slot?.value ?? { audience: this.attributeAudience(reading, time, refused), takenByBody: false };
    if (slot) slot.value = kind;
    if (!kind.takenByBody && !this.mayMatchBody(envelope.Message)) return kind.audience;
    const bodySlot = slot && this.known?.bodySlotOf(slot, reading.body);
    const whole = bodySlot?.value ?? this.withBodyFilters(kind.audience, reading, time, refused);
    if (bodySlot) bodySlot.value = whole;
    kind.takenByBody = whole.takenByBody;
    return whole.audience;
  }

  /** Those of today whose latest filter matches the message, whether or not SNS could see it. */
  wanting(reading: Reading): Track[] {
    return wanting(this.candidates(reading), reading);
  }

  /** Those among them from which the message was hidden. A filter on the body does not need to see attributes. */
  blindTo(reading: Reading): Track[] {
    if (reading.visibility !== 'no') return [];
    const candidates = this.onAttributes.candidates(reading);
    return wanting(
      candidates.filter(({ track }) => filterOf(track)?.scope !== 'MessageBody'),
      reading,
    );
  }

  private candidates(reading: Reading): Compiled[] {
    return [...new Set([...this.onAttributes.candidates(reading), ...this.onBody.candidates(reading)])];
  }

  private attributeAudience(reading: Reading, time: number, refused: boolean): Audience {
    const receivers = takersIn(this.onAttributes, reading, time, refused);
    const rest = this.unfiltered.receiverAt(time, refused);
    return { taken: receivers.length > 0, receivers: rest ? [...receivers, rest] : receivers };
  }

  private withBodyFilters(audience: Audience, reading: Reading, time: number, refused: boolean): Kind {
    const takers = takersIn(this.onBody, reading, time, refused).filter((name) => !audience.receivers.includes(name));
    if (takers.length === 0) return { audience, takenByBody: false };
    return { audience: { taken: true, receivers: takers.concat(audience.receivers) }, takenByBody: true };
  }

  private tookTest(envelope: Envelope, reading: Reading): (candidate: Compiled) => boolean {
    const time = publishedAt(envelope);
    const refused = this.anyRaw && rawRefusal(envelope, reading.attributeCount) !== undefined;
    return (candidate) => time <= this.listedUntil && took(candidate, reading, time, refused);
  }
}

/** `refused`: SQS does not take the message raw. */
function took({ delivered, rawUntil }: Compiled, reading: Reading, time: number, refused: boolean): boolean {
  return !(refused && time < rawUntil) && delivered(reading, time) === 'yes';
}

function takersIn(index: FilterIndex<Compiled>, reading: Reading, time: number, refused: boolean): string[] {
  const receivers: string[] = [];
  index.some(reading, (each) => {
    if (!receivers.includes(each.receiver) && took(each, reading, time, refused)) receivers.push(each.receiver);
    return false;
  });
  return receivers;
}

/** Those with no filter get the same messages, so they are counted as one receiver. */
class Unfiltered {
  /** Oldest first. */
  private readonly counted: readonly UnfilteredSubscription[];
  private readonly receivers = new Map<number, string | undefined>();

  constructor(all: readonly UnfilteredSubscription[]) {
    this.counted = countedUnfiltered(all);
  }

  receiverAt(time: number, refused: boolean): string | undefined {
    let length = this.counted.length;
    while (length > 0 && (this.counted[length - 1] as UnfilteredSubscription).from > time) length--;
    const key = refused ? -length : length;
    if (!this.receivers.has(key)) {
      const names = this.counted.slice(0, length).flatMap((each) => (key < 0 && isRawQueue(each) ? [] : nameOf(each)));
      this.receivers.set(key, names.length > 0 ? subscribersReceiver(names) : undefined);
    }
    return this.receivers.get(key);
  }
}

/** Oldest first. Every pack names them, so there is a limit. */
export function countedUnfiltered(all: readonly UnfilteredSubscription[]): UnfilteredSubscription[] {
  return all.toSorted((a, b) => a.from - b.from).slice(0, COUNT_LIMITS.unfiltered);
}

function isRawQueue({ protocol, raw }: UnfilteredSubscription): boolean {
  return raw && protocol === 'sqs';
}

function wanting(candidates: readonly Compiled[], reading: Reading): Track[] {
  const inPlainSight: Reading = { ...reading, visibility: 'yes', irregular: false };
  return candidates.filter(({ wants }) => wants?.(inPlainSight) === 'yes').map(({ track }) => track);
}

/** Its latest, if it is still subscribed. */
export function filterOf(track: Track): Subscribed | undefined {
  const state = latestState(track);
  return typeof state === 'object' ? state : undefined;
}

/** Why the subscriber's queue cannot take the message in the form that it subscribed for, if it cannot. */
export function refusalBy(track: Track, envelope: Envelope, reading: Reading): string | undefined {
  return track.protocol === 'sqs' && filterOf(track)?.raw ? rawRefusal(envelope, reading.attributeCount) : undefined;
}
