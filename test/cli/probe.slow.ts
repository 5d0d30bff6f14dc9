import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { ListTopicsCommand } from '@aws-sdk/client-sns';
import { ListQueuesCommand } from '@aws-sdk/client-sqs';
import { AccountRootPrincipal, PolicyStatement, Role } from 'aws-cdk-lib/aws-iam';
import { expect, it, onTestFinished } from 'vitest';
import { runCommand, startCommand } from '../support/command';
import { deployStack, testRuntime } from '../support/runtime';

const probe = (endpoint, ...more) => ['probe', 'examples/orders/routes.ts', '--endpoint', endpoint, ...more];

/** Which messages each subscription must get, written by hand from the table and the shapes. */
const EXPECTED = {
  audit: ({ type }) => type?.startsWith('order.'),
  review: ({ type, amount }) => type === 'order.placed' && Number(amount) >= 10_000,
  refunds: ({ type }) => type === 'order.canceled',
  ledger: ({ type }) => type === 'order.canceled' || type === 'order.shipped',
  'anything-but on an absent key': ({ probe_a: a }) => a !== undefined && a !== 'x',
  'exists: false beside anything-but': ({ probe_a: a }) => a !== 'x',
  'exists: false inside $or': ({ probe_a: a, probe_b: b }) => (a === undefined && b === 'x') || a === 'y',
  'anything-but with a list of prefixes': ({ probe_a: a }) => a !== undefined && !/^[xz]/.test(a),
  'no policy': () => true,
};

const OF_THE_STACK = ['template-attribute-types', 'template-body-types', 'template-scope-alone', 'template-to-body'];
const idsWith = (checks, wanted) => checks.flatMap(({ id, status }) => (status === wanted ? id : []));

const headersOf = ({ attributes = {} }) =>
  Object.fromEntries(Object.keys(attributes).map((name) => [name, attributes[name].StringValue]));
const sorted = (messages) => messages.map((headers) => JSON.stringify(Object.entries(headers).sort())).sort();

async function leftOver({ sns, sqs, runtime }) {
  const { Topics = [] } = await sns.send(new ListTopicsCommand({}));
  const { QueueUrls = [] } = await sqs.send(new ListQueuesCommand({}));
  return [...Topics, ...QueueUrls, ...[...runtime.stacks.deployed.keys()].filter((name) => name !== 'Test')];
}

