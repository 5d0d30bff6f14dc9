// Runs the drift check once a minute, deletes a subscription, and records the drift window that follows.

import { SNSClient, UnsubscribeCommand } from '@aws-sdk/client-sns';
import { queueKey } from '../../lib/aws/addresses';
import { listSubscriptions } from '../../lib/aws/subscriptions';
import type { Runtime, RuntimeEvent } from '../../lib/local/runtime';
import { identify } from './traffic';

export class Drift {
  private checks: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  /** `inWindow` hears of each message that is published from the deletion until the next check has ended. */
  constructor(
    private readonly runtime: Runtime,
    private readonly topicArn: string,
    private readonly minuteMillis: number,
    private readonly inWindow: (number: number) => void,
  ) {}

  /** Checks now, and then once a minute. */
  async start(): Promise<void> {
    await this.stop();
    await this.runtime.runSchedules();
    this.timer = setInterval(() => this.check(), this.minuteMillis).unref();
  }

  stop(): Promise<void> {
    clearInterval(this.timer);
    return this.checks;
  }

  /** Straight after a check, so that the window is as long as it can be. Call it while nothing is being published. */
  async deleteSubscription(queueUrl: string): Promise<void> {
    const sns = new SNSClient({ ...this.runtime.clientConfig, maxAttempts: 10 });
    const listed = await listSubscriptions(sns, this.topicArn);
    const SubscriptionArn = listed.find(({ endpoint }) => queueKey(endpoint) === queueKey(queueUrl))?.arn;
    await this.start();
    this.runtime.on('event', this.record);
    await sns.send(new UnsubscribeCommand({ SubscriptionArn }));
  }

  private check(): void {
    this.checks = this.checks.then(async () => {
      await this.runtime.runSchedules();
      this.runtime.off('event', this.record);
    });
  }

  private readonly record = (event: RuntimeEvent): void => {
    if (event.type !== 'published' || event.topicArn !== this.topicArn) return;
    const { number, piece } = identify(event.body);
    if (piece === undefined) this.inWindow(number);
  };
}
