import { connect } from 'sns-router/signalling';
import { Mesh, type Signals, type User } from './mesh';
import { element, showChat, showForm, showLine, showOwnLine, showPeers, showState } from './view';

const UNREACHABLE = 'Cannot reach the server.';

const input = (id: string): HTMLInputElement => element(id);
const nameOf = (user: User): string => user.slice('user:'.length);
const note = (text: string): void => showLine('note', text);

async function get(path: string): Promise<string> {
  const response = await fetch(path, { signal: AbortSignal.timeout(5000) }).catch(() => undefined);
  if (!response?.ok) throw new Error(UNREACHABLE);
  return response.text();
}

function enter(url: string, name: string, room: string): void {
  const address = `room:${room}` as const;
  const client = connect<Signals>({ url, token: () => get(`token?${new URLSearchParams({ name, room })}`) });
  const mesh = new Mesh(client, address, `user:${name}`, {
    changed: (peers) => showPeers(peers.map(([user, state]) => [nameOf(user), state])),
    heard: (user, text) => showLine('other', text, nameOf(user)),
    neverConnected: (user, reason) => note(`Could not connect to ${nameOf(user)}. ${reason}`),
    failed: ({ message }) => note(message),
  });

  // An open socket is not yet a place in the room.
  const showConnection = (): void => {
    if (client.state === 'connecting') showState('Reconnecting…');
    if (client.state === 'open') showState(client.members(address) ? `You are ${name}, in ${room}.` : 'Joining…');
  };
  const joined = (): void => {
    showConnection();
    showChat();
    mesh.expectOffers();
    if (client.members(address)?.length === 0) note('Nobody else is here yet.');
  };
  const close = (): void => {
    client.close();
    mesh.close();
  };
  const giveUp = (reason: string): void => {
    close();
    showForm(`You are not in ${room}. ${reason}`);
  };
  // A server that was deployed again, as the demo's is at each start, has another URL.
  const followServer = async (): Promise<void> => {
    showState(`${UNREACHABLE} Trying again…`);
    const current = await get('socket-url').catch(() => url);
    if (current === url || client.state === 'closed') return;
    close();
    enter(current, name, room);
  };
  const failed = ({ code, message }: { code: string; message: string }): void => {
    // The client repeats a join that timed out, and then emits `rejoined`.
    if (code === 'timeout' || code === 'closed') return;
    if (code === 'connect-failed') void followServer();
    else if (code === 'missed' || client.members(address)) note(message);
    else giveUp(message);
  };

  client.on('state', showConnection);
  client.on('rejoined', joined);
  client.on('error', failed);
  client.on('join', ({ from }) => note(`${nameOf(from)} joined`));
  client.on('leave', ({ from }) => note(`${nameOf(from)} left`));
  client.join(address).then(joined, failed);
  element('say').onsubmit = (event) => {
    event.preventDefault();
    const text = input('text').value;
    const receipts = mesh.say(text).map(([user, receipt]) => [nameOf(user), receipt] as const);
    showOwnLine(text, name, receipts);
    input('text').value = '';
  };
}

// Each tab has a session storage of its own, so two tabs keep two names.
input('name').value = sessionStorage.getItem('name') ?? `guest-${crypto.randomUUID().slice(0, 4)}`;
input('room').value = sessionStorage.getItem('room') ?? 'lobby';
element('join').onsubmit = (event) => {
  event.preventDefault();
  const [name, room] = [input('name').value, input('room').value];
  sessionStorage.setItem('name', name);
  sessionStorage.setItem('room', room);
  element('join').hidden = true;
  showState('Connecting…');
  get('socket-url')
    .then((url) => enter(url, name, room))
    .catch(({ message }: Error) => showForm(`You are not in ${room}. ${message}`));
};
