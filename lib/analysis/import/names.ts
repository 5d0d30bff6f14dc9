// Names that a table accepts, for things whose own names it may not.

import { digest } from '../../util/digest';
import { parseArn } from '../audit/arns';
import type { DeclaredSubscription } from '../audit/subscriptions';

const MAX_DESTINATION_LENGTH = 80;
const SUFFIX_LENGTH = 6;

export class UniqueNames {
  private readonly taken: Set<string>;

  constructor(taken: Iterable<string> = []) {
    this.taken = new Set(taken);
  }

  has(name: string): boolean {
    return this.taken.has(name);
  }

  take(wanted: string): string {
    let name = wanted;
    for (let number = 2; this.taken.has(name); number++) name = `${wanted}-${number}`;
    this.taken.add(name);
    return name;
  }
}

/**
 * Each is named after its endpoint. Where several would share a name, the one in the topic's account and region keeps
 * it, and the others get a suffix that depends on their own endpoint alone.
 */
export function destinationNames(subscriptions: readonly DeclaredSubscription[]): Map<DeclaredSubscription, string> {
  const names = new UniqueNames(['__proto__']);
  const ranked = subscriptions.toSorted((a, b) => rank(a) - rank(b));
  return new Map(
    ranked.map((subscription) => {
      const plain = ownName(subscription)
        .replace(/\.fifo$/, '')
        .replace(/[^\w-]+/g, '-')
        .slice(0, MAX_DESTINATION_LENGTH);
      const suffix = digest(subscription.endpoint ?? subscription.name).slice(0, SUFFIX_LENGTH);
      const shorter = plain.slice(0, MAX_DESTINATION_LENGTH - 2 * SUFFIX_LENGTH);
      return [subscription, names.take(plain === '' || names.has(plain) ? `${shorter}-${suffix}` : plain)];
    }),
  );
}

function ownName({ queueName, endpoint = '', name }: DeclaredSubscription): string {
  const resource = parseArn(endpoint)?.name.replace(/^(function:|deliverystream\/)/, '');
  return queueName ?? (resource && !resource.includes('${') ? resource : name);
}

function rank({ topic, endpoint = '', protocol }: DeclaredSubscription): number {
  const [home, arn] = [parseArn(topic), parseArn(endpoint)];
  const isHome = (part: 'account' | 'region'): boolean =>
    arn !== undefined && (arn[part] === home?.[part] || arn[part].startsWith('${AWS::'));
  if (protocol !== 'sqs') return 3;
  return isHome('account') && isHome('region') ? Number(endpoint.endsWith('.fifo')) : 2;
}
