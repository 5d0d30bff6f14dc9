import { connect, type SignallingError } from 'sns-router/signalling';
import { Mesh, type User } from './mesh';
import { idOf, nameOf, readName } from './names';
import type { PeerState, Signals } from './peer';
import { element, showChat, showForm, showLine, showOwnLine, showPeers, showState, showWaiting } from './view';

/** If the server has not confirmed a leave by then, its grace period takes the user out of the room. */
const LEAVE_MILLIS = 3000;

const input = (id: string): HTMLInputElement => element(id);
const note = (text: string): void => showLine('note', text);

async function get(path: string): Promise<string> {
  const response = await fetch(path, { signal: AbortSignal.timeout(5000) });
  if (!response.ok) throw new Error(`${path} answered ${response.status}.`);
  return response.text();
}

function enter(name: string, room: string): void {
  const address = `room:${idOf(room)}` as const;
  const client = connect<Signals>({
    // The demo's server has a new URL at each start. That of a deployed stack can be a string.
    url: () => get('socket-url'),
    token: () => get(`token?${new URLSearchParams({ name: idOf(name), room: idOf(room) })}`),
  });
  /** Unknown until the room is joined. */
  let present: ReadonlyMap<User, PeerState> | undefined;

  const showConnection = (): void => {
    if (client.state === 'open') showState(present ? `You are ${name}, in ${room}.` : 'Joining…');
    if (client.state === 'connecting') {
      showState(present ? 'Reconnecting to the server… Messages still reach those who are connected.' : 'Connecting…');
    }
  };
  const mesh = new Mesh(client, address, `user:${idOf(name)}`, {
    changed: (peers) => {
      if (present) noteChanges(present, peers);
      else {
        showChat(room);
        if (peers.size === 0) note('Nobody else is here yet.');
      }
      present = peers;
      showPeers([...peers].map(([user, state]) => [nameOf(user), state]));
      showConnection();
    },
    heard: (user, text) => showLine('other', text, nameOf(user)),
    neverConnected: (user, reason) => note(`Could not connect to ${nameOf(user)}. ${reason}`),
  });
  const end = (state: string): void => {
    client.close();
    mesh.close();
    showForm(state);
  };
  const failed = ({ code, message }: SignallingError): void => {
    if (code === 'replaced') {
      if (present) note(`You joined as ${name} in another tab, so this one has left.`);
      end(`You are not in ${room}. Another tab has your name.`);
    } else if (code === 'connect-failed') {
      if (!present) end(`You are not in ${room}. Cannot reach the server.`);
    } else if (!['timeout', 'missed', 'closed'].includes(code) && !client.members(address)) {
      // The join was refused. One that timed out is repeated by the client, and the mesh repairs what else is lost.
      end(`You are not in ${room}. ${message}`);
    }
  };

  const listening = [client.on('state', showConnection), client.on('error', failed)];
  mesh.join().catch(failed);
  showWaiting('Connecting…');
  element('say').onsubmit = (event) => {
    event.preventDefault();
    const showDelivery = showOwnLine(input('text').value, name);
    mesh.say(input('text').value, (user, delivery) => showDelivery(nameOf(user), delivery));
    input('text').value = '';
  };
  element('leave').onclick = async () => {
    showWaiting('Leaving…');
    for (const stop of listening) stop();
    mesh.close();
    const timer = setTimeout(() => client.close(), LEAVE_MILLIS);
    await client.leave(address).catch(console.debug);
    clearTimeout(timer);
    end(`You left ${room}.`);
  };
}

function noteChanges(before: ReadonlyMap<User, PeerState>, now: ReadonlyMap<User, PeerState>): void {
  for (const user of before.keys()) if (!now.has(user)) note(`${nameOf(user)} left`);
  for (const user of now.keys()) if (!before.has(user)) note(`${nameOf(user)} joined`);
}

// Each tab has a session storage of its own, so two tabs keep two names.
input('name').value = sessionStorage.getItem('name') ?? `guest-${crypto.randomUUID().slice(0, 4)}`;
input('room').value = sessionStorage.getItem('room') ?? 'lobby';
element('join').onsubmit = (event) => {
  event.preventDefault();
  try {
    const [name, room] = [readName('name', input('name').value), readName('room', input('room').value)];
    sessionStorage.setItem('name', name);
    sessionStorage.setItem('room', room);
    enter(name, room);
  } catch (error) {
    showState((error as Error).message);
  }
};
