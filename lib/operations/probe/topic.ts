// A temporary topic, with a queue for each filter policy.

import {
  CreateTopicCommand,
  DeleteTopicCommand,
  PublishCommand,
  type SNSClient,
  SubscribeCommand,
  UnsubscribeCommand,
} from '@aws-sdk/client-sns';
import { CreateQueueCommand, DeleteQueueCommand, ReceiveMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { fromEnvelopeAttributes } from '../../aws/envelope';
import { isQueueMissing } from '../../aws/errors';
import { readSubscriptions, type SubscriptionState } from '../../aws/subscriptions';
import type { Filter } from '../../filter/subscription';
import { type MessageAttributes, toEnvelopeAttributes } from '../../routes/attributes';
import type { PlainMessage } from '../../routes/types';

export type SubscribeResult = { readonly queueUrl: string; readonly arn: string } | { readonly refusal: string };

export interface ProbeQueue {
  readonly queueUrl: string;
  readonly queueArn: string;
}

export interface ProbeMessage extends PlainMessage {
  readonly body: string;
  /** The body is sent as the default message of `MessageStructure=json`. */
  readonly structured?: boolean;
}

const MAX_POLL_SECONDS = 10;

export class ProbeTopic {
  /** Empty until it is created. */
  arn = '';
  private readonly queueUrls: string[] = [];
  private count = 0;

  constructor(
    private readonly name: string,
    private readonly sns: SNSClient,
    private readonly sqs: SQSClient,
  ) {}

  async create(): Promise<void> {
    this.arn = (await this.sns.send(new CreateTopicCommand({ Name: this.name }))).TopicArn ?? '';
  }

  /** Unless it is `closed`, the topic may send to it. */
  async createQueue({ closed = false } = {}): Promise<ProbeQueue> {
    const suffix = `-${this.count++}`;
    const queueArn = this.arn.replace(':sns:', ':sqs:') + suffix;
    const statement = {
      Effect: 'Allow',
      Principal: { Service: 'sns.amazonaws.com' },
      Action: 'sqs:SendMessage',
      Resource: queueArn,
      Condition: { ArnEquals: { 'aws:SourceArn': this.arn } },
    };
    const Policy = JSON.stringify({ Version: '2012-10-17', Statement: [statement] });
    const { QueueUrl: queueUrl = '' } = await this.sqs.send(
      new CreateQueueCommand({ QueueName: this.name + suffix, Attributes: closed ? undefined : { Policy } }),
    );
    this.queueUrls.push(queueUrl);
    return { queueUrl, queueArn };
  }

  /** Subscribes the given queue, or a new one. */
  async subscribe({ policy, scope }: Filter, given?: ProbeQueue, deadLetters?: ProbeQueue): Promise<SubscribeResult> {
    const { queueUrl, queueArn: Endpoint } = given ?? (await this.createQueue());
    // Given in this call, a policy is in force at once, as far as anyone has seen. A later change would not be.
    const filter = Object.keys(policy).length > 0 && { FilterPolicy: JSON.stringify(policy) };
    const redrive = deadLetters && { RedrivePolicy: JSON.stringify({ deadLetterTargetArn: deadLetters.queueArn }) };
    const Attributes = {
      RawMessageDelivery: 'true',
      FilterPolicyScope: scope ?? 'MessageAttributes',
      ...filter,
      ...redrive,
    };
    try {
      const { SubscriptionArn: arn = '' } = await this.sns.send(
        new SubscribeCommand({ TopicArn: this.arn, Protocol: 'sqs', Endpoint, Attributes }),
      );
      return { queueUrl, arn };
    } catch (error) {
      if ((error as Error).name.startsWith('InvalidParameter')) return { refusal: (error as Error).message };
      throw error;
    }
  }

  async unsubscribe(SubscriptionArn: string): Promise<void> {
    await this.sns.send(new UnsubscribeCommand({ SubscriptionArn }));
  }

  /** Throws if SNS refuses to show one. */
  async read(subscriptionArns: readonly string[]): Promise<SubscriptionState[]> {
    const states = await readSubscriptions(this.sns, subscriptionArns);
    for (const state of states) if (state.status === 'unreadable') throw state.error;
    return states;
  }

  async publish({ attributes = {}, body, subject, structured }: ProbeMessage): Promise<void> {
    const MessageAttributes = fromEnvelopeAttributes(toEnvelopeAttributes(attributes));
    const content = structured
      ? { Message: JSON.stringify({ default: body }), MessageStructure: 'json' }
      : { Message: body };
    await this.sns.send(new PublishCommand({ TopicArn: this.arn, ...content, Subject: subject, MessageAttributes }));
  }

  /** The attributes, by body, of what arrives until the queue has been quiet for so long. */
  async collect(QueueUrl: string, quietSeconds: number): Promise<Map<string, MessageAttributes>> {
    const bodies = new Map<string, MessageAttributes>();
    const WaitTimeSeconds = Math.min(MAX_POLL_SECONDS, quietSeconds);
    const receive = { QueueUrl, WaitTimeSeconds, MaxNumberOfMessages: 10, VisibilityTimeout: 3600 };
    for (;;) {
      const { Messages = [] } = await this.sqs.send(
        new ReceiveMessageCommand({ ...receive, MessageAttributeNames: ['All'] }),
      );
      if (Messages.length === 0) return bodies;
      for (const { Body = '', MessageAttributes = {} } of Messages) bodies.set(Body, MessageAttributes);
    }
  }

  /** Returns the first error's message, if anything could not be deleted. The subscriptions go with the topic. */
  async remove(): Promise<string | undefined> {
    const errors: Error[] = [];
    const record = (error: Error): number => errors.push(error);
    if (this.arn) await this.sns.send(new DeleteTopicCommand({ TopicArn: this.arn })).catch(record);
    for (const QueueUrl of this.queueUrls) await this.sqs.send(new DeleteQueueCommand({ QueueUrl })).catch(record);
    // A queue is already gone if the first try succeeded and its reply was lost.
    return errors.find((error) => !isQueueMissing(error))?.message;
  }
}
