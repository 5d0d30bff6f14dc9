import { batchOutcome, bodies, clause, number, outcome, text, texts } from './contract';

const MIB = 1_048_576;
const FIFO = { FifoQueue: 'true', ContentBasedDeduplication: 'true' };
const ALL = { MessageSystemAttributeNames: ['All'] };
const BODY = ' a+b &<\t\r\n"\\🎉';
const ATTRIBUTES = {
  text: text('é'),
  number: number('1.5'),
  labelled: { DataType: 'Number.java.lang.Long', StringValue: '7' },
  array: { DataType: 'String.Array', StringValue: '["a"]' },
  bytes: { DataType: 'Binary', BinaryValue: Uint8Array.of(0, 255) },
};
const TRACE = 'Root=1-5759e988-bd862e3fe1be46a994272793';

const entries = (count, MessageBody = 'x') => Array.from({ length: count }, () => ({ MessageBody }));
const sending = (name, gives, body, more = {}, attributes = {}) =>
  clause(name, gives, async ({ queue }) => outcome((await queue(attributes)).send(body, more)));
const batching = (name, gives, batch) =>
  clause(name, gives, async ({ queue }) => batchOutcome((await queue()).sendBatch(batch)));

/** A clause about a queue that holds one message, which has been received once. */
const inFlight = (name, gives, observe) =>
  clause(name, gives, async ({ queue }) => {
    const q = await queue();
    await q.send('x');
    const [{ ReceiptHandle }] = await q.receive();
    return observe(q, ReceiptHandle);
  });

