// All that touches the page. What users type goes in as text, never as markup.

import type { PeerState } from './peer';

/** A reader this near the end of the log is following it. */
const END_PIXELS = 24;

export function element<Type extends HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

export function showState(text: string): void {
  element('state').textContent = text;
}

export function showForm(reason: string): void {
  showState(reason);
  element('join').hidden = false;
  element('chat').hidden = true;
  element('log').replaceChildren();
}

export function showChat(): void {
  if (!element('chat').hidden) return;
  element('chat').hidden = false;
  element('text').focus();
}

export function showLine(kind: 'other' | 'note', text: string, sender?: string): void {
  changeLog(() => element('log').append(makeLine(kind, text, sender)));
}

/** Says under the message who does not have it. A recipient with no receipt to wait for was not sent it. */
export function showOwnLine(
  text: string,
  sender: string,
  receipts: readonly (readonly [name: string, receipt: Promise<boolean> | undefined])[],
): void {
  const [log, line] = [element('log'), makeLine('own', text, sender)];
  for (const [name, receipt] of receipts) {
    const status = receipt ? make('small', `Sending to ${name}…`) : make('small', `Not sent to ${name}`, 'problem');
    line.append(status);
    void receipt?.then((delivered) =>
      changeLog(() => status.replaceWith(...(delivered ? [] : [make('small', `Not confirmed by ${name}`, 'problem')]))),
    );
  }
  log.append(line);
  log.scrollTop = log.scrollHeight;
}

export function showPeers(peers: readonly (readonly [name: string, state: PeerState])[]): void {
  const items = peers.map(([name, state]) => make('li', state === 'connected' ? name : `${name} (${state})`, state));
  element('peers').replaceChildren(...items);
  element<HTMLButtonElement>('send').disabled = !peers.some(([, state]) => state === 'connected');
}

/** Keeps the end in view, unless the reader has scrolled away from it. */
function changeLog(change: () => void): void {
  const log = element('log');
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < END_PIXELS;
  change();
  if (following) log.scrollTop = log.scrollHeight;
}

function makeLine(kind: string, text: string, sender?: string): HTMLElement {
  const line = make('li', '', kind);
  if (sender) line.append(make('b', sender));
  line.append(make('span', text));
  return line;
}

function make(tag: string, textContent: string, className = ''): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent, className });
}
