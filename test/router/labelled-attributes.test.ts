import { expect, it } from 'vitest';
import { runCommand, tempFile } from '../support/command';
import { envelopeOf } from '../support/messages';
import { testRouter } from '../support/router';

const TABLE = {
  headers: { type: 'string', kilos: 'number' },
  routes: [
    { name: 'heavy', when: { type: 'box', kilos: { gte: 20 } }, to: 'lorry' },
    { name: 'rest', when: { type: 'box' }, to: 'van' },
  ],
};
const boxWith = (name, DataType, StringValue) => ({
  type: { DataType: 'String', StringValue: 'box' },
  [name]: { DataType, StringValue },
});
const STAMPED = boxWith('timestamp', 'Number.java.lang.Long', '1700000000000');
const HEAVY = boxWith('kilos', 'Number.java.lang.Integer', '25');

it.each([
  [false, ['heavy', 'quoted', 'quoted', 'stamped', 'stamped'], 3],
  [true, ['heavy', 'quoted', 'quoted', 'stamped'], 2],
])('delivers labelled messages, and raises no alarm (trusted: %s)', async (trustLabelledAttributes, van, repeats) => {
  const router = await testRouter(TABLE, { trustLabelledAttributes });
  await router.send(STAMPED, 'stamped');
  await router.send(HEAVY, 'heavy');
  await router.send(boxWith('note', 'String.json', '{"a":1}'), 'quoted');
  const bodies = async (name) => (await router.received(name)).map(({ Body }) => Body).sort();
  expect([await bodies('lorry'), await bodies('van')]).toEqual([['heavy'], van]);
  expect([router.count('Repeated'), router.count('Rescued')]).toEqual([repeats, 0]);
  expect(router.runtime.alarms().filter(({ state }) => state === 'ALARM')).toEqual([]);
});

it('explains that a labelled declared header can also reach a wrong queue', async () => {
  const input = JSON.stringify(envelopeOf(HEAVY));
  const args = ['explain', tempFile('routes.json', TABLE)];
  const { path } = JSON.parse((await runCommand([...args, '--json'], { input })).stdout);
  expect(path).toMatchObject({ sns: ['van'], function: ['lorry'], visible: false, visibility: 'unknown' });
  expect((await runCommand(args, { input })).stdout).toContain('The table does not name van for it.');
});
