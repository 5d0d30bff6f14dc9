import { ReceiveMessageCommand, type SQSClient, type Message as SqsMessage } from '@aws-sdk/client-sqs';
import { backoffMillis } from '../../util/backoff';
import type { Reporter } from './reporter';

export interface PollerOptions {
  readonly sqs: SQSClient;
  readonly queueUrl: string;
  readonly leaseSeconds: number;
  readonly reporter: Reporter;
  /** How many messages to ask for now, given how many the calls under way may bring. */
  wanted(asked: number): number;
  take(messages: readonly SqsMessage[]): void;
}

/** Well within the SDK's 50 sockets, which heartbeats and deletes need too. */
const MAX_CALLS = 16;
/** A call that is cut may have taken messages, which then wait for their lease. One that has some ends within this. */
const STOP_GRACE_MILLIS = 250;

/** Long polls: one on a quiet queue, and more while they come back full. Only `stop` ends them. */
export class Poller {
  private readonly calls = new Set<Promise<void>>();
  private readonly cuts = new Set<AbortController>();
  private width = 1;
  private asked = 0;
  private failures = 0;
  private pause: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(private readonly options: PollerOptions) {}

  poll(): void {
    while (!this.stopped && !this.pause && this.calls.size < this.width) {
      const count = this.options.wanted(this.asked);
      if (count <= 0) return;
      this.asked += count;
      const call = this.receive(count).then((messages) => {
        this.asked -= count;
        this.calls.delete(call);
        this.width = Math.max(1, Math.min(MAX_CALLS, this.width + (messages.length === count ? 1 : -1)));
        this.options.take(messages);
        this.poll();
      });
      this.calls.add(call);
    }
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.pause);
    const grace = setTimeout(() => {
      for (const cut of this.cuts) cut.abort();
    }, STOP_GRACE_MILLIS);
    await Promise.all(this.calls);
    clearTimeout(grace);
  }

  private async receive(count: number): Promise<SqsMessage[]> {
    const { sqs, queueUrl, leaseSeconds, reporter } = this.options;
    const command = new ReceiveMessageCommand({
      QueueUrl: queueUrl,
      MaxNumberOfMessages: count,
      WaitTimeSeconds: 20,
      VisibilityTimeout: leaseSeconds,
      MessageAttributeNames: ['All'],
      MessageSystemAttributeNames: ['ApproximateReceiveCount', 'MessageGroupId'],
    });
    const cut = new AbortController();
    this.cuts.add(cut);
    try {
      const { Messages = [] } = await sqs.send(command, { abortSignal: cut.signal });
      this.failures = 0;
      return Messages;
    } catch (cause) {
      if (this.stopped) return [];
      reporter.report(reporter.error('sqs', 'Could not receive, and will try again', undefined, cause));
      this.pause ??= setTimeout(
        () => {
          this.pause = undefined;
          this.poll();
        },
        backoffMillis(++this.failures, 200, 20_000),
      );
      return [];
    } finally {
      this.cuts.delete(cut);
    }
  }
}
