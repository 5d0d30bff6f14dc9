import { ReceiveMessageCommand, type SQSClient, type Message as SqsMessage } from '@aws-sdk/client-sqs';
import { backoffMillis } from '../../util/backoff';
import { withDeadline } from '../deadline';
import type { ErrorReporter } from './reporter';

export interface QueueOptions {
  readonly sqs: SQSClient;
  readonly queueUrl: string;
  readonly leaseSeconds: number;
  readonly reporter: ErrorReporter;
}

interface PollerOptions extends QueueOptions {
  /** How many messages to ask for now, given how many the calls under way may bring. */
  capacity(requested: number): number;
  onMessages(messages: readonly SqsMessage[]): void;
}

/** Well within the SDK's 50 sockets, which heartbeats and deletes need too. */
const MAX_CALLS = 16;
/** An aborted poll may have taken messages, which then wait out their lease. A poll with messages ends sooner. */
const STOP_GRACE_MILLIS = 250;
const WAIT_SECONDS = 20;
const RECEIVE_MILLIS = (WAIT_SECONDS + 10) * 1000;

/** Long polls: one on a quiet queue, and more while they come back full. Only `stop` ends them. */
export class Poller {
  private readonly calls = new Map<AbortController, Promise<void>>();
  private concurrency = 1;
  private requested = 0;
  private failures = 0;
  private retryTimer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(private readonly options: PollerOptions) {}

  poll(): void {
    while (!this.stopped && !this.retryTimer && this.calls.size < this.concurrency) {
      const count = this.options.capacity(this.requested);
      if (count <= 0) return;
      this.requested += count;
      const controller = new AbortController();
      const call = this.receive(count, controller.signal).then((messages) => {
        this.requested -= count;
        this.calls.delete(controller);
        this.concurrency = Math.max(1, Math.min(MAX_CALLS, this.concurrency + (messages.length === count ? 1 : -1)));
        this.options.onMessages(messages);
        this.poll();
      });
      this.calls.set(controller, call);
    }
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.retryTimer);
    const grace = setTimeout(() => {
      for (const controller of this.calls.keys()) controller.abort();
    }, STOP_GRACE_MILLIS);
    await Promise.all(this.calls.values());
    clearTimeout(grace);
  }

  private resume(): void {
    this.retryTimer = undefined;
    this.poll();
  }

  private async receive(count: number, signal: AbortSignal): Promise<SqsMessage[]> {
    const { sqs, queueUrl, leaseSeconds, reporter } = this.options;
    const command = new ReceiveMessageCommand({
      QueueUrl: queueUrl,
      MaxNumberOfMessages: count,
      WaitTimeSeconds: WAIT_SECONDS,
      VisibilityTimeout: leaseSeconds,
      MessageAttributeNames: ['All'],
      MessageSystemAttributeNames: ['ApproximateReceiveCount', 'MessageGroupId', 'AWSTraceHeader'],
    });
    try {
      const { Messages = [] } = await withDeadline(RECEIVE_MILLIS, (http) => sqs.send(command, http), signal);
      this.failures = 0;
      return Messages;
    } catch (cause) {
      if (this.stopped) return [];
      reporter.reportNew('sqs', 'Could not receive, and will try again', undefined, cause);
      this.retryTimer ??= setTimeout(() => this.resume(), backoffMillis(++this.failures, 200, 20_000));
      return [];
    }
  }
}