export const SQS_CLAUSES = [
  clause('SQS keeps body and attributes unchanged', [[BODY, ATTRIBUTES]], async ({ queue }) => {
    const q = await queue();
    await q.sendBatch([{ MessageBody: BODY, MessageAttributes: ATTRIBUTES }]);
    return (await q.drain()).map(({ Body, MessageAttributes }) => [Body, MessageAttributes]);
  }),
  clause('SQS gives attributes only when asked', [undefined, undefined], async ({ queue }) => {
    const q = await queue();
    await q.send('x', { MessageAttributes: texts(1) });
    const [{ Attributes, MessageAttributes }] = await q.receive();
    return [Attributes, MessageAttributes];
  }),
  clause('SQS passes on the trace header of a batch entry', TRACE, async ({ queue }) => {
    const q = await queue();
    await q.sendBatch([{ MessageBody: 'x', MessageSystemAttributes: { AWSTraceHeader: text(TRACE) } }]);
    return (await q.receive(ALL))[0].Attributes.AWSTraceHeader;
  }),
  clause('SQS keeps a group id on a standard queue', 'tenant', async ({ queue }) => {
    const q = await queue();
    await q.sendBatch([{ MessageBody: 'x', MessageGroupId: 'tenant' }]);
    return (await q.receive(ALL))[0]?.Attributes.MessageGroupId;
  }),
  clause('SQS leaves Messages out of an empty reply', undefined, async ({ sqs, queue }) => {
    return (await sqs.receiveMessage({ QueueUrl: (await queue()).QueueUrl })).Messages;
  }),
  clause('SQS names a queue that does not exist', 'QueueDoesNotExist', async ({ sqs, queue }) =>
    outcome(sqs.receiveMessage({ QueueUrl: `${(await queue()).QueueUrl}-not` })),
  ),
  clause('SQS names a deleted queue as one that does not exist', 'QueueDoesNotExist', async ({ sqs, queue }) => {
    const q = await queue();
    await sqs.deleteQueue({ QueueUrl: q.QueueUrl });
    return outcome(q.send('x'));
  }),
  clause(
    'SQS lists a queue by prefix, and changes only the tags given',
    [{ a: '2', b: '1' }],
    async ({ sqs, queue }) => {
      const QueueNamePrefix = `${(await queue()).QueueUrl.split('/').at(-1)}-`;
      const { QueueUrl } = await sqs.createQueue({ QueueName: `${QueueNamePrefix}x`, tags: { a: '1', b: '1' } });
      await sqs.tagQueue({ QueueUrl, Tags: { a: '2' } });
      const { QueueUrls } = await sqs.listQueues({ QueueNamePrefix, MaxResults: 1000 });
      return Promise.all(QueueUrls.map(async (url) => (await sqs.listQueueTags({ QueueUrl: url })).Tags));
    },
  ),

  sending('SQS takes a message of 1 MiB', 'accepted', 'x'.repeat(MIB)),
  sending('SQS refuses a body over 1 MiB', 'InvalidParameterValue', 'x'.repeat(MIB + 1)),
  sending('SQS counts attributes in the size', 'InvalidParameterValue', 'x'.repeat(MIB), {
    MessageAttributes: texts(1),
  }),
  sending('SQS takes 10 attributes', 'accepted', 'x', { MessageAttributes: texts(10) }),
  sending('SQS refuses 11 attributes', 'InvalidParameterValue', 'x', { MessageAttributes: texts(11) }),
  sending('SQS refuses an empty attribute', 'InvalidParameterValue', 'x', { MessageAttributes: { a: text('') } }),
  sending('SQS refuses a reserved attribute name', 'InvalidParameterValue', 'x', {
    MessageAttributes: { 'AWS.a': text('v') },
  }),
  sending('SQS refuses a forbidden character', 'InvalidMessageContents', 'a\u0001'),
  sending('SQS needs a group id on a FIFO queue', 'MissingParameter', 'x', {}, FIFO),
  sending(
    'SQS needs a deduplication id on a FIFO queue',
    'InvalidParameterValue',
    'x',
    { MessageGroupId: 'g' },
    { FifoQueue: 'true' },
  ),

  batching('SQS refuses an empty batch', 'EmptyBatchRequest', []),
  batching('SQS refuses a batch of 11', 'TooManyEntriesInBatchRequest', entries(11)),
  batching('SQS refuses a batch over 1 MiB', 'BatchRequestTooLong', entries(2, 'x'.repeat(600_000))),
  batching('SQS refuses a repeated entry id', 'BatchEntryIdsNotDistinct', [
    ...entries(1),
    { Id: 'e0', MessageBody: 'y' },
  ]),
  batching('SQS refuses an entry id with a dot', 'InvalidBatchEntryId', [{ Id: 'a.b', MessageBody: 'x' }]),
  batching(
    'SQS fails one entry and takes the rest',
    ['e0', 'InvalidParameterValue'],
    [...entries(1), { MessageBody: 'y', DelaySeconds: 901 }],
  ),

  inFlight('SQS hides and counts a message in flight', [[], '1', '1'], async (q) => {
    const again = await q.receive();
    await q.send('y');
    const counts = await q.read('ApproximateNumberOfMessages', 'ApproximateNumberOfMessagesNotVisible');
    return [again, counts.ApproximateNumberOfMessages, counts.ApproximateNumberOfMessagesNotVisible];
  }),
  inFlight('SQS gives a released message again, and counts the receives', '2', async (q, ReceiptHandle) => {
    await q.changeBatch([{ ReceiptHandle, VisibilityTimeout: 0 }]);
    return (await q.receive({ ...ALL, WaitTimeSeconds: 5 }))[0].Attributes.ApproximateReceiveCount;
  }),
  inFlight('SQS wakes a long poll when a visibility timeout ends', ['x'], async (q, ReceiptHandle) => {
    await q.changeBatch([{ ReceiptHandle, VisibilityTimeout: 1 }]);
    return bodies(await q.receive({ WaitTimeSeconds: 10 }));
  }),
  inFlight('SQS refuses visibility past 12 hours', ['InvalidParameterValue'], (q, ReceiptHandle) =>
    batchOutcome(q.changeBatch([{ ReceiptHandle, VisibilityTimeout: 43_201 }])),
  ),
  inFlight(
    'SQS deletes by handle, and fails only a bad one',
    [['e0', 'ReceiptHandleIsInvalid'], '0'],
    async (q, ReceiptHandle) => [
      await batchOutcome(q.deleteBatch([{ ReceiptHandle }, { ReceiptHandle: 'bad' }])),
      (await q.read('ApproximateNumberOfMessagesNotVisible')).ApproximateNumberOfMessagesNotVisible,
    ],
  ),
  inFlight('SQS refuses a receive of 11, or a wait of 21 s', ['InvalidParameterValue', 'InvalidParameterValue'], (q) =>
    Promise.all([{ MaxNumberOfMessages: 11 }, { WaitTimeSeconds: 21 }].map((more) => outcome(q.receive(more)))),
  ),

  clause('SQS dead-letters a message whole, with its id and time', [[], true, true, texts(1)], async ({ queue }) => {
    const dead = await queue();
    const q = await queue({ RedrivePolicy: JSON.stringify({ deadLetterTargetArn: dead.arn, maxReceiveCount: 1 }) });
    await q.send('x', { MessageAttributes: texts(1) });
    const [first] = await q.receive({ ...ALL, VisibilityTimeout: 0 });
    const again = await q.receive({ WaitTimeSeconds: 1 });
    const [{ MessageId, Attributes, MessageAttributes }] = await dead.drain();
    return [
      again,
      MessageId === first.MessageId,
      Attributes.SentTimestamp === first.Attributes.SentTimestamp,
      MessageAttributes,
    ];
  }),
  clause('SQS deduplicates by body alone, and reports success', [['e0', 'e1'], ['x']], async ({ queue }) => {
    const q = await queue(FIFO);
    const batch = [1, 2].map((count) => ({ MessageBody: 'x', MessageGroupId: 'g', MessageAttributes: texts(count) }));
    return [await batchOutcome(q.sendBatch(batch)), bodies(await q.drain())];
  }),
  clause('SQS remembers a deduplication id after a delete', [], async ({ queue }) => {
    const q = await queue(FIFO);
    const send = () => q.send('x', { MessageGroupId: 'g', MessageDeduplicationId: 'd' });
    await send();
    await q.drain();
    await send();
    return bodies(await q.drain());
  }),
  clause(
    'SQS blocks only the group in flight, and keeps its order',
    [['a1'], ['b1'], ['a2', 'a3']],
    async ({ queue }) => {
      const q = await queue(FIFO);
      for (const body of ['a1', 'b1', 'a2', 'a3']) await q.send(body, { MessageGroupId: body[0] });
      const [first, second] = [await q.receive(), await q.receive({ MaxNumberOfMessages: 10 })];
      await q.deleteBatch([{ ReceiptHandle: first[0].ReceiptHandle }]);
      return [first, second, await q.receive({ MaxNumberOfMessages: 10 })].map(bodies);
    },
  ),
];
