// Requests to the console's server.

import type { Api } from '../../api';
import type { Requests } from '../../requests';

export type Name = keyof Requests;
export type Reply<N extends Name> = Awaited<ReturnType<Api[N]>>;

const TOKEN = 'token';

/** Moves the link's token to storage, which unlike a cookie belongs to this port alone. True if there was one. */
export function takeToken(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get(TOKEN);
  if (token === null) return false;
  localStorage.setItem(TOKEN, token);
  history.replaceState(history.state, '', location.pathname + location.search);
  return true;
}

export async function call<N extends Name>(name: N, input: Requests[N]): Promise<Reply<N>> {
  const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN)}`, 'content-type': 'application/json' };
  const response = await fetch(`/api/${name}`, { method: 'POST', headers, body: JSON.stringify(input) }).catch(() => {
    throw new Error('The console does not answer. If its command has ended, start it again and open the new link.');
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}
