import { Annotations, type RemovalPolicy } from 'aws-cdk-lib';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { HeaderDeclarations, When } from '../routes/types';
import { capacityProblems } from './checks/capacity';
import { type KnownProps, warnOfUnknownProps } from './checks/known-props';
import { fail } from './checks/refusals';
import { compileCondition } from './checks/routes';
import { Alarms, browseCommand, warnIfNobodyIsNotified } from './monitoring/alarms';
import { otherAccount } from './resources/environment';
import { QueueTarget } from './targets/queue-target';

export interface FilteredSubscriptionProps<H extends HeaderDeclarations = HeaderDeclarations> {
  /** A router's topic, or any other. */
  readonly topic: ITopic;
  /** The declarations of the headers that `when` tests. */
  readonly headers: H;
  /** The messages to copy. Synth refuses a condition that no filter policy can express. */
  readonly when: When<NoInfer<H>>;
  /** Where the copies go. */
  readonly queue: IQueue;

  /**
   * `false` delivers the SNS envelope as the body.
   * @default true
   */
  readonly rawMessageDelivery?: boolean;

  /**
   * Told when the subscription's dead-letter queue holds messages.
   * @default - the alarm notifies nobody, and synth warns
   */
  readonly alarmTopic?: ITopic;

  /**
   * For the dead-letter queue.
   * @default RemovalPolicy.RETAIN
   */
  readonly removalPolicy?: RemovalPolicy;
}

const KNOWN_PROPS = {
  topic: true,
  headers: true,
  when: true,
  queue: true,
  rawMessageDelivery: true,
  alarmTopic: true,
  removalPolicy: true,
} as const satisfies KnownProps<FilteredSubscriptionProps>;

/** A copy of the messages that meet a condition. It is SNS alone: no router's safety net covers it. */
export class FilteredSubscription<const H extends HeaderDeclarations = HeaderDeclarations> extends Construct {
  /** What SNS could not deliver. It stays empty where the topic is in another region. */
  readonly deadLetterQueue: IQueue;

  constructor(scope: Construct, id: string, props: FilteredSubscriptionProps<H>) {
    super(scope, id);
    warnOfUnknownProps(this, props, KNOWN_PROPS);
    const { topic, queue, rawMessageDelivery, removalPolicy } = props;
    const plan = compileCondition(this, props);
    const { path, why } = plan.routes[0] ?? {};
    if (path !== 'native') {
      fail(
        this,
        `when does not fit a filter policy. ${why} List the values that you want, or select more and skip the rest in the consumer.`,
      );
    }
    const owner = otherAccount(this, queue);
    if (owner) {
      Annotations.of(this).addWarningV2(
        'sns-router:unconfirmed',
        `The queue is in another account, ${owner}. It gets nothing until that account confirms the subscription, and no alarm says so. In a stack of that account, a FilteredSubscription needs no confirming.`,
      );
    }
    const [filter] = plan.destinations.values();
    const destination = new QueueTarget(this, 'To', {
      topic,
      queue,
      rawMessageDelivery,
      policy: filter?.policy,
      filterScope: filter?.scope,
      defaults: { encryptionKey: queue.encryptionMasterKey, removalPolicy },
    });
    this.deadLetterQueue = destination.deadLetterQueues[0];
    const alarms = new Alarms(this, this.node.path, props.alarmTopic);
    alarms.deadLetters(this, [this.deadLetterQueue], 'the subscription', browseCommand(this.deadLetterQueue));
    warnIfNobodyIsNotified(this);
    this.node.addValidation({ validate: () => capacityProblems(this, topic) });
  }
}
