// What nobody has recorded of SNS. The router is safe with either answer, so a surprise here is no failure.

import type { Filter } from '../../filter/subscription';
import type { MessageAttributes } from '../../routes/attributes';
import { attributes } from './messages';
import type { ProbeMessage } from './topic';

export interface Question extends Filter {
  /** Stable, for programs. */
  readonly id: string;
  readonly question: string;
  /** With no body of its own, its body is the id. No two questions have the same body. */
  readonly message: Partial<ProbeMessage>;
  /** What the user can do if SNS delivers the message. */
  readonly ifYes?: string;
}

const LABELLED: MessageAttributes = {
  probe_type: { DataType: 'String', StringValue: 'labelled' },
  probe_time: { DataType: 'Number.java.lang.Long', StringValue: '1700000000000' },
  probe_name: { DataType: 'String.probe', StringValue: 'x' },
};

/** `members` is JSON text, as an object cannot hold a key twice. */
function onBody(
  id: string,
  question: string,
  policy: Filter['policy'],
  members: string,
  more: Partial<ProbeMessage> = {},
): Question {
  return { id, question, policy, scope: 'MessageBody', message: { body: `{"probe_id":"${id}",${members}}`, ...more } };
}

function onAttributes(
  id: string,
  question: string,
  policy: Filter['policy'],
  values: Parameters<typeof attributes>[0],
): Question {
  return { id, question, policy, message: attributes(values) };
}

const ARRAY_OPERANDS = {
  prefix: '10.',
  suffix: '.1',
  wildcard: '10.*.1',
  'equals-ignore-case': 'X',
  cidr: '10.0.0.0/8',
  numeric: ['>', 0],
  exists: true,
};
/** At depth 3 they make 153 combinations, which SNS would refuse. */
const MANY_VALUES = Array.from({ length: 51 }, (_, at) => `v${at}`);
const IS_X = { probe_a: ['x'] };

export const QUESTIONS: readonly Question[] = [
  {
    id: 'labelled-bystander',
    question: 'Does a filter see a message in which another attribute has a labelled type?',
    policy: { probe_type: ['labelled'] },
    message: { attributes: LABELLED },
    ifYes: 'You can set trustLabelledAttributes: true.',
  },
  {
    id: 'labelled-number',
    question: 'Does a filter compare a labelled Number?',
    policy: { probe_time: [{ numeric: ['>', 0] }] },
    message: { attributes: LABELLED },
  },
  {
    id: 'labelled-string',
    question: 'Does a filter compare a labelled String?',
    policy: { probe_name: ['x'] },
    message: { attributes: LABELLED },
  },
  onBody(
    'body-dotted-depth',
    'Does a policy key with dots count as one level?',
    { 'probe_a.b.c': MANY_VALUES },
    '"probe_a":{"b":{"c":"v0"}}',
  ),
  onBody(
    'body-across-elements',
    'May two keys of a body policy match in different elements of an array?',
    { probe_a: { b: ['x'], c: ['y'] } },
    '"probe_a":[{"b":"x"},{"c":"y"}]',
  ),
  onBody(
    'body-missing-parent',
    "Does exists: false match where the key's parent is missing?",
    { probe_a: { b: [{ exists: false }] } },
    '"probe_b":"x"',
  ),
  onBody(
    'body-anything-but-null',
    'Does anything-but match null in a body?',
    { probe_a: [{ 'anything-but': ['x'] }] },
    '"probe_a":null',
  ),
  onBody(
    'body-first-duplicate',
    'Does a body filter see the first of two equal keys?',
    IS_X,
    '"probe_a":"x","probe_a":"y"',
  ),
  onBody(
    'body-last-duplicate',
    'Does a body filter see the last of two equal keys?',
    IS_X,
    '"probe_a":"y","probe_a":"x"',
  ),
  onBody(
    'body-quoted-attribute',
    'Does a body filter see a message that has a quote in an attribute?',
    IS_X,
    '"probe_a":"x"',
    { attributes: { probe_name: { DataType: 'String', StringValue: 'a"b' } } },
  ),
  {
    id: 'body-not-json',
    question: 'Does exists: false match a body that is not JSON?',
    policy: { probe_a: [{ exists: false }] },
    scope: 'MessageBody',
    message: {},
  },
  ...Object.entries(ARRAY_OPERANDS).map(([operator, operand]) => ({
    id: `array-${operator}`,
    question: `Does ${operator} match in a String.Array?`,
    policy: { probe_list: [{ [operator]: operand }] },
    message: { attributes: { probe_list: { DataType: 'String.Array', StringValue: '["x","10.0.0.1",5]' } } },
  })),
  onAttributes(
    'cidr-dotted-quad',
    'Does cidr match an IPv6 address that ends in a dotted quad?',
    { probe_a: [{ cidr: '64:ff9b::/96' }] },
    { probe_a: '64:ff9b::10.0.0.1' },
  ),
  onAttributes(
    'or-overlapping',
    'Does $or keep a match where its branches overlap?',
    { $or: [{ probe_a: ['x'] }, { probe_a: ['x', 'y'] }] },
    { probe_a: 'y' },
  ),
  onAttributes(
    'or-six-keys',
    'May $or name two keys six times?',
    { $or: ['x', 'y', 'z'].map((value) => ({ probe_a: [value], probe_b: [value] })) },
    { probe_a: 'x', probe_b: 'x' },
  ),
  onAttributes(
    'or-replaces-key',
    'Does a key inside $or replace the same key outside it?',
    { probe_a: ['x'], $or: [{ probe_a: ['y'] }, { probe_b: ['y'] }] },
    { probe_a: 'y' },
  ),
  onAttributes(
    'strings-and-range',
    'Does a string match where its key also has a numeric range?',
    { probe_a: ['a', { numeric: ['<', 5] }, 'b'] },
    { probe_a: 'a' },
  ),
  onAttributes(
    'anything-but-counts-once',
    'Does an anything-but list count as one of the 150 combinations?',
    { probe_a: [{ 'anything-but': MANY_VALUES }], probe_b: ['x', 'y', 'z'] },
    { probe_a: 'x', probe_b: 'x' },
  ),
  onAttributes(
    'fold-outside-ascii',
    'Does equals-ignore-case fold letters outside ASCII?',
    { probe_a: [{ 'equals-ignore-case': 'é' }] },
    { probe_a: 'É' },
  ),
  onAttributes('quoted-attribute', 'Does a filter see a message that has a quote in another attribute?', IS_X, {
    probe_a: 'x',
    probe_b: 'a"b',
  }),
];
