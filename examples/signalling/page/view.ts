// All that touches the page. What users type goes in as text, never as markup.

import type { Delivery, PeerState } from './peer';

/** A reader this near the end of the log is following it. */
const END_PIXELS = 24;

const DELIVERY_TEXTS = {
  sending: (name: string) => `Sending to ${name}…`,
  unconfirmed: (name: string) => `Not confirmed by ${name}`,
  'not-sent': (name: string) => `Not sent to ${name}`,
};

export function element<Type extends HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

const log = element('log');
/** The room whose messages the log holds. */
let logRoom: string | undefined;
/** The log's scroll position at which its end was in view, when it last changed in content or size. */
let logEnd = 0;

// As when a phone is rotated, or its keyboard opens.
new ResizeObserver(followLog).observe(log);

export function showState(text: string): void {
  // A screen reader says it again at each write.
  if (element('state').textContent !== text) element('state').textContent = text;
}

/** Outside a room. The log stays. */
export function showForm(state: string): void {
  showState(state);
  showControls('join');
}

export function showWaiting(state: string): void {
  showState(state);
  showControls();
}

export function showChat(room: string): void {
  if (room !== logRoom) log.replaceChildren();
  logRoom = room;
  showControls('leave', 'peers', 'say');
  element('chat').hidden = false;
  element('text').focus();
}

export function showLine(kind: 'other' | 'note', text: string, sender?: string): void {
  log.append(makeLine(kind, text, sender));
  followLog();
}

/** Gives the function that says under the message who does not have it. */
export function showOwnLine(text: string, sender: string): (recipient: string, delivery: Delivery) => void {
  const line = log.appendChild(makeLine('own', text, sender));
  log.scrollTop = log.scrollHeight;
  followLog();
  const marks = new Map<string, HTMLElement>();
  return (recipient, delivery) => {
    const mark = marks.get(recipient) ?? line.appendChild(make('small', ''));
    marks.set(recipient, mark);
    if (delivery === 'confirmed') mark.remove();
    else Object.assign(mark, { textContent: DELIVERY_TEXTS[delivery](recipient), className: delivery });
    followLog();
  };
}

export function showPeers(peers: readonly (readonly [name: string, state: PeerState])[]): void {
  const items = peers.map(([name, state]) => make('li', state === 'connected' ? name : `${name} (${state})`, state));
  element('peers').replaceChildren(...items);
  element<HTMLButtonElement>('send').disabled = !peers.some(([, state]) => state === 'connected');
}

function showControls(...shown: string[]): void {
  for (const id of ['join', 'leave', 'peers', 'say']) element(id).hidden = !shown.includes(id);
}

/** After a change, keeps the end in view, unless the reader had scrolled away from it. */
function followLog(): void {
  const end = log.scrollHeight - log.clientHeight;
  if (log.scrollTop > Math.min(logEnd, end) - END_PIXELS) log.scrollTop = end;
  logEnd = end;
}

function makeLine(kind: string, text: string, sender?: string): HTMLElement {
  const line = make('li', '', kind);
  if (sender) line.append(make('b', sender));
  line.append(Object.assign(make('span', text), sender && { dir: 'auto' }));
  return line;
}

function make(tag: string, textContent: string, className = ''): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent, className });
}
