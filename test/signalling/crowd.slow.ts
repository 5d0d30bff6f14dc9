import { Duration } from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { gate } from '../support/queues';
import { testSignalling, tokenFor } from '../support/signalling';

class Stuttering extends WebSocket {
  send(text) {
    super.send(text);
    super.send(text);
  }
}

const SLOW = { timeout: 240_000, interval: 250 };

it('gives each of 100 members each message once, with every frame sent twice and a tenth reconnecting', {
  timeout: 600_000,
}, async () => {
  const server = await testSignalling({ gracePeriod: Duration.minutes(15) });
  const users = Array.from({ length: 100 }, (_, at) => `member-${at}`);
  let online = Promise.resolve();
  const apps = [];
  // In tens: the local runtime has four processes for a function, where Lambda would start more.
  for (let at = 0; at < users.length; at += 10) {
    const ten = users.slice(at, at + 10).map((user) => {
      const token = () => online.then(() => tokenFor(user));
      return server.app(user, { WebSocket: Stuttering, token, answerMs: 60_000, gapMs: 60_000 });
    });
    apps.push(...ten);
    await Promise.all(ten.map((app) => app.join('room:all')));
  }
  await expect.poll(() => apps.reduce((sum, { seen }) => sum + seen.join.length, 0), SLOW).toBe((100 * 99) / 2);

  // Senders 0 and 50 are among those who are cut.
  const senders = [0, 1, 2, 50];
  const round = (number) => Promise.all(senders.map((at) => apps[at].send('chat', 'room:all', `${at}.${number}`)));
  const cut = users.filter((_, at) => at % 10 === 0);
  await round(1);
  const second = round(2);
  online = gate();
  cut.forEach((user, at) => void server.cut(user, { halfOpen: at % 2 === 0 }));
  const rest = Promise.all([second, round(3), round(4)]);
  await expect.poll(() => apps[99].payloads(), SLOW).toContain('2.4');
  expect(apps[10].payloads()).not.toContain('2.4');
  online.open();
  await rest;
  await round(5);

  const bySender = (app) => senders.map((at) => app.payloads().filter((text) => text.startsWith(`${at}.`)));
  const expected = apps.map((_, own) =>
    senders.map((at) => (at === own ? [] : [1, 2, 3, 4, 5].map((n) => `${at}.${n}`))),
  );
  await expect.poll(() => apps.map(bySender), SLOW).toEqual(expected);
  // One more message shows that no repeat was still on its way.
  await apps[3].send('chat', 'broadcast', 'last');
  await expect.poll(() => apps.filter((app) => app.payloads().at(-1) === 'last').length, SLOW).toBe(99);
  expect(apps.map(bySender)).toEqual(expected);
  expect(apps.flatMap(({ seen }) => [...seen.error, ...seen.leave, ...seen.chat.filter(({ late }) => late)])).toEqual(
    [],
  );
  expect(server.events('connected')).toHaveLength(110);
});
