// The procedures of docs/changing-rules.md, step by step.

import { CreateTopicCommand, PublishCommand, SubscribeCommand, UnsubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, GetQueueAttributesCommand, SetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { App, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { compile } from '../../lib/compiler/compile';
import { readTable } from '../../lib/routes/read-table';
import { runCommand, tempFile } from '../support/command';
import { attributesOf } from '../support/messages';
import { randomDefinition, randomHeaders } from '../support/random-tables';
import { firstMatch } from '../support/reference';
import { deployStack, receiveAll, testRuntime } from '../support/runtime';

const tableOf = (...routes) => ({ headers: { type: 'string' }, routes });
const CONSUMERS = { builds: ['merged', 'pushed'], search: ['merged', 'deleted'] };

it('moves consumers whose types overlap, one at a time, and each gets all of its types at every step', async () => {
  const { runtime, sns, sqs } = await testRuntime();
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: 'live' }));
  const old = {};
  for (const [name, type] of Object.entries(CONSUMERS)) {
    const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: name }));
    const { Attributes } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }));
    const Endpoint = Attributes.QueueArn;
    const Statement = [
      { Effect: 'Allow', Principal: { Service: 'sns.amazonaws.com' }, Action: 'sqs:SendMessage', Resource: Endpoint },
    ];
    await sqs.send(new SetQueueAttributesCommand({ QueueUrl, Attributes: { Policy: JSON.stringify({ Statement }) } }));
    const filter = { FilterPolicy: JSON.stringify({ type }), RawMessageDelivery: 'true' };
    const subscribe = new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint, Attributes: filter });
    old[name] = { QueueUrl, ...(await sns.send(subscribe)) };
  }

  const moved = [];
  const deploy = () =>
    deployStack(runtime, (stack) => {
      const routes = Object.entries(CONSUMERS).map(([name, type]) => ({
        name,
        when: { type },
        ...(moved.includes(name) ? { to: name } : { external: true }),
        continue: true,
      }));
      const topic = Topic.fromTopicArn(stack, 'Live', TopicArn);
      return { router: new ContentRouter(stack, 'Router', { topic, routes: defineRoutes(tableOf(...routes)) }) };
    });
  let deployed = await deploy();
  const typesIn = async (url) => [...new Set((await receiveAll(sqs, url)).map(({ Body }) => Body))].sort();
  const expectAllDelivered = async () => {
    for (const type of ['merged', 'pushed', 'deleted', 'unknown'])
      await sns.send(new PublishCommand({ TopicArn, Message: type, MessageAttributes: attributesOf({ type }) }));
    await runtime.idle();
    const { router, valueOf: resolve } = deployed;
    for (const [name, types] of Object.entries(CONSUMERS)) {
      const urls = [old[name]?.QueueUrl, moved.includes(name) && resolve(router.queue(name).queueUrl)];
      for (const url of urls.filter(Boolean)) expect(await typesIn(url)).toEqual(types.toSorted());
    }
    expect(await typesIn(resolve(router.unmatchedQueue.queueUrl))).toEqual(['unknown']);
  };

  await expectAllDelivered();
  // The later route first, as it is the one that an earlier external route could starve.
  for (const name of ['search', 'builds']) {
    moved.push(name);
    deployed = await deploy();
    await expectAllDelivered();
    await sns.send(new UnsubscribeCommand({ SubscriptionArn: old[name].SubscriptionArn }));
    delete old[name];
    await expectAllDelivered();
  }
});

it('splits a table so that the routers together deliver what the whole did, and none warns', () => {
  const partOf = (definition, own, countsDrops) => ({
    ...definition,
    routes: definition.routes.flatMap(({ to, drop, park, external: _, ...route }) => {
      const mine = [to ?? []].flat().filter((name) => own.includes(name));
      if (mine.length > 0) return { ...route, to: mine };
      if (park) return { ...route, park };
      if (drop && countsDrops) return { ...route, drop };
      return route.tap ? [] : { ...route, external: true, continue: route.continue ?? false };
    }),
  });
  fc.assert(
    fc.property(randomDefinition(), fc.array(randomHeaders, { minLength: 20, maxLength: 20 }), (whole, sample) => {
      const parts = [partOf(whole, ['q1', 'q2'], true), partOf(whole, ['q3', 'q4'], false)];
      for (const part of parts)
        expect(compile(readTable(part)).hazards.map(({ kind }) => kind)).not.toContain('externalOverlap');
      const tables = parts.map((part) => defineRoutes(part));
      for (const headers of sample) {
        const { to, outcome } = firstMatch(whole, headers);
        const matches = tables.map((table) => table.match(headers));
        expect(matches.flatMap((match) => match.to).sort()).toEqual(to.toSorted());
        for (const match of matches) expect(match.outcome === 'unmatched').toBe(outcome === 'unmatched');
        expect(matches[0].outcome === 'dropped').toBe(outcome === 'dropped');
      }
    }),
    { seed: 5, numRuns: 40 },
  );
});

const THEIRS = { name: 'a', when: { type: 'merged' }, external: true };
const OURS = { name: 'b', when: { type: ['merged', 'deleted'] }, to: 'b' };

it.each([
  [{}, true],
  [{ continue: true }, false],
  [{ continue: false }, false],
  [{ when: { type: 'pushed' } }, false],
])('has check and synth warn of an external route with %j: %s', async (more, warns) => {
  const definition = tableOf({ ...THEIRS, ...more }, OURS);
  const stack = new Stack(new App(), 'Shop');
  new ContentRouter(stack, 'Router', { routes: defineRoutes(definition) });
  const warning = 'External route "a" takes messages from "b".*continue: true';
  expect(Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp(warning))).toHaveLength(Number(warns));
  const { status, stdout } = await runCommand(['check', tempFile('routes.json', definition)]);
  expect([status, new RegExp(`${warning}.*\n +type=merged is external`).test(stdout)]).toEqual([0, warns]);
});

it('warns of an external route whose test may take the messages', () => {
  const { hazards } = compile(readTable(tableOf({ ...THEIRS, test: () => true }, OURS)));
  expect(hazards).toMatchObject([{ kind: 'externalOverlap', subject: 'a', message: expect.stringContaining('"b"') }]);
});
