import { afterAll, beforeAll, expect, test } from 'vitest';
import { resourcesAt } from '../contract/contract';
import { S3_CLAUSES } from '../contract/s3';
import { SNS_CLAUSES } from '../contract/sns';
import { SQS_CLAUSES } from '../contract/sqs';
import { startMoto } from './tools';

const CLAUSES = [...SQS_CLAUSES, ...SNS_CLAUSES, ...S3_CLAUSES];

/** What moto 5.1 or 5.2 gives where it departs from AWS. CONTRIBUTING.md has the source for each. */
const DIFFERENCES = new Map<string, unknown>([
  ['SQS passes on the trace header of a batch entry', undefined],
  ['SQS counts attributes in the size', 'accepted'],
  ['SQS refuses 11 attributes', 'accepted'],
  ['SQS refuses an empty attribute', 'accepted'],
  ['SQS refuses a reserved attribute name', 'accepted'],
  ['SQS refuses a forbidden character', 'accepted'],
  ['SQS remembers a deduplication id after a delete', ['x']],
  ['SNS delivers a Binary attribute raw', { status: 500 }],
  ['SNS delivers 11 attributes only in an envelope', [1, 1]],
  ['SNS dead-letters what a queue policy does not allow', [['x'], []]],
  ['SNS refuses to subscribe a queue again with other attributes', 'accepted'],
  ['SNS needs a group id on a FIFO topic', 'MissingParameter'],
  ['SNS counts attributes in the size', 'accepted'],
  ['SNS refuses an empty attribute', 'InvalidParameterException'],
  ['SNS refuses a Number that is no number', 'InvalidParameterException'],
  ['SNS takes a group id on a standard topic', 'InvalidParameterException'],
  ['SNS refuses a batch over 256 KiB', ['e0', 'e1']],
  ['SNS fails a whole batch for one bad attribute', 'InvalidParameterException'],
  ['SNS fails one entry for a bad subject', ['e0']],
  [
    'SNS takes a nested policy only in the body scope, and stays there while it has one',
    ['InvalidParameterException', 'accepted', 'accepted', 'accepted', 'MessageAttributes', 'accepted', 'accepted'],
  ],
  ['SNS refuses an unknown scope', 'accepted'],
  ['SNS does not take a Number for a String', ['text', 'number']],
  ['SNS hides a message with no attributes from every filter', ['none']],
  ['SNS hides a message with a quote from every filter', ['quote']],
]);

let moto: Awaited<ReturnType<typeof startMoto>>;
beforeAll(async () => {
  moto = await startMoto();
});
afterAll(() => moto?.close());

function statusOf(error) {
  if (!error.$metadata) throw error;
  return { status: error.$metadata.httpStatusCode };
}

for (const { name, gives, observe } of CLAUSES) {
  const differs = DIFFERENCES.has(name);
  test(differs ? `${name}, or moto differs in the known way` : name, async () => {
    const observed = await observe(resourcesAt(moto.clientConfig)).catch(statusOf);
    expect(differs ? [gives, DIFFERENCES.get(name)] : [gives]).toContainEqual(observed);
  });
}

test('each listed difference belongs to a clause', () => {
  expect(CLAUSES.map(({ name }) => name)).toEqual(expect.arrayContaining([...DIFFERENCES.keys()]));
});
