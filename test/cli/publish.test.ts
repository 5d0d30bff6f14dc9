import { expect, it } from 'vitest';
import { tempFile } from '../support/command';
import { attributesOf } from '../support/messages';
import { operatedRouter, tableWith } from '../support/stack-command';

const linesOf = (messages) => messages.map((message) => JSON.stringify(message)).join('\n');
const placed = (count, more = () => ({})) =>
  Array.from({ length: count }, (_, at) => ({ headers: { type: 'placed', amount: at }, body: { at }, ...more(at) }));

it('sends one message with the types that the deployed table declares, or with those that are forced', async () => {
  const router = await operatedRouter(tableWith());
  const one = await router.json('publish', 'type=placed', 'amount=12', 'zip=01', '--body', 'é "x"', '--id', 'o-1');
  expect(one).toMatchObject({ status: 0, published: 1, id: 'o-1', messageId: expect.any(String) });
  expect(await router.received('orders')).toMatchObject([
    {
      Body: 'é "x"',
      MessageAttributes: attributesOf({ type: 'placed', amount: 12, zip: '01', 'sns-router.id': 'o-1' }),
    },
  ]);
  await router.run('publish', 'type=new', 'amount:String=12');
  expect(JSON.stringify(await router.received('unmatched'))).toContain('wrong-type');
  expect(await router.run('publish', 'amount=ten')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('is a number'),
  });
});

it('sends each line of a file as Windows saves it, in batches, although entries fail', async () => {
  const router = await operatedRouter(tableWith());
  const file = tempFile('m.jsonl', `\ufeff${linesOf(placed(200)).replaceAll('\n', '\r\n \r\n')}\r\n`);
  let entries = 0;
  router.runtime.faults.failEntry = ({ service }) => service === 'sns' && ++entries % 20 === 0 && entries <= 200;
  expect(await router.json('publish', '--file', file)).toMatchObject({ status: 0, published: 200, unsentFrom: null });
  expect(router.events('call').filter(({ service }) => service === 'sns').length).toBeLessThanOrEqual(30);
  const received = await router.received('orders');
  expect(received.map(({ Body }) => Body).sort()).toEqual(
    placed(200)
      .map(({ body }) => JSON.stringify(body))
      .sort(),
  );
});

it('names each bad line by its number before anything is sent', async () => {
  const router = await operatedRouter(tableWith());
  const lines = [
    linesOf(placed(1)),
    '',
    '{"headers":',
    '{"header":{"type":"placed"},"body":"x"}',
    '{"headers":{"type":"placed","amount":"12"},"body":"x"}',
    '{"headers":{"type":"placed"}}',
    '{"headers":{"type":"placed"},"body":{"id":9007199254740993,"text":"9007199254740993\\""}}',
    '[]',
  ];
  const { status, stderr } = await router.pipe(lines.join('\n'), 'publish', '--file', '-');
  expect(status).toBe(2);
  expect(stderr.trimEnd().split('\n')).toEqual(
    [
      /Nothing was sent\. Standard input has bad lines/,
      /line 3: It is not JSON/,
      /line 4: .*Did you mean "headers"/,
      /line 5: .*"amount" is declared "number"/,
      /line 6: The body is empty or missing/,
      /line 7: A double would change the number "9007199254740993"/,
      /line 8: It is not an object/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  const utf16 = tempFile('m.jsonl', Buffer.from(`\ufeff${linesOf(placed(1))}`, 'utf16le'));
  expect((await router.run('publish', '--file', utf16)).stderr).toContain('is not UTF-8');
  expect((await router.run('publish', '--file', tempFile('m.jsonl', '\n'))).stderr).toContain('holds no message');
  expect(router.events('published')).toEqual([]);
});

it('keeps the order of each FIFO group, and refuses an id that the topic would discard', async () => {
  const router = await operatedRouter(tableWith(), { fifo: true });
  expect((await router.run('publish', 'type=placed')).stderr).toContain('Give --group-id');
  const twice = tempFile('m.jsonl', linesOf(placed(2, () => ({ groupId: 'g', id: 'same' }))));
  expect((await router.run('publish', '--file', twice)).stderr).toContain('line 2: Its id is that of line 1');
  const file = tempFile('m.jsonl', linesOf(placed(40, () => ({ groupId: 'g' }))));
  expect((await router.run('publish', '--file', file)).stdout).toBe('Published 40 messages of 40.\n');
  expect((await router.received('orders')).map(({ Body }) => JSON.parse(Body).at)).toEqual([...Array(40).keys()]);
});

it('holds to --rate, and says where it stopped', async () => {
  const router = await operatedRouter(tableWith());
  const file = tempFile('m.jsonl', linesOf(placed(5)));
  const { child, ended, output } = router.start(['publish', '--file', file, '--rate', '0.01']);
  await expect.poll(() => output.stderr).toContain('1 of 5 published');
  child.kill('SIGINT');
  expect(await ended).toMatchObject({
    status: 1,
    stdout: 'Published 1 message of 5.\nLine 2 and those after it were not sent.\n',
  });
});

it('accounts for every line when SNS keeps failing', async () => {
  const router = await operatedRouter(tableWith());
  let entries = 0;
  router.runtime.faults.failEntry = ({ service }) => service === 'sns' && ++entries > 50;
  const result = await router.json('publish', '--file', tempFile('m.jsonl', linesOf(placed(1000))));
  expect(result).toMatchObject({ status: 1, published: 50, stderr: expect.stringMatching(/line \d+: /) });
  const sent = (await router.received('orders')).map(({ Body }) => JSON.parse(Body).at + 1);
  const lines = [...sent, ...result.failed.map(({ line }) => line)].sort((a, b) => a - b);
  expect(lines).toEqual(Array.from({ length: result.unsentFrom - 1 }, (_, at) => at + 1));
});
