// A data channel to each of the others in a room. Whoever hears of a join makes the offer.

import type { SignallingClient } from 'sns-router/signalling';
import { Peer, type PeerState } from './peer';

export type User = `user:${string}`;

export interface Signals {
  offer: { call: string; description: RTCSessionDescriptionInit };
  answer: { call: string; description: RTCSessionDescriptionInit };
  'ice-candidate': { call: string; candidate: RTCIceCandidateInit };
}

interface MeshListener {
  changed(peers: [user: User, state: PeerState][]): void;
  heard(user: User, text: string): void;
  neverConnected(user: User, reason: string): void;
  failed(error: Error): void;
}

const NO_ADDRESS = 'This browser found no address to offer. Connect this machine to a network, and reload.';
const NO_ANSWER = 'Their page has not answered, and may be closed. Reload to try again.';
const NO_PATH = 'No network path was found. Across networks, the page needs a STUN or TURN server in iceServers.';

export class Mesh {
  private readonly peers = new Map<User, Peer>();

  constructor(
    private readonly client: SignallingClient<Signals>,
    private readonly room: `room:${string}`,
    private readonly self: User,
    private readonly listener: MeshListener,
  ) {
    client.on('join', ({ from }) => this.offer(from).catch(this.failedWith(from)));
    client.on('leave', ({ from }) => this.hangUp(from));
    client.on('offer', ({ from, payload }) => this.answer(from, payload).catch(this.failedWith(from)));
    client.on('answer', ({ from, payload: { call, description } }) =>
      this.connectionOf(from, call)?.setRemoteDescription(description).catch(this.failedWith(from)),
    );
    // The client delivers a sender's offer or answer before its candidates, unless it is over five seconds late.
    client.on('ice-candidate', ({ from, payload: { call, candidate } }) =>
      this.connectionOf(from, call)?.addIceCandidate(candidate).catch(this.failedWith(from)),
    );
  }

  /** After a join. Each member gets a peer at once, so that one who never makes an offer is noticed. */
  expectOffers(): void {
    for (const user of this.members()) if (!this.peers.has(user)) this.open(user, '');
    this.report();
  }

  /** Gives each member, with whether they confirm it, or `undefined` if it could not be sent to them. */
  say(text: string): [User, Promise<boolean> | undefined][] {
    return this.members().map((user) => {
      const peer = this.peers.get(user);
      return [user, peer?.state === 'connected' ? peer.send(text) : undefined];
    });
  }

  close(): void {
    for (const user of this.peers.keys()) this.hangUp(user);
  }

  private members(): readonly User[] {
    return this.client.members(this.room) ?? [];
  }

  private async offer(user: User): Promise<void> {
    await this.describe('offer', user, this.open(user, crypto.randomUUID()));
  }

  private async answer(user: User, { call, description }: Signals['offer']): Promise<void> {
    // Where two offers cross, that of the lower name stands.
    if (this.peers.get(user)?.connection.signalingState === 'have-local-offer' && this.self < user) return;
    const peer = this.open(user, call);
    await peer.connection.setRemoteDescription(description);
    await this.describe('answer', user, peer);
  }

  private async describe(type: 'offer' | 'answer', to: User, { call, connection }: Peer): Promise<void> {
    await connection.setLocalDescription();
    await this.client.send(type, to, { call, description: { type, sdp: connection.localDescription?.sdp } });
  }

  private open(user: User, call: string): Peer {
    this.hangUp(user);
    const peer: Peer = new Peer(call, {
      changed: () => this.report(),
      heard: (text) => this.listener.heard(user, text),
      neverConnected: () => {
        // An offer can overtake its sender's join, or be left over from someone who has gone.
        if (this.members().includes(user)) this.listener.neverConnected(user, whyUnconnected(peer.connection));
        else this.hangUp(user);
      },
    });
    peer.connection.onicecandidate = ({ candidate }) => {
      if (!candidate) return;
      this.client.send('ice-candidate', user, { call, candidate: candidate.toJSON() }).catch(this.failedWith(user));
    };
    this.peers.set(user, peer);
    this.report();
    return peer;
  }

  private hangUp(user: User): void {
    this.peers.get(user)?.close();
    this.peers.delete(user);
    this.report();
  }

  private connectionOf(user: User, call: string): RTCPeerConnection | undefined {
    const peer = this.peers.get(user);
    return peer?.call === call ? peer.connection : undefined;
  }

  private failedWith(user: User): (error: Error) => void {
    return (error) => void (this.members().includes(user) && this.listener.failed(error));
  }

  private report(): void {
    this.listener.changed(this.members().map((user) => [user, this.peers.get(user)?.state ?? 'connecting']));
  }
}

function whyUnconnected({ localDescription, remoteDescription }: RTCPeerConnection): string {
  if (!localDescription || !remoteDescription) return NO_ANSWER;
  return localDescription.sdp.includes('a=candidate') ? NO_PATH : NO_ADDRESS;
}
