// The one subscriber that a person has named.

import { isQueueAt, regionOf } from '../../aws/addresses';
import { isDenial } from '../../aws/errors';
import { idOf, listSubscriptions, readSubscriptions } from '../../aws/subscriptions';
import { queueUrlsOf } from '../../formats/directory';
import { nameOf, type SubscriptionName, shortNameOf } from '../../formats/timeline';
import { nearest } from '../../util/suggestion';
import { inLine, messageOf, quote } from '../../util/text';
import { stateOf } from '../../verifier/check/compare';
import type { Aws } from '../connection/aws';
import { discovered } from '../deployed/discovery';
import type { RunningRouter } from '../deployed/router';
import { type Subscriber, subscriberOf } from './subscriber';

type Named = Pick<Subscriber, 'name' | 'label' | 'subscriptionArn'>;

const MAX_LISTED = 20;

/** Among those that the router has discovered, or else in SNS. `destinations` are the other names that would have done. */
export async function findSubscriber(
  aws: Aws,
  router: RunningRouter,
  name: string,
  destinations?: readonly string[],
): Promise<Subscriber> {
  const known = discovered(router)?.current ?? [];
  const unknown = (others: readonly Named[], more = ''): Error => {
    const names = [...new Set([...(destinations ?? []), ...[...known, ...others].map((each) => each.name).sort()])];
    const near = nearest(name, names);
    const hint = near === undefined ? '' : ` Did you mean ${quote(near)}?`;
    const what = destinations ? 'The router has no destination' : 'The topic has no other subscriber';
    return new Error(`${what} ${quote(name)}.${hint} It has ${inLine(names.map(quote), MAX_LISTED) || 'none'}.${more}`);
  };

  let subscriber = onlyOne(known, name);
  if (!subscriber) {
    const listed = await listOthers(aws, router).catch((error) => {
      throw isDenial(error) ? unknown([], ` SNS may know more, but ${messageOf(error)}`) : error;
    });
    const found = onlyOne(listed, name);
    if (!found) throw unknown(listed);
    subscriber = await readSubscriber(aws, router, found);
  }
  if (subscriber.target) return subscriber;
  throw new Error(
    `${quote(name)} is no queue or function in the topic's region, so only SNS can send to it. Its team can read the messages with peek or find.`,
  );
}

function onlyOne<T extends Named>(subscribers: readonly T[], name: string): T | undefined {
  const named = subscribers.filter((each) => [each.name, each.label, each.subscriptionArn].includes(name));
  if (named.length <= 1) return named[0];
  const choices = named.map(({ subscriptionArn, label }) => `${subscriptionArn} (${label})`);
  throw new Error(`${named.length} subscribers are named ${quote(name)}. Give one of ${inLine(choices, MAX_LISTED)}.`);
}

async function listOthers(aws: Aws, { manifest, directory }: RunningRouter): Promise<(Named & SubscriptionName)[]> {
  const { topicArn, fallback } = manifest;
  const own = [fallback, ...queueUrlsOf(directory).values()];
  return (await listSubscriptions(aws.sns(regionOf(topicArn)), topicArn))
    .filter((each) => idOf(each) && !own.some((url) => isQueueAt(url, each.endpoint)))
    .map((each) => {
      const endpoint = each.endpoint.startsWith('arn:') ? each.endpoint : undefined;
      const named = { id: idOf(each), protocol: each.protocol, endpoint };
      return { ...named, name: shortNameOf(each.arn, each.endpoint), label: nameOf(named), subscriptionArn: each.arn };
    });
}

async function readSubscriber(
  aws: Aws,
  { manifest }: RunningRouter,
  listed: Named & SubscriptionName,
): Promise<Subscriber> {
  const [found] = await readSubscriptions(aws.sns(regionOf(manifest.topicArn)), [listed.subscriptionArn]);
  const state = found && stateOf(found);
  if (typeof state === 'object') return subscriberOf(listed, state, manifest);
  const why =
    found?.status === 'unreadable'
      ? found.error.message
      : state === 'unknown'
        ? 'The router does not understand its filter policy: see sns-router audit.'
        : 'It is not confirmed, or has just been deleted.';
  throw new Error(`It is unknown which messages ${quote(listed.name)} takes. ${why}`);
}
