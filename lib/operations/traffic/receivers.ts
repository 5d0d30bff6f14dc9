// Who can get a router's messages, and what people call them.

import type { RouterState } from '../../aws/state-table';
import { isSubscribers, subscribersIn, subscribersReceiver } from '../../formats/counts';
import type { Directory } from '../../formats/directory';
import { latestState, nameOf, type SubscriptionName, shortNameOf } from '../../formats/timeline';
import { claimLabel } from '../../router/claims';
import { countedUnfiltered, filterOf } from '../../router/subscribers';
import { append } from '../../util/collections';

export type ReceiverKind = 'destination' | 'claim' | 'subscriber';

export function kindOf(key: string): ReceiverKind {
  if (isSubscribers(key)) return 'subscriber';
  return key.startsWith(claimLabel('')) ? 'claim' : 'destination';
}

/** A receiver's key is what the counts call it, with a renamed destination under today's name. */
export class Receivers {
  /** The keys of those that there are now, and whose messages are counted. */
  readonly current: readonly string[];
  /** Subscriptions that may get messages, but of which the router cannot say which. */
  readonly uncounted: readonly string[];
  /** The destinations that SNS delivers to itself. */
  readonly subscribed: ReadonlySet<string>;
  private readonly subscriptions: ReadonlyMap<string, SubscriptionName>;
  private readonly renames: ReadonlyMap<string | undefined, string>;

  constructor(
    private readonly topicArn: string,
    directory: Directory,
    { timeline, claims }: RouterState,
  ) {
    const { tracks = [], discovery } = timeline?.body ?? {};
    const { unfiltered = [], ignored = [] } = discovery ?? {};
    const counted = [
      ...tracks.filter((track) => !track.destination && filterOf(track)),
      ...countedUnfiltered(unfiltered),
    ];
    const all = [...counted, ...unfiltered, ...ignored].filter(({ id }) => id);
    this.subscriptions = new Map(all.map((each) => [keyOf(each), each]));
    const claimed = claims?.body.active.map(({ name }) => claimLabel(name)) ?? [];
    const current = new Set([...directory.keys(), ...claimed, ...counted.map(keyOf)]);
    this.current = [...current];
    this.uncounted = [...this.subscriptions.keys()].filter((key) => !current.has(key));
    this.renames = new Map([...directory].map(([name, { renamedFrom }]) => [renamedFrom, name]));
    const own = tracks.filter((track) => track.protocol === 'sqs' && latestState(track) !== 'absent');
    this.subscribed = new Set(own.flatMap(({ destination }) => destination?.name ?? []));
  }

  /** One receiver in the counts can stand for many subscribers. */
  keysOf(receiver: string): string[] {
    const subscribers = subscribersIn(receiver).map((name) => subscribersReceiver([name]));
    return subscribers.length > 0 ? subscribers : [this.renames.get(receiver) ?? receiver];
  }

  /** By key, for these and all that there are now. A subscriber that would share its name goes by its endpoint's ARN. */
  names(keys: Iterable<string>): Map<string, string> {
    const sharing = new Map<string, string[]>();
    for (const key of new Set([...keys, ...this.current, ...this.uncounted])) append(sharing, this.shortName(key), key);
    return new Map(
      [...sharing].flatMap(([name, some]) =>
        some.map((key) => [key, (some.length > 1 && subscribersIn(key)[0]) || name] as const),
      ),
    );
  }

  private shortName(key: string): string {
    const [name] = subscribersIn(key);
    if (name === undefined) return key;
    const known = this.subscriptions.get(key);
    if (known) return shortNameOf(`${this.topicArn}:${known.id}`, known.endpoint);
    // It has left, and `nameOf` is all that was kept of it.
    return shortNameOf(name.startsWith('arn:') ? name : `${this.topicArn}:${name.split(':')[1]}`, name);
  }
}

function keyOf(subscription: SubscriptionName): string {
  return subscribersReceiver([nameOf(subscription)]);
}
