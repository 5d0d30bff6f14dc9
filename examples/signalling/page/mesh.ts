// A data channel to each of the others in a room. Whoever hears of a join makes the offer.

import type { SignallingClient } from 'sns-router/signalling';

export type User = `user:${string}`;

/** `call` names one negotiation, so that what is left of an earlier one is ignored. */
export interface Signals {
  offer: { call: string; description: RTCSessionDescriptionInit };
  answer: { call: string; description: RTCSessionDescriptionInit };
  'ice-candidate': { call: string; candidate: RTCIceCandidateInit };
}

interface MeshListener {
  changed(peers: [user: User, connected: boolean][]): void;
  heard(user: User, text: string): void;
  failed(error: Error): void;
}

interface Peer {
  readonly call: string;
  readonly connection: RTCPeerConnection;
  readonly channel: RTCDataChannel;
}

const NO_ADDRESS = 'The browser found no address to offer. Connect this machine to a network, and reload.';

export class Mesh {
  private readonly peers = new Map<User, Peer>();

  constructor(
    private readonly client: SignallingClient<Signals>,
    private readonly self: User,
    private readonly listener: MeshListener,
  ) {
    client.on('join', ({ from }) => this.offer(from).catch(listener.failed));
    client.on('leave', ({ from }) => this.hangUp(from));
    client.on('offer', ({ from, payload }) => this.answer(from, payload).catch(listener.failed));
    client.on('answer', ({ from, payload: { call, description } }) =>
      this.connectionOf(from, call)?.setRemoteDescription(description).catch(listener.failed),
    );
    // The client delivers a sender's offer or answer before its candidates, unless it is over five seconds late.
    client.on('ice-candidate', ({ from, payload: { call, candidate } }) =>
      this.connectionOf(from, call)?.addIceCandidate(candidate).catch(listener.failed),
    );
  }

  say(text: string): void {
    for (const { channel } of this.peers.values()) if (channel.readyState === 'open') channel.send(text);
  }

  private async offer(user: User): Promise<void> {
    const call = crypto.randomUUID();
    await this.describe('offer', user, call, this.open(user, call));
  }

  private async answer(user: User, { call, description }: Signals['offer']): Promise<void> {
    // Where two offers cross, that of the lower name stands.
    if (this.peers.get(user)?.connection.signalingState === 'have-local-offer' && this.self < user) return;
    const connection = this.open(user, call);
    await connection.setRemoteDescription(description);
    await this.describe('answer', user, call, connection);
  }

  private async describe(
    type: 'offer' | 'answer',
    to: User,
    call: string,
    connection: RTCPeerConnection,
  ): Promise<void> {
    await connection.setLocalDescription();
    await this.client.send(type, to, { call, description: { type, sdp: connection.localDescription?.sdp } });
  }

  private open(user: User, call: string): RTCPeerConnection {
    this.hangUp(user);
    // Tabs on one machine need no STUN or TURN server. Across networks, give yours as `iceServers`.
    const connection = new RTCPeerConnection();
    const channel = connection.createDataChannel('chat', { negotiated: true, id: 0 });
    connection.onicecandidate = ({ candidate }) => {
      const { failed } = this.listener;
      if (candidate) this.client.send('ice-candidate', user, { call, candidate: candidate.toJSON() }).catch(failed);
      else if (!connection.localDescription?.sdp.includes('a=candidate')) failed(new Error(NO_ADDRESS));
    };
    channel.onopen = () => this.report();
    channel.onclose = () => this.connectionOf(user, call) && this.hangUp(user);
    channel.onmessage = ({ data }) => this.listener.heard(user, String(data));
    this.peers.set(user, { call, connection, channel });
    this.report();
    return connection;
  }

  private hangUp(user: User): void {
    this.peers.get(user)?.connection.close();
    this.peers.delete(user);
    this.report();
  }

  private connectionOf(user: User, call: string): RTCPeerConnection | undefined {
    const peer = this.peers.get(user);
    return peer?.call === call ? peer.connection : undefined;
  }

  private report(): void {
    this.listener.changed([...this.peers].map(([user, { channel }]) => [user, channel.readyState === 'open']));
  }
}
