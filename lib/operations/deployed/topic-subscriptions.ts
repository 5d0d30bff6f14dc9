// A live topic's subscriptions, as the same plain data that a template gives.

import { parseArn } from '../../analysis/audit/arns';
import type { DeclaredSubscription, Subscriptions } from '../../analysis/audit/subscriptions';
import { type ListedSubscription, listSubscriptions, readSubscriptions } from '../../aws/subscriptions';
import { quote } from '../../util/text';
import type { Aws } from '../connection/aws';

/** In the order of their names, so that two readings can be compared. The ARN gives the region. */
export async function topicSubscriptions(aws: Aws, topic: string): Promise<Subscriptions> {
  const [, region] = /^arn:[\w-]+:sns:([a-z\d-]+):\d{12}:[\w-]{1,256}(?:\.fifo)?$/.exec(topic) ?? [];
  if (!region)
    throw new Error(`${quote(topic)} is not a topic's ARN, such as arn:aws:sns:us-east-1:123456789012:orders.`);
  const sns = aws.sns(region);
  const listed = await listSubscriptions(sns, topic).catch((cause: Error) => {
    if (!cause.name.startsWith('NotFound')) throw cause;
    const where = aws.endpoint ? ` at ${aws.endpoint}` : '';
    throw new Error(`There is no topic ${topic}${where}. Check the ARN and --profile.`, { cause });
  });
  const arns = listed.map(({ arn }) => arn);
  const subscriptions = (await readSubscriptions(sns, arns)).flatMap((state, at): DeclaredSubscription | [] => {
    const subscription = listed[at] as ListedSubscription;
    const { arn, owner, protocol, endpoint } = subscription;
    const queueName = protocol === 'sqs' ? parseArn(endpoint)?.name : undefined;
    const known = { name: nameOf(subscription), topic, protocol, endpoint, queueName, live: { arn, owner } };
    if (state.status === 'missing') return [];
    if (state.status === 'confirmed')
      return { ...known, policy: state.policyText, scope: state.scope, rawDelivery: state.raw };
    const skipReason =
      state.status === 'unreadable'
        ? `Its filter cannot be read. Account ${owner} owns it: ${state.error.message}`
        : 'It is not confirmed. It gets nothing until it is, and its filter is not known.';
    return { ...known, skipReason };
  });
  return { subscriptions: subscriptions.sort((a, b) => (a.name < b.name ? -1 : 1)), unread: [] };
}

/** A webhook's secret may be anywhere in its URL but the host, and these names end up in version control. */
function nameOf({ arn, endpoint }: ListedSubscription): string {
  if (!/^https?:/i.test(endpoint)) return endpoint;
  const host = URL.canParse(endpoint) ? new URL(endpoint).host : 'webhook';
  return `${host}#${arn.split(':').at(-1)?.slice(0, 8)}`;
}
