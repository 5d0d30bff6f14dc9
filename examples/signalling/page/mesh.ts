// A data channel to each of the others in a room. Whoever hears of a join makes the call. A channel that works is kept,
// whatever the server says: one that has restarted reports everybody as gone, until they have joined again.

import type { SignallingClient } from 'sns-router/signalling';
import { type Call, CONNECT_MILLIS, type Delivery, Peer, type PeerState, type Signals } from './peer';

export type User = `user:${string}`;

interface MeshListener {
  changed(peers: ReadonlyMap<User, PeerState>): void;
  heard(user: User, text: string): void;
  neverConnected(user: User, reason: string): void;
}

const REPAIR_MILLIS = 2000;

/** Any step of a negotiation can be lost or refused. Its peer then fails to connect, says so, and is repaired. */
const logFailure = (error: unknown): void => console.debug('A step of a call failed.', error);

export class Mesh {
  /** Tells a page that joins again, and still has its channels, from a new page under the same name. */
  private readonly tab = crypto.randomUUID();
  private readonly peers = new Map<User, Peer>();
  /** The members who had no call at the last repair. */
  private uncalled: readonly User[] = [];
  /** Since when the server has been in reach without a break. */
  private onlineSince = Infinity;
  private readonly timer = setInterval(() => this.repair(), REPAIR_MILLIS);
  private readonly listening: readonly (() => void)[];

  constructor(
    private readonly client: SignallingClient<Signals>,
    private readonly room: `room:${string}`,
    private readonly self: User,
    private readonly listener: MeshListener,
  ) {
    this.listening = [
      client.on('join', ({ from, payload: tab }) => {
        const peer = this.peers.get(from);
        if (!peer || peer.state === 'unreachable' || peer.tab !== tab) this.call(from, 'connecting');
      }),
      client.on('leave', ({ from }) => {
        if (this.peers.get(from)?.state !== 'connected') this.hangUp(from);
      }),
      client.on('state', (state) => {
        this.onlineSince = state === 'open' ? Date.now() : Infinity;
      }),
      client.on('rejoined', () => this.report()),
      client.on('offer', ({ from, payload }) => this.peerForOffer(from, payload)?.takeOffer(payload).catch(logFailure)),
      client.on('answer', ({ from, payload }) => this.peerOf(from, payload)?.takeAnswer(payload).catch(logFailure)),
      client.on('ice-candidate', ({ from, payload }) =>
        this.peerOf(from, payload)?.takeCandidate(payload).catch(logFailure),
      ),
    ];
  }

  async join(): Promise<void> {
    await this.client.join(this.room, this.tab);
    this.report();
  }

  say(text: string, report: (user: User, delivery: Delivery) => void): void {
    for (const [user, state] of this.present()) {
      if (state === 'connected') this.peers.get(user)?.send(text, (delivery) => report(user, delivery));
      else report(user, 'not-sent');
    }
  }

  close(): void {
    clearInterval(this.timer);
    for (const stop of this.listening) stop();
    for (const peer of this.peers.values()) peer.close();
    this.peers.clear();
  }

  private members(): readonly User[] {
    return this.client.members(this.room) ?? [];
  }

  /** The room's members, and any others whose channel works. */
  private present(): Map<User, PeerState> {
    const connected = [...this.peers].flatMap(([user, { state }]) => (state === 'connected' ? [user] : []));
    const users = [...this.members(), ...connected].sort();
    return new Map(users.map((user) => [user, this.peers.get(user)?.state ?? 'connecting']));
  }

  private repair(): void {
    if (this.client.state !== 'open') return;
    const members = this.members();
    // An offer can overtake its sender's join, so a call from a stranger gets its time to connect.
    for (const [user, { state }] of this.peers)
      if (state === 'unreachable' && !members.includes(user)) this.hangUp(user);
    for (const user of members) {
      const peer = this.peers.get(user);
      if (peer?.ended) this.call(user, 'unreachable');
      else if (peer?.needsOffer) peer.offer().catch(logFailure);
      else if (!peer && this.uncalled.includes(user)) this.call(user, 'connecting');
    }
    this.uncalled = members.filter((user) => !this.peers.has(user));
  }

  private call(user: User, state: PeerState): void {
    this.open(user, { id: crypto.randomUUID(), role: 'caller', ownTab: this.tab }, state).offer().catch(logFailure);
  }

  private peerForOffer(user: User, { call, restart }: Signals['offer']): Peer | undefined {
    const peer = this.peers.get(user);
    if (peer?.call.id === call) return peer;
    // A call that this page has hung up cannot be restarted. Where two calls cross, that of the lower name stands.
    if (restart || (peer?.unanswered && this.self < user)) return undefined;
    return this.open(user, { id: call, role: 'callee', ownTab: this.tab }, 'connecting');
  }

  private peerOf(user: User, { call }: { call: string }): Peer | undefined {
    const peer = this.peers.get(user);
    return peer?.call.id === call ? peer : undefined;
  }

  private open(user: User, call: Call, state: PeerState): Peer {
    this.peers.get(user)?.close();
    let mayExplain = state === 'connecting';
    const peer: Peer = new Peer(call, state, {
      signal: (type, payload) => void this.client.send(type, user, payload).catch(logFailure),
      changed: () => {
        if (peer.state === 'connected') mayExplain = false;
        this.report();
      },
      heard: (text) => this.listener.heard(user, text),
      stalled: (reason) => {
        // An attempt that was made without the server says nothing about the other side.
        if (!mayExplain || Date.now() - this.onlineSince < CONNECT_MILLIS || !this.members().includes(user)) return;
        mayExplain = false;
        this.listener.neverConnected(user, reason);
      },
    });
    this.peers.set(user, peer);
    this.report();
    return peer;
  }

  private hangUp(user: User): void {
    this.peers.get(user)?.close();
    this.peers.delete(user);
    this.report();
  }

  private report(): void {
    if (this.client.members(this.room)) this.listener.changed(this.present());
  }
}
