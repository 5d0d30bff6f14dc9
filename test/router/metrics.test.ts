import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { TABLE } from '../support/delivery-table';
import { testRouter } from '../support/router';
import { receiveAll } from '../support/runtime';

describe('the metric and the alarms', () => {
  it('count any type, under a bounded number of labels, and log the real one', async () => {
    const router = await testRouter({
      headers: { type: { type: 'string', values: ['known'] } },
      routes: [TABLE.routes[0]],
    });
    const odd = ['größe', 'x'.repeat(5000), '  ', 'a\nb'];
    for (const type of odd) await router.publish({ type });
    await router.publish({ other: 'x' });
    await router.runtime.idle();
    for (let at = 0; at < 400; at++) await router.publish({ type: `flood-${at}` });
    await router.publish({ type: 'known' });
    await router.runtime.idle();

    expect(router.count('Unroutable')).toBe(406);
    expect(['gr\\u00f6\\u00dfe', '(none)', 'known'].map((type) => router.count('Unroutable', type))).toEqual([1, 1, 1]);
    expect(router.count('Unroutable', '(other)')).toBeGreaterThan(150);
    expect(router.events('metric-rejected')).toEqual([]);
    const logged = router.events('log').map(({ line }) => JSON.parse(line).type);
    expect(logged).toEqual(expect.arrayContaining([...odd, 'flood-399']));
  });

  it('count a message whose type would fill a log line', async () => {
    const router = await testRouter(TABLE, (stack) => {
      const topic = new Topic(stack, 'Large');
      topic.node.defaultChild.maximumMessageSize = 1_048_576;
      return { topic };
    });
    await router.publish({ type: 'x'.repeat(1_047_400) });
    expect(await router.received('unmatched')).toHaveLength(1);
    expect(router.count('Unroutable')).toBe(1);
  });

  it('reach an encrypted alarm topic that enforces TLS', async () => {
    const router = await testRouter(TABLE, (stack) => {
      const alarmTopic = new Topic(stack, 'Pager', { enforceSSL: true, masterKey: new Key(stack, 'Key') });
      alarmTopic.addSubscription(new SqsSubscription(new Queue(stack, 'Pages', { queueName: 'pages' })));
      return { alarmTopic };
    });
    expect(router.runtime.alarms().filter(({ state }) => state !== 'OK')).toEqual([]);
    await router.publish({ type: 'novel' });
    router.runtime.faults.denyQueue = (name) => name.includes('TonativeQueue');
    await router.publish({ type: 'native' });
    await router.runtime.idle();
    const firing = router.runtime.alarms().filter(({ state }) => state === 'ALARM');
    const sections = firing.map(({ description }) => /#([\w-]+)/.exec(description)[1]);
    expect(sections.sort()).toEqual(['dead-letters', 'delivery-failures', 'unmatched-not-empty', 'unroutable']);
    expect(await receiveAll(router.sqs, router.url('native').replace(/[^/]+$/, 'pages'))).toHaveLength(4);
  });
});
