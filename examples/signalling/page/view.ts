// All that touches the page. What users type goes in as text, never as markup.

export function element<Type extends HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

export function showState(text: string): void {
  element('state').textContent = text;
}

export function showLine(kind: 'own' | 'other' | 'note', text: string, sender?: string): void {
  const line = make('li', '', kind);
  if (sender) line.append(make('b', sender));
  line.append(make('span', text));
  element('log').append(line);
  line.scrollIntoView({ block: 'nearest' });
}

export function showPeers(peers: readonly (readonly [name: string, connected: boolean])[]): void {
  const items = peers.map(([name, connected]) =>
    connected ? make('li', name, 'connected') : make('li', `${name} (connecting)`),
  );
  element('peers').replaceChildren(...items);
  element<HTMLButtonElement>('send').disabled = !peers.some(([, connected]) => connected);
}

function make(tag: string, textContent: string, className = ''): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent, className });
}
