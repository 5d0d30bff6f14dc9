import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CreateTopicCommand, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, GetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { expect, onTestFinished } from 'vitest';
import { runCommand } from './command';

export const TOPIC = 'arn:aws:sns:us-east-1:123456789012:events';
export const queueArn = (name, account = '123456789012') => `arn:aws:sqs:us-east-1:${account}:${name}`;

/** Each is `{ queue, policy, scope }`, and any other properties of the subscription. */
export function templateOf(subscriptions, resources = {}) {
  const declared = subscriptions.map(({ queue, policy, scope, team: _, ...more }, at) => {
    const filter = { FilterPolicy: policy, FilterPolicyScope: scope ?? undefined };
    const Properties = { TopicArn: TOPIC, Protocol: 'sqs', Endpoint: queueArn(queue), ...filter, ...more };
    return [`S${at}`, { Type: 'AWS::SNS::Subscription', Properties }];
  });
  const Parameters = { P: { Type: 'String' }, Raw: { Type: 'String' } };
  return { Parameters, Resources: { ...Object.fromEntries(declared), ...resources } };
}

/** Saves printed TypeScript inside the package, where `sns-router` resolves to the build. */
export function saveModule(code) {
  mkdirSync('.cache', { recursive: true });
  const folder = resolve(mkdtempSync('.cache/imported-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'routes.ts'), code);
  return folder;
}

export async function expectLiveTopicIsRead(sns, sqs, endpoint) {
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: 'live' }));
  const run = (command, ...more) => runCommand([command, '--topic', TopicArn, '--endpoint', endpoint, ...more]);
  expect(await run('audit')).toMatchObject({ status: 1, stdout: expect.stringContaining('nobody gets') });
  for (const [QueueName, Attributes] of Object.entries({
    billing: { FilterPolicy: '{"type":["paid"]}', RawMessageDelivery: 'true' },
    ledger: { FilterPolicy: '{"type":["paid","refunded"]}' },
    search: { FilterPolicy: '{"order":{"total":[{"numeric":[">",5]}]}}', FilterPolicyScope: 'MessageBody' },
  })) {
    const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName }));
    const queue = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }));
    await sns.send(
      new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: queue.Attributes.QueueArn, Attributes }),
    );
  }
  const imported = await run('import');
  expect(imported).toMatchObject({ status: 0, stderr: expect.stringMatching(/^Note: .*\nMore than one deploy: /) });
  expect(JSON.parse(imported.stdout)).toMatchObject({
    headers: { type: 'string', 'order.total': { type: 'number', from: 'body.order.total' } },
    routes: [
      { to: 'billing', when: { type: 'paid' }, continue: true, description: expect.stringContaining(TopicArn) },
      { to: 'ledger', when: { type: ['paid', 'refunded'] } },
      { to: 'search', when: { 'order.total': { gt: 5 } } },
    ],
  });
  const { stdout } = await run('import', '--format', 'ts');
  expect(stdout.match(/(?<=rawMessageDelivery: )\w+/g)).toEqual(['true', 'false', 'false']);
  const audit = JSON.parse((await run('audit', '--json')).stdout);
  expect(audit).toMatchObject({ ok: false, complete: true, counts: { subscriptions: 3 }, gaps: [{ topic: TopicArn }] });
  expect(audit.overlaps[0].subscriptions.map((arn) => arn.split(':').at(-1))).toEqual(['billing', 'ledger']);
  const missing = await runCommand(['import', '--topic', `${TopicArn}-not`, '--endpoint', endpoint]);
  expect(missing).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('There is no topic') });
}
