import { Resource, Stack, Token } from 'aws-cdk-lib';
import { AccountPrincipal, ArnPrincipal, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { TopicDirectoryEntry } from '../../formats/directory';
import { fail, isAwsManaged } from '../access/access';
import { addOrWarn } from '../access/resource-policy';
import { DeadLetterQueues } from '../resources/queues';
import { refuseCycle } from './cycles';
import { PublishingTarget } from './publishing-target';
import type { TargetProps } from './target';

/** The user's topic, perhaps another router's, in any account or region. */
export class TopicTarget extends PublishingTarget {
  readonly deadLetterQueues: readonly [IQueue];
  private readonly sameApp: boolean;

  constructor(
    scope: Construct,
    id: string,
    protected readonly topic: ITopic,
    { topic: source, defaults }: TargetProps,
  ) {
    super(scope, id);
    refuseCycle(this, source, topic);
    const { queues } = new DeadLetterQueues(this, 'DeadLetters', ['Subscription'], { ...defaults, fifo: source.fifo });
    this.deadLetterQueues = queues as [IQueue];
    this.sameApp = [source, topic].every(Resource.isOwnedResource);
  }

  override get directoryEntry(): TopicDirectoryEntry {
    return { ...super.directoryEntry, ...(this.sameApp && { sameApp: true }) };
  }

  /** The router Lambda's own policy is not enough for a topic in another account. */
  connect(lambda: IFunction): void {
    const { topic } = this;
    const { account } = Stack.of(this);
    if (Token.isUnresolved(topic.env.account) || topic.env.account === account) return;
    if (isAwsManaged(topic.masterKey) && !Token.isUnresolved(account)) {
      fail(
        this,
        'The topic is in another account, which cannot share its AWS-managed key. Use a customer-managed key.',
      );
    }
    // The topic's stack is deployed first, and a policy cannot name a role that does not exist yet.
    const principal = Resource.isOwnedResource(topic)
      ? new AccountPrincipal(account)
      : new ArnPrincipal(lambda.role?.roleArn ?? '');
    const statement = { principals: [principal], actions: ['sns:Publish'], resources: [topic.topicArn] };
    addOrWarn(this, topic, new PolicyStatement(statement));
  }
}
