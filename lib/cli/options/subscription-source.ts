// Where `audit` and `import` get subscriptions: from templates, or from a live topic.

import type { Subscriptions } from '../../analysis/audit/subscriptions';
import { subscriptionsIn } from '../../analysis/audit/template-subscriptions';
import type { AwsOptions } from '../../operations/connection/aws';
import { readTemplates } from './templates';

export type SourceOptions = AwsOptions & { readonly topic?: string };

type TopicReader = Pick<typeof import('../../operations/deployed/topic-subscriptions'), 'topicSubscriptions'>;

export const SOURCE_HELP = 'a CloudFormation or SAM template in JSON or YAML, or a cdk.out folder';

export async function readSource(path: string | undefined, options: SourceOptions): Promise<Subscriptions> {
  if (path !== undefined) return subscriptionsIn(readTemplates(path));
  if (options.topic === undefined) throw new Error('Give a template, a cdk.out folder, or --topic ARN.');
  // Loaded here, as reading a template needs no SDK.
  const { connect }: typeof import('../../operations/connection/aws') = require('../../operations/connection/aws');
  const { topicSubscriptions }: TopicReader = require('../../operations/deployed/topic-subscriptions');
  return topicSubscriptions(connect(options), options.topic);
}
