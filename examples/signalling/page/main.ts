import { connect } from 'sns-router/signalling';
import { Mesh, type Signals, type User } from './mesh';
import { element, showLine, showPeers, showState } from './view';

const input = (id: string): HTMLInputElement => element(id);
const nameOf = (user: User): string => user.slice('user:'.length);
const failed = ({ message }: Error): void => showLine('note', message);
const get = async (path: string): Promise<string> => (await fetch(path)).text();

async function enter(name: string, room: string): Promise<void> {
  const client = connect<Signals>({
    url: await get('socket-url'),
    token: () => get(`token?${new URLSearchParams({ name, room })}`),
  });
  const states = { connecting: 'Reconnecting…', open: `You are ${name}, in ${room}.`, closed: 'Disconnected.' };
  client.on('state', (state) => showState(states[state]));
  client.on('error', (error) => error.code === 'connect-failed' || failed(error));
  client.on('join', ({ from }) => showLine('note', `${nameOf(from)} joined`));
  client.on('leave', ({ from }) => showLine('note', `${nameOf(from)} left`));
  const mesh = new Mesh(client, `user:${name}`, {
    changed: (peers) => showPeers(peers.map(([user, connected]) => [nameOf(user), connected])),
    heard: (user, text) => showLine('other', text, nameOf(user)),
    failed,
  });
  element('say').onsubmit = (event) => {
    event.preventDefault();
    mesh.say(input('text').value);
    showLine('own', input('text').value, name);
    input('text').value = '';
  };
  const others = await client.join(`room:${room}`);
  if (others.length === 0) showLine('note', 'Nobody else is here yet.');
}

input('name').value = `guest-${crypto.randomUUID().slice(0, 4)}`;
element('join').onsubmit = (event) => {
  event.preventDefault();
  element('join').hidden = true;
  element('chat').hidden = false;
  input('text').focus();
  showState('Connecting…');
  enter(input('name').value, input('room').value).catch(failed);
};
