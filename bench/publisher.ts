import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CreateTopicCommand, PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { createPublisher } from '../lib/client';
import { type Result, times } from './measure';

const BURST = 200;
/** The SDK's code takes thousands of calls to be compiled. */
const WARM_UP = 20;
const ROUNDS = 41;

/** In a process of its own, so that SNS's work is not counted as the caller's. */
const RUNTIME = `process.once('disconnect', () => process.exit());
  require(process.argv[1]).startRuntime().then(({ clientConfig }) => process.send(clientConfig));`;

/** Messages for each second of the caller's CPU time, published in bursts. */
export async function publisherBenchmark(): Promise<Result[]> {
  const runtime = spawn(process.execPath, ['-e', RUNTIME, require.resolve('../dist/local/runtime')], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  try {
    const [clientConfig] = await once(runtime, 'message', { signal: AbortSignal.timeout(60_000) });
    const sns = new SNSClient(clientConfig);
    const { TopicArn = '' } = await sns.send(new CreateTopicCommand({ Name: 'bench' }));
    let requests = 0;
    sns.middlewareStack.add((next) => (call) => {
      requests++;
      return next(call);
    });
    const MessageAttributes = { type: { DataType: 'String', StringValue: 'a' } };
    const { publish } = createPublisher({ headers: { type: 'string' }, topicArn: TopicArn, sns });
    const plain = () => sns.send(new PublishCommand({ TopicArn, Message: '{}', MessageAttributes }));
    const ours = () => publish({ headers: { type: 'a' }, body: {} });
    const measure = async (send: () => Promise<unknown>, bursts: number) => {
      const start = process.cpuUsage();
      requests = 0;
      for (let burst = 0; burst < bursts; burst++) await Promise.all(times(BURST, send));
      const { user, system } = process.cpuUsage(start);
      return { requests: requests / bursts, cpu: (user + system) / bursts };
    };

    // Each round compares two neighbouring spells of about equal length, so that a busy machine slows both alike.
    const ratios: number[] = [];
    let share = 0;
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      const [single, batched] = [await measure(plain, 1), await measure(ours, 4)];
      share = Math.max(share, batched.requests / single.requests);
      if (round >= WARM_UP) ratios.push(single.cpu / batched.cpu);
    }
    const median = ratios.sort((a, b) => a - b)[ROUNDS >> 1] as number;
    return [
      { what: 'publisher, requests beside one Publish each', value: share, unit: 'x', atMost: 0.1 },
      { what: 'publisher, rate by CPU time beside one Publish each', value: median, unit: 'x', atLeast: 3 },
    ];
  } finally {
    runtime.kill();
  }
}
