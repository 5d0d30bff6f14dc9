import { CreateTopicCommand, PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { createPublisher } from '../lib/client';
import { startRuntime } from '../lib/local/runtime';
import { type Result, times } from './measure';

const CALLS = 1000;

export async function publisherBenchmark(): Promise<Result[]> {
  const runtime = await startRuntime();
  try {
    const sns = new SNSClient(runtime.clientConfig);
    const { TopicArn = '' } = await sns.send(new CreateTopicCommand({ Name: 'bench' }));
    let requests = 0;
    runtime.on('event', ({ type }) => {
      if (type === 'call') requests++;
    });
    const measure = async (send: () => Promise<unknown>): Promise<{ requests: number; millis: number }> => {
      await Promise.all(times(CALLS, send));
      requests = 0;
      const start = performance.now();
      await Promise.all(times(CALLS, send));
      return { requests, millis: performance.now() - start };
    };

    const MessageAttributes = { type: { DataType: 'String', StringValue: 'a' } };
    const plain = await measure(() => sns.send(new PublishCommand({ TopicArn, Message: '{}', MessageAttributes })));
    const { publish } = createPublisher({ headers: { type: 'string' }, topicArn: TopicArn, sns });
    const ours = await measure(() => publish({ headers: { type: 'a' }, body: {} }));
    return [
      {
        what: 'publisher, requests beside one Publish each',
        value: ours.requests / plain.requests,
        unit: 'x',
        atMost: 0.1,
      },
      { what: 'publisher, rate beside one Publish each', value: plain.millis / ours.millis, unit: 'x' },
    ];
  } finally {
    await runtime.close();
  }
}
