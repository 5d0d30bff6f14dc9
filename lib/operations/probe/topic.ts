// A temporary topic, with a queue for each filter policy.

import { randomBytes } from 'node:crypto';
import {
  CreateTopicCommand,
  DeleteTopicCommand,
  PublishCommand,
  type SNSClient,
  SubscribeCommand,
} from '@aws-sdk/client-sns';
import { CreateQueueCommand, DeleteQueueCommand, ReceiveMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { fromEnvelopeAttributes } from '../../aws/envelope';
import type { Filter } from '../../filter/subscription';
import { toEnvelopeAttributes } from '../../routes/attributes';
import type { PlainMessage } from '../../routes/types';

export type SubscribeResult = { readonly queueUrl: string } | { readonly refusal: string };

export interface ProbeMessage extends PlainMessage {
  readonly body: string;
  /** The body is sent as the default message of `MessageStructure=json`. */
  readonly structured?: boolean;
}

const MAX_POLL_SECONDS = 10;

export class ProbeTopic {
  readonly name = `sns-router-probe-${randomBytes(6).toString('hex')}`;
  private arn: string | undefined;
  private readonly queueUrls: string[] = [];
  private count = 0;

  constructor(
    private readonly sns: SNSClient,
    private readonly sqs: SQSClient,
  ) {}

  async create(): Promise<void> {
    this.arn = (await this.sns.send(new CreateTopicCommand({ Name: this.name }))).TopicArn;
  }

  async subscribe({ policy, scope }: Filter): Promise<SubscribeResult> {
    const { arn: TopicArn = '' } = this;
    const suffix = `-${this.count++}`;
    const Endpoint = TopicArn.replace(':sns:', ':sqs:') + suffix;
    const statement = {
      Effect: 'Allow',
      Principal: { Service: 'sns.amazonaws.com' },
      Action: 'sqs:SendMessage',
      Resource: Endpoint,
      Condition: { ArnEquals: { 'aws:SourceArn': TopicArn } },
    };
    const Policy = JSON.stringify({ Version: '2012-10-17', Statement: [statement] });
    const { QueueUrl: queueUrl = '' } = await this.sqs.send(
      new CreateQueueCommand({ QueueName: this.name + suffix, Attributes: { Policy } }),
    );
    this.queueUrls.push(queueUrl);
    // Given in this call, a policy is in force at once, as far as anyone has seen. A later change would not be.
    const filter = Object.keys(policy).length > 0 && {
      FilterPolicy: JSON.stringify(policy),
      ...(scope === 'MessageBody' && { FilterPolicyScope: scope }),
    };
    const Attributes = { RawMessageDelivery: 'true', ...filter };
    try {
      await this.sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint, Attributes }));
      return { queueUrl };
    } catch (error) {
      if ((error as Error).name.startsWith('InvalidParameter')) return { refusal: (error as Error).message };
      throw error;
    }
  }

  async publish({ attributes = {}, body, subject, structured }: ProbeMessage): Promise<void> {
    const MessageAttributes = fromEnvelopeAttributes(toEnvelopeAttributes(attributes));
    const content = structured
      ? { Message: JSON.stringify({ default: body }), MessageStructure: 'json' }
      : { Message: body };
    await this.sns.send(new PublishCommand({ TopicArn: this.arn, ...content, Subject: subject, MessageAttributes }));
  }

  /** The bodies that arrive until the queue has been quiet for so long. */
  async collect(QueueUrl: string, quietSeconds: number): Promise<Set<string | undefined>> {
    const bodies = new Set<string | undefined>();
    const WaitTimeSeconds = Math.min(MAX_POLL_SECONDS, quietSeconds);
    const receive = { QueueUrl, WaitTimeSeconds, MaxNumberOfMessages: 10, VisibilityTimeout: 3600 };
    for (;;) {
      const { Messages = [] } = await this.sqs.send(new ReceiveMessageCommand(receive));
      if (Messages.length === 0) return bodies;
      for (const { Body } of Messages) bodies.add(Body);
    }
  }

  /** Returns the first error's message, if anything could not be deleted. The subscriptions go with the topic. */
  async remove(): Promise<string | undefined> {
    const errors: Error[] = [];
    const record = (error: Error): number => errors.push(error);
    if (this.arn) await this.sns.send(new DeleteTopicCommand({ TopicArn: this.arn })).catch(record);
    for (const QueueUrl of this.queueUrls) await this.sqs.send(new DeleteQueueCommand({ QueueUrl })).catch(record);
    // A queue is already gone if the first try succeeded and its reply was lost.
    return errors.find(({ name }) => name !== 'QueueDoesNotExist')?.message;
  }
}
