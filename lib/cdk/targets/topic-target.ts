import { Resource, Stack, Stage, Token } from 'aws-cdk-lib';
import { AccountPrincipal, ArnPrincipal, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { TopicDirectoryEntry } from '../../formats/directory';
import { isAwsManaged } from '../access/keys';
import { addOrWarn } from '../access/resource-policy';
import { fail } from '../checks/refusals';
import { DeadLetterQueues } from '../resources/queues';
import { PublishingTarget } from './publishing-target';
import type { TargetProps } from './target';

interface Edge {
  readonly from: string;
  readonly to: string;
  readonly target: Construct;
}

const edgesByApp = new WeakMap<Construct, Edge[]>();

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

/** Records that `target` forwards from one topic to another, unless that closes a cycle. Across apps, the hop count ends one. */
function refuseCycle(target: Construct, from: ITopic, to: ITopic): void {
  const app = target.node.root;
  const edges = edgesByApp.get(app) ?? [];
  edgesByApp.set(app, edges);
  const added = { from: identity(from), to: identity(to), target };
  edges.push(added);

  // A map visits what is added while it is iterated, which makes this a breadth-first search.
  const paths = new Map([[added.to, [added]]]);
  for (const [topic, path] of paths) {
    if (topic === added.from) {
      const cycle = [...path, added].map((edge) => edge.target.node.path).join(' → ');
      fail(target, `These destinations form a cycle: ${cycle}. Remove one, or route straight to the last queue.`);
    }
    for (const edge of edges) if (edge.from === topic && !paths.has(edge.to)) paths.set(edge.to, [...path, edge]);
  }
}

/** The same for a topic and for an import of it, by its ARN's token or by its name. */
function identity(given: ITopic): string {
  const isOriginal = (each: Construct): each is ITopic & Construct =>
    each.node.defaultChild instanceof CfnTopic && (each as Partial<ITopic>).topicArn === given.topicArn;
  const topic = given.node.root.node.findAll().find(isOriginal) ?? given;
  const resource = topic.node.defaultChild;
  const name: unknown = resource instanceof CfnTopic ? Stack.of(topic).resolve(resource.topicName) : topic.topicName;
  if (typeof name !== 'string' || Token.isUnresolved(name)) return topic.topicArn;
  const { account, region } = topic.env;
  // Two stages that name no environment may well be deployed to different ones.
  const stage = Token.isUnresolved(account) || Token.isUnresolved(region) ? Stage.of(topic)?.node.path : '';
  return [stage, account, region, name].join(' ');
}