/** An SNS that reads filter policies otherwise than we do: the runtime, with each policy and template rewritten on its way. */
async function otherSns(runtime, rewrite, rewriteReply = (xml) => xml) {
  const server = createServer(async (request, response) => {
    const { authorization, 'content-type': type, 'x-amz-target': target = '' } = request.headers;
    const sent = await text(request);
    const form = [...new URLSearchParams(sent)].map(([key, value]) => [key, value[0] === '{' ? rewrite(value) : value]);
    const body = /Action=(Subscribe|CreateStack|UpdateStack)/.test(sent) ? String(new URLSearchParams(form)) : sent;
    const headers = { authorization, 'content-type': type, ...(target && { 'x-amz-target': target }) };
    const reply = await fetch(runtime.endpoint, { method: 'POST', headers, body });
    const { 'content-length': _, ...replyHeaders } = Object.fromEntries(reply.headers);
    response.writeHead(reply.status, replyHeaders).end(rewriteReply(await reply.text(), body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

it('tries each policy and each unrecorded shape on messages that match and that do not, and leaves nothing', async () => {
  const local = await testRuntime();
  const { status, stdout } = await runCommand(probe(local.runtime.endpoint, '--json'));
  const { agrees, samples, uncovered, policies, checks, questions } = JSON.parse(stdout);
  expect({ status, agrees, uncovered }).toEqual({ status: 0, agrees: true, uncovered: [] });
  const count = (wanted) => policies.filter(({ kind }) => kind === wanted).length;
  expect(['fallback', 'shape', 'control'].map(count)).toEqual([1, 4, 1]);
  expect(policies.map(({ name }) => name)).toEqual(expect.arrayContaining(['audit', 'ledger', 'refunds', 'review']));
  for (const { kind, predicted } of policies) {
    expect(predicted).toBeGreaterThan(0);
    expect(predicted === samples).toBe(kind === 'control');
  }
  expect(questions.slice(0, 6).map(({ id, answer }) => [id, answer === 'yes'])).toEqual([
    ['labelled-bystander', true],
    ['labelled-number', false],
    ['labelled-string', false],
    ['body-dotted-depth', true],
    ['body-across-elements', false],
    ['body-missing-parent', false],
  ]);
  expect(checks.filter(({ status }) => status !== 'ok')).toEqual([]);
  expect(checks.map(({ id }) => id)).toEqual(
    expect.arrayContaining(['read-back', 'body-array-wildcard', 'body-nested-or', 'dead-letter', ...OF_THE_STACK]),
  );
  expect(questions.slice(-4)).toMatchObject([
    { id: 'resubscribed-arn', answer: 'yes' },
    { id: 'template-long-fifo-name', answer: 'yes' },
    { id: 'template-to-attributes', answer: 'no', refusal: expect.stringContaining('nested filter policy') },
    { id: 'template-remove-scope', answer: 'no', refusal: expect.stringContaining('Invalid value [null]') },
  ]);
  expect(local.events('delivery-failed').filter(({ deadLettered }) => deadLettered)).toHaveLength(2);
  const ofSamples = (type) => local.events(type).filter(({ body }) => body.includes('probe_sample'));
  const published = ofSamples('published').map(headersOf);
  expect(published).toHaveLength(samples);
  for (const [name, matches] of Object.entries(EXPECTED)) {
    const at = policies.findIndex((policy) => policy.name === name);
    const arrived = ofSamples('enqueued').filter(({ queueName }) => queueName.endsWith(`-${at}`));
    expect(sorted(arrived.map(headersOf)), name).toEqual(sorted(published.filter(matches)));
    expect(policies[at].predicted, name).toBe(published.filter(matches).length);
  }
  const inPolicyQueues = ofSamples('enqueued').filter(({ queueName }) => queueName.split('-').at(-1) < policies.length);
  expect(inPolicyQueues).toHaveLength(policies.reduce((sum, { predicted }) => sum + predicted, 0));
  expect(await leftOver(local)).toEqual([]);
});

it('reports a policy that is refused, a message that is missing and one that is unexpected', async () => {
  const local = await testRuntime();
  const endpoint = await otherSns(local.runtime, (policy) =>
    policy
      .replace('{"prefix":["x","z"]}', '{"cidr":"10.0.0.0/8"}')
      .replace('{"probe_a":[{"exists":false},{', '{"probe_a":[{')
      .replace('{"prefix":"order."}', '{"exists":true}'),
  );
  const { status, stdout } = await runCommand(probe(endpoint));
  expect(status).toBe(1);
  expect(stdout).toMatch(/list of prefixes +REFUSED: .*FilterPolicy/);
  expect(stdout).toMatch(/beside anything-but +WRONG: \d+ of \d+ missing, 0 unexpected\n.*policy.*\n +missing: type=/);
  expect(stdout).toMatch(/audit +WRONG: 0 of \d+ missing, \d+ unexpected\n.*policy.*\n +unexpected: type=/);
  expect(stdout).toMatch(/review +OK: \d+ delivered, as predicted/);
  expect(await leftOver(local)).toEqual([]);
});

it('fails where SNS or CloudFormation does not do what the router relies on', async () => {
  const local = await testRuntime();
  const endpoint = await otherSns(local.runtime, (json) =>
    json.includes('"Resources"')
      ? json.replace('"b":[true]', '"b":["true"]')
      : json
          .replace('"in/*.csv"', '"in/*"')
          .replace(/^\{"deadLetterTargetArn.*/, '{}')
          .replace('["x","z"]', '["z","x"]'),
  );
  const { status, stdout } = await runCommand(probe(endpoint, '--json'));
  const { agrees, checks, policies } = JSON.parse(stdout);
  expect({ status, agrees }).toEqual({ status: 1, agrees: false });
  expect(policies.flatMap(({ missing, unexpected }) => [...missing, ...unexpected])).toEqual([]);
  expect(
    Object.fromEntries(checks.flatMap(({ id, status, detail }) => (status === 'ok' ? [] : [[id, detail]]))),
  ).toEqual({
    'read-back': expect.stringContaining('came back as'),
    'body-array-wildcard': expect.stringMatching(/^unexpected .*in\/a\.txt/),
    'dead-letter': 'it did not arrive there',
    'dead-letter-ten-attributes': 'it did not arrive there',
    'template-body-types': expect.stringMatching(/came back as.*missing/),
  });
  expect(await leftOver(local)).toEqual([]);
});

it('passes whatever the answer to an open question, and goes on after an update that is rolled back', async () => {
  const local = await testRuntime();
  const otherTemplate = (json) => {
    const template = JSON.parse(json);
    for (const [id, { Properties }] of Object.entries(template.Resources)) {
      if (Properties.FifoQueue) Properties.QueueName = `${id}.fifo`;
      else Properties.FilterPolicyScope ??= 'MessageAttributes';
    }
    return JSON.stringify(template);
  };
  let firstReply = '';
  const endpoint = await otherSns(
    local.runtime,
    (json) =>
      json.includes('"Resources"') ? otherTemplate(json) : json.replace('{"cidr":"64:ff9b::/96"}', '{"exists":true}'),
    (reply, request) => {
      if (!request.includes('probe_unused')) return reply;
      firstReply ||= reply;
      return firstReply;
    },
  );
  const { status, stdout } = await runCommand(probe(endpoint));
  expect(stdout).toContain('ends in a dotted quad? Yes.');
  expect(stdout).toContain('when it is made again? No.');
  expect(stdout).toMatch(/would pass 80 characters\? Refused: .*Queuexxx/);
  expect(stdout).toMatch(/nested body policy to attributes\? Refused: .*nested filter policy/);
  expect(stdout).toContain('remove FilterPolicyScope? Yes.');
  expect([status, await leftOver(local)]).toEqual([0, []]);
});

it.each([
  ['no right to CloudFormation', []],
  ['no right to delete a stack', ['cloudformation:CreateStack', 'cloudformation:DescribeStacks']],
])('passes for a user with %s, and says what it did not check', async (_, more) => {
  const local = await testRuntime();
  const user = await deployStack(local.runtime, (stack) => {
    const role = new Role(stack, 'User', { assumedBy: new AccountRootPrincipal() });
    const sns = ['sns:CreateTopic', 'sns:Subscribe', 'sns:Publish', 'sns:DeleteTopic'];
    const actions = [...sns, 'sqs:CreateQueue', 'sqs:ReceiveMessage', 'sqs:DeleteQueue', ...more];
    role.addToPolicy(new PolicyStatement({ actions, resources: ['*'] }));
    return { roleName: role.roleName };
  });
  const env = { AWS_ACCESS_KEY_ID: local.runtime.credentialsFor(user.valueOf(user.roleName)).accessKeyId };
  const { status, stdout, stderr } = await runCommand(probe(local.runtime.endpoint, '--json'), { env });
  expect({ status, stderr }).toMatchObject({ status: 0, stderr: expect.not.stringContaining('Remove') });
  const { checks, questions } = JSON.parse(stdout);
  expect(idsWith(checks, 'not-checked')).toEqual(['read-back', ...OF_THE_STACK]);
  for (const question of questions.slice(-4))
    expect(question).toMatchObject({ answer: 'not-checked', detail: expect.stringContaining('was denied') });
  expect(await leftOver(local)).toEqual([]);
});

it('removes what it made when it is stopped, and names what it cannot remove', async () => {
  const local = await testRuntime();
  const stopped = async () => {
    const { child, ended } = startCommand(probe(local.runtime.endpoint, '--wait', '900'));
    await expect.poll(() => local.runtime.stacks.deployed.size).toBe(2);
    child.kill('SIGINT');
    return ended;
  };
  expect(await stopped()).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('Stopped') });
  expect(await leftOver(local)).toEqual([]);

  local.runtime.faults.call = ({ action }) => (action === 'DeleteTopic' ? 'throttle' : undefined);
  const { stderr } = await stopped();
  const [{ TopicArn }, ...others] = await leftOver(local);
  expect(others).toEqual([{ TopicArn: `${TopicArn}-checks` }]);
  expect(stderr).toContain(`named ${TopicArn.split(':').at(-1)}* yourself. sns:DeleteTopic`);
});
