import type { Stack } from 'aws-cdk-lib';
import type { Metric } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Context, SQSEvent } from 'aws-lambda';
import type { Message } from '../client';
import type { AlarmStatus, SkippedResource } from '../local/events';

export interface TestMessage {
  /** They are not checked against a table, so a test can send a malformed message. */
  readonly headers?: Message['headers'];
  /** Text is sent as it is, and anything else as JSON. Default: `{}`. */
  readonly body?: unknown;
  readonly subject?: string;
  /** The publisher's id, which an idempotent consumer goes by. */
  readonly id?: string;
  /** A routing slip. Its stops are not checked against a table either. */
  readonly slip?: readonly string[];
  /** A FIFO topic needs one. */
  readonly groupId?: string;
}

export interface QueuedMessage extends Message {
  /** Why the router parked it. Only in the unmatched queue. */
  readonly reason?: string;
}

export interface SqsEventOptions {
  /** `false` wraps each message in an SNS envelope. Default: `true`. */
  readonly rawMessageDelivery?: boolean;
}

export interface LocalOptions {
  /** Prints the functions' logs as they come. Default: only for a test that fails. */
  readonly printLogs?: boolean;
}

export interface DeployOptions {
  /** For the template's parameters, as `cdk deploy --parameters` takes them. */
  readonly parameters?: Readonly<Record<string, string>>;
  /** Values to put in Parameter Store first, by name. */
  readonly ssm?: Readonly<Record<string, string>>;
  /** Values to put in Secrets Manager first, by name. */
  readonly secrets?: Readonly<Record<string, string>>;
}

export interface Deployment {
  readonly outputs: Readonly<Record<string, string>>;
  /** The deployed value of a token, such as `queue.queueUrl`. */
  resolve(token: string): string;
}

export interface LocalAws {
  readonly endpoint: string;
  /** For any AWS SDK client. Its credentials may do anything. */
  readonly clientConfig: {
    readonly endpoint: string;
    readonly region: string;
    readonly credentials: { readonly accessKeyId: string; readonly secretAccessKey: string };
  };
  /** Creates or updates the stack, after the stacks that it depends on. */
  deploy(stack: Stack, options?: DeployOptions): Promise<Deployment>;
  /** The deployed stacks' resources that cannot run here. */
  skipped(): SkippedResource[];
  publish(topic: ITopic, message: TestMessage): Promise<void>;
  /**
   * Resolves when no function or attached handler has work left. Rejects if a call was denied, a message would reach a
   * skipped resource, or the work does not end in `timeoutSeconds` (default: 20).
   */
  idle(options?: { readonly timeoutSeconds?: number }): Promise<void>;
  /** Empties the queue, and returns its messages, oldest first. */
  messages(queue: IQueue): Promise<QueuedMessage[]>;
  /** Runs a Lambda handler in the test's process, in place of the queue's function. Returns how to detach it. */
  attach(queue: IQueue, handler: (event: SQSEvent, context: Context) => unknown): () => Promise<void>;
  /** The metric's sum since the start or the last `reset`. */
  metric(metric: Metric): number;
  /** The functions' last 10,000 lines since the start or the last `reset`, each behind its function's name. */
  logs(): string[];
  /** Evaluates every alarm now. */
  alarms(): AlarmStatus[];
  /** Runs each schedule once, now. */
  runSchedules(): Promise<void>;
  /** Empties the queues and tables, and forgets logs, metrics and deduplication ids. Stacks and attached handlers stay. */
  reset(): Promise<void>;
  close(): Promise<void>;
}
