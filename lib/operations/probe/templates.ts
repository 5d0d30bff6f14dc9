// What CloudFormation makes of a template: the types in a subscription's policy, changes of its scope, and a queue's name.

import type { SubscriptionState } from '../../aws/subscriptions';
import type { Filter } from '../../filter/subscription';
import { messageOf } from '../../util/text';
import { deliveryProblems, onAttributes, onBody } from './assumptions';
import { type Answer, type Check, type Findings, readBackProblems, type Verdict, verdictOf } from './checks';
import { attributes, body } from './messages';
import { each, type Pacing, pause, throwIfStopped } from './pacing';
import type { TemporaryStack } from './stack';
import type { ProbeQueue, ProbeTopic } from './topic';

const TYPES = {
  Attributes: onAttributes(
    'template-attribute-types',
    'CloudFormation keeps the numbers, booleans and strings of a policy on attributes',
    { probe_a: [7, { numeric: ['>', 0.5, '<', 1] }, { numeric: ['>', 1e12] }], probe_b: ['7', { exists: false }] },
    [attributes({ probe_a: 7, probe_b: '7' }), attributes({ probe_a: 0.75 }), attributes({ probe_a: 2e12 })],
    [attributes({ probe_a: '7' }), attributes({ probe_a: 7, probe_b: 7 }), attributes({ probe_a: 0.5 })],
  ),
  Body: onBody(
    'template-body-types',
    'CloudFormation keeps the numbers, booleans and strings of a nested policy on the body',
    { probe_a: { b: [true], c: [7], d: ['true'] }, probe_b: [false] },
    [body({ probe_a: { b: true, c: 7, d: 'true' }, probe_b: false })],
    [body({ probe_a: { b: 'true', c: '7', d: 'true' }, probe_b: 'false' })],
  ),
};
const FLAT: Filter = { policy: { probe_a: ['x'] }, scope: 'MessageAttributes' };
const NESTED: Filter = { policy: { probe_a: { b: ['x'] } }, scope: 'MessageBody' };
/** As the fallback's is. */
const UNFILTERED: Filter = { policy: {}, scope: 'MessageAttributes' };
const FIRST = { ...TYPES, Moved: FLAT, Unscoped: FLAT, Unfiltered: UNFILTERED };

type Name = keyof typeof FIRST;
type Filters = Readonly<Record<Name, Filter>>;

const NAME_QUESTION = {
  id: 'template-long-fifo-name',
  question: 'Does CloudFormation shorten the generated name of a FIFO queue that would pass 80 characters?',
};

const LONG_NAME_TEMPLATE = {
  Resources: { ['Queue'.padEnd(80, 'x')]: { Type: 'AWS::SQS::Queue', Properties: { FifoQueue: true } } },
};

export async function probeTemplates(stack: TemporaryStack, topic: ProbeTopic, pacing: Pacing): Promise<Findings> {
  const names = Object.keys(FIRST) as Name[];
  const queues = await each(pacing, names, () => topic.createQueue());
  const queueOf = (name: Name): ProbeQueue => queues[names.indexOf(name)] as ProbeQueue;
  const subscription = (name: Name, { policy, scope }: Filter) => ({
    Type: 'AWS::SNS::Subscription',
    Properties: {
      TopicArn: topic.arn,
      Protocol: 'sqs',
      Endpoint: queueOf(name).queueArn,
      RawMessageDelivery: true,
      FilterPolicy: Object.keys(policy).length > 0 ? policy : undefined,
      FilterPolicyScope: scope,
    },
  });
  let deployed: Filters = FIRST;
  let arns: ReadonlyMap<string, string> = new Map();
  /** Once it is set, the remaining steps say nothing. */
  let obstacle: string | undefined;

  async function attempt(step: () => Promise<string[]>): Promise<Verdict> {
    try {
      if (obstacle === undefined) return verdictOf(await step());
    } catch (error) {
      throwIfStopped(pacing.signal);
      obstacle = messageOf(error);
    }
    return { status: 'not-checked', detail: obstacle };
  }

  async function deploy(filters: Filters): Promise<string[]> {
    const template = {
      Resources: Object.fromEntries(names.map((name) => [name, subscription(name, filters[name])])),
      Outputs: Object.fromEntries(names.map((name) => [name, { Value: { Ref: name } }])),
    };
    const result = await stack.deploy(template, pacing.signal);
    if ('refusal' in result) return [result.refusal];
    [deployed, arns] = [filters, result.outputs];
    return [];
  }

  async function readBack(name: Name): Promise<string[]> {
    const [state] = await topic.read([arns.get(name) ?? '']);
    return readBackProblems(deployed[name], state as SubscriptionState);
  }

  const update = (name: Name, filter: Filter): Promise<Verdict> =>
    attempt(async () => {
      const refusals = await deploy({ ...deployed, [name]: filter });
      return refusals.length > 0 ? refusals : readBack(name);
    });

  const created = await attempt(() => deploy(FIRST));
  if (created.status === 'ok') await pause(pacing);
  const checks: Check[] = [];
  for (const [name, tested] of Object.entries(TYPES) as [Name, typeof TYPES.Body][]) {
    const problems = async (): Promise<string[]> => {
      await each(pacing, [...tested.matches, ...tested.misses], (message) => topic.publish(message));
      const arrived = await topic.collect(queueOf(name).queueUrl, pacing.waitSeconds);
      return [...(await readBack(name)), ...deliveryProblems(tested, arrived)];
    };
    const verdict = created.status === 'ok' ? await attempt(problems) : created;
    checks.push({ id: tested.id, assumption: tested.assumption, ...verdict });
  }
  checks.push({
    id: 'template-scope-alone',
    assumption: 'A subscription in a template can have a scope and no policy',
    ...(created.status === 'ok' ? await attempt(() => readBack('Unfiltered')) : created),
  });
  if (created.status === 'wrong') obstacle = 'The stack could not be created.';

  const entered = await update('Moved', NESTED);
  checks.push({
    id: 'template-to-body',
    assumption: 'An update can take a subscription from attributes to a nested body policy',
    ...entered,
  });
  if (entered.status === 'wrong') obstacle = 'An earlier update failed.';
  const answers = [
    answerOf(
      'template-to-attributes',
      'Can an update take a subscription from a nested body policy to attributes?',
      await update('Moved', FLAT),
    ),
    // Last, as its rollback is the likeliest to fail.
    answerOf(
      'template-remove-scope',
      'Can an update remove FilterPolicyScope?',
      await update('Unscoped', { policy: FLAT.policy }),
    ),
  ];
  return { checks, answers };
}

function answerOf(id: string, question: string, { status, detail }: Verdict): Answer {
  if (status === 'not-checked') return { id, question, answer: status, detail };
  return { id, question, answer: status === 'ok' ? 'yes' : 'no', refusal: detail };
}

/** CloudFormation names a queue after its stack and its logical id, and has been reported not to leave room for `.fifo`. */
export async function probeQueueNames(stack: TemporaryStack, { signal }: Pacing): Promise<Findings> {
  const answer = await stack.deploy(LONG_NAME_TEMPLATE, signal).then(
    (result): Answer => ({
      ...NAME_QUESTION,
      ...('refusal' in result ? { answer: 'no', ...result } : { answer: 'yes' }),
    }),
    (error): Answer => {
      throwIfStopped(signal);
      return { ...NAME_QUESTION, answer: 'not-checked', detail: messageOf(error) };
    },
  );
  return { checks: [], answers: [answer] };
}
